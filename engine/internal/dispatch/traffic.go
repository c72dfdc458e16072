package dispatch

import (
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/gates"
	"github.com/belay-bpmn/belay/internal/state"
)

// outcomes counts the attempts that ended on this node in one minute of the engine's clock, and in the one before.
// It is only for people to look at, so a transaction that is redone counts twice.
type outcomes struct {
	minute             int64
	attempts, failures [2]int
}

const (
	minute = 60_000
	// maxCounted bounds the types and hosts that are counted, since diagrams choose the names.
	maxCounted = 10_000
)

func (o *outcomes) moveTo(now int64) {
	switch now / minute {
	case o.minute:
	case o.minute + 1:
		*o = outcomes{o.minute + 1, [2]int{1: o.attempts[0]}, [2]int{1: o.failures[0]}}
	default:
		*o = outcomes{minute: now / minute}
	}
}

func (d *Dispatcher) countOutcome(intent state.Intent, job *state.Job) {
	hasFailed := intent == state.JobFailed || intent == state.JobTimedOut
	if !hasFailed && intent != state.JobCompleted && intent != state.JobErrorThrown {
		return
	}
	name := gates.Name{Type: job.Type, Host: job.Host}
	o := d.outcomes[name]
	if o == nil {
		if d.outcomes == nil || len(d.outcomes) >= maxCounted {
			d.outcomes = map[gates.Name]*outcomes{}
		}
		o = new(outcomes)
		d.outcomes[name] = o
	}
	o.moveTo(job.UpdatedAt)
	o.attempts[0]++
	if hasFailed {
		o.failures[0]++
	}
}

// Traffic gives the Workers, Attempts and Failures of the types and hosts that have had any of late.
func (d *Dispatcher) Traffic(now int64) map[gates.Name]api.JobType {
	all := map[gates.Name]api.JobType{}
	add := func(name gates.Name, o *outcomes) {
		t := all[name]
		t.Attempts, t.Failures = t.Attempts+o.attempts[0]+o.attempts[1], t.Failures+o.failures[0]+o.failures[1]
		all[name] = t
	}
	for name, o := range d.outcomes {
		if o.moveTo(now); o.attempts == [2]int{} {
			delete(d.outcomes, name)
		} else if add(name, o); name.Host != "" {
			add(gates.Name{Type: name.Type}, o)
		}
	}
	for jobType, workers := range d.countWorkers() {
		t := all[gates.Name{Type: jobType}]
		t.Workers = workers
		all[gates.Name{Type: jobType}] = t
	}
	return all
}

// countWorkers counts, for each type, the requests that wait or the names that have asked within a minute, whichever are more.
func (d *Dispatcher) countWorkers() map[string]int {
	counts, names := map[string]int{}, map[string]int{}
	for _, q := range d.queues {
		waiting := 0
		for _, w := range q.workers {
			if !w.isServed && !w.isGone() {
				waiting++
			}
		}
		if waiting == 0 && d.clock.Since(q.askedAt) > time.Minute {
			continue
		}
		if q.worker != "" {
			names[q.jobType]++
		}
		counts[q.jobType] = max(counts[q.jobType], names[q.jobType], waiting, 1)
	}
	return counts
}
