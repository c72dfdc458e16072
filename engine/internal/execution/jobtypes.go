package execution

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/gates"
	"github.com/belay-bpmn/belay/engine/internal/inspect"
	"github.com/belay-bpmn/belay/engine/internal/peers"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

// newGates are gates that report to the node's present transaction.
func (n *Node) newGates() *gates.Set {
	return &gates.Set{
		Event: func(event api.Entry) { n.current.events = append(n.current.events, event) },
		Eased: func(jobType string) {
			n.Dispatcher.Ease(jobType)
			n.current.AfterCommit(func() { n.Peers.Tell(peers.Hint{JobTypes: []string{jobType}}) })
		},
	}
}

// SetJobSettings replaces the settings of a type or a host.
func (t *Tx) SetJobSettings(name gates.Name, settings api.JobSettings) error {
	// No other node may hand out or answer a job by the old settings, while those that workers hold are counted.
	if err := t.Store.LockAll(); err != nil {
		return err
	}
	var locked []*state.Job
	if settings.MaxActive > 0 || t.node.gates.LimitsActive(name.Type) {
		var err error
		if locked, err = t.lockedJobs(name.Type); err != nil {
			return err
		}
	}
	t.node.Dispatcher.AskAgain()
	if err := t.node.gates.Put(name, settings, locked); err != nil {
		return err
	}
	t.LogDeed("changed a job type's settings", "type", name.Type, "host", name.Host)
	return nil
}

// lockedJobs lists the jobs of a type that workers hold. Only their Key and Host are sure to be set.
func (t *Tx) lockedJobs(jobType string) (locked []*state.Job, _ error) {
	// Unlike a search, it must also see the commands that share its commit.
	if err := t.Store.TryCatchUp(); err != nil {
		return nil, err
	}
	keys, err := t.Store.Search().LockedJobs(jobType)
	for i := 0; i < len(keys) && err == nil; i++ {
		job := &state.Job{Key: keys[i]}
		if gates.IsByHost(jobType) {
			in, failure := t.Instance(job.Key)
			if job, err = nil, refuse.Unless(failure); failure == nil {
				job = state.Find[*state.Job](in.State, keys[i])
			}
		}
		if job != nil {
			locked = append(locked, job)
		}
	}
	return locked, err
}

// JobTypes describes the named types and hosts and, with all set, every other that has
// settings or traffic. It leaves out what only the store's tables know.
func (t *Tx) JobTypes(names []gates.Name, all bool) (types []api.JobType, _ error) {
	traffic := t.node.Dispatcher.Traffic(t.Now)
	if all {
		set, err := t.node.gates.Names()
		if err != nil {
			return nil, err
		}
		names = append(set, names...)
		for name := range traffic {
			names = append(names, name)
		}
		for _, name := range names {
			names = append(names, gates.Name{Type: name.Type})
		}
	}
	for _, name := range gates.Sorted(names) {
		described, err := t.node.gates.Describe(name)
		if err != nil {
			return nil, err
		}
		described.Workers, described.Attempts, described.Failures = traffic[gates.Name{Type: name.Type}].Workers, traffic[name].Attempts, traffic[name].Failures
		types = append(types, described)
	}
	return types, nil
}

// Position is inspect.Position that also says why jobs are held back.
func (t *Tx) Position(instance api.Key, limit int) (api.Position, error) {
	in, err := t.Instance(instance)
	if err != nil {
		return api.Position{}, err
	}
	position := inspect.Position(in.State, instance, limit)
	for _, token := range position.Tokens {
		if token.Job != nil && err == nil {
			token.Job.Held, err = t.node.gates.Why(state.Find[*state.Job](in.State, token.Job.Key))
		}
	}
	return position, err
}

// distantGates are the loop's gates as an errand sees them.
type distantGates struct{ caller Caller }

func (g distantGates) Failed(attempt interpreter.FailedAttempt) (interpreter.Verdict, error) {
	var verdict interpreter.Verdict
	if err := g.caller.Do(func(t *Tx) (err error) { verdict, err = t.node.gates.Failed(attempt); return err }); err != nil {
		return interpreter.Verdict{}, err
	}
	return verdict, nil
}

func (g distantGates) HeldUntil(jobType, host string) (int64, error) {
	var until int64
	if err := g.caller.Do(func(t *Tx) (err error) { until, err = t.node.gates.HeldUntil(jobType, host); return err }); err != nil {
		return 0, err
	}
	return until, nil
}
