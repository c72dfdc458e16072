package main

import (
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/belay-bpmn/belay/internal/load"
)

func (t *trial) nothingGRPC(ctx context.Context) (result, error) { return t.nothing(ctx, "grpc") }
func (t *trial) nothingREST(ctx context.Context) (result, error) { return t.nothing(ctx, "http") }

func (t *trial) nothing(ctx context.Context, api string, flags ...string) (result, error) {
	self, err := os.Executable()
	if err != nil {
		return result{}, err
	}
	n, err := t.start(ctx, append([]string{self, "-serve-nothing"}, flags...)...)
	if err != nil {
		return result{}, err
	}
	return t.drive(ctx, api, n)
}

// serveNothing exchanges the workload's messages, on the libraries that Belay
// uses, and only calls write for each command. No engine can be faster on them.
func serveNothing(ctx context.Context, write func() error) error {
	debug.SetGCPercent(load.GCPercent)
	r := newRelay(write)
	rest, gateway := &http.Server{Handler: r.restHandler()}, r.grpcServer()
	servers, failed := errgroup.WithContext(ctx)
	for _, api := range []struct {
		name  string
		serve func(net.Listener) error
	}{{"grpc", gateway.Serve}, {"http", rest.Serve}} {
		listener, err := net.Listen("tcp", anyPort)
		if err != nil {
			return err
		}
		slog.New(slog.NewJSONHandler(os.Stderr, nil)).Info("listening", "api", api.name, "address", listener.Addr().String())
		servers.Go(func() error { return api.serve(listener) })
	}
	if <-failed.Done(); ctx.Err() != nil {
		return nil
	}
	return context.Cause(failed)
}

// relay passes each instance from one task's workers to the next one's.
type relay struct {
	write   func() error
	lastKey atomic.Int64
	ready   map[string]chan *token
	// running holds the tokens by their key.
	running sync.Map
}

// token is an instance. Its key is also that of its present job.
type token struct {
	key  int64
	step int
	// variables is a JSON object.
	variables string
	done      chan struct{}
}

var jobTypes = [...]string{"belay-bench-1", "belay-bench-2", "belay-bench-3"}

const (
	// firstKey has as many digits as real keys.
	firstKey      = 1 << 40
	definitionKey = 1
	processID     = "belay-bench"
	defaultTenant = "<default>"
)

func newRelay(write func() error) *relay {
	r := &relay{write: write, ready: map[string]chan *token{}}
	r.lastKey.Store(firstKey)
	for _, jobType := range jobTypes {
		r.ready[jobType] = make(chan *token, 1<<16)
	}
	return r
}

// run returns once an instance's three jobs are done.
func (r *relay) run(variables string) (*token, error) {
	if err := r.write(); err != nil {
		return nil, err
	}
	t := &token{key: r.lastKey.Add(1), variables: variables, done: make(chan struct{})}
	r.running.Store(t.key, t)
	r.ready[jobTypes[0]] <- t
	<-t.done
	r.running.Delete(t.key)
	return t, nil
}

func (r *relay) complete(key int64, result string) error {
	found, ok := r.running.Load(key)
	if !ok {
		return fmt.Errorf("no job has the key %d", key)
	}
	if err := r.write(); err != nil {
		return err
	}
	t := found.(*token)
	t.variables = strings.TrimSuffix(t.variables, "}") + "," + strings.TrimPrefix(result, "{")
	if t.step++; t.step == len(jobTypes) {
		close(t.done)
	} else {
		r.ready[jobTypes[t.step]] <- t
	}
	return nil
}

// take waits for a job, and adds those that are ready too.
func (r *relay) take(ctx context.Context, jobType string, most int) (tokens []*token) {
	select {
	case t := <-r.ready[jobType]:
		tokens = append(tokens, t)
	case <-ctx.Done():
		return nil
	}
	for len(tokens) < most {
		select {
		case t := <-r.ready[jobType]:
			tokens = append(tokens, t)
		default:
			return tokens
		}
	}
	return tokens
}

func deadline(timeoutMillis int64) int64 { return time.Now().UnixMilli() + timeoutMillis }
