package explore

import (
	"fmt"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/scenario"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

// script writes down moves as the steps of a scenario. On a nil script its methods do nothing.
type script struct {
	steps []scenario.Mapping
	// instance is how steps name the instance, if timers or signals may start others beside it.
	instance scenario.Value
}

// scriptOf makes the move to a point again, and writes it down.
func (x *explorer) scriptOf(p *point) *script {
	if p.script == nil {
		p.script = &script{}
		if p.parent.parent != nil {
			p.script.instance = x.scriptOf(p.parent).instance
		}
		x.play(p.parent, p.move, p.script)
	}
	return p.script
}

// draft writes down the path to a point, with what it leads to.
func (x *explorer) draft(name string, end *point, expect scenario.Mapping) scenario.Draft {
	draft, instance := scenario.Draft{Name: name}, x.scriptOf(end).instance
	// No step can expect the incidents of other instances, or one that is gone before the step is over.
	allowsIncidents := instance != ""
	var undone []string
	var endEvent string
	for p := range end.path() {
		draft.Steps = append(draft.Steps, p.script.steps...)
		if p != end && len(p.raised) > 0 && len(p.incidents) > 0 {
			draft.Steps = append(draft.Steps, scenario.Step("expect", expectIncidents(nil, p).With("instance", instance).Value()))
		}
		allowsIncidents = allowsIncidents || slices.ContainsFunc(p.raised, func(i *state.Incident) bool { return i.Resolved })
		for _, node := range p.undone {
			undone = append(undone, node.ID)
		}
		for _, node := range p.entered {
			if node.Kind == bpmn.EndEvent && node.Process == x.process {
				endEvent = node.ID
			}
		}
	}
	if end.ended != "" {
		expect = expect.With("state", scenario.Text(end.ended)).With("reached", optional(endEvent))
	} else if expect = expectIncidents(expect, end); len(end.incidents) == 0 {
		expect = expect.With("active", scenario.Texts(activeIn(x.load(end))...))
	}
	if len(undone) > 0 {
		expect = expect.With("compensated", scenario.Texts(undone...))
	}
	if allowsIncidents {
		draft.Settings = scenario.Step("allowIncidents", "true")
	}
	draft.Steps = append(draft.Steps, scenario.Step("expect", expect.With("instance", instance).Value()))
	return draft
}

func expectIncidents(expect scenario.Mapping, p *point) scenario.Mapping {
	var incidents []scenario.Value
	for _, incident := range p.incidents {
		incidents = append(incidents, scenario.Step("element", scenario.Text(incident.Element.ID)).With("type", scenario.Text(string(incident.Type))).Value())
	}
	if len(incidents) == 0 {
		return expect
	}
	return expect.With("incidents", scenario.List(incidents...))
}

func activeIn(s *state.State) (ids []string) {
	for e := range s.Root().Tree() {
		if e.ChildCount() == 0 && e.Entered && e.Process == nil {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

func (s *script) add(step scenario.Mapping) { s.steps = append(s.steps, step) }

func optional(text string) scenario.Value {
	if text == "" {
		return ""
	}
	return scenario.Text(text)
}

// nth tells an element from the older ones that a step could mean too.
func nth(p *play, e *state.Element, fits func(*state.Element) bool) scenario.Value {
	n := 1
	for other := range p.state.Root().Tree() {
		if other.Key < e.Key && fits(other) {
			n++
		}
	}
	if n == 1 {
		return ""
	}
	return scenario.Number(n)
}

func onElement(p *play, verb string, e *state.Element) (step scenario.Mapping, number scenario.Value) {
	number = nth(p, e, func(o *state.Element) bool { return o.ID == e.ID && (isShown(o) || o.Process != nil) })
	if number == "" && e.Role == state.Iteration {
		number = "1" // without it, the step would mean the multi-instance activity as a whole
	}
	return scenario.Step(verb, scenario.Text(e.ID)), number
}

func onWork(p *play, verb string, e *state.Element) scenario.Mapping {
	name := e.ID
	if e.Job != nil && e.Job.Event != "" {
		name = e.Job.Type // a listener's job goes by its type alone
	}
	return scenario.Step(verb, scenario.Text(name)).With("nth", nth(p, e, func(o *state.Element) bool {
		if e.Job == nil {
			return o.Task != nil && o.ID == name
		}
		return o.Job != nil && (o.Job.Type == name || o.ID == name && o.Job.Event == "")
	}))
}

func (s *script) start(p *play, command interpreter.Start) {
	if s == nil {
		return
	}
	event, process := p.move.node.Event, scenario.Text(p.process.ID)
	step := scenario.Step("start", process)
	if p.startsOthers() {
		if s.instance = process; command.Event == "" {
			s.instance = "this"
			step = step.With("as", s.instance)
		}
	}
	switch {
	case command.Before != nil:
		step = step.With("before", scenario.Texts(command.Before...))
	case event.Type == bpmn.MessageEvent:
		step = scenario.Step("correlate", scenario.Text(fmt.Sprint(p.evaluate(event.Name, nil))))
	case event.Type == bpmn.SignalEvent:
		step = scenario.Step("signal", scenario.Text(fmt.Sprint(p.evaluate(event.Name, nil))))
	case event.Type == bpmn.TimerEvent:
		step = scenario.Step("advance", scenario.Text(time.UnixMilli(p.now).UTC().Format(time.RFC3339Nano)))
	case event.Type == bpmn.ConditionalEvent:
		s.add(scenario.Step("evaluate", scenario.JSON(command.Variables.JSON())).With("process", process))
		return
	}
	s.add(step.With("variables", scenario.Variables(command.Variables)))
}

// startsOthers reports whether a timer, a signal or a failure can start an instance of a deployed process.
func (c *catalog) startsOthers() bool {
	for _, definition := range c.definitions {
		for node := range definition.Process.All() {
			isTriggered := node.Event.Type == bpmn.TimerEvent || node.Event.Type == bpmn.SignalEvent
			if node.Policy.Handler != nil || isTriggered && node.Kind == bpmn.StartEvent && node.Parent.Parent == nil {
				return true
			}
		}
	}
	return false
}

func (s *script) set(p *play, instance *state.Element, variables api.Variables) {
	if s == nil {
		return
	}
	step := scenario.Step("set", scenario.Variables(variables))
	if instance.Scope != nil {
		_, number := onElement(p, "", instance)
		step = step.With("scope", scenario.Text(instance.ID)).With("nth", number)
	}
	s.add(step.With("instance", s.instance))
}

func (s *script) answer(p *play, e *state.Element, payload api.Variables) {
	if s == nil {
		return
	}
	m, step := p.move, scenario.Mapping(nil)
	switch onIt, number := onElement(p, "intervene", e); {
	case m.verb == activate:
		step = scenario.Step("activate", scenario.Text(m.name)).With("in", scenario.Text(e.ID)).With("nth", number)
	case m.verb == intervene && m.name == "":
		step = onIt.With("nth", number).With("action", "complete")
	case m.verb == intervene:
		step = onIt.With("nth", number).With("action", "throw").With("code", scenario.Text(m.name))
	case m.verb == throw:
		step = onWork(p, "throw", e).With("code", scenario.Text(m.name))
	case m.verb == fail:
		step = onWork(p, "fail", e).With("retries", "0")
	case m.fulfills(e):
		step = onWork(p, "complete", e).With("fulfilled", "true")
	default:
		step = onWork(p, "complete", e).With("activate", optional(m.name))
	}
	s.add(step.With("instance", s.instance).With("variables", scenario.Variables(payload)))
}

func (s *script) send(b *state.Subscription, payload api.Variables) {
	if s == nil {
		return
	}
	step := scenario.Step("signal", scenario.Text(b.Name))
	if b.Kind == api.ForMessage {
		step = scenario.Step("correlate", scenario.Text(b.Name)).With("key", optional(b.CorrelationKey))
	}
	s.add(step.With("variables", scenario.Variables(payload)))
}

func (s *script) take(p *play, e *state.Element) {
	if s == nil {
		return
	}
	if e.Job.Retries != 1 {
		s.add(onWork(p, "updateJob", e).With("retries", "1").With("instance", s.instance))
	}
	s.add(scenario.Step("take", scenario.Text(e.Job.Type)).With("worker", optional(e.Job.ReservedFor)).With("timeout", duration(e.Job.TimeoutMillis)))
}

// wait is a jump if anything else is due on the way, since all of that then fires at once.
func (s *script) wait(p *play, until int64) {
	if s == nil {
		return
	}
	verb := "advance"
	if due, _ := p.state.Due(); due < until {
		verb = "jump"
	}
	s.add(scenario.Step(verb, duration(until-p.now)))
}

func duration(millis int64) scenario.Value { return scenario.Text(expressions.DurationText(millis)) }
