package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

// dispatcher matches ready jobs with waiting workers, inside the loop.
//
// Its lists of jobs are only hints. The instance has the last word, so a job
// that is listed twice, or has gone, costs a look and nothing more.
type dispatcher struct {
	queues map[queueName]*queue
	// busy lists the queues that may be able to hand out a job.
	busy []*queue
	// served lists the workers that have jobs in the present transaction.
	served []*worker
	// holders gives the stream that holds each job.
	holders map[Key]holder
	// sweepAt is the number of queues at which unused ones are next dropped.
	sweepAt int
	// behind is the queue whose workers last took some jobs and had no room for the rest, at behindAt.
	behind   *queue
	behindAt time.Time
}

// queueName is a job type, and the worker for which the jobs are reserved, if any.
type queueName struct{ jobType, worker string }

type queue struct {
	queueName
	ready []Key
	// complete says that ready has all the jobs that the store has on offer.
	complete bool
	workers  []*worker
	isBusy   bool
}

// hasJobs reports whether jobs may be on offer.
func (q *queue) hasJobs() bool { return len(q.ready) > 0 || !q.complete }

// workerInLoop is the part of a worker that only the loop touches.
type workerInLoop struct {
	queues []*queue
	// staged holds the jobs locked in the present transaction, and bytes their size.
	staged []*ActivatedJob
	bytes  int
	// isFull is set when the next job would not fit in this delivery.
	isFull bool
	// isServed is set on a long poll that has had its answer.
	isServed bool
	// held counts a stream's unanswered jobs, and window bounds them.
	held, window int
}

type holder struct {
	*worker
	since time.Time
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

func (d *dispatcher) hasWork() bool { return len(d.busy) > 0 }

// jobTypes lists the types that workers have asked for. Each has one queue that is for any worker.
func (d *dispatcher) jobTypes() (types []string) {
	for name := range d.queues {
		if name.worker == "" {
			types = append(types, name.jobType)
		}
	}
	return types
}

// isBehind reports whether jobs wait for workers who are at work.
func (d *dispatcher) isBehind() bool {
	return time.Since(d.behindAt) < 3*time.Second && d.behind.hasJobs()
}

// forget follows a rollback: nothing was handed out, and any job may be on offer.
func (d *dispatcher) forget() {
	if d.queues == nil {
		d.queues, d.holders = map[queueName]*queue{}, map[Key]holder{}
	}
	for _, w := range d.served {
		for _, job := range w.staged {
			d.letGo(job.Key)
		}
		w.staged, w.bytes, w.isFull = nil, 0, false
	}
	d.served = nil
	for _, q := range d.queues {
		q.ready = nil
		d.doubt(q)
	}
}

// doubt has the store asked for a queue's jobs once its hints run out.
func (d *dispatcher) doubt(q *queue) {
	if q != nil {
		q.complete = false
		d.wake(q)
	}
}

func (d *dispatcher) wake(q *queue) {
	if !q.isBusy && len(q.workers) > 0 && q.hasJobs() {
		q.isBusy = true
		d.busy = append(d.busy, q)
	}
}

// add lets a worker wait. With doubt set it does not rely on having heard of other nodes' jobs.
func (d *dispatcher) add(w *worker, doubt bool) {
	if w.queues != nil {
		return // its transaction is being redone
	}
	if len(d.queues) >= d.sweepAt {
		d.sweep()
	}
	w.window = cmp.Or(w.Max, minWindow)
	// Jobs reserved for this worker come first, since no other can take them.
	for _, name := range slices.Compact([]queueName{{w.Type, w.Worker}, {w.Type, ""}}) {
		q := d.queues[name]
		if q == nil {
			q = &queue{queueName: name}
			d.queues[name] = q
		}
		if len(q.workers) == cap(q.workers) {
			q.prune() // before growing, so that polls which timed out do not pile up
		}
		q.workers, w.queues = append(q.workers, w), append(w.queues, q)
		q.complete = q.complete && !doubt
		d.wake(q)
	}
}

func (q *queue) prune() {
	q.workers = slices.DeleteFunc(q.workers, func(w *worker) bool { return w.isServed || w.isGone() })
}

func (d *dispatcher) sweep() {
	for name, q := range d.queues {
		q.prune()
		if len(q.workers) == 0 {
			delete(d.queues, name)
		}
	}
	d.sweepAt = max(1024, 2*len(d.queues))
}

// room is the number of jobs that the worker can take now.
func (w *worker) room() int {
	switch {
	case w.isFull || w.isServed:
		return 0
	case w.isStream:
		return max(w.window-w.held, 0)
	}
	return min(w.Max, maxJobsPerRound) - len(w.staged)
}

// letGo frees the place that a job has in a stream's window.
func (d *dispatcher) letGo(job Key) {
	h, ok := d.holders[job]
	if !ok {
		return
	}
	delete(d.holders, job)
	if h.Max == 0 && time.Since(h.since) > quickAnswer {
		h.window = max(h.window-1, minWindow)
	} else if h.Max == 0 && 2*h.held >= h.window {
		h.window = min(h.window+1, maxWindow)
	}
	h.held--
	for _, q := range h.queues {
		d.wake(q)
	}
}

func (t *transaction) jobChanged(intent state.Intent, job *state.Job) {
	d := &t.dispatch
	if job.State != state.JobLocked {
		d.letGo(job.Key)
	}
	if job.State != state.JobReady || intent == state.JobRetriesUpdated {
		return
	}
	if q := d.queues[queueName{job.Type, job.ReservedFor}]; q != nil {
		q.complete = q.complete && len(q.ready) < maxListed
		if q.complete {
			q.ready = append(q.ready, job.Key)
		}
		d.wake(q)
	}
	if t.store.Shared() {
		t.afterCommit = append(t.afterCommit, func() {
			if job.State == state.JobReady {
				t.peers.tell(hint{JobTypes: []string{job.Type}})
			}
		})
	}
}

// dispatchJobs locks ready jobs for waiting workers, in the commit that made them ready.
func (t *transaction) dispatchJobs() error {
	d := &t.dispatch
	for budget := maxJobsPerRound; len(d.busy) > 0 && budget > 0; {
		q := d.busy[0]
		d.busy, q.isBusy = d.busy[1:], false
		tried, err := t.serve(q)
		if err != nil {
			return err
		}
		budget -= tried
	}
	return nil
}

// serve offers a queue's first jobs to its workers, and returns how many it tried.
func (t *transaction) serve(q *queue) (int, error) {
	q.prune()
	room := 0
	for _, w := range q.workers {
		room += w.room()
	}
	if room == 0 {
		return 0, nil
	}
	if len(q.ready) == 0 && !q.complete {
		if err := t.refill(q); err != nil {
			return 0, err
		}
	}
	n := min(room, len(q.ready), maxJobsPerRound)
	keys, err := t.claim(q.ready[:n])
	if err != nil {
		return 0, err
	}
	q.ready = q.ready[n:]
	// What other nodes have locked is found again at the next hint or look. Looking now would spin.
	blocked := len(keys) == 0 && len(q.ready) == 0
	keys, err = t.handOut(q, keys)
	if len(keys) > 0 {
		q.ready = append(keys, q.ready...)
	}
	if q.hasJobs() {
		t.dispatch.behind, t.dispatch.behindAt = q, time.Now()
	}
	if !blocked || !t.store.Shared() && !t.store.HasSetAside() {
		t.dispatch.wake(q)
	}
	return n, err
}

// claim gives the jobs that this node may hand out. It loads their instances
// only where it must, since a worker may fill up on the first few of them.
func (t *transaction) claim(jobs []Key) ([]Key, error) {
	if t.store.Shared() || t.store.HasSetAside() {
		return t.tx.TryLock(jobs)
	}
	return slices.Clone(jobs), nil
}

func (t *transaction) refill(q *queue) (err error) {
	limit := maxListed / 2
	if t.store.Shared() {
		limit = 512 // other nodes make hints go stale
	}
	q.ready, err = t.tx.Offers(q.jobType, q.worker, limit)
	q.complete = len(q.ready) < limit
	return err
}

// handOut gives jobs to workers in turn, and returns those that none had room for.
// A long poll takes all that it can, which saves requests; streams take one each.
func (t *transaction) handOut(q *queue, keys []Key) ([]Key, error) {
	next := 0
	for passed := 0; len(keys) > 0 && passed < len(q.workers); {
		w := q.workers[next]
		hasRoom := w.room() > 0
		passed++
		if hasRoom {
			fits, err := t.activate(w, keys[0])
			if err != nil {
				return nil, err
			}
			passed = 0
			if fits {
				keys = keys[1:]
			}
		}
		if !hasRoom || w.isStream {
			next = (next + 1) % len(q.workers)
		}
	}
	// The next job goes to the worker whose turn it is.
	slices.Reverse(q.workers[:next])
	slices.Reverse(q.workers[next:])
	slices.Reverse(q.workers)
	return keys, nil
}

// activate locks a job for a worker, unless it has gone. fits is false if it must wait for another delivery.
func (t *transaction) activate(w *worker, key Key) (fits bool, err error) {
	command := interpreter.ActivateJob{Job: key, Worker: w.Worker, TimeoutMillis: w.Timeout.Milliseconds(), Fetch: w.Fetch}
	if w.bytes > 0 {
		command.Room = max(t.config.Limits.MaxJobBytes-w.bytes, 1)
	}
	result, err := t.do(command)
	w.isFull = CodeOf(err) == interpreter.NoRoom
	if result.Job == nil {
		return !w.isFull, unlessRefused(err)
	}
	if w.staged == nil {
		t.dispatch.served = append(t.dispatch.served, w)
	}
	w.staged, w.bytes = append(w.staged, result.Job), w.bytes+result.Job.Size
	if w.isStream {
		t.dispatch.letGo(key) // another node may have timed it out
		t.dispatch.holders[key] = holder{w, time.Now()}
		w.held++
	}
	return true, nil
}

// deliver passes on the jobs of a transaction that has been committed.
func (d *dispatcher) deliver(e *Engine) {
	for _, w := range d.served {
		if !w.put(w.staged) {
			e.ReleaseJobs(w.staged...)
		}
		wasFull := w.isFull
		w.staged, w.bytes, w.isFull, w.isServed = nil, 0, false, !w.isStream
		for i := 0; wasFull && i < len(w.queues); i++ {
			d.wake(w.queues[i])
		}
	}
	clear(d.served)
	d.served = d.served[:0]
}

// findAnswersElsewhere frees the places of jobs that were answered on another node.
func (t *transaction) findAnswersElsewhere() error {
	var doubtful []Key
	for key, h := range t.dispatch.holders {
		if h.isGone() {
			delete(t.dispatch.holders, key)
		} else if h.room() == 0 && time.Since(h.since) > quickAnswer {
			doubtful = append(doubtful, key)
		}
	}
	running, err := t.tx.TryLock(doubtful)
	if err != nil {
		return err
	}
	stillHeld := map[Key]bool{}
	for _, key := range running {
		in, err := t.tx.Instance(key)
		if err != nil {
			return err
		}
		job := state.Find[*state.Job](in.State, key)
		stillHeld[key] = job != nil && job.State == state.JobLocked
	}
	for _, key := range doubtful {
		if !stillHeld[key] {
			t.dispatch.letGo(key)
		}
	}
	return nil
}
