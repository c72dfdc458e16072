package engine

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"sync"
	"time"
)

// HandlerConfig says which jobs a handler takes, and how. Only Type is required.
type HandlerConfig struct {
	// Type is the job type, as the diagram's task definition gives it.
	Type string
	// Worker is the name that the history shows; "go" by default.
	Worker string
	// Concurrency is the most jobs that run at once; 64 by default.
	Concurrency int
	// Timeout is how long a job is locked for the handler; 5 minutes by default.
	// A shorter belay.timeout in the diagram takes its place.
	Timeout time.Duration
	// RetryDelay is the wait before a failed job is offered again; none by default.
	RetryDelay time.Duration
	// Grace is how long stopping lets running jobs go on before it ends their
	// contexts; 30 seconds by default.
	Grace time.Duration
}

// Handler is a function that is registered for a job type.
type Handler struct {
	engine *Engine
	config HandlerConfig
	call   func(context.Context, Variables) (Variables, error)
	jobs   chan *ActivatedJob

	// taking ends when the handler is stopped, and working when its grace is over.
	taking, working         context.Context
	stopTaking, stopWorking context.CancelFunc
	finished                chan struct{}
}

// Handle has a function do the jobs of one type, until the handler is stopped or the engine closed.
//
// In and Out are structs or maps, whose members are variables; struct{} stands
// for none. Only the variables that a struct names are fetched. The context ends
// with the job's time limit, and JobFrom gives its job.
//
// A *BusinessError throws a BPMN error. Any other error, or a panic, fails the
// job and takes one from its retries. A job may be run more than once.
func Handle[In, Out any](e *Engine, config HandlerConfig, do func(context.Context, In) (Out, error)) (*Handler, error) {
	for _, t := range []reflect.Type{reflect.TypeFor[In](), reflect.TypeFor[Out]()} {
		if !holdsVariables(t) {
			return nil, refuse(InvalidArgument, "the handler for %q must take and return a struct or a map, whose members are variables, but has %s", config.Type, t)
		}
	}
	return e.startHandler(config, variablesToFetch(reflect.TypeFor[In]()), func(ctx context.Context, variables Variables) (Variables, error) {
		var in In
		if err := DecodeVariables(variables, &in); err != nil {
			return nil, err
		}
		out, err := do(ctx, in)
		if err != nil {
			return nil, err
		}
		return VariablesOf(&out)
	})
}

func (e *Engine) startHandler(config HandlerConfig, fetch []string, call func(context.Context, Variables) (Variables, error)) (*Handler, error) {
	config.Worker, config.Concurrency = cmp.Or(config.Worker, "go"), cmp.Or(config.Concurrency, 64)
	config.Timeout, config.Grace = cmp.Or(config.Timeout, 5*time.Minute), cmp.Or(config.Grace, 30*time.Second)
	request := JobRequest{Type: config.Type, Worker: config.Worker, Timeout: config.Timeout, Max: config.Concurrency, Fetch: fetch}
	if err := request.check(1); err != nil {
		return nil, err
	}
	h := &Handler{engine: e, config: config, call: call, jobs: make(chan *ActivatedJob, config.Concurrency), finished: make(chan struct{})}
	h.working, h.stopWorking = context.WithCancel(context.Background())
	h.taking, h.stopTaking = context.WithCancel(h.working)
	if !e.handlers.add(h) {
		h.stopWorking()
		return nil, errClosed
	}
	go h.take(request)
	return h, nil
}

// take passes jobs to a pool of goroutines. The stream holds no more jobs than
// the pool has goroutines, so a job waits only behind one that outlives its lock.
func (h *Handler) take(request JobRequest) {
	var pool sync.WaitGroup
	size := 0
	send := func(job *ActivatedJob) error {
		if size < h.config.Concurrency {
			size++
			pool.Go(h.work)
		}
		select {
		case h.jobs <- job:
			return nil
		case <-h.taking.Done():
			return errClosed
		}
	}
	for h.engine.StreamJobs(h.taking, request, send) != nil && h.engine.draining.Err() == nil && pause(h.taking, failurePause) {
		continue // the queue was full, or the store away
	}
	close(h.jobs)
	pool.Wait()
	close(h.finished)
}

func (h *Handler) work() {
	for job := range h.jobs {
		if h.taking.Err() != nil {
			h.engine.ReleaseJobs(job)
		} else {
			h.runJob(job)
		}
	}
}

// lastChance is how long stopping waits for a function whose context it has ended.
const lastChance = 5 * time.Second

// Stop takes no more jobs, and returns once the running ones are answered. After
// the grace period it ends their contexts; a job that then fails keeps its retries.
// Engine.Close stops all handlers.
func (h *Handler) Stop() {
	defer h.engine.handlers.remove(h)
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
		h.engine.log.Warn("a handler ignores the end of its context; its job is offered again when its lock runs out", "jobType", h.config.Type)
	}
}

// handlerSet holds the handlers that Close has to stop.
type handlerSet struct {
	mutex    sync.Mutex
	running  map[*Handler]struct{}
	isClosed bool
}

func (s *handlerSet) add(h *Handler) bool {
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

func (s *handlerSet) remove(h *Handler) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	delete(s.running, h)
}

func (s *handlerSet) stopAll() {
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
