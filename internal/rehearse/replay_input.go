package rehearse

import (
	"cmp"
	"fmt"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

// give reports false if an input has to wait. An answer waits until it is taken. What a person
// did waits only for its element: the repair of an incident that no longer arises is left out.
func (r *replay) give(in *input) bool {
	switch c := in.command.(type) {
	case interpreter.Start:
		if c.Definition, r.err = r.world.Definition(c.Definition.Key); r.err == nil {
			r.script.start(c)
			if err := r.execute(c); err != nil {
				r.refusal = fmt.Errorf("they cannot start: %w", err)
			}
		}
		return true
	case interpreter.Tick:
		r.script.wait(in.at)
		_ = r.execute(c) // a Tick is never refused
		return true
	}
	v := r.at[in.target.place]
	if v == nil || v.element.Ended() {
		return v != nil
	}
	command, isAnswer := r.aim(in, v.element)
	if command == nil {
		return !isAnswer
	}
	r.script.add(r, in, command, v.element)
	err := r.execute(command)
	if _, migrates := command.(api.Migrate); migrates && err != nil {
		r.refusal = fmt.Errorf("they cannot migrate as they did: %w", err)
	}
	return err == nil || !isAnswer
}

// aim gives an input the keys of this run. The command is nil if the element lacks what it is for.
func (r *replay) aim(in *input, e *state.Element) (_ api.Command, isAnswer bool) {
	switch c := in.command.(type) {
	case api.CompleteJob, api.FailJob, api.ThrowError:
		return aimAtJob(in, e.Job), true
	case interpreter.ActivateJob, interpreter.ReleaseJob, api.UpdateJob:
		return aimAtJob(in, e.Job), false
	case api.CompleteTask:
		return aimAtTask(c, e.Task), true
	case api.AssignTask, api.UpdateTask, api.StartTask:
		return aimAtTask(c, e.Task), false
	case interpreter.Trigger:
		then := in.subscription
		for _, b := range e.Subscriptions {
			fits := b.Kind == then.Kind && b.Name == then.Name && b.CorrelationKey == then.CorrelationKey
			if fits && (c.Subscription == 0 || b.EventID == then.EventID) {
				c.Subscription = b.Key
			}
		}
		return c, true
	case api.ResolveIncident, api.RetryIncident:
		if e.Incident != nil {
			return api.WithTarget(c, e.Incident.Key), false
		}
		return c, false
	case api.Modify:
		return r.aimModification(c, e), false
	case api.Migrate:
		return r.aimMigration(c, e), false
	}
	return api.WithTarget(in.command, e.Key), false
}

func aimAtJob(in *input, job *state.Job) api.Command {
	if job == nil || listenerOf(job) != in.job.listener {
		return nil
	}
	switch c := in.command.(type) {
	case api.CompleteJob:
		c.Job = job.Key
		return c
	case api.FailJob:
		// A worker that counted down would do so from the number that the diagram has now.
		if c.Job = job.Key; c.Retries == in.job.retries-1 {
			c.Retries = job.Retries - 1
		}
		// Where the diagram set a backoff, the recorded one is taken to be that.
		if then := in.job.node; then.Policy.RetryDelay != nil && backoffOf(then) != backoffOf(job.Element.Node) {
			c.Backoff = 0
		}
		return c
	case api.ThrowError:
		c.Job = job.Key
		return c
	case api.UpdateJob:
		c.Job = job.Key
		return c
	case interpreter.ActivateJob:
		c.Job, c.Worker = job.Key, cmp.Or(job.ReservedFor, c.Worker)
		return c
	}
	return interpreter.ReleaseJob{Job: job.Key, Attempt: job.Attempts}
}

func backoffOf(node *bpmn.Node) (sources [4]string) {
	p := node.Policy
	for i, setting := range []*expressions.Expression{p.RetryDelay, p.RetryFactor, p.RetryMaxDelay, p.RetryJitter} {
		if setting != nil {
			sources[i] = setting.Source()
		}
	}
	return sources
}

func aimAtTask(command api.Command, task *state.UserTask) api.Command {
	if task == nil {
		return nil
	}
	switch c := command.(type) {
	case api.CompleteTask:
		c.Task = task.Key
		return c
	case api.AssignTask:
		c.Task = task.Key
		return c
	case api.UpdateTask:
		c.Task = task.Key
		return c
	}
	return api.StartTask{Task: task.Key}
}

func (r *replay) aimMigration(c api.Migrate, instance *state.Element) api.Command {
	target, err := r.world.Definition(c.Definition)
	if r.err = err; err != nil {
		return nil
	}
	c.Instance, c.Mapping = instance.Key, between(c.Mapping, instance.Node.Process, target.Process)
	return c
}

func (r *replay) aimModification(then api.Modify, instance *state.Element) api.Command {
	liveKey := func(recorded api.Key) api.Key {
		if v := r.past.byKey[recorded]; v != nil && r.at[v.place] != nil && !r.at[v.place].element.Ended() {
			return r.at[v.place].element.Key
		}
		return 0
	}
	c := api.Modify{Instance: instance.Key, Actor: then.Actor}
	for _, activation := range then.Activate {
		// Only a scope that waits can be named. Any other was found without that.
		if activation.Ancestor = liveKey(activation.Ancestor); activation.Ancestor != 0 && r.state.Element(activation.Ancestor).Phase != state.Waiting {
			activation.Ancestor = 0
		}
		c.Activate = append(c.Activate, activation)
	}
	for _, selection := range then.Terminate {
		key := liveKey(selection.Element)
		if key == 0 {
			return nil // the token that was moved is not there
		}
		c.Terminate = append(c.Terminate, api.Selection{Element: key})
	}
	return c
}

// between is the part of a mapping that both processes have. What keeps its id is mapped as far as an automatic migration would.
func between(mapping map[string]string, source, target *bpmn.Process) map[string]string {
	chosen := map[string]string{}
	for id, from := range source.Nodes {
		switch to := target.Nodes[mapping[id]]; {
		case to == nil || from.Kind == bpmn.BoundaryEvent && from.Event.Type != to.Event.Type:
			chosen[id] = ""
		case to.ID != id:
			chosen[id] = to.ID
		}
	}
	for id := range source.Flows {
		if to := target.Flows[mapping[id]]; to != nil {
			chosen[id] = to.ID
		}
	}
	return interpreter.AutomaticMapping(source, target, chosen)
}
