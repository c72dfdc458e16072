package engine

import (
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/persistence"
)

// Nodes that share a database coordinate through it alone. What is here only
// makes them quicker to notice each other's work.

const (
	// lookInterval is the time between looks for work that no hint has announced.
	lookInterval = 500 * time.Millisecond
	// hintSpacing lets the hints of many commits share a notification.
	hintSpacing = 10 * time.Millisecond
	// maxHintedTypes is the number of job types from which a hint says to look at all.
	maxHintedTypes = 32
)

// hint says what may have changed.
type hint struct {
	From     uint32   `json:"from"`
	JobTypes []string `json:"jobTypes,omitzero"`
	Ended    bool     `json:"ended,omitzero"`
	All      bool     `json:"all,omitzero"`
}

func (h *hint) merge(other hint) {
	for _, jobType := range other.JobTypes {
		if !h.All && !slices.Contains(h.JobTypes, jobType) {
			h.JobTypes = append(h.JobTypes, jobType)
		}
	}
	h.Ended, h.All = h.Ended || other.Ended, h.All || other.All || len(h.JobTypes) > maxHintedTypes
}

// peers holds the hints that are on their way in and out.
type peers struct {
	mutex       sync.Mutex
	heard, told hint
	hasTold     chan struct{}
}

func (p *peers) tell(h hint) {
	p.mutex.Lock()
	p.told.merge(h)
	p.mutex.Unlock()
	signal(p.hasTold)
}

func (p *peers) take(h *hint) hint {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	taken := *h
	*h = hint{}
	return taken
}

func (e *Engine) hear(h hint) {
	if !h.All && len(h.JobTypes) == 0 && len(e.awaiting.roots()) == 0 {
		return
	}
	e.peers.mutex.Lock()
	e.peers.heard.merge(h)
	e.peers.mutex.Unlock()
	signal(e.nudge)
}

func (e *Engine) joinPeers() {
	self := rand.Uint32()
	e.helpers.Go(func() {
		e.store.Listen(e.running, func(text string) {
			var h hint
			if json.Unmarshal([]byte(text), &h) != nil {
				h = hint{All: true}
			}
			if h.From != self {
				e.hear(h)
			}
		})
	})
	e.helpers.Go(func() { e.sendHints(self) })
	e.helpers.Go(func() {
		for pause(e.running, lookInterval) {
			e.hear(hint{All: true})
		}
	})
}

func (e *Engine) sendHints(self uint32) {
	for {
		select {
		case <-e.peers.hasTold:
		case <-e.running.Done():
			return
		}
		h := e.peers.take(&e.peers.told)
		h.From = self
		text, err := json.Marshal(h)
		if err != nil || len(text) > persistence.MaxHintBytes {
			text = nil // which says to look at everything
		}
		// A lost hint is made up for by the next look, and the loop reports a database that is down.
		_ = e.store.Hint(e.running, string(text))
		pause(e.running, hintSpacing)
	}
}

// findJobsElsewhere has the store asked for the queues in which another node may have put jobs.
func (t *transaction) findJobsElsewhere(h hint) (err error) {
	types := h.JobTypes
	if h.All {
		// One query, where asking for each type would keep an idle node with many workers busy.
		if types, err = t.tx.OfferedTypes(t.dispatch.jobTypes()); err != nil {
			return err
		}
	}
	if len(types) == 0 {
		return nil
	}
	slices.Sort(types)
	for name, q := range t.dispatch.queues {
		if _, found := slices.BinarySearch(types, name.jobType); found {
			t.dispatch.doubt(q)
		}
	}
	return nil
}

// heedPeers acts on the hints that have come in.
func (t *transaction) heedPeers() error {
	if !t.store.Shared() {
		return nil
	}
	h := t.peers.take(&t.peers.heard)
	if err := t.findJobsElsewhere(h); err != nil {
		return err
	}
	if h.All {
		t.due.next, t.due.hasFollowUps = state.Immediately, true
		if err := t.findAnswersElsewhere(); err != nil {
			return err
		}
	}
	if h.All || h.Ended {
		return t.findEndsElsewhere()
	}
	return nil
}
