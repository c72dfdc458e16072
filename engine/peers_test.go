package engine_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
	"github.com/belay-bpmn/belay/persistence"
)

func twoNodes(t *testing.T) (a, b *et.Rig) {
	config := engine.Config{Database: pgtest.Database(t)}
	return et.Open(t, config), et.Open(t, config)
}

func TestNodesThatStartTogetherMigrateOnce(t *testing.T) {
	config := engine.Config{Database: pgtest.Database(t)}
	var nodes sync.WaitGroup
	for range 3 {
		nodes.Go(func() {
			e, err := engine.Open(t.Context(), config)
			if err == nil {
				err = e.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	nodes.Wait()
}

func TestANodeHearsOfWorkDoneOnAnother(t *testing.T) {
	a, b := twoNodes(t)
	a.MustDeploy(et.Process("p", et.Task("one"), et.Task("two"), et.Task("three")))
	streamed := make(chan *engine.ActivatedJob)
	go func() {
		_ = a.StreamJobs(t.Context(), et.Request("two", 1), func(job *engine.ActivatedJob) error { streamed <- job; return nil })
	}()
	// The second round shows that the stream's one place was freed by an answer on the other node.
	for round := range 2 {
		ctx, result := a.Context(), make(chan error)
		go func() {
			_, err := a.Run(ctx, engine.NewInstance{ProcessID: "p"})
			result <- err
		}()
		b.Complete(b.Take("one"))
		b.Complete(<-streamed)
		job := a.Take("three")
		b.Complete(job)
		et.Equal(t, "code of a second answer", engine.CodeOf(a.Do(ctx, engine.CompleteJob{Job: job.Key})), engine.NotFound)
		a.Check(<-result)
		et.Equal(t, "version", job.Version, round+1)
		b.MustDeploy(et.Process("p", et.Task("one"), et.Task("two"), et.Task("three"), et.Step{ID: "new", XML: `<task id="new"/>`}))
	}
}

func TestPublishingAndSubscribingRaceOnTwoNodes(t *testing.T) {
	a, b := twoNodes(t)
	a.MustDeploy(et.Process("p", et.Message("wait", "m")))
	ctx := a.Context()
	var race sync.WaitGroup
	for n := range 200 {
		a, b = b, a
		subscriber, publisher := a, b
		variables := a.Variables(`{"key":%d}`, n)
		race.Go(func() {
			if _, err := subscriber.Run(ctx, engine.NewInstance{ProcessID: "p", Variables: variables}); err != nil {
				t.Error(err)
			}
		})
		race.Go(func() {
			if _, err := publisher.Publish(ctx, engine.Message{Name: "m", CorrelationKey: fmt.Sprint(n), TimeToLive: time.Hour}); err != nil {
				t.Error(err)
			}
		})
	}
	race.Wait()
}

func TestAStartTimerFiresOnOneNode(t *testing.T) {
	a, b := twoNodes(t)
	now := time.Unix(1000, 0)
	a.Check(a.PinClock(t.Context(), now))
	b.MustDeploy(et.Process("p", et.Timer("start", "R/PT1M"), et.Task("a")))
	for minute, node := range []*et.Rig{a, b, a} {
		node.Check(node.PinClock(t.Context(), now.Add(time.Duration(minute+1)*time.Minute)))
		et.Equal(t, "instances", len(a.Ready("a"))+len(b.Ready("a")), 1)
	}
}

// A type too long for a hint is found only by a look at all that is on offer.
func TestANodeFindsAJobThatNoHintNames(t *testing.T) {
	a, b := twoNodes(t)
	jobType, task := strings.Repeat(`\`, persistence.MaxHintBytes/2), et.Task("second") // JSON doubles each
	task.XML = strings.Replace(task.XML, `type="second"`, `type="`+jobType+`"`, 1)
	a.MustDeploy(et.Process("p", et.Task("first"), task))
	streamed := make(chan *engine.ActivatedJob)
	go func() {
		_ = a.StreamJobs(t.Context(), et.Request(jobType, 0), func(job *engine.ActivatedJob) error { streamed <- job; return nil })
	}()
	// The stream's own first look can find only the first round's job.
	for range 2 {
		instance := b.MustStart("p", nil)
		b.Complete(b.Take("first"))
		select {
		case job := <-streamed:
			et.Equal(t, "the job's instance", job.Instance, instance)
		case <-a.Context().Done():
			t.Fatal("the job was not found")
		}
	}
}

// Each search indexes the instance, after which one node drops it and the other keeps a stale copy.
func TestAParkedInstanceMovesBetweenNodesAndVersions(t *testing.T) {
	a, b := twoNodes(t)
	ctx := a.Context()
	a.MustDeploy(et.Process("p", et.Message("one", "m"), et.Message("two", "m")))
	target := a.MustDeploy(et.Process("q", et.Message("one", "m"), et.Message("two", "m"))).Definitions[0].Key
	key := a.MustStart("p", a.Variables(`{"key":"k"}`))
	wantState := func(node *et.Rig, want string) {
		t.Helper()
		instance := et.Must(node.ProcessInstance(ctx, key))(t)
		et.Equal(t, "process and end", fmt.Sprint(instance.ProcessID, " ", !instance.EndedAt.IsZero()), want)
		wantSound(t, node.Config)
	}
	wantState(b, "p false")
	b.Check(b.Do(ctx, engine.Migrate{Instance: key, Definition: target, Mapping: map[string]string{"one": "one"}}))
	wantState(a, "q false")
	et.Must(b.Correlate(ctx, engine.Message{Name: "m", CorrelationKey: "k"}))(t)
	wantState(a, "q false")
	et.Must(a.Correlate(ctx, engine.Message{Name: "m", CorrelationKey: "k"}))(t)
	wantState(b, "q true")
}
