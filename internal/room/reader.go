package room

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"
)

// lease is how long a sender keeps its room before all has arrived. One that is slower goes on
// uncounted until then: it takes memory only slowly, and a few that stall must not keep everybody out.
const lease = 2 * time.Second

// TakeToRead is Take for what has yet to arrive. Call arrived once it has.
func (p *Place) TakeToRead(ctx context.Context, bytes int) (arrived func() error, err error) {
	if err := p.Take(ctx, bytes); err != nil {
		return nil, err
	}
	expiry := time.AfterFunc(lease, p.Leave)
	return sync.OnceValue(func() error {
		if expiry.Stop() {
			return nil
		}
		return p.Take(ctx, bytes)
	}), nil
}

// Reader reads from a source only what the place has room for. size is
// the source's length, or negative if all that is known of that is most.
func (p *Place) Reader(ctx context.Context, source io.Reader, size, most int) io.Reader {
	if size >= 0 {
		return &reader{ctx: ctx, place: p, source: source, size: min(size, most)}
	}
	return &reader{ctx: ctx, place: p, source: source, size: most, free: FreeBytes}
}

type reader struct {
	ctx    context.Context
	place  *Place
	source io.Reader
	// size is taken once free is used up, which sets arrived.
	size, free int
	arrived    func() error
}

func (r *reader) Read(into []byte) (n int, err error) {
	if r.free > 0 {
		n, err = r.source.Read(into[:min(len(into), r.free)])
		r.free -= n
		return n, err
	}
	if r.arrived == nil {
		if r.arrived, err = r.place.TakeToRead(r.ctx, r.size); err != nil {
			return 0, err
		}
	}
	if n, err = r.source.Read(into); errors.Is(err, io.EOF) {
		err = cmp.Or(r.arrived(), err)
	}
	return n, err
}
