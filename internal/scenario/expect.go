package scenario

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// check is one expectation about the instance of that name.
type check func(r *run, instance string) error

// expectations reads each key of an expect step. They are checked in this order, the most telling first.
var expectations = []struct {
	key  string
	read func(*reader, *node) check
}{
	{"instances", expectInstances}, {"time", expectTime}, {"incidents", expectIncidents}, {"state", expectState},
	{"active", expectActive}, {"joining", expectJoining}, {"jobs", expectJobs}, {"tasks", expectTasks}, {"waiting", expectWaiting},
	{"path", expectPath}, {"order", expectOrder}, {"reached", expectReached}, {"never", expectNever}, {"counts", expectCounts},
	{"completed", expectCompleted}, {"terminated", expectTerminated}, {"compensated", expectCompensated}, {"history", expectHistory},
	{"hasIncident", expectHasIncident}, {"elements", expectElements}, {"onlyActive", expectOnlyActive}, {"sequence", expectSequence},
	{"message", expectMessage}, {"task", expectTask}, {"decision", expectDecision},
}

func readExpect(step *fields, subject *node) action {
	f := step.fields(subject, "state")
	var checks []action
	scope := f.selector(f.get("scope"), sandbox.Element)
	for _, expectation := range expectations {
		if n := f.get(expectation.key); n != nil {
			verify := expectation.read(f.reader, n)
			checks = append(checks, func(r *run) error { return placed(f.lineOf(expectation.key), verify(r, scope.instance)) })
		}
	}
	if cmp.Or(f.get("variables"), f.get("absent"), f.get("present")) != nil {
		checks = append(checks, f.expectScope(scope))
	} else if scope.isGiven() || scope.iteration+scope.nth > 0 {
		f.fail(subject, "scope, iteration and nth say whose variables are meant, but no variables are expected")
	}
	f.done("expect")
	if len(checks) == 0 {
		f.fail(subject, "this step expects nothing")
	}
	return func(r *run) error {
		for _, verify := range checks {
			if err := verify(r); err != nil {
				return err
			}
		}
		return nil
	}
}

func (f *fields) lineOf(key string) int {
	return f.node.keys[slices.IndexFunc(f.node.keys, func(k *node) bool { return k.text == key })].line
}

func placed(line int, err error) error {
	if err == nil {
		return nil
	}
	return lineError{line, err}
}

// differs words a difference, with the two sides under each other.
func differs[T any](what string, want, got []T) error {
	return fmt.Errorf("%s\n  expected: %s\n  found:    %s", what, shown(want), shown(got))
}

// mostShown bounds a list in a failure.
const mostShown = 60

func shown[T any](items []T) string {
	var parts []string
	for _, item := range items[:min(len(items), mostShown)] {
		parts = append(parts, fmt.Sprint(item))
	}
	if more := len(items) - mostShown; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func sameItems(what string, want, got []string) error {
	if slices.Equal(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(got))) {
		return nil
	}
	return differs(what, want, got)
}

func expectInstances(f *reader, n *node) check {
	var want record
	f.pairs(n, func(process, count *node) {
		want = append(want, attribute{f.name(process, sandbox.Process), strconv.Itoa(orElse(f.number(count), 0))})
	})
	return func(r *run, _ string) error {
		instances, err := r.instances()
		counts := map[string]int{}
		for _, instance := range instances {
			counts[instance.ProcessID]++
		}
		for _, a := range want {
			if err == nil && a.value != strconv.Itoa(counts[a.name]) {
				err = fmt.Errorf("expected the number of instances of %s to be %s, found %d", a.name, a.value, counts[a.name])
			}
		}
		return err
	}
}

func expectTime(f *reader, n *node) check {
	want := f.clockTarget(n)
	return func(r *run, _ string) error {
		if at := want.at(r.clock); !at.Equal(r.now) {
			return fmt.Errorf("expected the time to be %s, found %s", timeText(at), timeText(r.now))
		}
		return nil
	}
}

// onPosition makes a check of where an instance stands.
func onPosition(verify func(*run, sandbox.Instance, api.Position) error) check {
	return func(r *run, name string) error {
		instance, err := r.instance(name)
		var position api.Position
		if err == nil && instance.State == sandbox.Active {
			position, err = r.engine.Position(r.ctx, instance.Key, math.MaxInt)
		}
		if err != nil {
			return err
		}
		return verify(r, instance, position)
	}
}

// The states of an instance beside those of package sandbox. Every instance is started.
const (
	suspended = "suspended"
	started   = "started"
)

func expectState(f *reader, n *node) check {
	want := f.oneOf(n, "the state of an instance", sandbox.Active, suspended, sandbox.Completed, sandbox.Terminated, started)
	return onPosition(func(_ *run, instance sandbox.Instance, position api.Position) error {
		if position.Suspended {
			instance.State = suspended
		}
		if instance.State != want && want != started {
			return fmt.Errorf("expected %s to be %s, but it is %s", instance.ProcessID, want, instance.State)
		}
		return nil
	})
}

func expectActive(f *reader, n *node) check {
	want := f.names(n, sandbox.Element)
	return onPosition(func(_ *run, _ sandbox.Instance, position api.Position) error {
		isScope := map[engine.Key]bool{}
		for _, token := range position.Tokens {
			isScope[token.Scope] = true
		}
		var got []string
		for _, token := range position.Tokens {
			if !isScope[token.Key] && token.Node.Kind != bpmn.ProcessScope {
				got = append(got, token.Node.ID)
			}
		}
		return sameItems("other elements are active", want, got)
	})
}

func expectJoining(f *reader, n *node) check {
	want := f.names(n, sandbox.Flow)
	return onPosition(func(_ *run, _ sandbox.Instance, position api.Position) error {
		var got []string
		for _, token := range position.Tokens {
			got = append(got, token.Joining...)
		}
		return sameItems("tokens wait at joins on other flows", want, got)
	})
}
