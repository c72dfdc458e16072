package rehearse

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

// replay gives a recorded instance's inputs to the interpreter again.
//
// Each input comes at its recorded time. One whose element has not been reached by then waits for it.
// What was due in the recorded run fires when it did there, which may be late; any other timer fires on time.
type replay struct {
	*course
	*stage
	ctx         context.Context
	past        *past
	interpreter *interpreter.Interpreter
	state       *state.State
	now         int64
	// ticks counts those that are not in the history, and given the answers from the options, by name.
	ticks  int
	given  map[string]int
	chance *chance
	script *script

	// early holds the inputs that wait, and stirred the visits that have changed since those were tried.
	early   map[place][]*input
	stirred []*visit
	// unanswered is a step that the recorded instance did not have. The replay stops there.
	unanswered *visit
	// refusal says why the instance cannot start or migrate as it did.
	refusal error
	err     error
}

// maxExtraEvents bounds what a replay may do beyond its history.
const maxExtraEvents = 300_000

var errEndless = errors.New("they go on far beyond their history")

func (s *stage) newReplay(ctx context.Context, p *past, c *change) *replay {
	return &replay{
		course: newCourse(newWorld(s.library, c, p), len(p.events)), stage: s, ctx: ctx, past: p,
		state: state.New(p.state.Key()), chance: &chance{past: p}, early: map[place][]*input{}, given: map[string]int{},
	}
}

func (s *stage) newInterpreter(catalog interpreter.Catalog, c *chance) *interpreter.Interpreter {
	nextBlock := func(_, after api.Key) (api.Key, error) { return after.Block() + state.BlockSize, nil }
	return interpreter.New(interpreter.Env{Catalog: catalog, NextBlock: nextBlock, Limits: s.limits, Chance: c})
}

func (r *replay) run(catalog interpreter.Catalog) *replay {
	r.interpreter = r.newInterpreter(catalog, r.chance)
	for _, in := range r.past.inputs {
		if r.passTime(min(in.at, in.due-1)); r.hasStopped() {
			return r
		}
		if r.now, r.world.lacking = in.at, in.lacking; !r.give(in) {
			r.early[in.target.place] = append(r.early[in.target.place], in)
		}
		r.settle()
	}
	if !r.past.state.Ended() {
		r.passTime(min(max(r.horizon, r.now), dueOf(r.past.state)-1))
		return r
	}
	// The replay may be behind. Time can bring it to its end, but cannot tell when an answer would have come.
	for r.passTime(r.now); !r.hasStopped(); r.passTime(r.now) {
		switch v := r.waiting(); {
		case v != nil && r.answer(v):
			r.settle()
		case v != nil:
			r.unanswered = v
		case dueOf(r.state) == math.MaxInt64:
			return r
		default:
			r.now = dueOf(r.state)
		}
	}
	return r
}

func (r *replay) hasStopped() bool {
	return r.err != nil || r.refusal != nil || r.unanswered != nil || r.state.Root() != nil && r.state.Ended()
}

func (r *replay) passTime(until int64) {
	for !r.hasStopped() && dueOf(r.state) <= until {
		if r.ticks++; r.ticks > maxExtraEvents {
			r.err = errEndless
			return
		}
		r.now = max(r.now, dueOf(r.state))
		_ = r.execute(interpreter.Tick{}) // a Tick is never refused
		r.settle()
	}
}

// waiting is the first step that waits for something from outside which is not on its way, or nil.
func (r *replay) waiting() *visit {
	for e := range r.state.Root().Tree() {
		if e.Incident == nil && awaitsAnswer(e) && (e.Job == nil || e.Job.State != api.JobBackingOff) {
			return r.byKey[e.Key]
		}
	}
	return nil
}

func awaitsAnswer(e *state.Element) bool {
	return e.Job != nil || e.Task != nil || awaitedEvent(e) != nil
}

// awaitedEvent is a message or signal that is an element's own work to wait for.
func awaitedEvent(e *state.Element) *state.Subscription {
	for _, b := range e.Subscriptions {
		if b.Kind <= api.ForSignal && (b.EventID == e.ID || len(e.Node.Process.Nodes[b.EventID].Incoming) > 0) {
			return b
		}
	}
	return nil
}

// execute returns only a refusal.
func (r *replay) execute(command api.Command) error {
	result, err := r.interpreter.Execute(r.state, command, r.now)
	if refusal, ok := errors.AsType[*interpreter.Rejection](err); ok && !isSourceError(err) {
		return refusal
	}
	for _, record := range result.Records {
		v, failure := r.observe(record)
		if failure != nil {
			r.err = failure
			return nil
		}
		if v != nil && !v.element.Ended() && (len(r.stirred) == 0 || r.stirred[len(r.stirred)-1] != v) {
			r.stirred = append(r.stirred, v)
		}
	}
	r.script.threw(result.Signals)
	forgetChanges(r.state)
	switch {
	case err != nil:
		r.err = err
	case len(r.events) > 2*len(r.past.events)+maxExtraEvents:
		r.err = errEndless
	case r.ctx.Err() != nil:
		r.err = sourceError{r.ctx.Err()}
	}
	return nil
}

// settle gives the elements that have changed what has been waiting for them.
func (r *replay) settle() {
	for len(r.stirred) > 0 && !r.hasStopped() {
		v := r.stirred[0]
		r.stirred = r.stirred[1:]
		if v.element.Ended() {
			continue
		}
		if at := slices.IndexFunc(r.early[v.place], r.give); at >= 0 {
			if r.stirred = append(r.stirred, v); at == 0 {
				r.early[v.place] = r.early[v.place][1:]
			} else {
				r.early[v.place] = slices.Delete(r.early[v.place], at, at+1)
			}
		} else if r.isNew(v) && !r.answer(v) {
			r.unanswered = v
		}
	}
	r.stirred = nil
}

// isNew reports whether an element waits for an answer that the recorded instance never waited for.
func (r *replay) isNew(v *visit) bool {
	if job := v.element.Job; job != nil && job.Event != "" {
		return r.past.happened(happening{v.place, state.JobCreated, listenerOf(job)}) == 0 && r.pastIsBeyond(v)
	}
	return r.past.at[v.place] == nil && awaitsAnswer(v.element)
}

// pastIsBeyond reports whether the recorded instance has come at least as far as a listener.
func (r *replay) pastIsBeyond(v *visit) bool {
	then := r.past.at[v.place]
	return then == nil || then.element.Incident == nil
}

// answer gives a step what the options supply for it, if anything.
func (r *replay) answer(v *visit) bool {
	e := v.element
	names := []string{e.ID, label(e.Node)}
	if e.Job != nil {
		if e.Job.Event != "" {
			names = nil
		}
		variables, ok := r.returned(append(names, e.Job.Type)...)
		return ok && r.execute(api.CompleteJob{Job: e.Job.Key, Variables: variables}) == nil
	}
	if e.Task != nil {
		variables, ok := r.returned(names...)
		return ok && r.execute(api.CompleteTask{Task: e.Task.Key, Variables: variables}) == nil
	}
	for _, b := range e.Subscriptions {
		if b.Kind > api.ForSignal {
			continue
		}
		if variables, ok := r.returned(b.EventID, label(e.Node.Process.Nodes[b.EventID]), b.Name); ok {
			return r.execute(interpreter.Trigger{Subscription: b.Key, Variables: variables}) == nil
		}
	}
	return false
}

func (r *replay) returned(names ...string) (api.Variables, bool) {
	for _, name := range names {
		if answers := r.returns[name]; len(answers) > 0 {
			r.given[name]++
			return answers[min(r.given[name], len(answers))-1], true
		}
	}
	return nil, false
}
