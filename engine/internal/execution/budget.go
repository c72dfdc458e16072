package execution

import (
	"cmp"

	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// No instance may hold up the loop for long. So each command has a budget, and leaves what is beyond it for a Tick.

const (
	// roundWork is about 20 ms. It bounds one command, and the generosity of one transaction.
	roundWork = 400_000
	// lateWork is for a command that comes when that is spent. Everyday expressions take a hundredth of it.
	lateWork = 10_000
	// roundRecords are made and indexed in about that time, however small they are.
	roundRecords = 5000
	// roundEndRows are written in about that time by a commit in which instances end.
	roundEndRows = 1000
	// latePart leaves a command about 25 records, which take most to their next wait states.
	latePart = 100
	// lastPart leaves it one step, since a thousand instances may have to start in one commit.
	lastPart = 10_000
	// errandWork is about a quarter of a second, after which the instance's own commands get a turn.
	errandWork = 5_000_000
)

func (t *Tx) budgetFor(in *persistence.Instance, command interpreter.Command) interpreter.Budget {
	work := max(roundWork-t.work, lateWork)
	if t.node.errands.isHeavy[in.Key()] {
		work = lateWork
	}
	budget := interpreter.Budget{Command: work, Phase: cmp.Or(t.node.Sizes.AwaySteps, work), Writes: t.mostWrites()}
	// A caller's command is to reach the next wait states if it can. Ticks come round after round.
	if _, isTick := command.(interpreter.Tick); isTick {
		budget.Part = 2 * t.node.Store.RowCost()
	} else if t.records-t.beforeCause.records >= 2*roundRecords {
		budget.Part = lastPart
	} else if t.isFannedOut() {
		budget.Part = latePart
	}
	return budget
}

// beginCause comes before a request, a command of the inbox or a piece of due work, so that none is charged with the others.
func (t *Tx) beginCause() {
	t.noteCost()
	t.beforeCause = t.spent
}

// isFannedOut reports whether the present cause has spent a round by itself.
func (t *Tx) isFannedOut() bool { return t.exceedsRoundSince(t.beforeCause) }

// spent counts what commands have done.
type spent struct {
	work    int64
	records int
	// endRows counts the rows that earlier commands had put off, and that are due since their instances have ended.
	endRows int
}

func (s spent) exceedsRoundSince(before spent) bool {
	return s.work-before.work >= roundWork || s.records-before.records >= roundRecords || s.endRows-before.endRows >= roundEndRows
}
