package faults

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
)

// proxy stands between a node and PostgreSQL, and cuts their connections.
type proxy struct {
	// database is the URL for the node.
	database string
	// losesCommit has the next answer to a COMMIT dropped, with its connection.
	losesCommit atomic.Bool
	// isDown has new connections closed at once.
	isDown      atomic.Bool
	connections sync.Map
}

func startProxy(t *testing.T, database string) *proxy {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))(t)
	address := must(url.Parse(database))(t)
	server := address.Host
	address.Host = listener.Addr().String()
	p := &proxy{database: address.String()}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			node, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(node, server)
		}
	}()
	return p
}

func (p *proxy) cut() {
	for connection := range p.connections.Range {
		connection.(net.Conn).Close()
	}
}

func (p *proxy) relay(node net.Conn, server string) {
	defer node.Close()
	p.connections.Store(node, nil)
	defer p.connections.Delete(node)
	if p.isDown.Load() {
		return
	}
	database, err := net.Dial("tcp", server)
	if err != nil {
		return
	}
	defer database.Close()
	go func() {
		_, _ = io.Copy(database, node) // any end is a cut
		database.Close()
	}()
	for buffer := make([]byte, 64<<10); ; {
		n, err := database.Read(buffer)
		if err != nil || bytes.Contains(buffer[:n], committed) && p.losesCommit.CompareAndSwap(true, false) {
			return
		}
		if _, err := node.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// committed is the message by which PostgreSQL confirms a COMMIT.
var committed = []byte("C\x00\x00\x00\x0bCOMMIT\x00")
