// Package peers is all that the engine knows of other nodes. They coordinate
// through the store alone; what is here only makes them quicker to notice each other's work.
package peers

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/engine/internal/wake"
	"github.com/belay-bpmn/belay/internal/seam"
	"github.com/belay-bpmn/belay/persistence"
)

const (
	// lookInterval is the time between looks for work that no hint has announced.
	lookInterval = 500 * time.Millisecond
	// hintSpacing lets the hints of many commits share a notification.
	hintSpacing = 10 * time.Millisecond
	// maxHintedTypes is the number of job types from which a hint says to look at all.
	maxHintedTypes = 32
)

// Hint says what may have changed.
type Hint struct {
	From     uint32   `json:"from"`
	JobTypes []string `json:"jobTypes,omitzero"`
	Ended    bool     `json:"ended,omitzero"`
	// Inbox comes from applications: see persistence/inbox.go.
	Inbox bool `json:"inbox,omitzero"`
	All   bool `json:"all,omitzero"`
}

func (h *Hint) merge(other Hint) {
	for _, jobType := range other.JobTypes {
		if !h.All && !slices.Contains(h.JobTypes, jobType) {
			h.JobTypes = append(h.JobTypes, jobType)
		}
	}
	h.Inbox = h.Inbox || other.Inbox
	h.Ended, h.All = h.Ended || other.Ended, h.All || other.All || len(h.JobTypes) > maxHintedTypes
}

// Peers holds the hints that are on their way in and out. Any goroutine may use it.
type Peers struct {
	store *persistence.Store
	pause func(context.Context, seam.Point)
	// self tells this node's hints and leases from those of others.
	self uint32

	mutex       sync.Mutex
	heard, told Hint
	hasTold     chan struct{}
}

// New gives the peers of the node that has opened this store.
func New(store *persistence.Store, seams seam.Set) *Peers {
	return &Peers{store: store, pause: seams.Pause, self: rand.Uint32(), hasTold: make(chan struct{}, 1)}
}

// Possible reports whether other nodes can change the store.
func (p *Peers) Possible() bool { return p.store.Shared() }

// After is time.After for a look at what other nodes have done; it never fires if there can be none.
func (p *Peers) After(delay time.Duration) <-chan time.Time {
	if !p.Possible() {
		return nil
	}
	return time.After(delay)
}

// Tell has the other nodes told of something that is committed.
func (p *Peers) Tell(h Hint) {
	if p.Possible() {
		p.add(&p.told, h)
		wake.Signal(p.hasTold)
	}
}

// Heard takes the hints that have come in.
func (p *Peers) Heard() Hint { return p.take(&p.heard) }

func (p *Peers) add(to *Hint, h Hint) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	to.merge(h)
}

func (p *Peers) take(from *Hint) (h Hint) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	h, *from = *from, Hint{}
	return h
}

// Exchange sends and receives hints until the context ends. It calls heard after each that has come in.
func (p *Peers) Exchange(ctx context.Context, heard func(Hint)) {
	if !p.Possible() {
		return
	}
	hear := func(h Hint) {
		p.add(&p.heard, h)
		heard(h)
	}
	var all sync.WaitGroup
	defer all.Wait()
	all.Go(func() { p.send(ctx) })
	all.Go(func() {
		for wake.Pause(ctx, lookInterval) {
			p.pause(ctx, seam.BeforeLook)
			hear(Hint{All: true})
		}
	})
	p.store.Listen(ctx, func(text string) {
		var h Hint
		if json.Unmarshal([]byte(text), &h) != nil {
			h = Hint{All: true}
		}
		if h.From != p.self {
			hear(h)
		}
	})
}

func (p *Peers) send(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-p.hasTold:
		case <-ctx.Done():
			return
		}
		p.pause(ctx, seam.BeforeHint)
		h := p.take(&p.told)
		h.From = p.self
		text, err := json.Marshal(h)
		if err != nil || len(text) > persistence.MaxHintBytes {
			text = nil // which says to look at everything
		}
		// A lost hint is made up for by the next look, and the loop reports a database that is down.
		_ = p.store.Hint(ctx, string(text))
		wake.Pause(ctx, hintSpacing)
	}
}

// alertLease is how long the other nodes leave the posting of alerts to one that has fallen silent.
const alertLease = 3 * time.Second

// TakeTurnsAtAlerts runs post, until the context ends, at the times when this node is the one to post alerts.
func (p *Peers) TakeTurnsAtAlerts(ctx context.Context, post func(context.Context)) {
	if !p.Possible() {
		post(ctx)
		return
	}
	holdsLease := func() bool {
		p.pause(ctx, seam.BeforeLease)
		ctx, cancel := context.WithTimeout(ctx, alertLease/3)
		defer cancel()
		holds, _ := p.store.LeaseAlerts(ctx, int64(p.self), alertLease) // the loop reports a database that is down
		return holds
	}
	for ; ctx.Err() == nil; wake.Pause(ctx, alertLease/3) {
		if holdsLease() {
			term, end := context.WithCancel(ctx)
			var posting sync.WaitGroup
			posting.Go(func() { post(term) })
			for wake.Pause(term, alertLease/3) && holdsLease() {
			}
			end()
			posting.Wait()
		}
	}
}
