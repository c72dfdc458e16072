package execution

import (
	"cmp"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// chains counts the work of each state.Chain that repeats, by its origin. The
// counts are this node's own, and need not be exact: a chain that feeds itself
// soon reaches the limit again after a restart, or on another node.
type chains struct {
	// A count that has not grown for a whole chainMemory is dropped with older.
	recent, older map[api.Key]chainCount
	turnedAt      time.Time
	// buffered holds the chains of the latest messages that wait, by their keys.
	buffered map[api.Key]*state.Chain
}

type chainCount struct{ signals, bytes int }

const chainMemory = time.Minute

// countChain charges a command's result to its chain.
func (t *Tx) countChain(result interpreter.Result) {
	if result.Chain == nil || !result.Chain.Repeats {
		return
	}
	bytes := max(len(result.Stored), int(result.Work))
	for _, signal := range result.Signals {
		bytes += signal.Variables.Size()
	}
	t.charge(result.Chain, len(result.Signals), bytes)
}

func (t *Tx) charge(chain *state.Chain, signals, bytes int) {
	c := &t.node.chains
	if c.recent == nil || t.node.Clock.Since(c.turnedAt) > chainMemory {
		c.recent, c.older, c.turnedAt = map[api.Key]chainCount{}, c.recent, t.node.Clock()
	}
	count := c.countOf(chain.Origin)
	c.recent[chain.Origin] = chainCount{count.signals + signals, count.bytes + bytes}
}

func (c *chains) countOf(origin api.Key) chainCount { return cmp.Or(c.recent[origin], c.older[origin]) }

// checked is the chain for an instance to get: marked, if it has used up its limits.
func (t *Tx) checked(chain *state.Chain) *state.Chain {
	if chain == nil || !chain.Repeats {
		return chain
	}
	count, limits := t.node.chains.countOf(chain.Origin), t.node.Limits
	if count.signals <= limits.MaxSignals() && chain.Messages <= limits.MaxMessagesInARow() && count.bytes <= limits.MaxLoopBytes {
		return chain
	}
	return &state.Chain{Origin: chain.Origin, Repeats: true, IsSpent: true}
}

// chainFrom is the chain of a message that a job of the send-message connector sends, and otherwise nil.
func (t *Tx) chainFrom(sender api.Key, name string) (*state.Chain, error) {
	if sender == 0 {
		return nil, nil
	}
	in, err := t.Instance(sender)
	if err != nil {
		return nil, refuse.Unless(err)
	}
	job := state.Find[*state.Job](in.State, sender)
	if job == nil || job.Chain == nil {
		return nil, nil
	}
	return job.Chain.ThenMessage(in.Element(job.ElementKey), name), nil
}

// mostBufferedChains need not be many: a chain that repeats goes on without them.
const mostBufferedChains = 10_000

// countMessage charges an accepted message to its chain, like a signal.
func (t *Tx) countMessage(m *persistence.Message, variables api.Variables) {
	c := &t.node.chains
	switch {
	case m.Chain == nil:
		return
	case m.Chain.Repeats:
		t.charge(m.Chain, 1, variables.Size())
	}
	if c.buffered == nil || len(c.buffered) == mostBufferedChains {
		c.buffered = map[api.Key]*state.Chain{}
	}
	if m.Position != 0 {
		c.buffered[m.Key] = m.Chain
	}
}

// chainOfBuffered is the chain with which a buffered message is taken. opener is that of the
// command which made room for it. Without one, the taker has waited, which ends a chain.
func (t *Tx) chainOfBuffered(m *persistence.Message, opener *state.Chain) *state.Chain {
	if opener == nil {
		return nil
	}
	return cmp.Or(t.node.chains.buffered[m.Key], opener)
}
