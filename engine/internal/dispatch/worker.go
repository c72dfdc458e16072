package dispatch

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/copies"
	"github.com/belay-bpmn/belay/engine/internal/wake"
	"github.com/belay-bpmn/belay/internal/room"
	"github.com/belay-bpmn/belay/interpreter"
)

// Worker is a long poll or a stream that waits for jobs.
type Worker struct {
	Request
	ctx context.Context
	workerInLoop

	// mutex guards the hand-over from the loop to the caller.
	mutex sync.Mutex
	inbox []*api.ActivatedJob
	gone  bool
	// unsent is the weight of the jobs that a stream has been given and has not Sent.
	unsent atomic.Int64
	// total is nil for long polls and for streams with MaxBytes, whose callers bound their memory. It is set before any job comes.
	total *unsentTotal
	// Arrived is signalled after jobs are put in the inbox.
	Arrived chan struct{}
}

// Request says which jobs a worker wants.
type Request struct {
	Type string
	// Lock is the command for each job, without its key.
	Lock interpreter.ActivateJob
	// Max bounds the jobs of a long poll, or the unanswered ones of a stream, for which 0 means as many as it keeps up with.
	Max      int
	IsStream bool
	// MaxBytes, unless it is 0, is the size of a stream's unanswered jobs from which it gets no more.
	MaxBytes int
}

// NewWorker is a worker that waits until the context ends or it leaves.
func NewWorker(ctx context.Context, r Request) *Worker {
	return &Worker{Request: r, ctx: ctx, Arrived: make(chan struct{}, 1)}
}

// put hands over jobs, and reports whether the caller is still there to take them.
func (w *Worker) put(jobs []*api.ActivatedJob) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.gone {
		return false
	}
	if w.IsStream {
		w.addUnsent(jobs)
	}
	if w.inbox == nil {
		w.inbox = jobs
	} else {
		w.inbox = append(w.inbox, jobs...)
	}
	wake.Signal(w.Arrived)
	return true
}

// Take empties the inbox. With leave set, no more jobs come after these.
// They still share memory with their instances; see Own.
func (w *Worker) Take(leave bool) []*api.ActivatedJob {
	w.mutex.Lock()
	jobs := w.inbox
	w.inbox, w.gone = nil, w.gone || leave
	w.mutex.Unlock()
	return jobs
}

// Own makes a job fit to leave the engine. It is for the worker's goroutine, where it does not hold up the loop.
func Own(job *api.ActivatedJob) *api.ActivatedJob {
	_ = room.Copying(job.Size, func() error { copies.Job(job); return nil })
	return job
}

func (w *Worker) isGone() bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.gone || w.ctx.Err() != nil
}

// workerInLoop is the part of a worker that only the loop touches.
type workerInLoop struct {
	queues []*queue
	// staged holds the jobs locked in the present transaction, and bytes their size.
	staged []*api.ActivatedJob
	bytes  int
	// isFull is set when the next job would not fit in this delivery.
	isFull bool
	// isServed is set on a long poll that has had its answer.
	isServed bool
	// held counts a stream's unanswered jobs, and window bounds them.
	held, window int
	heldBytes    int
}

// room is the number of jobs that the worker can take now.
func (w *Worker) room() int {
	switch {
	case w.isFull || w.isServed || w.MaxBytes > 0 && w.heldBytes >= w.MaxBytes || w.hasTooMuchUnsent():
		return 0
	case w.IsStream:
		return max(w.window-w.held, 0)
	}
	return min(w.Max, maxJobsPerRound) - len(w.staged)
}
