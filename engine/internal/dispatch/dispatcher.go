// Package dispatch hands jobs to the workers that wait for them.
package dispatch

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/gates"
	"github.com/belay-bpmn/belay/internal/seam"
	"github.com/belay-bpmn/belay/internal/state"
)

// Dispatcher matches ready jobs with waiting workers. Only the loop may use it.
//
// Its lists of jobs are only hints. The instance has the last word, so a job
// that is listed twice, or has gone, costs a look and nothing more.
type Dispatcher struct {
	handed handed

	clock seam.Clock
	// maxJobBytes bounds one delivery.
	maxJobBytes int
	unsent      unsentTotal

	queues map[queueName]*queue
	// busy lists the queues that may be able to hand out a job.
	busy []*queue
	// held lists the queues that rest because of their type's settings.
	held []*queue
	// rationed lists the queues that were served while streams were rationed.
	rationed []*queue
	// served lists the workers that have jobs in the present transaction.
	served []*Worker
	// holders gives the stream that holds each job.
	holders map[api.Key]holder
	// sweepAt is the number of queues at which unused ones are next dropped.
	sweepAt int
	// behind is the queue whose workers last took some jobs and had no room for the rest, at behindAt.
	behind   *queue
	behindAt time.Time
	outcomes map[gates.Name]*outcomes
}

// New is a dispatcher without workers.
func New(clock seam.Clock, maxJobBytes, memoryBytes int) *Dispatcher {
	return &Dispatcher{
		clock: clock, maxJobBytes: maxJobBytes, unsent: unsentTotal{limit: int64(memoryBytes / unsentShare)},
		queues: map[queueName]*queue{}, holders: map[api.Key]holder{},
	}
}

// queueName is a job type, and the worker for which the jobs are reserved, if any.
type queueName struct{ jobType, worker string }

type queue struct {
	queueName
	ready []api.Key
	// complete says that ready has all the jobs that the store has on offer.
	complete bool
	workers  []*Worker
	isBusy   bool
	// askedAt is when a worker last came.
	askedAt time.Time
	// heldUntil is when a queue that rests is looked at again.
	heldUntil int64
	// hasParked says that hosts may have jobs in lanes of their own, which take turns.
	hasParked bool
	turn      int
	// large holds the jobs that a rationed stream could not take, so that their instances are not loaded again to learn that.
	large map[api.Key]bool
	// hasPassedOver says that such jobs are on offer and missing from ready, even if it is complete.
	hasPassedOver bool
	isRationed    bool
}

// hasJobs reports whether jobs may be on offer.
func (q *queue) hasJobs() bool { return len(q.ready) > 0 || !q.complete || q.hasParked }

// room is the number of jobs that the queue's workers can take now.
func (q *queue) room() (room int) {
	for _, w := range q.workers {
		room += w.room()
	}
	return room
}

type holder struct {
	*Worker
	since time.Time
	size  int
}

const (
	// maxListed bounds a queue's hints; past it the store is asked again later.
	maxListed = 4096
	// A stream's window grows while its worker answers within quickAnswer, and shrinks otherwise.
	minWindow, maxWindow = 32, 1024
	quickAnswer          = 250 * time.Millisecond
	// maxJobsPerRound keeps a round short when many workers meet many jobs.
	maxJobsPerRound = 8192
)

// HasWork reports whether Dispatch may be able to hand out a job.
func (d *Dispatcher) HasWork() bool { return len(d.busy) > 0 }

// IsBehind reports whether jobs wait for workers who are at work.
func (d *Dispatcher) IsBehind() bool {
	return d.clock.Since(d.behindAt) < 3*time.Second && d.behind.hasJobs()
}

// Forget follows a rollback: nothing was handed out, and any job may be on offer.
func (d *Dispatcher) Forget() {
	for _, w := range d.served {
		for _, job := range w.staged {
			d.letGo(job.Key)
		}
		w.staged, w.bytes, w.isFull = nil, 0, false
	}
	d.served = nil
	for _, q := range d.queues {
		q.ready = nil
	}
	d.AskAgain()
}

// AskAgain says that jobs may be on offer which were passed over.
func (d *Dispatcher) AskAgain() {
	for _, q := range d.inOrder() {
		d.askAgain(q)
	}
}

// inOrder lists the queues by name, so that the order of a map never decides who gets a job.
func (d *Dispatcher) inOrder() []*queue {
	return slices.SortedFunc(maps.Values(d.queues), func(a, b *queue) int {
		return cmp.Or(cmp.Compare(a.jobType, b.jobType), cmp.Compare(a.worker, b.worker))
	})
}

// askAgain has the store asked for a queue's jobs once its hints run out.
func (d *Dispatcher) askAgain(q *queue) {
	q.complete = false
	d.wake(q)
}

func (d *Dispatcher) wake(q *queue) {
	if !q.isBusy && len(q.workers) > 0 && (q.hasJobs() || q.hasPassedOver) {
		q.isBusy = true
		d.busy = append(d.busy, q)
	}
}

// Add lets a worker wait. With askStore set it does not rely on having heard of other nodes' jobs.
func (d *Dispatcher) Add(w *Worker, askStore bool) {
	if w.queues != nil {
		return // its transaction is being redone
	}
	if len(d.queues) >= d.sweepAt {
		d.sweep()
	}
	w.window = cmp.Or(w.Max, minWindow)
	if w.IsStream && w.MaxBytes == 0 {
		w.total = &d.unsent
	}
	now := d.clock()
	// Jobs reserved for this worker come first, since no other can take them.
	for _, name := range slices.Compact([]queueName{{w.Type, w.Lock.Worker}, {w.Type, ""}}) {
		q := d.queues[name]
		if q == nil {
			q = &queue{queueName: name}
			d.queues[name] = q
		}
		if len(q.workers) == cap(q.workers) {
			q.prune() // before growing, so that polls which timed out do not pile up
		}
		q.workers, w.queues = append(q.workers, w), append(w.queues, q)
		q.complete, q.askedAt = q.complete && !askStore, now
		d.wake(q)
	}
}

func (q *queue) prune() {
	q.workers = slices.DeleteFunc(q.workers, func(w *Worker) bool { return w.isServed || w.isGone() })
}

func (d *Dispatcher) sweep() {
	for name, q := range d.queues {
		q.prune()
		if len(q.workers) == 0 {
			delete(d.queues, name)
		}
	}
	isUnused := func(q *queue) bool { return len(q.workers) == 0 }
	d.held, d.rationed = slices.DeleteFunc(d.held, isUnused), slices.DeleteFunc(d.rationed, isUnused)
	d.sweepAt = max(1024, 2*len(d.queues))
}

// Answered says that a job's worker is done with it, although its answer has yet to be applied.
func (d *Dispatcher) Answered(job api.Key) { d.letGo(job) }

// letGo frees the place that a job has in a stream's window.
func (d *Dispatcher) letGo(job api.Key) {
	h, ok := d.holders[job]
	if !ok {
		return
	}
	delete(d.holders, job)
	if h.Max == 0 && d.clock.Since(h.since) > quickAnswer {
		h.window = max(h.window-1, minWindow)
	} else if h.Max == 0 && 2*h.held >= h.window {
		h.window = min(h.window+1, maxWindow)
	}
	h.held, h.heldBytes = h.held-1, h.heldBytes-h.size
	d.Wake(h.Worker)
}

// Wake says that a worker may have room again.
func (d *Dispatcher) Wake(w *Worker) {
	for _, q := range w.queues {
		d.wake(q)
	}
}

// JobChanged hears of each record of a job, and reports whether the job has been put on offer.
func (d *Dispatcher) JobChanged(intent state.Intent, job *state.Job) (isOffered bool) {
	if job.State != api.JobLocked {
		d.letGo(job.Key)
		d.countOutcome(intent, job)
	}
	if job.State != api.JobReady || job.IsParked || intent == state.JobRetriesUpdated {
		return false
	}
	if q := d.queues[queueName{job.Type, job.ReservedFor}]; q != nil {
		q.complete = q.complete && len(q.ready) < maxListed
		if q.complete {
			q.ready = append(q.ready, job.Key)
		}
		d.wake(q)
	}
	return true
}

// WaitedTypes lists the job types for which a worker waits.
func (d *Dispatcher) WaitedTypes() (types []string) {
	for name, q := range d.queues {
		if slices.ContainsFunc(q.workers, func(w *Worker) bool { return !w.isGone() }) {
			types = append(types, name.jobType)
		}
	}
	return types
}
