package pgtest

import (
	"bytes"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
)

// Proxy stands between a client and PostgreSQL, and fails as networks do.
type Proxy struct {
	// Database is the URL for the client.
	Database string
	// LosesCommit has the next answer to a COMMIT dropped, with its connection.
	LosesCommit atomic.Bool
	// LastWords, if set, is sent in its place.
	LastWords atomic.Pointer[string]
	// IsDown has new connections closed at once, and IsSilent has them taken but never answered.
	IsDown, IsSilent atomic.Bool

	server atomic.Pointer[string]
	links  sync.Map
}

// link is one connection through the proxy.
type link struct {
	client   net.Conn
	isSilent atomic.Bool
}

// StartProxy starts a proxy for the URL of a database, until the end of the test.
func StartProxy(tb testing.TB, database string) *Proxy {
	tb.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(tb, err)
	address, err := url.Parse(database)
	check(tb, err)
	p, server := &Proxy{}, address.Host
	p.server.Store(&server)
	address.Host = listener.Addr().String()
	p.Database = address.String()
	tb.Cleanup(func() {
		listener.Close()
		p.Cut()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.relay(&link{client: client})
		}
	}()
	return p
}

// LeadTo sends new connections to another server.
func (p *Proxy) LeadTo(s *Server) {
	server := s.Host()
	p.server.Store(&server)
}

// Cut closes all connections.
func (p *Proxy) Cut() {
	for l := range p.links.Range {
		l.(*link).client.Close()
	}
}

// Silence has the connections that are open swallow all that is sent, in both directions.
func (p *Proxy) Silence() {
	for l := range p.links.Range {
		l.(*link).isSilent.Store(true)
	}
}

func (p *Proxy) relay(l *link) {
	defer l.client.Close()
	p.links.Store(l, nil)
	defer p.links.Delete(l)
	if p.IsDown.Load() {
		return
	}
	l.isSilent.Store(p.IsSilent.Load())
	database, err := net.Dial("tcp", *p.server.Load())
	if err != nil {
		return
	}
	defer database.Close()
	clientLeft := make(chan struct{})
	go func() {
		l.pass(l.client, database, func([]byte) bool { return false })
		database.Close()
		close(clientLeft)
	}()
	l.pass(database, l.client, func(data []byte) bool {
		loses := (bytes.Contains(data, committed) || bytes.Contains(data, committedAtOnce)) && p.LosesCommit.CompareAndSwap(true, false)
		if words := p.LastWords.Load(); loses && words != nil {
			_, _ = l.client.Write([]byte(*words)) // the connection ends either way
		}
		return loses
	})
	if l.isSilent.Load() {
		<-clientLeft // it does not hear that the server has hung up either
	}
}

func (l *link) pass(from, to net.Conn, cutsAt func([]byte) bool) {
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil || cutsAt(buffer[:n]) {
			return
		}
		if l.isSilent.Load() {
			continue
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// committed is the message by which PostgreSQL confirms a COMMIT.
var committed = []byte("C\x00\x00\x00\x0bCOMMIT\x00")

// committedAtOnce ends the answer to a statement that has checked its premise and left no transaction open.
var committedAtOnce = []byte("as assumedC\x00\x00\x00\x0dSELECT 1\x00Z\x00\x00\x00\x05I")
