package engine

import (
	"errors"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/bpmn"
)

// sabotaged runs the trip booking example with one node damaged, so that the interpreter panics there.
func sabotaged(t *testing.T, id string) (*Engine, *bpmn.Node) {
	content, err := os.ReadFile("../fixtures/examples/trip-booking/trip-booking.bpmn")
	if err != nil {
		t.Fatal(err)
	}
	e, err := Open(t.Context(), Config{ControlledClock: true, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = e.Close() })
	d, err := e.Deploy(t.Context(), Resource{"trip.bpmn", content})
	if err != nil {
		t.Fatal(err)
	}
	node := e.definitions.cached(d.Definitions[0].Key).Process.Nodes[id]
	node.Inputs = []bpmn.Mapping{{}} // a mapping has no empty target
	return e, node
}

func takeOne(t *testing.T, e *Engine, jobType string) Key {
	t.Helper()
	jobs, err := e.ActivateJobs(t.Context(), JobRequest{Type: jobType, Timeout: time.Hour, Max: 1}, time.Minute)
	if len(jobs) != 1 {
		t.Fatalf("no job of type %s: %v", jobType, err)
	}
	return jobs[0].Key
}

func TestAnEngineFaultDiscardsItsCommandAlone(t *testing.T) {
	e, node := sabotaged(t, "reserve-hotel")
	start := func() error {
		_, err := e.Start(t.Context(), NewInstance{ProcessID: "trip-booking"})
		return err
	}
	if err := start(); err != nil {
		t.Fatal(err)
	}
	job, others := takeOne(t, e, "reserve-flight"), make(chan error)
	go func() { others <- errors.Join(start(), start(), start()) }()
	if err := e.Do(t.Context(), CompleteJob{Job: job}); CodeOf(err) != Internal {
		t.Fatalf("the command that faults: %v", err)
	}
	if err := <-others; err != nil {
		t.Fatalf("the commands beside it: %v", err)
	}
	node.Inputs = nil
	if err := e.Do(t.Context(), CompleteJob{Job: job}); err != nil {
		t.Fatalf("the job is not as it was: %v", err)
	}
}

func TestAnEngineFaultThatNobodyWaitsForBecomesAnIncident(t *testing.T) {
	e, node := sabotaged(t, "reserve-hotel")
	ctx := t.Context()
	instance, err := e.Start(ctx, NewInstance{ProcessID: "trip-booking"})
	job := takeOne(t, e, "reserve-flight")
	// The step into the damaged node is left over, as after a long stretch of work.
	err = errors.Join(err, e.Do(ctx, InterveneInstance{Instance: instance.Key, Action: bpmn.ActionSuspend}), e.Do(ctx, CompleteJob{Job: job}),
		e.Do(ctx, InterveneInstance{Instance: instance.Key, Action: "resume"}), e.Settle(ctx))
	position, positionErr := e.Position(ctx, instance.Key, 9)
	if err := errors.Join(err, positionErr); err != nil {
		t.Fatal(err)
	}
	incident := position.Tokens[0].Incident
	if !position.Suspended || incident == nil || !strings.Contains(incident.Message, "fault of its own") {
		t.Fatalf("position %+v, incident %+v", position, incident)
	}
	node.Inputs = nil
	if err := e.Do(ctx, ResolveIncident{Incident: incident.Key}); err != nil {
		t.Fatal(err)
	}
	takeOne(t, e, "reserve-hotel")
}

func TestAFullQueueShedsNewWorkFirst(t *testing.T) {
	e, err := Open(t.Context(), Config{Limits: Limits{MaxQueued: 4}})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	stuck, release := make(chan struct{}), make(chan struct{})
	defer close(release)
	enqueue := func(run func(*transaction) error) {
		if err := e.enqueue(&request{ctx: t.Context(), done: make(chan struct{}), run: run}); err != nil {
			t.Fatal(err)
		}
	}
	enqueue(func(*transaction) error { close(stuck); <-release; return nil })
	<-stuck
	fill := func() {
		for range 2 {
			enqueue(func(*transaction) error { return nil })
		}
	}
	fill()
	if _, err := e.Start(t.Context(), NewInstance{ProcessID: "p"}); CodeOf(err) != ResourceExhausted {
		t.Fatalf("starting with the queue half full: %v", err)
	}
	if fill(); e.queued() != 4 {
		t.Fatal("other work was shed with the queue half full")
	}
	if err := e.Do(t.Context(), CompleteJob{Job: 1}); CodeOf(err) != ResourceExhausted || !strings.Contains(err.Error(), "MaxQueued") {
		t.Fatalf("completing with the queue full: %v", err)
	}
}

func TestQueuedBytesAreBounded(t *testing.T) {
	e, err := Open(t.Context(), Config{Limits: Limits{MaxQueuedBytes: 1000}})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	stuck, release := make(chan struct{}), make(chan struct{})
	go func() {
		_ = e.submit(t.Context(), &request{run: func(*transaction) error { close(stuck); <-release; return nil }}) // it only holds up the loop
	}()
	<-stuck
	large := &request{ctx: t.Context(), done: make(chan struct{}), bytes: 1000, run: func(*transaction) error { return nil }}
	if err := e.enqueue(large); err != nil {
		t.Fatal(err)
	}
	completion := CompleteJob{Job: 1, Variables: Variables{{Name: "a", JSON: []byte("1")}}}
	if err := e.Do(t.Context(), completion); CodeOf(err) != ResourceExhausted || !strings.Contains(err.Error(), "MaxQueuedBytes") {
		t.Errorf("completing with the queue full: %v", err)
	}
	close(release)
	<-large.done
	if err := e.Do(t.Context(), completion); CodeOf(err) != NotFound {
		t.Errorf("completing with the queue empty again: %v", err)
	}
}

func TestStartsYieldWhileWorkersAreBehind(t *testing.T) {
	const others = 400
	for behindAt, want := range map[time.Time]int{{}: maxRequestsPerRound - others, time.Now().Add(time.Hour): others/requestsPerStart + leastStarts} {
		l := &loop{Engine: &Engine{entrance: entrance{requests: make(chan *request, others), starts: make(chan *request, 2*maxRequestsPerRound)}}}
		for _, line := range []chan *request{l.requests, l.starts} {
			for range cap(line) {
				line <- &request{}
			}
		}
		l.dispatch.behind, l.dispatch.behindAt = &queue{ready: []Key{1}}, behindAt
		if l.collect(); len(l.requests) > 0 || len(l.waiting) != others+want {
			t.Errorf("a round took %d requests and left %d that start nothing; want %d starts", len(l.waiting), len(l.requests), want)
		}
	}
}
