package enginetest

import (
	"context"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// patience bounds a wait for something that is sure to come. It is no measure of speed.
const patience = 3 * time.Minute

// Rig is an engine whose methods fail the test on an error.
type Rig struct {
	*engine.Engine
	T      testing.TB
	Config engine.Config
	// Hold applies from the next Reopen.
	Hold Hold
}

// Open opens an engine with a controlled clock, and closes it at the end of the test.
func Open(t testing.TB, config engine.Config) *Rig {
	t.Helper()
	config.ControlledClock = true
	if config.Logger == nil {
		config.Logger = slog.New(slog.NewTextHandler(t.Output(), nil))
	}
	r := &Rig{T: t, Config: config}
	r.Engine = Must(engine.Open(t.Context(), config))(t)
	t.Cleanup(func() { r.Check(r.Close()) })
	return r
}

// OnEachStore runs a test on SQLite and on PostgreSQL. Such tests mostly wait
// for syncs, so they run beside each other.
func OnEachStore(t *testing.T, test func(t *testing.T, r *Rig)) {
	t.Parallel()
	t.Run("SQLite", func(t *testing.T) { test(t, Open(t, engine.Config{Folder: t.TempDir()})) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, Open(t, engine.Config{Database: pgtest.Database(t)})) })
}

// Must gives a value, or fails the test: Must(f())(t).
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Check fails the test on an error.
func (r *Rig) Check(err error) {
	r.T.Helper()
	if err != nil {
		r.T.Fatal(err)
	}
}

// Context ends if the test hangs.
func (r *Rig) Context() context.Context {
	ctx, cancel := context.WithTimeout(r.T.Context(), patience)
	r.T.Cleanup(cancel)
	return ctx
}

// Reopen closes the engine and opens it again on the same store.
func (r *Rig) Reopen() {
	r.T.Helper()
	r.Check(r.Close())
	r.Engine = Must(OpenHeld(r.T.Context(), r.Config, r.Hold))(r.T)
}

// Variables parses a JSON object, which is made as by fmt.Sprintf.
func (r *Rig) Variables(format string, args ...any) engine.Variables {
	r.T.Helper()
	return Must(engine.ParseVariables(fmt.Appendf(nil, format, args...)))(r.T)
}

// MustDeploy deploys files together.
func (r *Rig) MustDeploy(resources ...engine.Resource) engine.Deployment {
	r.T.Helper()
	return Must(r.Deploy(r.T.Context(), resources...))(r.T)
}

// MustStart starts the latest version of a process.
func (r *Rig) MustStart(process string, variables engine.Variables) engine.Key {
	r.T.Helper()
	return Must(r.Start(r.T.Context(), engine.NewInstance{ProcessID: process, Variables: variables}))(r.T).Key
}

// Request asks for up to most jobs, locked for an hour.
func Request(jobType string, most int) engine.JobRequest {
	return engine.JobRequest{Type: jobType, Worker: "test", Timeout: time.Hour, Max: most}
}

// Ready locks all jobs of a type that are on offer once nothing is due.
func (r *Rig) Ready(jobType string) (all []*engine.ActivatedJob) {
	r.T.Helper()
	r.Check(r.Settle(r.Context()))
	for {
		jobs := Must(r.ActivateJobs(r.T.Context(), Request(jobType, 1000), 0))(r.T)
		all = append(all, jobs...)
		if len(jobs) == 0 {
			return all
		}
	}
}

// Take waits for one job.
func (r *Rig) Take(jobType string) *engine.ActivatedJob {
	r.T.Helper()
	jobs := Must(r.ActivateJobs(r.T.Context(), Request(jobType, 1), patience))(r.T)
	if len(jobs) == 0 {
		r.T.Fatalf("no job of type %q came", jobType)
	}
	return jobs[0]
}

// Complete completes jobs with no result.
func (r *Rig) Complete(jobs ...*engine.ActivatedJob) {
	r.T.Helper()
	for _, job := range jobs {
		r.Check(r.Do(r.T.Context(), engine.CompleteJob{Job: job.Key}))
	}
}

// Result waits for an instance to complete, and gives the JSON of its variables.
func (r *Rig) Result(instance engine.Key) string {
	r.T.Helper()
	return string(Must(r.Await(r.Context(), instance))(r.T).Variables.JSON())
}

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}
