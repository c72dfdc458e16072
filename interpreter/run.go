package interpreter

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
)

// run is one command in progress.
//
// Nothing here recurses into another element's lifecycle. An element that has
// something to do is put on the agenda, and its Phase says what. What the
// command has no budget for stays with the element as its Turn, for a Tick.
type run struct {
	Env
	state  *state.State
	writer state.Writer
	now    int64
	result Result
	meter  meter

	agenda []*state.Element
	next   int
	steps  int
	// current is the element whose step is running, for reports of faults.
	current state.Key
	// stopping is set once the command has told a scope to stop its children.
	stopping bool
	// sound holds scopes that doomed has found going, with all those around them, since one last stopped.
	sound map[*state.Element]bool

	// retried holds the elements whose incidents the command has resolved.
	retried []*state.Element

	stale  []*state.Element
	hopped []*state.Element
	// isTick says that nobody gave the command, and setDueTimer that it has set a timer that is already due.
	isTick, setDueTimer bool
	// writes and unchecked are what conditional events have yet to look at.
	writes    []write
	unchecked []*state.Subscription
}

func (x *run) begin(s *state.State, now int64, budget Budget) {
	x.state, x.now, x.result, x.meter = s, now, Result{}, meter{Budget: budget}
	x.writer.Begin(s, now)
	x.agenda, x.stale, x.hopped = emptied(x.agenda), emptied(x.stale), emptied(x.hopped)
	x.writes, x.unchecked = emptied(x.writes), emptied(x.unchecked)
	x.next, x.steps, x.current, x.stopping, x.sound = 0, 0, 0, false, nil
	x.isTick, x.setDueTimer, x.retried = false, false, nil
}

func emptied[T any](list []T) []T {
	clear(list)
	return list[:0]
}

// work takes steps until the agenda is empty or the command must stop.
func (x *run) work() {
	x.checkConditions()
	for x.next < len(x.agenda) && x.canGoOn() {
		e := x.agenda[x.next]
		x.next++
		e.Queued = false
		if !e.Ended() {
			x.steps++
			x.current = e.Key
			x.step(e)
		}
	}
}

// bytesPerCommand ends a command early whose steps write large variables, since
// its records stay in memory until they are committed.
const bytesPerCommand = 2 << 20

// recordsPerCommand ends a command early whose steps start or stop many children, since most records become rows.
const recordsPerCommand = 2500

func (x *run) canGoOn() bool {
	inBudget := !x.result.IsHeavy && (x.meter.Command == 0 || x.meter.usage.Steps < x.meter.Command)
	// Scheduling records elements, so that alone may use up the room of every Tick.
	return inBudget && (x.steps == 0 || x.hasRoom()) && x.steps < x.Limits.StepsPerCommand && !x.state.Suspended()
}

func (x *run) hasRoom() bool {
	part := max(x.meter.Part, 1)
	return x.writer.Bytes()*part < bytesPerCommand && x.writer.Count()*part < recordsPerCommand
}

// end records what the command has left unrecorded.
func (x *run) end() Result {
	hasSteps := x.state.NextTurn() != nil
	for _, e := range x.agenda[x.next:] {
		e.Queued = false
		if !e.Ended() {
			hasSteps = true
			e.Turn = x.newKey()
			x.touch(e)
		}
	}
	x.countRunaway(hasSteps)
	for _, e := range x.stale {
		if e.Stale && !e.Ended() {
			x.recordElement(state.ElementUpdated, e)
		}
	}
	x.result.Work = x.spent()
	x.result.Records, x.result.Stored = x.writer.End()
	return x.result
}

// schedule gives the element a step. A step that finds nothing to do is harmless.
func (x *run) schedule(e *state.Element) {
	x.touch(e)
	if e.Turn != 0 {
		e.Turn = 0
		x.recordElement(state.ElementUpdated, e)
	}
	if !e.Queued {
		e.Queued = true
		x.agenda = append(x.agenda, e)
	}
}

// touch has the element recorded before the command ends. Call it after
// changing an element other than the one whose step is running.
func (x *run) touch(e *state.Element) {
	if !e.Stale {
		e.Stale = true
		x.stale = append(x.stale, e)
	}
}

func (x *run) recordElement(intent state.Intent, e *state.Element) {
	e.Stale = false
	x.writer.Record(intent, e)
}

func (x *run) newKey() state.Key { return x.writer.NextKey(x.nextBlock) }

func (x *run) nextBlock(after state.Key) state.Key { return must(x.NextBlock(x.state.Key(), after)) }

// definition is the deployed version that the element runs.
func (x *run) definition(e *state.Element) *Definition {
	if x.Relink != nil {
		return must(x.Relink(e.Definition, e.Node.Process))
	}
	return must(x.Catalog.Definition(e.Definition))
}

// enteredElement finds the element that a command names.
func (x *run) enteredElement(key state.Key) (*state.Element, *Rejection) {
	if e := x.state.Element(key); e != nil && e.Entered {
		return e, nil
	}
	return nil, reject(api.NotFound, "no active element instance has the key %d", key)
}

// liveElement is enteredElement for an element that is not being terminated.
func (x *run) liveElement(key state.Key) (*state.Element, *Rejection) {
	e, rejection := x.enteredElement(key)
	if e != nil && x.doomed(e) {
		return nil, reject(api.InvalidState, "element instance %d (%s) is being terminated", key, e.ID)
	}
	return e, rejection
}

// liveInstance finds the process instance that a command names.
func (x *run) liveInstance(key state.Key) (*state.Element, *Rejection) {
	if e := x.state.Element(key); e == nil || e.Process == nil {
		return nil, reject(api.NotFound, "no running process instance has the key %d", key)
	}
	return x.liveElement(key)
}

// turnsAtOnce is few, since a left-over step that is scheduled and not reached is recorded twice in vain.
const turnsAtOnce = 32

func (Tick) run(x *run) *Rejection {
	if x.isTick = true; !x.state.Ended() {
		x.result.Chain = x.state.Root().Process.Chain
		x.alignJobs()
	}
	// Alarms go first, and can use half the budget, so that a boundary timer
	// still interrupts a long stretch of left-over steps.
	for !x.state.Ended() && x.canGoOn() && 2*x.steps <= x.Limits.StepsPerCommand {
		due := x.state.NextAlarm(x.now)
		if due == nil || !x.affordsAlarm(due) {
			break
		}
		x.steps++
		switch due := due.(type) {
		case *state.Job:
			x.current = due.ElementKey
			x.jobDue(due)
		case *state.Subscription:
			x.current = due.ElementKey
			x.timeDue(due)
		}
		x.work()
	}
	for x.canGoOn() && x.state.NextTurn() != nil {
		x.stopping = true // the left-over steps may be those of a stopping scope
		for n := 0; n < turnsAtOnce && x.state.NextTurn() != nil && (n == 0 || x.hasRoom()); n++ {
			x.schedule(x.state.NextTurn())
		}
		x.work()
	}
	return nil
}
