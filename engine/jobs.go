package engine

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/belay-bpmn/belay/interpreter"
)

// ActivatedJob is a job that is locked for a worker.
type ActivatedJob = interpreter.Delivery

// JobRequest says which jobs a worker wants.
type JobRequest struct {
	Type   string
	Worker string
	// Timeout is how long each job stays locked for the worker.
	Timeout time.Duration
	// Max bounds the jobs of one ActivateJobs, or the unanswered jobs of a stream.
	// A stream with 0 finds out how many its worker can keep up with.
	Max int
	// Fetch names the variables to send; with none, all are sent.
	Fetch []string
}

func (r JobRequest) check(leastMax int) error {
	switch {
	case strings.TrimSpace(r.Type) == "":
		return refuse(InvalidArgument, "the job type must not be blank")
	case r.Timeout < time.Millisecond:
		return refuse(InvalidArgument, "the timeout for which jobs are locked must be at least 1 ms, but is %d ms", r.Timeout.Milliseconds())
	case r.Max < leastMax:
		return refuse(InvalidArgument, "the number of jobs to activate must be at least %d, but is %d", leastMax, r.Max)
	}
	return nil
}

// worker is a long poll or a stream that waits for jobs.
type worker struct {
	JobRequest
	ctx      context.Context
	isStream bool
	workerInLoop

	// mutex guards the hand-over from the loop to the caller.
	mutex sync.Mutex
	inbox []*ActivatedJob
	gone  bool
	// arrived is signalled after jobs are put in the inbox.
	arrived chan struct{}
}

// put hands over jobs, and reports whether the caller is still there to take them.
func (w *worker) put(jobs []*ActivatedJob) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.gone {
		return false
	}
	if w.inbox == nil {
		w.inbox = jobs
	} else {
		w.inbox = append(w.inbox, jobs...)
	}
	signal(w.arrived)
	return true
}

// take empties the inbox. With leave set, no more jobs come after these.
func (w *worker) take(leave bool) []*ActivatedJob {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	jobs := w.inbox
	w.inbox, w.gone = nil, w.gone || leave
	return jobs
}

func (w *worker) isGone() bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.gone || w.ctx.Err() != nil
}

// addWorker returns after the commit in which the worker has had the jobs that were ready.
func (e *Engine) addWorker(ctx context.Context, r JobRequest, isStream, looksNow bool) (*worker, error) {
	e.counters.sawWorker(r.Type)
	w := &worker{JobRequest: r, ctx: ctx, isStream: isStream, arrived: make(chan struct{}, 1)}
	return w, e.submit(ctx, &request{run: func(t *transaction) error {
		t.dispatch.add(w, looksNow && t.store.Shared())
		return nil
	}})
}

// ActivateJobs locks and returns ready jobs. If there are none it waits for
// some, for as long as wait; the list may be empty.
func (e *Engine) ActivateJobs(ctx context.Context, r JobRequest, wait time.Duration) ([]*ActivatedJob, error) {
	if err := r.check(1); err != nil {
		return nil, err
	}
	w, err := e.addWorker(ctx, r, false, wait <= 0)
	if err == nil && wait > 0 && len(w.arrived) == 0 {
		timer := time.NewTimer(wait)
		defer timer.Stop()
		select {
		case <-w.arrived:
		case <-timer.C:
		case <-ctx.Done():
		case <-e.draining.Done():
		}
	}
	jobs := w.take(true)
	if err != nil || ctx.Err() != nil {
		e.ReleaseJobs(jobs...)
		return nil, err
	}
	return jobs, nil
}

// StreamJobs locks jobs as they become ready and passes them to send, until the
// context ends, the engine drains (Unavailable) or send fails. While the worker
// holds its most unanswered jobs, further ones go to others.
func (e *Engine) StreamJobs(ctx context.Context, r JobRequest, send func(*ActivatedJob) error) error {
	if err := r.check(0); err != nil {
		return err
	}
	w, err := e.addWorker(ctx, r, true, true)
	defer func() { e.ReleaseJobs(w.take(true)...) }()
	for err == nil {
		select {
		case <-w.arrived:
		case <-ctx.Done():
			return nil
		case <-e.draining.Done():
			return errClosed
		}
		for jobs := w.take(false); len(jobs) > 0 && err == nil; jobs = jobs[1:] {
			if err = send(jobs[0]); err != nil {
				e.ReleaseJobs(jobs...)
			}
		}
	}
	return err
}

// ReleaseJobs offers again, at once, jobs that never reached their worker. It
// does not wait; if it fails, they are offered again when their locks run out.
func (e *Engine) ReleaseJobs(jobs ...*ActivatedJob) {
	if len(jobs) == 0 {
		return
	}
	_ = e.enqueue(&request{ctx: context.Background(), done: make(chan struct{}), run: func(t *transaction) error {
		for _, job := range jobs {
			if _, err := t.do(interpreter.ReleaseJob{Job: job.Key, Attempt: job.Attempt}); unlessRefused(err) != nil {
				return err
			}
		}
		return nil
	}})
}
