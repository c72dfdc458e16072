package explore

import (
	"crypto/sha256"
	"maps"
	"slices"
	"strconv"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
)

// key is equal for points from which the same can happen. It leaves out keys,
// times, the ages of tokens, and variables that can no longer steer.
type key [sha256.Size]byte

type keyWriter struct {
	*play
	outlooks []*outlook
	// dues has the times of all timers, in order. Only that order counts.
	dues []int64
}

func (p *play) key() key {
	w := keyWriter{play: p}
	for e := range p.state.Root().Tree() {
		h := within
		if e.ChildCount() > 0 && e.Role != state.Body && e.Node.AdHoc == nil {
			h = around
		}
		w.outlooks = append(w.outlooks, p.outlook(e.Node, h))
		for _, b := range e.Subscriptions {
			w.dues = append(w.dues, b.Due)
		}
	}
	slices.Sort(w.dues)
	w.dues = slices.Compact(w.dues)
	return sha256.Sum256(p.to.ledger.appendTo(w.element(p.state.Root())))
}

// matters reports whether a variable's present value can still steer. One that
// may change before each further reading does not.
func (w *keyWriter) matters(name string) bool {
	return w.steering[name] && !w.isCoarse && slices.ContainsFunc(w.outlooks, func(o *outlook) bool {
		return o.reads[name] && w.written[name] || o.readsOnce[name] && !w.isFickle
	})
}

func appendText(b []byte, texts ...string) []byte {
	for _, text := range texts {
		b = append(append(b, text...), 0)
	}
	return b
}

func appendNumbers(b []byte, numbers ...int) []byte {
	for _, n := range numbers {
		b = append(strconv.AppendInt(b, int64(n), 10), ',')
	}
	return b
}

func appendFlags(b []byte, flags ...bool) []byte {
	for _, flag := range flags {
		b = append(b, strconv.FormatBool(flag)[0])
	}
	return b
}

func (w *keyWriter) element(e *state.Element) []byte {
	b := appendText(make([]byte, 0, 96), e.ID, e.UndoesID)
	b = appendNumbers(b, int(e.Definition), int(e.Role), int(e.Phase), e.Listener)
	b = appendFlags(b, e.Interrupted, e.Fulfilled, e.Failed, e.Repeated, e.Forced, e.Incident != nil, e.Created > 0, e.Done > 0)
	if loop := e.Node.Loop; e.Role == state.Body && (loop.InputCollection != nil || loop.Maximum > 0) {
		b = appendNumbers(b, e.Total, e.Created, e.Done)
	}
	if job := e.Job; job != nil {
		b = appendFlags(appendText(b, string(job.Event)), job.State == api.JobReady, job.Unsure)
	}
	if e.Task != nil {
		b = appendText(b, string(e.Task.State))
	}
	for _, s := range e.Subscriptions {
		rank, _ := slices.BinarySearch(w.dues, s.Due)
		b = appendNumbers(appendText(b, s.EventID), int(s.Kind), rank)
	}
	for _, flow := range slices.Sorted(maps.Keys(e.Tokens())) {
		b = appendNumbers(appendText(b, flow), len(e.Tokens()[flow]))
	}
	parts := w.contents(e)
	for child := range e.Children() {
		parts = append(parts, string(w.element(child)))
	}
	slices.Sort(parts)
	return append(appendText(append(b, '('), parts...), ')')
}

// contents lists an element's variables, and what the path has left in it.
func (w *keyWriter) contents(e *state.Element) (parts []string) {
	for _, pair := range slices.Concat(e.Locals(), e.Payload) {
		if w.matters(pair.Name) {
			parts = append(parts, pair.Name+"="+string(pair.JSON))
		}
	}
	if items := e.Local(""); items != nil && w.steering[e.Node.Loop.InputElement] {
		parts = append(parts, string(items.JSON())) // a body keeps its collection under the empty name
	}
	for _, m := range w.to.merges {
		if m.scope == e.Key {
			parts = append(parts, "via "+m.flow.ID)
		}
	}
	// That a step is to be undone counts, but not how often: a loop would add to that for ever.
	for held := w.state.Held(e.Key); len(held) > 0; held = append(held[1:], w.state.Held(held[0].Of)...) {
		parts = append(parts, string(appendFlags([]byte("undo "+held[0].ID), held[0].Pending, held[0].Claim != 0, held[0].Unsure)))
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}
