package dispatch

import (
	"errors"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/gates"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Tx is what handing out needs of a transaction.
type Tx struct {
	Store *persistence.Tx
	// Do runs a command on the instance that it names.
	Do    func(api.Command) (interpreter.Result, error)
	Gates *gates.Set
	// Now is the engine's time, in Unix milliseconds.
	Now int64
}

// maxBytesPerRound paces large jobs, each of which its worker's goroutine then copies and encodes.
const maxBytesPerRound = 4 << 20

// timePerRound is many times what a round's jobs take, unless their instances must first be written or loaded.
// Where none must, it applies only past fewJobs, so that a busy machine does not cut short an everyday activation.
const timePerRound, fewJobs = 10 * time.Millisecond, 256

// handed is what a round has given out so far.
type handed struct {
	jobs, bytes int
	firstAt     time.Time
}

// canHandMore is always true for a round's first job.
func (d *Dispatcher) canHandMore(t Tx) bool {
	isQuick := d.handed.jobs == 0 || d.handed.jobs < fewJobs && !t.Store.HasMovedInstances()
	return d.handed.bytes < maxBytesPerRound && (isQuick || d.clock.Since(d.handed.firstAt) < timePerRound)
}

// Dispatch locks ready jobs for waiting workers, in the commit that made them ready.
func (d *Dispatcher) Dispatch(t Tx) error {
	d.release(func(q *queue) bool { return q.heldUntil <= t.Now })
	d.endRationing()
	d.handed = handed{}
	for budget := maxJobsPerRound; len(d.busy) > 0 && budget > 0 && d.canHandMore(t); {
		q := d.busy[0]
		d.busy, q.isBusy = d.busy[1:], false
		tried, err := d.serve(t, q)
		if err != nil {
			return err
		}
		budget -= tried
	}
	return nil
}

// serve offers a queue's first jobs to its workers, and returns how many it tried.
func (d *Dispatcher) serve(t Tx, q *queue) (int, error) {
	q.prune()
	d.noteRationing(q)
	switch room := q.room(); {
	case room == 0:
		return 0, nil
	case t.Gates.Covers(q.jobType):
		return d.serveGated(t, q)
	default:
		return d.serveListed(t, q, room)
	}
}

// takeListed takes up to most jobs from a queue's list, and gives those that this node may hand out.
func (d *Dispatcher) takeListed(t Tx, q *queue, most int) (keys []api.Key, taken int, err error) {
	if q.ready = q.passOverLarge(q.ready); len(q.ready) == 0 && !q.complete {
		if q.ready, q.complete, err = t.Store.ReadyJobs(q.jobType, q.worker); err != nil {
			return nil, 0, err
		}
		q.ready = q.passOverLarge(q.ready)
	}
	taken = min(most, len(q.ready), maxJobsPerRound)
	keys, err = t.Store.Claim(q.ready[:taken])
	q.ready = q.ready[taken:]
	return keys, taken, err
}

func (d *Dispatcher) serveListed(t Tx, q *queue, most int) (int, error) {
	keys, n, err := d.takeListed(t, q, most)
	if err != nil {
		return 0, err
	}
	// What other nodes have locked is found again at the next hint or look. Looking now would spin.
	blocked := len(keys) == 0 && len(q.ready) == 0
	keys, err = d.handOut(t, q, keys)
	if len(keys) > 0 {
		q.ready = append(keys, q.ready...)
	}
	if q.hasJobs() {
		d.behind, d.behindAt = q, d.clock()
	}
	if !blocked {
		d.wake(q)
	}
	return n, err
}

// handOut gives jobs to workers in turn, and returns those that none had room for.
// A long poll takes all that it can, which saves requests; streams take one each.
func (d *Dispatcher) handOut(t Tx, q *queue, keys []api.Key) ([]api.Key, error) {
	next := 0
	for passed := 0; len(keys) > 0 && passed < len(q.workers) && d.canHandMore(t); {
		w := q.workers[next]
		hasRoom := w.room() > 0 && (!q.large[keys[0]] || !w.isRationed())
		passed++
		if hasRoom {
			fits, err := d.activate(t, q, w, keys[0])
			if err != nil {
				return nil, err
			}
			passed = 0
			if fits {
				delete(q.large, keys[0])
				keys = keys[1:]
			} else {
				keys = q.passOverLarge(keys)
			}
		}
		if !hasRoom || w.IsStream {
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
func (d *Dispatcher) activate(t Tx, q *queue, w *Worker, key api.Key) (fits bool, err error) {
	if d.handed.jobs++; d.handed.jobs == 1 {
		d.handed.firstAt = d.clock()
	}
	command := w.Lock
	command.Job = key
	isRationed := w.isRationed()
	if isRationed {
		command.Room = ration
	} else if w.bytes > 0 {
		command.Room = max(d.maxJobBytes-w.bytes, 1)
	}
	result, err := t.Do(command)
	hasNoRoom := api.CodeOf(err) == interpreter.NoRoom
	if hasNoRoom && isRationed {
		q.noteLarge(key)
		return false, nil
	}
	w.isFull = hasNoRoom
	if errors.Is(err, persistence.ErrAway) {
		return true, nil // it is found again when its instance is back
	}
	if result.Job == nil {
		return !w.isFull, refuse.Unless(err)
	}
	if w.staged == nil {
		d.served = append(d.served, w)
	}
	w.staged, w.bytes = append(w.staged, result.Job), w.bytes+result.Job.Size
	d.handed.bytes += result.Job.Size
	if w.IsStream {
		d.letGo(key) // another node may have timed it out
		d.holders[key] = holder{w, d.clock(), result.Job.Size}
		w.held, w.heldBytes = w.held+1, w.heldBytes+result.Job.Size
	}
	return true, nil
}

// Deliver passes on the jobs of a transaction that has been committed, and returns those whose workers have gone.
func (d *Dispatcher) Deliver() (unwanted []*api.ActivatedJob) {
	for _, w := range d.served {
		if !w.put(w.staged) {
			unwanted = append(unwanted, w.staged...)
		}
		wasFull := w.isFull
		w.staged, w.bytes, w.isFull, w.isServed = nil, 0, false, !w.IsStream
		if wasFull {
			d.Wake(w)
		}
	}
	clear(d.served)
	d.served = d.served[:0]
	return unwanted
}
