package interpreter

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/internal/testkit/randommodel"
)

func (d *driver) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d *driver, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d *driver) elements() []*state.Element {
	if d.live.Ended() {
		return nil
	}
	return slices.Collect(d.live.Root().Tree())
}

// mostlyOneOf now and then gives a key that is stale or of the wrong type. It gives 0 if there is none.
func (d *driver) mostlyOneOf(keys []state.Key) state.Key {
	if d.oneIn(15) {
		keys = d.seen
	}
	if len(keys) == 0 {
		return 0
	}
	return pick(d, keys...)
}

// keyIf is the key of a live element that matches.
func (d *driver) keyIf(matches func(*state.Element) bool) state.Key {
	var keys []state.Key
	for _, e := range d.elements() {
		if matches(e) {
			keys = append(keys, e.Key)
		}
	}
	return d.mostlyOneOf(keys)
}

func (d *driver) element() state.Key { return d.keyIf(func(*state.Element) bool { return true }) }

func (d *driver) instance() state.Key {
	return d.keyIf(func(e *state.Element) bool { return e.Process != nil })
}

// owned is the key of a job, user task, incident or subscription.
func owned[T state.Entity](d *driver) state.Key {
	var keys []state.Key
	for _, key := range d.seen {
		var none T
		if state.Entity(state.Find[T](d.live, key)) != state.Entity(none) {
			keys = append(keys, key)
		}
	}
	return d.mostlyOneOf(keys)
}

var payloads = []state.Variables{
	nil, nil, nil, nil, variables(`{"a":false}`), variables(`{"a":true,"b":true}`), variables(`{"c":true}`), variables(`{"c":false}`),
	variables(`{"ok":false}`), variables(`{"ok":false}`), variables(`{"ok":true}`), variables(`{"ok":true,"again":false}`),
	variables(`{"result":{"n":1}}`), variables(`{"items":[1,2,3]}`), variables(`{"results":[]}`), variables(`{"key":null}`),
	variables(`{"failureKind":"external"}`), variables(`{"big":"` + strings.Repeat("x", 4100) + `"}`),
	variables(`{"bigger":"` + strings.Repeat("x", 4200) + `"}`),
}

func (d *driver) payload() state.Variables { return pick(d, payloads...) }

func (d *driver) nodeID(process *bpmn.Process) string {
	return pick(d, slices.Sorted(maps.Keys(process.Nodes))...)
}

func (d *driver) start() {
	plain := Start{Definition: d.catalog.definitions[0], Variables: variables(randommodel.StartVariables)}
	switch start, process := plain, plain.Definition.Process; d.IntN(20) {
	case 0:
		start.Before = []string{d.nodeID(process), d.nodeID(process)}
		d.do(start)
	case 1:
		start.StopAfter = []string{d.nodeID(process)}
		d.do(start)
	case 2:
		start.Alarm = "late"
		d.do(start)
	case 3:
		start.Event = pick(d, process.Root.Start.ID, d.nodeID(process))
		d.do(start)
	case 4:
		start.Fault = &Fault{Message: "made up"}
		d.do(start)
	}
	if d.live.Root() == nil {
		d.do(plain)
	}
}

// chooseHabits favours a few kinds of command, so that rare ones meet each other.
func (d *driver) chooseHabits() {
	all := []func() Command{
		d.progress, d.progress, d.jobCommand, d.jobCommand, d.taskCommand, d.trigger, d.trigger, d.clockMove, d.variableWrite,
		d.resolution, d.failureReport, d.suspension, d.instanceIntervention, d.intervention, d.intervention,
		d.modification, d.migration, d.adHocActivation,
	}
	d.habits, d.patience = slices.Clone(all), pick(d, 2, 2, 4, 20)
	for range d.IntN(6) {
		d.habits = append(d.habits, slices.Repeat([]func() Command{pick(d, all...)}, 8)...)
	}
	d.habits = append(d.habits, slices.Repeat([]func() Command{d.progress}, d.IntN(20))...)
}

func (d *driver) randomCommand() Command {
	d.now += int64(d.IntN(3))
	if due, ok := d.live.Due(); ok && due <= d.now && !d.oneIn(d.patience) {
		return Tick{}
	}
	for {
		switch command := pick(d, d.habits...)().(type) {
		case nil:
		case Tick, RaiseFault: // these name no target
			return command
		default:
			if command.Target() != 0 {
				return command
			}
		}
	}
}

func (d *driver) trigger() Command {
	return Trigger{Subscription: owned[*state.Subscription](d), Variables: d.payload(), MessageKey: 7}
}

func (d *driver) clockMove() Command {
	d.now += pick[int64](d, 15_000, 61_000, 400_000, 4_000_000, -20_000)
	return Tick{}
}

func (d *driver) variableWrite() Command {
	return api.SetVariables{Element: d.element(), Variables: d.payload(), Local: d.oneIn(3)}
}

func (d *driver) resolution() Command {
	incident := owned[*state.Incident](d)
	return pick[Command](d, api.ResolveIncident{Incident: incident}, api.RetryIncident{Incident: incident, Variables: d.payload(), Retries: d.IntN(3) - 1})
}

func (d *driver) jobCommand() Command {
	key := owned[*state.Job](d)
	job := state.Find[*state.Job](d.live, key)
	switch d.IntN(10) {
	case 0, 1, 2:
		return ActivateJob{Job: key, Worker: pick(d, "ann", "bob"), TimeoutMillis: 60_000, Room: pick(d, 0, 0, 0, 10)}
	case 3, 4:
		return api.FailJob{Job: key, Retries: d.IntN(2), Backoff: pick(d, 0, 5*time.Second), Variables: d.payload()}
	case 5:
		return api.ThrowError{Job: key, Code: pick(d, "E1", "E9"), Variables: d.payload()}
	case 6:
		retries, timeout := d.IntN(3), int64(1000)
		return pick[Command](d, ReleaseJob{Job: key, Attempt: 1}, api.UpdateJob{Job: key, Retries: &retries}, api.UpdateJob{Job: key, Timeout: new(time.Duration(timeout) * time.Millisecond)})
	}
	switch {
	case job != nil && job.Kind == api.TaskListenerJob:
		return api.CompleteJob{Job: key, Denied: d.oneIn(3), Corrections: pick(d, api.TaskChanges{}, d.taskChanges())}
	case job != nil && job.Kind == api.AdHocJob:
		return api.CompleteJob{Job: key, Variables: d.payload(), Activate: d.activations(job.Element), Fulfilled: d.oneIn(3), CancelRemaining: d.oneIn(3)}
	}
	return api.CompleteJob{Job: key, Variables: d.payload()}
}

func (d *driver) taskChanges() api.TaskChanges {
	assignee, priority := pick(d, "", "cy"), pick(d, 1, 2, 200)
	return api.TaskChanges{Assignee: &assignee, Priority: &priority}
}

func (d *driver) taskCommand() Command {
	task := owned[*state.UserTask](d)
	return pick[Command](d, api.AssignTask{Task: task, Assignee: pick(d, "", "ann", "bob"), Claim: d.oneIn(2)},
		api.UpdateTask{Task: task, Changes: d.taskChanges()}, api.StartTask{Task: task}, api.CompleteTask{Task: task, Variables: d.payload()})
}

func (d *driver) activations(e *state.Element) []api.AdHocActivation {
	var activations []api.AdHocActivation
	for e != nil && len(e.Node.Children) > 0 && d.oneIn(2) {
		activations = append(activations, api.AdHocActivation{ElementID: pick(d, e.Node.Children[0], pick(d, e.Node.Children...)).ID, Variables: d.payload()})
	}
	return activations
}

func (d *driver) adHocActivation() Command {
	key := d.keyIf(func(e *state.Element) bool { return e.Node.AdHoc != nil })
	return api.ActivateAdHoc{Element: key, Activate: d.activations(d.live.Element(key)), CancelRemaining: d.oneIn(3)}
}

func (d *driver) failureReport() Command {
	if d.oneIn(6) {
		return RaiseFault{Fault: &Fault{Element: d.element(), Message: "made up"}, IgnorePolicy: d.oneIn(2)}
	}
	return api.ReportFailure{Element: d.element(), Kind: pick(d, append([]bpmn.FailureKind{"", "odd"}, bpmn.FailureKinds...)...), Message: "reported"}
}

func (d *driver) suspension() Command {
	return api.InterveneInstance{Instance: d.instance(), Action: pick(d, api.ActionResume, api.ActionResume, bpmn.ActionSuspend)}
}

func (d *driver) instanceIntervention() Command {
	if d.oneIn(8) {
		return api.Cancel{Instance: d.instance()}
	}
	return api.InterveneInstance{Instance: d.instance(), Action: pick(d, bpmn.ActionCompensate, api.ActionResume, pick(d, bpmn.Actions...))}
}

func (d *driver) intervention() Command {
	// Scopes are picked less often, or most instances would end early.
	element := d.keyIf(func(e *state.Element) bool { return e.ChildCount() == 0 || d.oneIn(4) })
	return api.Intervene{
		Element: element, Action: pick(d, bpmn.Actions...), Variables: d.payload(), Assignee: pick(d, "", "bob"),
		ErrorCode: pick(d, "", "E1"), Skipped: d.oneIn(3),
	}
}

func (d *driver) processOf(instance state.Key) *bpmn.Process {
	if e := d.live.Element(instance); e != nil {
		return e.Node.Process
	}
	return d.catalog.definitions[0].Process
}

func (d *driver) modification() Command {
	c := api.Modify{Instance: d.instance()}
	process := d.processOf(c.Instance)
	for range 1 + d.IntN(2) {
		activation := api.Activation{ElementID: d.nodeID(process), Ancestor: pick(d, 0, 0, d.element())}
		if d.oneIn(3) {
			activation.Variables = []api.ScopedVariables{{ScopeID: pick(d, "", activation.ElementID), Variables: d.payload()}}
		}
		switch selection := pick(d, api.Selection{Element: d.element()}, api.Selection{ElementID: d.nodeID(process)}); d.IntN(4) {
		case 0:
			c.Terminate = append(c.Terminate, selection)
		case 1:
			c.Move = append(c.Move, api.Move{From: selection, To: activation})
		default:
			c.Activate = append(c.Activate, activation)
		}
	}
	return c
}

// migration maps each element to its namesake in a version of the same process, with an occasional slip.
func (d *driver) migration() Command {
	c := api.Migrate{Instance: d.instance(), Mapping: map[string]string{}}
	process := d.processOf(c.Instance)
	for _, definition := range d.catalog.definitions {
		if definition.Process.ID == process.ID && (c.Definition == 0 || definition.Process != process) {
			c.Definition = definition.Key
		}
	}
	for id := range process.Nodes {
		c.Mapping[id] = id
	}
	if d.oneIn(2) {
		c.Mapping[d.nodeID(process)] = d.nodeID(process)
	} else {
		delete(c.Mapping, d.nodeID(process))
	}
	if c.RenewJobs = d.seed%2 == 0; d.seed%3 == 0 {
		c.Mapping, c.Automatic = nil, true
	}
	return c
}
