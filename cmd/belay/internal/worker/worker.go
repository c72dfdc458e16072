// Package worker does jobs by running a program for each.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os/exec"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/belay-bpmn/belay/internal/client"
	"github.com/belay-bpmn/belay/internal/tracecontext"
	"github.com/belay-bpmn/belay/internal/wire"
)

// Worker takes the jobs of one type from a server.
type Worker struct {
	Client     *client.Client
	Log        *slog.Logger
	Type, Name string
	// Fetch names the variables that the program gets; with none it gets all.
	Fetch       []string
	Command     []string
	Concurrency int
	// Timeout bounds one run of the program, and Grace the runs that are under way when the worker stops.
	Timeout, Grace time.Duration
	RetryDelay     time.Duration
	MaxOutputBytes int
	// Throws gives the BPMN error that an exit status stands for.
	Throws map[int]string
}

const (
	longPoll = 30 * time.Second
	// answerTime is how much longer a job is locked than its program may run, so that a timeout can be reported.
	answerTime = 30 * time.Second
	// The pause between tries of a server that is away doubles from the one to the other.
	firstPause, lastPause = 50 * time.Millisecond, 5 * time.Second
)

// Run works until the context ends or the server refuses the worker, and then lets the running programs finish.
func (w *Worker) Run(ctx context.Context) error {
	if _, err := exec.LookPath(w.Command[0]); err != nil {
		return err
	}
	working, stopWorking := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stopWorking(nil)
	var running sync.WaitGroup
	w.Log.Info("waiting for jobs", "type", w.Type)
	err := w.take(ctx, func(j wire.ActivatedJob, done func()) {
		running.Go(func() {
			defer done()
			w.do(working, j)
		})
	})
	w.Log.Info("stopping")
	defer time.AfterFunc(w.Grace, func() { stopWorking(errStopped) }).Stop()
	running.Wait()
	if ctx.Err() != nil {
		return nil
	}
	return err
}

// take asks for no more jobs than can start at once, and returns only with an error.
func (w *Worker) take(ctx context.Context, start func(j wire.ActivatedJob, done func())) error {
	places := semaphore.NewWeighted(int64(w.Concurrency))
	for {
		if err := places.Acquire(ctx, 1); err != nil {
			return err
		}
		free := 1
		for places.TryAcquire(1) {
			free++
		}
		var answer wire.Jobs[wire.ActivatedJob]
		err := w.insist(ctx, "/v2/jobs/activation", wire.JobActivation{
			Type: w.Type, Worker: w.Name, Fetch: w.Fetch, Max: free, Timeout: wire.MillisOf(w.Timeout + answerTime), RequestTimeout: wire.MillisOf(longPoll),
		}, &answer)
		if err != nil {
			return err
		}
		if len(answer.Jobs) > free {
			return fmt.Errorf("the server sent %d jobs, although %d were asked for", len(answer.Jobs), free)
		}
		places.Release(int64(free - len(answer.Jobs)))
		for _, j := range answer.Jobs {
			start(j, func() { places.Release(1) })
		}
	}
}

// insist repeats a request while the server is away or busy.
func (w *Worker) insist(ctx context.Context, path string, request, result any) error {
	for pause := firstPause; ; pause = min(2*pause, lastPause) {
		attempt, cancel := context.WithTimeout(ctx, longPoll+answerTime)
		err := w.Client.Post(attempt, path, request, result)
		cancel()
		status := client.Status(err)
		mayPass := status == 0 || status == http.StatusTooManyRequests || status >= http.StatusInternalServerError
		if err == nil || !mayPass || ctx.Err() != nil {
			return err
		}
		if pause == firstPause || pause == lastPause {
			w.Log.Warn("trying again", "error", err)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return err
		}
	}
}

// do runs the program for a job, and tells the server how that went.
func (w *Worker) do(ctx context.Context, j wire.ActivatedJob) {
	began := time.Now()
	log := w.Log.With("job", j.Key, "instance", j.Instance, "element", j.ElementID)
	result, err := w.execute(ctx, j)
	if errors.Is(err, errOverdue) {
		log.Warn("the program was killed", "error", err) // the server has counted the timeout itself
		return
	}
	// An answer is worth sending for as long as the lock lasts, and briefly once the grace is over.
	answering, cancel := context.WithDeadline(context.WithoutCancel(ctx), began.Add(w.Timeout+answerTime))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lastPause, cancel) })()
	if err = w.answer(answering, log, j, result, err); err != nil {
		log.Warn("the server did not take the answer", "error", err)
	}
}

func (w *Worker) answer(ctx context.Context, log *slog.Logger, j wire.ActivatedJob, result outcome, failure error) error {
	if failure == nil {
		verb, report, request := "completion", "completed", any(wire.JobCompletion{Variables: result.variables})
		if result.errorCode != "" {
			verb, report, request = "error", "threw "+result.errorCode, wire.JobError{Code: &result.errorCode, Message: result.message, Variables: result.variables}
		}
		if failure = w.insist(ctx, "/v2/jobs/"+j.Key.String()+"/"+verb, request, nil); failure == nil {
			log.Info(report)
		}
		// An answer that is refused, such as one that is too large, is a failure like any other.
		if status := client.Status(failure); status != http.StatusBadRequest && status != http.StatusConflict {
			return failure
		}
		failure = fmt.Errorf("%s: %w", tracecontext.Refused, failure)
	}
	retries, delay := j.Retries-1, w.RetryDelay
	if errors.Is(failure, errStopped) {
		retries, delay = j.Retries, 0
	}
	log.Warn("failed", "retries", retries, "error", failure)
	return w.insist(ctx, "/v2/jobs/"+j.Key.String()+"/failure", wire.JobFailure{Retries: int32(retries), Message: failure.Error(), Backoff: wire.MillisOf(delay)}, nil)
}
