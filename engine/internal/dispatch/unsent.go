package dispatch

import (
	"slices"
	"sync/atomic"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/room"
)

// A stream's window does not bound what waits for it to be read: jobs may be large, and their locks run out.
// So unsent jobs are weighed, for each stream and for all together. While the total is at its limit, streams
// are rationed: they get only small jobs, a few at a time. Large ones stay on offer, also for long polls.

const (
	// mostUnsent bounds what waits for one stream.
	mostUnsent = 2 << 20
	// ration takes its place while streams are rationed, and is the size up to which a job is small.
	ration = room.FreeBytes
	// unsentShare divides the memory budget. It leaves little, since a job is copied about three times on its way.
	unsentShare = 32
)

// unsentTotal is the weight of the unsent jobs of all streams. Only the loop raises it, and never while it hands out.
type unsentTotal struct {
	weight atomic.Int64
	limit  int64
}

func (u *unsentTotal) isFull() bool { return u.weight.Load() >= u.limit }

// IsRationing reports whether streams get only small jobs. Any goroutine may ask.
func (d *Dispatcher) IsRationing() bool { return d.unsent.isFull() }

// WeightOf is about the memory of a job.
func WeightOf(job *api.ActivatedJob) int64 {
	const emptyJobBytes = 512
	return int64(emptyJobBytes + job.Size)
}

func (w *Worker) addUnsent(jobs []*api.ActivatedJob) {
	var weight int64
	for _, job := range jobs {
		weight += WeightOf(job)
	}
	w.unsent.Add(weight)
	if w.total != nil {
		w.total.weight.Add(weight)
	}
}

// Sent says that jobs of some weight have left a stream. If that has made room for more, the caller must have Dispatcher.Wake called.
func (w *Worker) Sent(weight int64) (madeRoom bool) {
	fellBelow := func(limit, left int64) bool { return left < limit && left+weight >= limit }
	own := w.unsent.Add(-weight)
	if w.total == nil {
		return fellBelow(mostUnsent, own)
	}
	all := w.total.weight.Add(-weight)
	return fellBelow(mostUnsent, own) || fellBelow(w.total.limit, all) || all >= w.total.limit && fellBelow(ration, own)
}

// DropUnsent is Sent for all that a stream still had when it left.
func (w *Worker) DropUnsent() (madeRoom bool) {
	weight := w.unsent.Load()
	return weight > 0 && w.Sent(weight)
}

func (w *Worker) isRationed() bool { return w.total != nil && w.total.isFull() }

func (w *Worker) hasTooMuchUnsent() bool {
	unsent := w.unsent.Load()
	return unsent >= mostUnsent || unsent+int64(w.bytes) >= ration && w.isRationed()
}

// noteRationing comes before a queue is served, so that it is woken when rationing ends and then finds its large jobs again.
func (d *Dispatcher) noteRationing(q *queue) {
	if !q.isRationed && d.unsent.isFull() {
		q.isRationed, d.rationed = true, append(d.rationed, q)
	}
	if q.hasPassedOver && q.takesLarge() {
		q.hasPassedOver, q.complete = false, false
	}
}

// endRationing wakes queues in the order in which they were held back, so that no job type keeps the room for itself.
func (d *Dispatcher) endRationing() {
	if len(d.rationed) == 0 || d.unsent.isFull() {
		return
	}
	for _, q := range d.rationed {
		q.isRationed = false
		d.wake(q)
	}
	d.rationed = nil
}

func (q *queue) takesLarge() bool {
	return slices.ContainsFunc(q.workers, func(w *Worker) bool { return !w.isRationed() && w.room() > 0 })
}

func (q *queue) noteLarge(job api.Key) {
	// Jobs that end elsewhere are never taken out. The bound is well above what the store lists at once.
	if q.large == nil || len(q.large) >= 2*maxListed {
		q.large = map[api.Key]bool{}
	}
	q.large[job] = true
}

// passOverLarge removes the jobs that are known to be large, unless a worker can take one, so that small ones in the same list pass them.
func (q *queue) passOverLarge(keys []api.Key) []api.Key {
	if len(q.large) == 0 || q.takesLarge() {
		return keys
	}
	left := slices.DeleteFunc(keys, func(job api.Key) bool { return q.large[job] })
	q.hasPassedOver = q.hasPassedOver || len(left) < len(keys)
	return left
}
