package scenario

import (
	"cmp"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/sandbox"
	"github.com/belay-bpmn/belay/internal/text/suggest"
)

func (r *reader) failureKind(n *node) engine.FailureKind {
	if !r.is(n, scalarNode) {
		return ""
	}
	kind, err := bpmn.ParseFailureKind(n.text)
	r.check(n, err)
	return kind
}

// onIncident sends a command to an element's incident, which then counts as expected.
func (r *run) onIncident(s selector, command func(incident engine.Key) engine.Command) error {
	send := func(key engine.Key) error { return r.engine.Begin(r.ctx, command(key)) }
	token, err := r.pick(s, "an incident at", func(t api.Token) bool { return t.Incident != nil && s.isAt(t.Node.ID) })
	if err == nil {
		r.expected[token.Incident.Key] = true
		return send(token.Incident.Key)
	}
	return r.orGone(err, s, func(entry engine.Entry) engine.Key {
		return keyIf(entry.Type == api.IncidentCreated && entry.ElementID == s.name, entry.Key)
	}, send)
}

func readResolve(f *fields, subject *node) action {
	s, by := f.selector(subject, sandbox.Element), f.actor()
	return func(r *run) error {
		return r.onIncident(s, func(key engine.Key) engine.Command { return engine.ResolveIncident{Incident: key, Actor: by} })
	}
}

func readRetry(f *fields, subject *node) action {
	s := f.selector(subject, sandbox.Element)
	retry := engine.RetryIncident{Variables: f.variables(f.get("variables")), Retries: f.count(f.get("retries")), Actor: f.actor(), Reason: f.text(f.get("reason"))}
	return func(r *run) error {
		return r.onIncident(s, func(key engine.Key) engine.Command {
			retry := retry
			retry.Incident = key
			return retry
		})
	}
}

func readReport(f *fields, subject *node) action {
	s, kind, message, by := f.selector(subject, sandbox.Element), f.failureKind(f.get("kind")), f.text(f.need("message")), f.actor()
	return func(r *run) error {
		return r.onElement(s, func(key engine.Key) engine.Command {
			return engine.ReportFailure{Element: key, Kind: kind, Message: message, Actor: by}
		})
	}
}

// readIntervene takes the incident that an operator raises as expected.
func readIntervene(f *fields, subject *node) action {
	intervene, chosen := f.intervention(subject), engine.Action(f.text(f.get("action")))
	if chosen != bpmn.ActionIncident {
		return intervene
	}
	return func(r *run) error {
		before, err := r.openIncidents()
		if err = cmp.Or(err, intervene(r)); err != nil {
			return err
		}
		after, err := r.openIncidents()
		for key := range after {
			r.expected[key] = r.expected[key] || !before[key]
		}
		return err
	}
}

func (r *run) openIncidents() (map[engine.Key]bool, error) {
	tokens, err := r.allTokens()
	open := map[engine.Key]bool{}
	for _, token := range tokens {
		if token.Incident != nil {
			open[token.Incident.Key] = true
		}
	}
	return open, err
}

func (f *fields) intervention(subject *node) action {
	by, reason := f.actor(), f.text(f.get("reason"))
	if optional(subject) == nil {
		name, chosen := f.text(f.get("instance")), f.oneOf(f.need("action"), "an action for an instance", suggest.Names(api.InstanceActions)...)
		return func(r *run) error {
			return r.onInstance(name, func(key engine.Key) engine.Command {
				return engine.InterveneInstance{Instance: key, Action: engine.Action(chosen), Actor: by, Reason: reason}
			})
		}
	}
	s := f.selector(subject, sandbox.Element)
	chosen, err := bpmn.ParseAction(f.text(f.need("action")))
	f.check(subject, err)
	intervention := engine.Intervene{
		Action: chosen, Variables: f.variables(f.get("variables")), Assignee: f.text(f.get("assignee")),
		CandidateUsers: f.texts(f.get("candidateUsers")), CandidateGroups: f.texts(f.get("candidateGroups")),
		ErrorCode: f.text(f.get("code")), Skipped: f.flag(f.get("skipped")), Actor: by, Reason: reason,
	}
	return func(r *run) error {
		if token, err := r.element(s); err == nil && token.Incident != nil {
			r.expected[token.Incident.Key] = true
		}
		return r.onElement(s, func(key engine.Key) engine.Command {
			intervention := intervention
			intervention.Element = key
			return intervention
		})
	}
}
