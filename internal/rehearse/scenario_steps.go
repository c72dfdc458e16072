package rehearse

import (
	"cmp"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/explore"
	"github.com/belay-bpmn/belay/internal/scenario"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

// These give the empty value, which leaves an option out, for what is not set.

func someText(text string) scenario.Value { return valueIf(text != "", scenario.Text(text)) }

func someTexts(texts []string) scenario.Value {
	return valueIf(len(texts) > 0, scenario.Texts(texts...))
}

func someItems(items []scenario.Value) scenario.Value {
	return valueIf(len(items) > 0, scenario.List(items...))
}

func flag(isSet bool) scenario.Value { return valueIf(isSet, "true") }

func span(d time.Duration) scenario.Value {
	return valueIf(d > 0, scenario.Text(expressions.DurationText(d.Milliseconds())))
}

func valueIf(holds bool, value scenario.Value) scenario.Value {
	if holds {
		return value
	}
	return ""
}

// step is nil for a command that a scenario does not need.
func (s *script) step(r *replay, command api.Command, e *state.Element) scenario.Mapping {
	onWork := func(verb string) scenario.Mapping { return explore.OnWork(r.state, verb, e) }
	switch c := command.(type) {
	case interpreter.ActivateJob:
		if r.past.takingMatters {
			return scenario.Step("take", scenario.Text(e.Job.Type)).With("worker", someText(c.Worker)).With("timeout", span(time.Duration(c.TimeoutMillis)*time.Millisecond))
		}
	case api.UpdateJob:
		return updateJob(onWork("updateJob"), c, r.past.takingMatters)
	case api.CompleteJob:
		return onWork("complete").With("variables", s.variables(c.Variables)).With("denied", flag(c.Denied)).With("reason", someText(c.DeniedReason)).
			With("corrections", valueIf(c.Corrections != api.TaskChanges{}, withChanges(nil, c.Corrections).Value())).
			With("activate", s.adHoc(c.Activate)).With("fulfilled", flag(c.Fulfilled)).With("cancelRemaining", flag(c.CancelRemaining))
	case api.FailJob:
		return onWork("fail").With("retries", scenario.Number(c.Retries)).With("backoff", span(c.Backoff)).With("message", someText(c.Message)).With("variables", s.variables(c.Variables))
	case api.ThrowError:
		return onWork("throw").With("code", scenario.Text(c.Code)).With("message", someText(c.Message)).With("variables", s.variables(c.Variables))
	case api.CompleteTask:
		return onWork("complete").With("variables", s.variables(c.Variables))
	case api.AssignTask:
		if c.Assignee == "" {
			return onWork("unassign")
		}
		return onWork("assign").With("to", scenario.Text(c.Assignee))
	case api.UpdateTask:
		return withChanges(onWork("updateTask"), c.Changes)
	case api.StartTask:
		return onWork("startTask")
	case interpreter.Trigger:
		switch b := state.Find[*state.Subscription](r.state, c.Subscription); {
		case b != nil && b.Kind == api.ForMessage && c.MessageKey != 0 && c.MessageKey == s.lastMessage:
			// One message has reached several of the instance's processes.
		case b != nil && b.Kind == api.ForMessage:
			s.lastMessage = c.MessageKey
			return scenario.Step("correlate", scenario.Text(b.Name)).With("key", someText(b.CorrelationKey)).With("variables", s.variables(c.Variables))
		case b != nil && !s.thrown[b.Name]:
			return scenario.Step("signal", scenario.Text(b.Name)).With("variables", s.variables(c.Variables))
		}
	}
	return s.operatorStep(r, command, e)
}

func updateJob(step scenario.Mapping, c api.UpdateJob, isTaken bool) scenario.Mapping {
	if c.Retries != nil {
		step = step.With("retries", scenario.Number(*c.Retries))
	}
	if c.Timeout != nil && isTaken {
		return step.With("timeout", cmp.Or(span(*c.Timeout), "0s"))
	}
	if c.Retries == nil {
		return nil
	}
	return step
}

func (s *script) operatorStep(r *replay, command api.Command, e *state.Element) scenario.Mapping {
	onElement := func(verb string) scenario.Mapping {
		return scenario.Step(verb, scenario.Text(e.ID)).With("nth", explore.Nth(r.state, e))
	}
	switch c := command.(type) {
	case api.SetVariables:
		if variables := s.variables(c.Variables); variables != "" && e.Scope == nil {
			return scenario.Step("set", variables)
		} else if variables != "" {
			return scenario.Step("set", variables).With("scope", scenario.Text(e.ID)).With("nth", explore.Nth(r.state, e)).With("local", flag(c.Local))
		}
	case api.ResolveIncident:
		return explore.OnIncident(r.state, "resolve", e)
	case api.RetryIncident:
		return explore.OnIncident(r.state, "retry", e).With("variables", s.variables(c.Variables)).With("retries", valueIf(c.Retries > 0, scenario.Number(c.Retries)))
	case api.ReportFailure:
		return onElement("report").With("kind", scenario.Text(string(c.Kind))).With("message", scenario.Text(c.Message))
	case api.Intervene:
		return onElement("intervene").With("action", scenario.Text(string(c.Action))).With("variables", s.variables(c.Variables)).
			With("assignee", someText(c.Assignee)).With("candidateUsers", someTexts(c.CandidateUsers)).With("candidateGroups", someTexts(c.CandidateGroups)).
			With("code", someText(c.ErrorCode)).With("skipped", flag(c.Skipped))
	case api.InterveneInstance:
		return scenario.Step("intervene", "").With("action", scenario.Text(string(c.Action)))
	case api.Cancel:
		return scenario.Step("cancel", "")
	case api.ActivateAdHoc:
		return scenario.Step("activate", cmp.Or(s.adHoc(c.Activate), "[]")).With("in", scenario.Text(e.ID)).With("nth", explore.Nth(r.state, e)).
			With("cancelRemaining", flag(c.CancelRemaining))
	case api.Modify:
		return s.modify(r, c, e)
	case api.Migrate:
		return s.migrate(r, c, e)
	}
	return nil
}

func (s *script) adHoc(activations []api.AdHocActivation) scenario.Value {
	var items []scenario.Value
	for _, a := range activations {
		items = append(items, scenario.Step("element", scenario.Text(a.ElementID)).With("variables", s.variables(a.Variables)).Value())
	}
	return someItems(items)
}

func (s *script) modify(r *replay, c api.Modify, instance *state.Element) scenario.Mapping {
	selector := func(key api.Key) scenario.Value {
		e := r.state.Element(key)
		if e == nil || e.Node.Kind == bpmn.ProcessScope {
			return ""
		}
		return scenario.Step("element", scenario.Text(e.ID)).With("nth", cmp.Or(explore.Nth(r.state, e), valueIf(e.Role != state.Body, "1"))).Value()
	}
	var activate, terminate []scenario.Value
	for _, a := range c.Activate {
		var locals scenario.Mapping
		byScope, scopes := map[string]api.Variables{}, []string{}
		for _, scoped := range a.Variables {
			if byScope[scoped.ScopeID] == nil && scoped.ScopeID != instance.ID {
				scopes = append(scopes, scoped.ScopeID)
			}
			byScope[scoped.ScopeID] = merged(byScope[scoped.ScopeID], scoped.Variables)
		}
		for _, id := range scopes {
			locals = locals.With(id, s.variables(byScope[id]))
		}
		activate = append(activate, scenario.Step("element", scenario.Text(a.ElementID)).With("ancestor", selector(a.Ancestor)).
			With("variables", s.variables(byScope[instance.ID])).With("locals", valueIf(locals != nil, locals.Value())).Value())
	}
	for _, selection := range c.Terminate {
		terminate = append(terminate, cmp.Or(selector(selection.Element), scenario.Text(instance.ID)))
	}
	return scenario.Step("modify", valueIf(instance.Scope != nil, r.nameOf(instance))).With("activate", someItems(activate)).With("terminate", someItems(terminate))
}

// nameOf is how a scenario names a called instance.
func (r *replay) nameOf(instance *state.Element) scenario.Value {
	n := 0
	for _, v := range r.instances {
		if v.element.ID == instance.ID && v.element.Key <= instance.Key {
			n++
		}
	}
	return scenario.Text(instance.ID + "#" + string(scenario.Number(n)))
}

func withChanges(m scenario.Mapping, c api.TaskChanges) scenario.Mapping {
	date := func(at *time.Time) scenario.Value {
		if at == nil {
			return ""
		}
		return cmp.Or(valueIf(!at.IsZero(), moment(at.UnixMilli())), `""`)
	}
	if c.Assignee != nil {
		m = m.With("assignee", scenario.Text(*c.Assignee))
	}
	if c.CandidateUsers != nil {
		m = m.With("candidateUsers", scenario.Texts(*c.CandidateUsers...))
	}
	if c.CandidateGroups != nil {
		m = m.With("candidateGroups", scenario.Texts(*c.CandidateGroups...))
	}
	if c.Priority != nil {
		m = m.With("priority", scenario.Number(*c.Priority))
	}
	return m.With("dueDate", date(c.DueDate)).With("followUpDate", date(c.FollowUpDate))
}
