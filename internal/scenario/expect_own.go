package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// The expectations in this file see what a client's searches see: one
// instance without those that it called, and also what has ended.

func ofInstance(instance sandbox.Instance) api.Condition {
	return api.Equal("processInstanceKey", instance.Key)
}

// onElements makes a check of an instance's elements, in the order in which they were entered.
func onElements(verify func([]record) error) check {
	return func(r *run, name string) error {
		instance, err := r.instance(name)
		if err != nil {
			return err
		}
		found, err := sandbox.Matching(r.ctx, r.engine.SearchElementInstances, ofInstance(instance))
		var elements []record
		for _, e := range found {
			// A path inside an ad-hoc subprocess has that one's id, but is no run of it.
			if e.ElementKey != instance.Key && e.Type != "AD_HOC_SUB_PROCESS_INNER_INSTANCE" {
				elements = append(elements, record{{"element", e.ElementID}, {"name", e.ElementName}, {"state", strings.ToLower(e.State)}})
			}
		}
		return cmp.Or(err, verify(elements))
	}
}

func matching(records []record, patterns ...record) []record {
	return slices.DeleteFunc(slices.Clone(records), func(got record) bool {
		return !slices.ContainsFunc(patterns, func(pattern record) bool { return pattern.matches(got) })
	})
}

func inState(elements []record, state string) []record {
	return matching(elements, record{{"state", state}})
}

func expectElements(reader *reader, n *node) check {
	var counts []*int
	patterns := each(n, func(item *node) record {
		f := reader.fields(item, "element")
		defer f.done("one of the elements")
		f.oneOf(f.get("state"), "the state of an element", sandbox.Active, sandbox.Completed, sandbox.Terminated)
		counts = append(counts, f.number(f.get("count")))
		return f.pattern("element", "name", "state")
	})
	return onElements(func(elements []record) error {
		for i, pattern := range patterns {
			got, want := len(matching(elements, pattern)), counts[i]
			if want == nil && got == 0 {
				return fmt.Errorf("expected the element %s, found %s", pattern, shown(elements))
			}
			if want != nil && got != *want {
				return fmt.Errorf("expected the count of %s to be %d, found %d in %s", pattern, *want, got, shown(elements))
			}
		}
		return nil
	})
}

func (r *reader) elementPatterns(n *node) []record {
	return each(n, func(item *node) record {
		f := r.fields(item, "element")
		defer f.done("an element")
		return f.pattern("element", "name")
	})
}

func expectOnlyActive(f *reader, n *node) check {
	want := f.elementPatterns(n)
	return onElements(func(elements []record) error {
		active := inState(elements, sandbox.Active)
		if len(matching(active, want...)) < len(active) || slices.ContainsFunc(want, func(p record) bool { return len(matching(active, p)) == 0 }) {
			return differs("other elements are active", want, active)
		}
		return nil
	})
}

func expectSequence(f *reader, n *node) check {
	want := f.elementPatterns(n)
	return onElements(func(elements []record) error {
		got := matching(inState(elements, sandbox.Completed), want...)
		for i := 0; i+len(want) <= len(got); i++ {
			if slices.EqualFunc(want, got[i:i+len(want)], record.matches) {
				return nil
			}
		}
		return differs("these elements were not completed in this sequence", want, got)
	})
}

func expectHasIncident(f *reader, n *node) check {
	want := f.flag(n)
	return onPosition(func(_ *run, instance sandbox.Instance, position api.Position) error {
		i := slices.IndexFunc(position.Tokens, func(t api.Token) bool { return t.Incident != nil && t.Instance == instance.Key })
		switch {
		case want && i < 0:
			return fmt.Errorf("expected %s to have an incident, but it has none", instance.ProcessID)
		case !want && i >= 0:
			return fmt.Errorf("expected no incident, but %s has one: %s", position.Tokens[i].Node.ID, position.Tokens[i].Incident.Message)
		}
		return nil
	})
}

func expectMessage(reader *reader, n *node) check {
	f := reader.fields(n, "")
	defer f.done("message")
	f.name(f.need("name"), sandbox.Message)
	want, state := f.pattern("name", "key"), f.oneOf(f.need("state"), "the state of a message", "waiting", "not waiting", "correlated")
	return func(r *run, name string) error {
		instance, err := r.instance(name)
		if err != nil {
			return err
		}
		what, list := "awaited", r.awaitedMessages
		if state == "correlated" {
			what, list = state, r.correlatedMessages
		}
		got, err := list(instance)
		if err == nil && (len(matching(got, want)) == 0) != (state == "not waiting") {
			return fmt.Errorf("expected the message %s to be %s, but the %s messages are %s", want, state, what, shown(got))
		}
		return err
	}
}

func (r *run) awaitedMessages(instance sandbox.Instance) (messages []record, _ error) {
	found, err := sandbox.Matching(r.ctx, r.engine.SearchMessageSubscriptions, ofInstance(instance))
	for _, s := range found {
		if s.State == "CREATED" {
			messages = append(messages, record{{"name", s.MessageName}, {"key", s.CorrelationKey}})
		}
	}
	return messages, err
}

func (r *run) correlatedMessages(instance sandbox.Instance) (messages []record, _ error) {
	found, err := sandbox.Matching(r.ctx, r.engine.SearchCorrelatedMessages, ofInstance(instance))
	for _, m := range found {
		messages = append(messages, record{{"name", m.MessageName}, {"key", m.CorrelationKey}})
	}
	return messages, err
}

// expectTask looks at the oldest user task that fits, in any instance unless one is named.
func expectTask(reader *reader, n *node) check {
	f := reader.fields(n, "which")
	defer f.done("task")
	selector := f.fields(f.need("which"), "element")
	defer selector.done("which")
	which, groups := selector.pattern("element", "name", "process"), f.texts(f.get("candidateGroups"))
	want := f.pattern("state", "element", "name", "assignee", "priority", "dueDate", "followUpDate")
	return func(r *run, name string) error {
		tasks, err := r.userTasks(name)
		i := slices.IndexFunc(tasks, func(task api.UserTask) bool { return which.matches(taskRecord(task)) })
		if i < 0 {
			return cmp.Or(err, fmt.Errorf("expected the user task %s, but there has been none", which))
		}
		if want, got := want.resolved(r.now), taskRecord(tasks[i]); !want.matches(got) {
			return fmt.Errorf("expected the user task %s to have %s, found %s", which, want, got.only(want))
		}
		if got := tasks[i].CandidateGroups; slices.ContainsFunc(groups, func(group string) bool { return !slices.Contains(got, group) }) {
			return differs("the user task "+which.String()+" lacks a candidate group", groups, got)
		}
		return err
	}
}

func (r *run) userTasks(name string) ([]api.UserTask, error) {
	if name == "" {
		return sandbox.Matching(r.ctx, r.engine.SearchUserTasks)
	}
	instance, err := r.instance(name)
	if err != nil {
		return nil, err
	}
	return sandbox.Matching(r.ctx, r.engine.SearchUserTasks, ofInstance(instance))
}

func taskRecord(t api.UserTask) record {
	return record{
		{"element", t.ElementID}, {"name", t.ElementName}, {"process", t.ProcessID}, {"state", strings.ToLower(t.State)}, {"assignee", t.Assignee},
		{"priority", strconv.Itoa(t.Priority)}, {"dueDate", timeText(t.DueDate)}, {"followUpDate", timeText(t.FollowUpDate)},
	}
}
