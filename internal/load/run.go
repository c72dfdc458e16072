package load

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/belay-bpmn/belay/internal/client"
)

// Server is a server to put under load. Its URL begins with http or https for
// REST with long polling, and with grpc or grpcs for gRPC with job streaming.
type Server = client.Server

// GCPercent is for debug.SetGCPercent: a generator that collects less leaves more of its cores to the server.
const GCPercent = 800

// The settings that the workers and the callers send.
const (
	workerName = "belay-bench"
	jobLock    = time.Minute
	longPoll   = 10 * time.Second
	// awaitLimit is how long one instance may take.
	awaitLimit = 30 * time.Second
)

var (
	// errBusy is backpressure: nothing was applied.
	errBusy = errors.New("the server is busy")
	// errGone answers the completion of a job that a boundary event, say, has canceled.
	errGone    = errors.New("the job has gone")
	errNotDone = fmt.Errorf("an instance did not complete within %v: it has an incident, or waits for a message, "+
		"a person, a timer or a job type that has no worker", awaitLimit)
)

// protocol is a connection that sends what Camunda's clients send. It ends with the context that made it.
type protocol interface {
	deploy(ctx context.Context) error
	// create starts an instance and, with await set, returns once it has completed.
	create(ctx context.Context, await bool) error
	// receivers gives the loops that get jobs of a type. Each returns only with an error.
	receivers(jobType string, most int, take func(key int64)) []func(context.Context) error
	complete(ctx context.Context, key int64, result string) error
}

func connect(ctx context.Context, server Server, w Workload) (protocol, error) {
	if strings.HasPrefix(server.URL, "grpc") {
		return connectGRPC(ctx, server, w)
	}
	return connectREST(ctx, server, w)
}

// Run deploys a workload, and then starts its instances and does their jobs.
// Several servers must share one database; each gets an equal part of the load.
func Run(ctx context.Context, w Workload, plan Plan, servers ...Server) (Result, error) {
	return run(ctx, w, plan, servers, true)
}

// Start is Run without workers: it counts instances as they are created, and leaves them waiting.
func Start(ctx context.Context, w Workload, plan Plan, servers ...Server) (Result, error) {
	w.Results = nil
	return run(ctx, w, plan, servers, false)
}

func run(ctx context.Context, w Workload, plan Plan, servers []Server, await bool) (Result, error) {
	ctx, fail := context.WithCancelCause(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer fail(nil)
	var connections []protocol
	for _, server := range servers {
		p, err := connect(ctx, server, w)
		if err == nil {
			err = p.deploy(ctx)
		}
		if err != nil {
			return Result{}, err
		}
		connections = append(connections, p)
		for _, task := range workerTasks(ctx, p, w, plan.InFlight) {
			workers.Go(func() { fail(task(ctx)) })
		}
	}
	return Loop(ctx, plan, func(ctx context.Context, slot int) error {
		return insist(ctx, func() error { return connections[slot%len(connections)].create(ctx, await) })
	})
}

type job struct {
	key    int64
	result string
}

// workerTasks gives the loops that get a workload's jobs, and those that complete
// them. The latter are a pool, since a new goroutine would have to grow its stack.
func workerTasks(ctx context.Context, p protocol, w Workload, inFlight int) (tasks []func(context.Context) error) {
	size := max(inFlight, 32)
	jobs := make(chan job, size)
	for jobType, result := range w.Results {
		tasks = append(tasks, p.receivers(jobType, size, func(key int64) {
			select {
			case jobs <- job{key, result}:
			case <-ctx.Done():
			}
		})...)
	}
	for range size {
		tasks = append(tasks, func(ctx context.Context) error { return completeJobs(ctx, p, jobs) })
	}
	return tasks
}

func completeJobs(ctx context.Context, p protocol, jobs <-chan job) error {
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case j := <-jobs:
			if err := insist(ctx, func() error { return p.complete(ctx, j.key, j.result) }); err != nil && !errors.Is(err, errGone) {
				return fmt.Errorf("completing job %d: %w", j.key, err)
			}
		}
	}
}

// insist repeats a call that meets backpressure, as real clients do.
func insist(ctx context.Context, call func() error) error {
	for delay := 5 * time.Millisecond; ; delay *= 2 {
		if err := call(); !errors.Is(err, errBusy) || delay > awaitLimit/2 || !sleep(ctx, delay) {
			return err
		}
	}
}

// Count asks a server's REST API how many instances are in a state, such as COMPLETED.
func Count(ctx context.Context, server Server, state string) (count int, err error) {
	err = client.Search(ctx, client.New(server), "/v2/process-instances/search", client.Object{"state": state}, nil, 0,
		func(page []struct{}) { count += len(page) })
	return count, err
}
