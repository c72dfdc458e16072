// Package handlers runs Go functions as job workers.
package handlers

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/wake"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// Engine is what a handler needs of the engine: its public API, and no more.
type Engine interface {
	Begin(context.Context, api.Command) error
	ReleaseJobs(...*api.ActivatedJob)
	Now(context.Context) (time.Time, error)
}

// Config describes a handler.
type Config struct {
	Engine Engine
	Log    *slog.Logger
	// ControlledClock says that time limits follow Engine.Now, and not the machine's clock.
	ControlledClock bool

	JobType           string
	Concurrency       int
	RetryDelay, Grace time.Duration
	// Stream passes jobs to send until the context ends. It reports whether calling it again may give more.
	Stream func(ctx context.Context, send func(*api.ActivatedJob) error) (again bool)
	// Call does a job, and gives the command that answers it, or nil if it has answered by itself.
	Call func(context.Context, *api.ActivatedJob) (api.Command, error)
}

// Handler runs a function for each job of a stream.
type Handler struct {
	config Config
	set    *Set
	jobs   chan *api.ActivatedJob

	// taking ends when the handler is stopped, and working when its grace is over.
	taking, working         context.Context
	stopTaking, stopWorking context.CancelFunc
	finished                chan struct{}
}

// longestPause is the most time between tries while the queue is full or the store away.
const longestPause = 500 * time.Millisecond

// Start starts a handler.
func (s *Set) Start(config Config) (*Handler, error) {
	h := &Handler{config: config, set: s, jobs: make(chan *api.ActivatedJob, config.Concurrency), finished: make(chan struct{})}
	h.working, h.stopWorking = context.WithCancel(context.Background())
	h.taking, h.stopTaking = context.WithCancel(h.working)
	if !s.add(h) {
		h.stopWorking()
		return nil, refuse.Closed()
	}
	go h.take()
	return h, nil
}

// take passes jobs to a pool of goroutines. The stream holds no more jobs than
// the pool has goroutines, so a job waits only behind one that outlives its lock.
func (h *Handler) take() {
	var pool sync.WaitGroup
	size := 0
	send := func(job *api.ActivatedJob) error {
		if size < h.config.Concurrency {
			size++
			pool.Go(h.work)
		}
		select {
		case h.jobs <- job:
			return nil
		case <-h.taking.Done():
			return refuse.Closed()
		}
	}
	for h.config.Stream(h.taking, send) && wake.Pause(h.taking, longestPause) {
		continue // the queue was full, or the store away
	}
	close(h.jobs)
	pool.Wait()
	close(h.finished)
}

func (h *Handler) work() {
	for job := range h.jobs {
		if h.taking.Err() != nil {
			h.config.Engine.ReleaseJobs(job)
		} else {
			h.runJob(job)
		}
	}
}

// lastChance is how long stopping waits for a function whose context it has ended.
const lastChance = 5 * time.Second

// Stop takes no more jobs, and waits for the running ones.
func (h *Handler) Stop() {
	defer h.set.remove(h)
	defer h.stopWorking()
	h.stopTaking()
	select {
	case <-h.finished:
		return
	case <-time.After(h.config.Grace):
		h.stopWorking()
	}
	select {
	case <-h.finished:
	case <-time.After(lastChance):
		h.config.Log.Warn("a handler ignores the end of its context; its job is offered again when its lock runs out", "jobType", h.config.JobType)
	}
}

// Set holds the handlers that Close has to stop.
type Set struct {
	mutex    sync.Mutex
	running  map[*Handler]struct{}
	isClosed bool
}

func (s *Set) add(h *Handler) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.running == nil {
		s.running = map[*Handler]struct{}{}
	}
	if !s.isClosed {
		s.running[h] = struct{}{}
	}
	return !s.isClosed
}

func (s *Set) remove(h *Handler) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.running, h)
}

// StopAll stops the handlers, and lets no more start.
func (s *Set) StopAll() {
	s.mutex.Lock()
	s.isClosed = true
	running := maps.Clone(s.running)
	s.mutex.Unlock()
	var stopping sync.WaitGroup
	for h := range running {
		stopping.Go(h.Stop)
	}
	stopping.Wait()
}
