package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"time"

	"github.com/belay-bpmn/belay/engine"
)

// The interfaces.
const (
	viaLibrary = "library"
	viaREST    = "rest"
	viaGRPC    = "grpc"
)

// driver is an engine, reached through one interface. Variables are JSON objects.
type driver interface {
	deploy(ctx context.Context, files []engine.Resource) error
	start(ctx context.Context, process, variables string) error
	// run waits for an instance to complete, and gives the JSON of its variable "outcome".
	run(ctx context.Context, process, variables string) (string, error)
	publish(ctx context.Context, name, correlationKey string) error
	broadcast(ctx context.Context, signal string) error
	// receive is one long poll, or one stream.
	receive(ctx context.Context, wanted engine.JobRequest, take func(job)) error
	complete(ctx context.Context, job engine.Key, variables string) error
	// giveUp fails a job, and leaves it no retries.
	giveUp(ctx context.Context, job engine.Key) error

	// gRPC lacks the following, so its users call REST for them.

	// search reads the first page of the instances in a state, and gives their total.
	search(ctx context.Context, state string) (int, error)
	retryIncidents(ctx context.Context, process string) error
	pinClock(ctx context.Context, at time.Time) error
	counts(ctx context.Context) (counts, error)
	close() error
}

type job struct {
	key       engine.Key
	variables engine.Variables
}

// counts holds the root instances that have completed, and the jobs that have failed.
type counts struct{ completed, failedJobs int }

// errBusy is backpressure: nothing was applied.
var errBusy = errors.New("the engine is busy")

const (
	longPoll   = 10 * time.Second
	timeToLive = time.Hour
	awaitLimit = 10 * time.Minute
)

func outcomeOf(variables engine.Variables) string {
	for _, variable := range variables {
		if variable.Name == "outcome" {
			return string(variable.JSON)
		}
	}
	return "null"
}

var listening = regexp.MustCompile(`msg=listening api=(\w+) address=(\S+)`)

// open starts an engine, and gives the id of its process.
func (s *suite) open(ctx context.Context, via string, config engine.Config) (driver, int, error) {
	if via == viaLibrary {
		config.Logger = slog.New(slog.NewTextHandler(io.Discard, nil))
		e, err := engine.Open(ctx, config)
		return library{e}, os.Getpid(), err
	}
	store := "--data=" + config.Folder
	if config.Database != "" {
		store = "--database=" + config.Database
	}
	server := exec.CommandContext(ctx, s.belay(), "serve", "--http=127.0.0.1:0", "--grpc=127.0.0.1:0",
		store, fmt.Sprint("--controlled-clock=", config.ControlledClock))
	server.Env = []string{} // so that every setting has its default
	logs, err := server.StderrPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return nil, 0, err
	}
	addresses := map[string]string{}
	for lines := bufio.NewScanner(logs); len(addresses) < 2; {
		if !lines.Scan() {
			return nil, 0, errors.Join(errors.New("the server ended before it listened"), server.Wait())
		}
		if found := listening.FindStringSubmatch(lines.Text()); found != nil {
			addresses[found[1]] = found[2]
		}
	}
	go io.Copy(io.Discard, logs) //nolint:errcheck // it ends with the server
	r := newREST(addresses["http"], func() error { return errors.Join(server.Process.Signal(syscall.SIGTERM), server.Wait()) })
	if via == viaREST {
		return r, server.Process.Pid, nil
	}
	g, err := newGRPC(addresses["grpc"], r)
	return g, server.Process.Pid, err
}
