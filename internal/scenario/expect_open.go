package scenario

import (
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// openThings describes a list of what is open at the tokens, such as their jobs.
type openThings struct {
	what string
	// attributes lists what a pattern may say. A single value stands for the first.
	attributes []string
	of         func(*run, api.Token) ([]record, error)
}

func (o openThings) expect(f *reader, n *node) check {
	patterns := each(n, func(item *node) record {
		fields := f.fields(item, o.attributes[0])
		defer fields.done("one of the " + o.what)
		return fields.pattern(o.attributes...)
	})
	return onPosition(func(r *run, _ sandbox.Instance, position api.Position) error {
		var want, got []record
		for _, pattern := range patterns {
			want = append(want, pattern.resolved(r.now))
		}
		shown := append([]record{{{name: o.attributes[0]}}}, want...)
		for _, token := range position.Tokens {
			records, err := o.of(r, token)
			if err != nil {
				return err
			}
			for _, found := range records {
				got = append(got, found.only(shown...))
			}
		}
		if !pairUp(want, got) {
			return differs("the "+o.what+" differ", want, got)
		}
		return nil
	})
}

var expectJobs = openThings{"jobs", []string{"type", "element", "state", "retries", "worker", "reservedFor", "due", "kind", "event"},
	func(_ *run, t api.Token) ([]record, error) {
		job := t.Job
		if job == nil {
			return nil, nil
		}
		return []record{{
			{"type", job.Type}, {"element", t.Node.ID}, {"state", job.State.String()}, {"retries", strconv.Itoa(job.Retries)},
			{"worker", job.Worker}, {"reservedFor", job.ReservedFor}, {"due", timeText(job.Until)}, {"kind", job.Kind.String()}, {"event", string(job.Event)},
		}}, nil
	}}.expect

var expectTasks = openThings{"user tasks", []string{"element", "state", "started", "assignee", "candidateUsers", "candidateGroups", "dueDate", "followUpDate", "priority"},
	func(r *run, t api.Token) ([]record, error) {
		if t.Task == nil {
			return nil, nil
		}
		attributes, err := sandbox.Task(r.ctx, r.engine, t.Task.Key)
		own := record{{"element", t.Node.ID}, {"state", strings.ToLower(string(t.Task.State))}, {"started", strconv.FormatBool(t.Task.Started)}}
		return []record{append(own, taskAttributes(attributes)...)}, err
	}}.expect

var expectIncidents = openThings{"incidents", []string{"element", "type", "kind", "message"},
	func(r *run, t api.Token) ([]record, error) {
		incident := t.Incident
		if incident == nil {
			return nil, nil
		}
		// If it is not among those expected, this check fails.
		r.expected[incident.Key] = true
		return []record{{{"element", t.Node.ID}, {"type", string(incident.Type)}, {"kind", string(incident.Kind)}, {"message", incident.Message}}}, nil
	}}.expect

var expectWaiting = openThings{"awaited events", []string{"element", "name", "key", "due"},
	func(_ *run, t api.Token) (records []record, _ error) {
		for _, wait := range t.Waits {
			if !wait.Kind.IsLimit() {
				records = append(records, record{{"element", wait.EventID}, {"name", wait.Name}, {"key", wait.CorrelationKey}, {"due", timeText(wait.Due)}})
			}
		}
		return records, nil
	}}.expect
