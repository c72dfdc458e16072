package persistence

import (
	"cmp"
	"slices"

	"github.com/belay-bpmn/belay/internal/state"
)

// ReadyJobs lists the first jobs on offer, and reports whether those are all.
// It reads past those of instances that are set aside, however many they are.
func (tx *Tx) ReadyJobs(jobType, worker string) (jobs []state.Key, areAll bool, err error) {
	limit := 2048
	if tx.store.Shared() {
		limit = 512 // other nodes make a long list go stale
	}
	for after := state.Key(0); len(jobs) == 0 && !areAll && err == nil; {
		if jobs, err = tx.Offers(jobType, worker, after, limit); err != nil || len(jobs) == 0 {
			return nil, true, err
		}
		after, areAll = jobs[len(jobs)-1], len(jobs) < limit
		jobs, err = tx.withoutDamaged(jobs)
	}
	return jobs, areAll, err
}

// withoutDamaged takes out of some sorted keys those of instances that are set aside.
func (tx *Tx) withoutDamaged(keys []state.Key) ([]state.Key, error) {
	damaged := tx.store.damaged
	if len(damaged) == 0 {
		return keys, nil
	}
	blocks := make([]any, len(keys))
	for i, key := range keys {
		blocks[i] = int64(key.Block())
	}
	roots, err := tx.laterBlocks(slices.Compact(blocks))
	return slices.DeleteFunc(keys, func(key state.Key) bool { return damaged[cmp.Or(roots[key.Block()], key.Block())] != nil }), err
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
