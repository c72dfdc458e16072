package state

import "slices"

// Chain says which signals, and messages of the connector, have led to some work, with no outside command and no time passing between them.
// It is never changed once made. Its JSON is stored with follow-ups: keep the names.
type Chain struct {
	// Origin is the event that threw the first signal.
	Origin Key `json:"origin"`
	// Signals names them, until one comes a second time or they are many. From then on Repeats is set.
	Signals []string `json:"signals,omitzero"`
	Repeats bool     `json:"repeats,omitzero"`
	// Messages counts those that have followed each other since then, on the way to this work.
	Messages int `json:"messages,omitzero"`
	// IsSpent says that the chain has used up its limits, and must throw no more.
	IsSpent bool `json:"spent,omitzero"`
}

// maxChainSignals catches a chain that computes a new name each time.
const maxChainSignals = 8

// Then is the chain after an event has thrown one more signal. For the first, c is nil or names none.
func (c *Chain) Then(event Key, signal string) *Chain {
	switch {
	case c == nil || len(c.Signals) == 0 && !c.Repeats:
		return &Chain{Origin: event, Signals: []string{signal}}
	case c.Repeats:
		return c
	case len(c.Signals) == maxChainSignals || slices.Contains(c.Signals, signal):
		return &Chain{Origin: c.Origin, Repeats: true}
	}
	return &Chain{Origin: c.Origin, Signals: append(slices.Clip(c.Signals), signal)}
}

// ThenMessage is Then for a message. One from an iteration begins a new row, since iterations come to an end.
func (c *Chain) ThenMessage(sender *Element, name string) *Chain {
	next := *c.Then(sender.Key, name)
	if next.Repeats {
		next.Messages++
	}
	for e := sender; e != nil && next.Messages > 0; e = e.Scope {
		if e.Role == Body && e.Node.Loop.While == nil {
			next.Messages = 0
		}
	}
	return &next
}

func (c *Chain) fields(codec *codec) {
	codec.key(1, &c.Origin)
	codec.texts(2, &c.Signals)
	codec.flag(3, &c.Repeats)
	codec.flag(4, &c.IsSpent)
	number(codec, 5, &c.Messages)
}
