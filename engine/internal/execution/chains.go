package execution

import (
	"cmp"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

// chains counts the work of each state.Chain that repeats, by its origin. The
// counts are this node's own, and need not be exact: a chain that feeds itself
// soon reaches the limit again after a restart, or on another node.
type chains struct {
	// A count that has not grown for a whole chainMemory is dropped with older.
	recent, older map[api.Key]chainCount
	turnedAt      time.Time
}

type chainCount struct{ signals, bytes int }

const chainMemory = time.Minute

// countChain charges a command's result to its chain.
func (t *Tx) countChain(result interpreter.Result) {
	if result.Chain == nil || !result.Chain.Repeats {
		return
	}
	c, origin := &t.node.chains, result.Chain.Origin
	if c.recent == nil || t.node.Clock.Since(c.turnedAt) > chainMemory {
		c.recent, c.older, c.turnedAt = map[api.Key]chainCount{}, c.recent, t.node.Clock()
	}
	count := c.countOf(origin)
	for _, signal := range result.Signals {
		count.signals, count.bytes = count.signals+1, count.bytes+signal.Variables.Size()
	}
	count.bytes += max(len(result.Stored), int(result.Work))
	c.recent[origin] = count
}

func (c *chains) countOf(origin api.Key) chainCount { return cmp.Or(c.recent[origin], c.older[origin]) }

// checked is the chain for an instance to get: marked, if it has used up its limits.
func (t *Tx) checked(chain *state.Chain) *state.Chain {
	if chain == nil || !chain.Repeats {
		return chain
	}
	count, limits := t.node.chains.countOf(chain.Origin), t.node.Limits
	if count.signals <= limits.MaxSignals() && count.bytes <= limits.MaxLoopBytes {
		return chain
	}
	return &state.Chain{Origin: chain.Origin, Repeats: true, IsSpent: true}
}
