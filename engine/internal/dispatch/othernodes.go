package dispatch

import (
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/persistence"
)

// FindJobs has the store asked for the queues in which another node may have put jobs: those of some types, or with all set any.
func (d *Dispatcher) FindJobs(store *persistence.Tx, types []string, all bool) (err error) {
	if all {
		types = nil
		for name := range d.queues {
			if name.worker == "" { // each type has one such queue
				types = append(types, name.jobType)
			}
		}
		// One query, where asking for each type would keep an idle node with many workers busy.
		types, err = store.OfferedTypes(types)
	}
	d.AskFor(types)
	return err
}

// AskFor has the store asked for the jobs of some types.
func (d *Dispatcher) AskFor(types []string) {
	if len(types) == 0 {
		return
	}
	slices.Sort(types)
	for _, q := range d.inOrder() {
		if _, found := slices.BinarySearch(types, q.jobType); found {
			d.askAgain(q)
		}
	}
}

// FindAnswers frees the places of jobs that were answered on another node.
func (d *Dispatcher) FindAnswers(store *persistence.Tx) error {
	var overdue []api.Key
	for key, h := range d.holders {
		if h.isGone() {
			delete(d.holders, key)
		} else if h.room() == 0 && d.clock.Since(h.since) > quickAnswer {
			overdue = append(overdue, key)
		}
	}
	slices.Sort(overdue)
	running, err := store.TryLock(overdue)
	if err != nil {
		return err
	}
	stillHeld := map[api.Key]bool{}
	for _, key := range running {
		in, err := store.Instance(key)
		if err != nil {
			return err
		}
		job := state.Find[*state.Job](in.State, key)
		stillHeld[key] = job != nil && job.State == api.JobLocked
	}
	for _, key := range overdue {
		if !stillHeld[key] {
			d.letGo(key)
		}
	}
	return nil
}
