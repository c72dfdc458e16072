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
	node := e.compiled.Cached(d.Definitions[0].Key).Process.Nodes[id]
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
