package interpreter

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

// Conditions, cycles, and the mappings and events that a repair or a migration evaluates again, belong to no phase, and so
// cannot be put off. Whatever leads to them asks beforehand how much JSON they may have to decode.

// DecodingWork is about the work that a command may spend on decoding, outside any phase.
func DecodingWork(s *state.State, command api.Command) int64 {
	if s.VariableBytes() < weighedBytes {
		return 0
	}
	var u undecoded
	switch c := command.(type) {
	case api.Migrate, api.Modify:
		u.bytes = s.VariableBytes()
	case api.SetVariables:
		u.addForConditions(s, s.Element(c.Element), c.Variables, c.Local)
	case api.FailJob:
		if job := state.Find[*state.Job](s, c.Job); job != nil {
			u.addForConditions(s, job.Element, c.Variables, true)
		}
	case api.Intervene:
		u.addForRepair(s, s.Element(c.Element), c.Variables)
	case api.RetryIncident:
		if incident := state.Find[*state.Incident](s, c.Incident); incident != nil {
			u.addForRepair(s, incident.Element, c.Variables)
		}
	}
	return u.work()
}

// undecoded adds up the large variables that no expression has read yet.
type undecoded struct {
	bytes     int
	isCounted map[*state.Variable]bool
}

func (u *undecoded) work() int64 { return int64(u.bytes / bytesPerStep) }

func (u *undecoded) add(e *state.Element, names []string) {
	for _, name := range names {
		if v := e.Visible(name); v != nil && v.Size() >= weighedBytes && !v.IsDecoded() && !u.isCounted[v] {
			if u.isCounted == nil {
				u.isCounted = map[*state.Variable]bool{}
			}
			u.isCounted[v], u.bytes = true, u.bytes+v.Size()
		}
	}
}

// addForConditions is for a write by e, which may be nil.
func (u *undecoded) addForConditions(s *state.State, e *state.Element, variables state.Variables, local bool) {
	if e == nil || !s.HasConditions() || s.VariableBytes()+variables.Size() < weighedBytes {
		return
	}
	for _, pair := range variables {
		if s.ReaderCount(pair.Name) == 0 {
			continue
		}
		holder := e
		if u.bytes += len(pair.JSON); !local {
			holder = holderOf(e, pair.Name)
		}
		for _, b := range readersNear(s, holder, pair.Name) {
			u.add(b.Element, b.Reads)
		}
	}
}

func (u *undecoded) addForRepair(s *state.State, e *state.Element, given state.Variables) {
	if u.addForConditions(s, e, given, false); e != nil {
		for _, mapping := range e.Node.Inputs {
			u.add(e, mapping.Source.Names())
		}
		for _, b := range e.Subscriptions {
			if b.Broken {
				u.addForCycle(b)
			}
		}
	}
}

func (u *undecoded) addForCycle(b *state.Subscription) {
	if b.Kind == api.ForTimer && b.Left != 0 && repeats(eventOf(b)) {
		u.add(b.Element, eventOf(b).Event.Timer.Names())
	}
}

// affordsAlarm reports whether the budget can pay for what an alarm has to decode. If not, the instance is heavy.
func (x *run) affordsAlarm(due state.Entity) bool {
	b, is := due.(*state.Subscription)
	if !is || x.meter.Phase == 0 || x.state.VariableBytes() < weighedBytes {
		return true
	}
	var u undecoded
	u.addForCycle(b)
	x.result.IsHeavy = u.work() > x.meter.Phase
	return !x.result.IsHeavy
}

// affordDecoding puts the phase off rather than lead to so much decoding.
func (x *run) affordDecoding(u undecoded) {
	if u.work() > x.stepsLeft() {
		x.putOff()
	}
}

// viewerOf is the element whose variables an evaluation sees, or nil.
func viewerOf(variables expressions.Variables) *state.Element {
	switch view := variables.(type) {
	case *state.Element:
		return view
	case overlay:
		return view.back
	case pending:
		return view.back
	case beforeMapping:
		return view.element
	}
	return nil
}

// unwrittenIn is the JSON that an evaluation sees in front of those.
func unwrittenIn(variables expressions.Variables) state.Variables {
	switch view := variables.(type) {
	case pending:
		return view.front
	case beforeMapping:
		return view.corrected
	}
	return nil
}
