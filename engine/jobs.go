package engine

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine/internal/dispatch"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/engine/internal/wake"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/room"
	"github.com/belay-bpmn/belay/interpreter"
)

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

	// maxBytes is for a stream whose jobs stay in this program's memory until they are answered.
	maxBytes int
}

func (r JobRequest) check(leastMax int) error {
	switch longName := bpmn.CheckLabel(r.Worker); {
	case strings.TrimSpace(r.Type) == "":
		return refuse.Invalid("the job type must not be blank")
	case longName != nil:
		return refuse.Invalid("the worker's name is too long: %v", longName)
	case r.Timeout < time.Millisecond:
		return refuse.Invalid("the timeout for which jobs are locked must be at least 1 ms, but is %d ms", r.Timeout.Milliseconds())
	case r.Max < leastMax:
		return refuse.Invalid("the number of jobs to activate must be at least %d, but is %d", leastMax, r.Max)
	}
	return nil
}

// addWorker returns after the commit in which the worker has had the jobs that were ready.
func (e *Engine) addWorker(ctx context.Context, r JobRequest, isStream, looksNow bool) (*dispatch.Worker, error) {
	e.counters.SawWorker(r.Type)
	lock := interpreter.ActivateJob{Worker: r.Worker, TimeoutMillis: r.Timeout.Milliseconds(), Fetch: slices.Clone(r.Fetch)}
	w := dispatch.NewWorker(ctx, dispatch.Request{Type: r.Type, Lock: lock, Max: r.Max, IsStream: isStream, MaxBytes: r.maxBytes})
	return w, e.loop.Do(ctx, loop.Request{}, func(t *execution.Tx) error {
		t.Dispatcher().Add(w, looksNow && e.peers.Possible())
		return nil
	})
}

// ActivateJobs locks and returns ready jobs. If there are none it waits for
// some, for as long as wait; the list may be empty.
func (e *Engine) ActivateJobs(ctx context.Context, r JobRequest, wait time.Duration) ([]*ActivatedJob, error) {
	if err := r.check(1); err != nil {
		return nil, err
	}
	w, err := e.addWorker(ctx, r, false, wait <= 0)
	if err == nil && wait > 0 && len(w.Arrived) == 0 {
		room.Leave(ctx)
		timer := time.NewTimer(wait)
		defer timer.Stop()
		select {
		case <-w.Arrived:
		case <-timer.C:
		case <-ctx.Done():
		case <-e.draining.Done():
		}
	}
	jobs := w.Take(true)
	if err != nil || ctx.Err() != nil {
		e.loop.Release(ctx, jobs)
		return nil, err
	}
	for _, job := range jobs {
		dispatch.Own(job)
	}
	return jobs, nil
}

// StreamJobs locks jobs as they become ready and passes them to send, until the
// context ends, the engine drains (Unavailable) or send fails. While the worker
// holds its most unanswered jobs, further ones go to others. While the jobs that
// wait for any stream's send take 1/32 of MemoryBytes, streams get none of over 16 KiB.
func (e *Engine) StreamJobs(ctx context.Context, r JobRequest, send func(*ActivatedJob) error) error {
	if err := r.check(0); err != nil {
		return err
	}
	w, err := e.addWorker(ctx, r, true, true)
	defer func() {
		e.loop.Release(ctx, w.Take(true))
		if w.DropUnsent() {
			e.wakeStream(ctx, w)
		}
	}()
	for err == nil {
		select {
		case <-w.Arrived:
		case <-ctx.Done():
			return nil
		case <-e.draining.Done():
			return refuse.Closed()
		}
		for jobs := w.Take(false); len(jobs) > 0 && err == nil; jobs = jobs[1:] {
			weight := dispatch.WeightOf(jobs[0]) // the job is send's from here on
			if err = send(dispatch.Own(jobs[0])); err != nil {
				e.loop.Release(ctx, jobs)
			} else if w.Sent(weight) {
				e.wakeStream(ctx, w)
			}
			jobs[0] = nil
		}
	}
	return err
}

// StreamsAreFull reports whether the jobs that wait for send keep streams from getting large ones.
func (e *Engine) StreamsAreFull() bool { return e.isRationing() }

// wakeStream minds only a full queue: after any other error the dispatcher looks at all workers again.
func (e *Engine) wakeStream(ctx context.Context, w *dispatch.Worker) {
	ctx = context.WithoutCancel(ctx) // other streams may wait for the room that this one has made
	for again := true; again; {
		err := e.loop.Do(ctx, loop.Request{}, func(t *execution.Tx) error { t.Dispatcher().Wake(w); return nil })
		again = api.CodeOf(err) == api.ResourceExhausted && wake.Pause(ctx, 50*time.Millisecond)
	}
}

// ReleaseJobs offers again, at once, jobs that never reached their worker. It
// does not wait; if it fails, they are offered again when their locks run out.
func (e *Engine) ReleaseJobs(jobs ...*ActivatedJob) { e.loop.Release(context.Background(), jobs) }
