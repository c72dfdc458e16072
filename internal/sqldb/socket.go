package sqldb

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"
)

// silence is how long a server may say nothing before it is asked whether it is
// still working, and how long it then has to answer.
const silence = 3 * time.Second

// lastWords is the time for an answer that was on its way while the server was asked.
const lastWords = 500 * time.Millisecond

// watchedSocket gives up a server that has fallen silent. TCP would take
// minutes, and never notice a frozen server or a proxy that has lost its other
// side. A plain time limit would cut off statements that are merely long.
type watchedSocket struct {
	net.Conn
	// isWatched is false while the driver has a deadline of its own for connecting.
	isWatched bool
	// isBusy, if not nil, reports whether the server has a reason for its silence.
	isBusy func() bool
}

func (s *watchedSocket) Read(buffer []byte) (int, error) {
	return s.transfer(net.Conn.Read, net.Conn.SetReadDeadline, buffer)
}

func (s *watchedSocket) Write(buffer []byte) (written int, err error) {
	for written < len(buffer) && err == nil {
		var n int
		n, err = s.transfer(net.Conn.Write, net.Conn.SetWriteDeadline, buffer[written:])
		written += n
	}
	return written, err
}

// transfer reads or writes, and waits until at least one byte has moved.
func (s *watchedSocket) transfer(move func(net.Conn, []byte) (int, error), limit func(net.Conn, time.Time) error, buffer []byte) (int, error) {
	if !s.isWatched {
		return move(s.Conn, buffer)
	}
	for wait := silence; ; {
		_ = limit(s.Conn, time.Now().Add(wait)) // it fails only on a closed socket, as the next line then does
		n, err := move(s.Conn, buffer)
		switch {
		case !errors.Is(err, os.ErrDeadlineExceeded):
			return n, err
		case n > 0:
			return n, nil
		case wait == lastWords:
			_ = s.Close()
			// The driver discards a connection only for an error of this type.
			return 0, &net.OpError{Op: "wait", Net: s.RemoteAddr().Network(), Addr: s.RemoteAddr(), Err: errSilent}
		case s.isBusy == nil || !s.isBusy():
			wait = lastWords
		}
	}
}

var errSilent = fmt.Errorf("PostgreSQL has not answered for %v, and is not known to be working", silence)

// dialer makes the sockets of one connection.
type dialer struct {
	watchesAtOnce bool
	// last is the socket of the latest try at connecting. Once isConnected is
	// set, further ones only carry requests to cancel a statement.
	last        *watchedSocket
	isConnected bool
}

func (d *dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil || d.isConnected {
		return conn, err
	}
	if d.last != nil {
		_ = d.last.Close() // the driver leaves it open when it goes on without TLS
	}
	d.last = &watchedSocket{Conn: conn, isWatched: d.watchesAtOnce}
	return d.last, nil
}

// Dial and DialTimeout complete pq.Dialer. The driver prefers DialContext.
func (d *dialer) Dial(network, address string) (net.Conn, error) {
	return d.DialContext(context.Background(), network, address)
}

func (d *dialer) DialTimeout(network, address string, _ time.Duration) (net.Conn, error) {
	return d.Dial(network, address)
}
