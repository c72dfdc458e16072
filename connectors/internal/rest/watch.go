package rest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

// timeout is the error of a call that passed one of its limits, which it names.
type timeout struct{ error }

// watch ends a call that takes too long to connect, stands still for too long, or takes too long as a whole.
type watch struct {
	connect, read time.Duration
	end           time.Time
	timer         *time.Timer
	isConnected   atomic.Bool
	// maySend is set once the request itself, not that for a token, has had a connection.
	maySend atomic.Bool
	cancel  context.CancelCauseFunc
	next    http.RoundTripper
}

func startWatch(ctx context.Context, call *Call) (_ context.Context, w *watch, err error) {
	w = &watch{end: time.Now().Add(call.Limit)}
	if w.connect, err = call.timeout("connectionTimeoutInSeconds"); err != nil {
		return nil, nil, err
	}
	if w.read, err = call.timeout("readTimeoutInSeconds"); err != nil {
		return nil, nil, err
	}
	ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(call.Limit, func() {
		switch {
		case !time.Now().Before(w.end):
			w.cancel(timeout{fmt.Errorf("it did not end within %v, which is nine tenths of the jobTimeout", call.Limit)})
		case w.isConnected.Load():
			w.cancel(timeout{fmt.Errorf("nothing came for %v (readTimeoutInSeconds)", w.read)})
		default:
			w.cancel(timeout{fmt.Errorf("there was no connection within %v (connectionTimeoutInSeconds)", w.connect)})
		}
	})
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { w.allow(false, w.connect) },
		GotConn: func(httptrace.GotConnInfo) {
			w.maySend.Store(true)
			w.allow(true, w.read)
		},
	}), w, nil
}

func (w *watch) allow(isConnected bool, silence time.Duration) {
	w.isConnected.Store(isConnected)
	w.timer.Reset(min(silence, time.Until(w.end)))
}

func (w *watch) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

// over gives a transport on which each piece of a body counts as progress.
func (w *watch) over(next http.RoundTripper) *watch {
	w.next = next
	return w
}

// smallBody is a size that the system takes at once, so that sending it shows no progress.
const smallBody = 64 << 10

func (w *watch) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.ContentLength > smallBody {
		request = request.Clone(request.Context())
		request.Body = watched{request.Body, w}
	}
	response, err := w.next.RoundTrip(request)
	if err == nil {
		w.allow(true, w.read)
		response.Body = awaited{response.Body, w}
	}
	return response, err
}

// awaited is the body of a response. Only the time in Read is silence: in between, it is we who wait, for room or for the store.
type awaited watched

func (b awaited) Read(into []byte) (int, error) {
	b.watch.allow(true, b.watch.read)
	defer b.watch.allow(true, time.Until(b.watch.end))
	return b.ReadCloser.Read(into)
}

// watched is the body of a request.
type watched struct {
	io.ReadCloser
	watch *watch
}

func (b watched) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if err == nil {
		b.watch.allow(true, b.watch.read)
	}
	return n, err
}
