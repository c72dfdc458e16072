package console

import (
	"sync"

	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/room"
)

// Few pages are made at once, since one that shows a large form or diagram takes a core and much memory.
func newTurns() chan struct{} { return make(chan struct{}, min(max(room.Cores()/2, 2), 4)) }

// takeTurn must not be held while waiting for the browser, or for a command.
func (r *request) takeTurn() (leave func(), _ error) {
	select {
	case r.turns <- struct{}{}:
		return sync.OnceFunc(func() { <-r.turns }), nil
	case <-r.ctx.Done():
		return nil, refuse.Late(r.ctx, "the browser stopped waiting")
	}
}
