package explore

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

const rootKey = state.BlockSize

// limits are far below an engine's, so that a loop without end costs little. A path that meets one is cut.
var limits = interpreter.Limits{
	MaxJobBytes: 1 << 20, MaxVariableBytes: 1 << 20, MaxItems: 50, MaxCallDepth: 5, MaxHops: 2500, MaxEntities: 2000, StepsPerCommand: 2000,
	Expression: expressions.Limits{Steps: 1_000_000},
}

// maxFollowUps bounds the timers and signals that one move sets off.
const maxFollowUps = 50

var errEndless = errors.New("timers or signals set each other off without a wait")

// play is one move being made, on a state of its own. It does for one instance
// what an engine does around the interpreter: it keeps the time, fires what is
// due, and delivers signals.
type play struct {
	*explorer
	move  *move
	state *state.State
	now   int64
	// to is the point that the move leads to.
	to *point
	// lastOld is the highest key of an element from before the move.
	lastOld state.Key
	// unknown is the first variable that was read and has yet to be given a value.
	unknown *input
	// missed is set if an input did not arrive where it is read.
	missed *input
	// checked names the inputs that have been read.
	checked []string
	// signals have been thrown, and not yet delivered.
	signals []interpreter.Signal
	// script is set when the move is to be written down.
	script *script
	err    error
}

func (x *explorer) load(p *point) *state.State {
	s := state.New(rootKey)
	if err := errors.Join(s.Replay(p.snapshot, nil), interpreter.Link(s, x.catalog)); err != nil {
		panic(err) // it is this package's own snapshot
	}
	return s
}

// play makes a move. After an error of the play's, the move has no result.
func (x *explorer) play(from *point, m move, script *script) *play {
	x.plays++
	to := &point{parent: from, move: m, depth: from.depth + 1, ledger: from.ledger, merges: from.merges}
	p := &play{explorer: x, move: &to.move, state: x.load(from), now: from.now, to: to, script: script}
	if !p.state.Ended() {
		for e := range p.state.Root().Tree() {
			p.lastOld = max(p.lastOld, e.Key)
		}
	}
	x.playing = p
	p.perform()
	to.now = p.now
	return p
}

func (p *play) perform() {
	m := p.move
	// What a condition reads was asked for first, and must come last, since the instance then goes on.
	for _, in := range slices.Backward(m.inputs) {
		if e := p.state.Element(in.instance); e != nil && in.json != nil {
			variables := api.Variables{{Name: in.name, JSON: in.json}}
			p.script.set(p, e, variables)
			p.do(api.SetVariables{Element: e.Key, Variables: variables})
		}
	}
	e, payload := p.state.Element(m.element), m.payload()
	switch {
	case m.verb == start || m.verb == startAfter:
		p.start(payload)
	case m.isCondition():
		// The inputs have been set, and the interpreter has seen to the rest.
		if e != nil {
			p.read(p.sites[m.node.Event.Condition], e, e)
		}
		if !p.to.hasFired {
			p.refuse()
		}
	case p.err != nil || e == nil || m.verb != trigger && p.to.hasFired:
		p.refuse() // setting an input has fired a conditional event, which is another move
	case m.verb == trigger:
		p.trigger(state.Find[*state.Subscription](p.state, m.subscription), payload)
	case m.verb == timeOut:
		p.timeOut(e)
	default:
		p.script.answer(p, e, payload)
		p.do(m.command(e, payload))
	}
}

// refuse marks a move that turns out not to be possible.
func (p *play) refuse() {
	if p.err == nil {
		p.err = &interpreter.Rejection{Code: api.InvalidState}
	}
}

func (m *move) command(e *state.Element, payload api.Variables) api.Command {
	var activations []api.AdHocActivation
	if m.name != "" {
		activations = []api.AdHocActivation{{ElementID: m.name}}
	}
	switch {
	case m.verb == activate:
		return api.ActivateAdHoc{Element: e.Key, Activate: activations}
	case m.verb == intervene && m.name == "":
		return api.Intervene{Element: e.Key, Action: bpmn.ActionComplete, Variables: payload}
	case m.verb == intervene:
		return api.Intervene{Element: e.Key, Action: bpmn.ActionThrow, ErrorCode: m.name, Variables: payload}
	case e.Job == nil:
		return api.CompleteTask{Task: e.Task.Key, Variables: payload}
	case m.verb == throw:
		return api.ThrowError{Job: e.Job.Key, Code: m.name, Variables: payload}
	case m.verb == fail:
		return api.FailJob{Job: e.Job.Key}
	}
	return api.CompleteJob{Job: e.Job.Key, Variables: payload, Activate: activations, Fulfilled: m.fulfills(e)}
}

func (m *move) fulfills(e *state.Element) bool {
	return m.verb == complete && m.name == "" && e.Job != nil && e.Job.Kind == api.AdHocJob
}

func (p *play) start(payload api.Variables) {
	node := p.move.node
	command := interpreter.Start{Definition: p.definitionOf(p.process.ID), Variables: payload}
	switch event := node.Event; {
	case p.move.verb == startAfter:
		for _, flow := range node.Outgoing {
			command.Before = append(command.Before, flow.Target.ID)
		}
	case event.Type == bpmn.TimerEvent:
		firing, fires, _ := boundary.FirstFiring(event.TimerType, p.evaluate(event.Timer, nil), p.now)
		if !fires {
			p.refuse()
		}
		p.now = max(p.now, firing.Due)
	case event.Type == bpmn.ConditionalEvent:
		p.read(p.sites[event.Condition], nil, given(payload))
		if p.evaluate(event.Condition, given(payload)) != true {
			p.refuse()
		}
	}
	if p.move.verb == start && node.Event.Type != bpmn.NoEvent {
		command.Event = node.ID
	}
	p.script.start(p, command)
	p.do(command)
}

func (p *play) evaluate(expression *expressions.Expression, variables expressions.Variables) expressions.Value {
	value, _ := expression.Evaluate(expressions.Env{Variables: variables, Now: time.UnixMilli(p.now).UTC(), Limits: limits.Expression})
	return value
}

func (p *play) trigger(b *state.Subscription, payload api.Variables) {
	switch {
	case b == nil:
		p.refuse()
	case b.Kind >= api.ForTimer:
		p.wait(b.Due)
	default:
		p.script.send(b, payload)
		for _, subscriber := range subscribers(newestFirst(p.state), b) {
			p.execute(interpreter.Trigger{Subscription: subscriber.Key, Variables: payload})
		}
		p.settle()
	}
}

// timeOut lets a job's last attempt pass its time limit.
func (p *play) timeOut(e *state.Element) {
	job := e.Job
	p.script.take(p, e)
	p.do(api.UpdateJob{Job: job.Key, Retries: new(1)})
	p.do(interpreter.ActivateJob{Job: job.Key, Worker: job.ReservedFor, TimeoutMillis: job.TimeoutMillis})
	p.wait(job.Due)
}

// wait sets the clock to a time, and so fires all that is due until then.
func (p *play) wait(until int64) {
	p.script.wait(p, until)
	p.now = max(p.now, until)
	p.settle()
}

func (p *play) do(command api.Command) {
	p.execute(command)
	p.settle()
}

func (p *play) settle() {
	for n := 0; p.err == nil && p.unknown == nil && !p.state.Ended(); n++ {
		due, isDue := p.state.Due()
		switch {
		case n == maxFollowUps:
			p.err = errEndless
		case len(p.signals) > 0:
			signal := p.signals[0]
			p.signals = p.signals[1:]
			for _, b := range subscribers(newestFirst(p.state), &state.Subscription{Kind: api.ForSignal, Name: signal.Name}) {
				p.execute(interpreter.Trigger{Subscription: b.Key, Variables: signal.Variables})
			}
		case isDue && due <= p.now:
			p.execute(interpreter.Tick{})
		default:
			return
		}
	}
}

func (p *play) execute(command api.Command) {
	if p.err != nil {
		return
	}
	result, err := p.interpreter.Execute(p.state, command, p.now)
	if _, isTrigger := command.(interpreter.Trigger); isTrigger && api.CodeOf(err) == api.NotFound {
		return // an earlier subscriber has interrupted this one
	}
	if fault, ok := errors.AsType[*interpreter.Fault](err); ok {
		err = fmt.Errorf("%w\n%s", fault, fault.Stack)
	}
	p.err, p.signals = err, append(p.signals, result.Signals...)
	for _, record := range result.Records {
		p.note(record)
	}
}
