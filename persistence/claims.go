package persistence

import (
	"slices"

	"github.com/belay-bpmn/belay/internal/state"
)

// ReadyJobs lists some of the jobs that Offers would, and reports whether those are all.
func (tx *Tx) ReadyJobs(jobType, worker string) (jobs []state.Key, areAll bool, err error) {
	limit := 2048
	if tx.store.Shared() {
		limit = 512 // other nodes make a long list go stale
	}
	limit += len(tx.store.damaged)
	jobs, err = tx.Offers(jobType, worker, 0, limit)
	return jobs, len(jobs) < limit, err
}

// Claim gives those of the jobs that this node may hand out. It loads their instances
// only where it must, since a worker may fill up on the first few of them.
func (tx *Tx) Claim(jobs []state.Key) ([]state.Key, error) {
	s := tx.store
	if s.Shared() {
		return tx.TryLock(jobs)
	}
	return slices.DeleteFunc(slices.Clone(jobs), func(job state.Key) bool {
		return s.passedOver() > 0 && (s.away[s.likelyRoot(job)] != nil || s.damaged[s.likelyRoot(job)] != nil)
	}), nil
}
