package server

import (
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// listener bounds the number of its connections, and how long a write may block.
type listener struct {
	net.Listener
	api        string
	isLoopback bool
	limits     Limits
	log        *slog.Logger
	open       atomic.Int64
	// byClient holds the open connections, by the text of their client's address.
	byClient sync.Map
	// warnedAt keeps a flood of connections from flooding the log too.
	warnedAt time.Time
}

// listen returns nil for an empty address.
func (s *Server) listen(api, address string) (*listener, error) {
	if address == "" {
		return nil, nil
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--%s takes an address such as 127.0.0.1:8080, or off: %w", api, err)
	}
	isLoopback := resolved.IP.IsLoopback()
	switch {
	case isLoopback:
	case s.gate == nil && !s.config.AllowAnonymous:
		return nil, fmt.Errorf("--%s %s would let other machines in without credentials: set BELAY_CREDENTIALS, --credentials-file or --oidc-issuer, or say --allow-anonymous", api, address)
	case s.gate == nil:
		s.log.Warn("anybody who can reach this address may do anything", "api", api)
	case s.tls == nil:
		s.log.Warn("without TLS, credentials cross the network in the clear", "api", api)
	}
	l, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --%s", err, api)
	}
	return &listener{Listener: l, api: api, isLoopback: isLoopback, limits: s.config.Limits, log: s.log}, nil
}

// Accept closes at once a connection that is one too many, so that its client does not hang.
func (l *listener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		if l.open.Load() < int64(l.limits.MaxConnections) {
			l.open.Add(1)
			c := &connection{TCPConn: conn.(*net.TCPConn), listener: l}
			l.byClient.Store(c.RemoteAddr().String(), c)
			return c, nil
		}
		conn.Close()
		if time.Since(l.warnedAt) > time.Minute {
			l.warnedAt = time.Now()
			l.log.Warn("refusing connections past the limit MaxConnections", "api", l.api, "limit", l.limits.MaxConnections)
		}
	}
}

// disconnect closes a client's connection, if that is still open.
func (l *listener) disconnect(client net.Addr) {
	if c, isOpen := l.byClient.Load(client.String()); isOpen {
		c.(*connection).Close()
	}
}

type connection struct {
	*net.TCPConn
	listener *listener
	closed   sync.Once
}

// Write gives up on a client that does not read.
func (c *connection) Write(data []byte) (int, error) {
	if err := c.SetWriteDeadline(time.Now().Add(c.listener.limits.TransferTimeout)); err != nil {
		return 0, err
	}
	return c.TCPConn.Write(data)
}

// ReadFrom keeps a copy from going round Write and its deadline.
func (c *connection) ReadFrom(source io.Reader) (int64, error) {
	return io.Copy(struct{ io.Writer }{c}, source)
}

func (c *connection) Close() error {
	c.closed.Do(func() {
		c.listener.open.Add(-1)
		c.listener.byClient.CompareAndDelete(c.RemoteAddr().String(), c)
	})
	return c.TCPConn.Close()
}
