package engine_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestEachJobGoesToOneOfManyWorkers(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Task("a")))
		const instances = 300
		ctx, stop := context.WithCancel(r.Context())
		taken := make(chan *engine.ActivatedJob, 2*instances)
		var workers sync.WaitGroup
		for range 3 {
			workers.Go(func() {
				for ctx.Err() == nil {
					jobs, _ := r.ActivateJobs(ctx, et.Request("a", 7), time.Minute)
					for _, job := range jobs {
						taken <- job
					}
				}
			})
			workers.Go(func() {
				_ = r.StreamJobs(ctx, et.Request("a", 5), func(job *engine.ActivatedJob) error { taken <- job; return nil })
			})
		}
		for range instances {
			r.MustStart("p", nil)
		}
		for range instances {
			r.Complete(<-taken) // a job that came twice would be refused here
		}
		stop()
		workers.Wait()
		et.Equal(t, "jobs left over", len(taken)+len(r.Ready("a")), 0)
	})
}

func TestAPollThatHungUpGetsNoJob(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Task("a")))
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		jobs, _ := r.ActivateJobs(ctx, et.Request("a", 1), time.Hour)
		et.Equal(t, "jobs", len(jobs), 0)
		r.MustStart("p", nil)
		et.Equal(t, "attempt", r.Take("a").Attempt, 1)
	})
}

func TestAStreamHoldsNoMoreThanItsWindow(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Task("a")))
		for range 10 {
			r.MustStart("p", nil)
		}
		held := make(chan *engine.ActivatedJob, 10)
		go func() {
			_ = r.StreamJobs(t.Context(), et.Request("a", 2), func(job *engine.ActivatedJob) error { held <- job; return nil })
		}()
		r.Complete(<-held)
		<-held
		<-held
		et.Equal(t, "jobs left for others", len(r.Ready("a")), 7)
	})
}

func TestJobsThatAStreamCouldNotSendAreOfferedAgain(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Task("a")))
		r.MustStart("p", nil)
		broken := errors.New("connection lost")
		err := r.StreamJobs(r.Context(), et.Request("a", 0), func(*engine.ActivatedJob) error { return broken })
		et.Equal(t, "error", err, broken)
		job := r.Take("a")
		et.Equal(t, "attempt and retries", [2]int{job.Attempt, job.Retries}, [2]int{1, 3})
	})
}

func TestJobSizeLimitShortensABatchOrRaisesAnIncident(t *testing.T) {
	r := et.Open(t, engine.Config{Limits: engine.Limits{MaxJobBytes: 25_000}})
	r.MustDeploy(et.Process("p", et.Task("a")))
	tooLarge := r.MustStart("p", r.Variables(`{"v":%q}`, strings.Repeat("x", 30_000)))
	for range 3 {
		r.MustStart("p", r.Variables(`{"v":%q}`, strings.Repeat("x", 10_000)))
	}
	for _, want := range []int{2, 1, 0} {
		et.Equal(t, "jobs in the batch", len(et.Must(r.ActivateJobs(t.Context(), et.Request("a", 10), 0))(t)), want)
	}
	incident := et.Must(r.Position(t.Context(), tooLarge, 10))(t).Tokens[1].Incident
	if incident == nil || incident.Type != "MESSAGE_SIZE_EXCEEDED" || !strings.Contains(incident.Message, "MaxJobBytes") {
		t.Fatalf("incident: %+v", incident)
	}
}

func TestMoreJobsThanTheDispatcherListsAllArrive(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.EachTask("a")))
		et.Equal(t, "jobs before the start", len(r.Ready("a")), 0)
		const items = 5000
		instance := r.MustStart("p", r.Variables(`{"items":[0%s]}`, strings.Repeat(",0", items-1)))
		r.Reopen() // with most iterations still to be created
		r.Check(r.Settle(r.Context()))
		request := et.Request("a", 700)
		request.Fetch = []string{"loopCounter"}
		for done := 0; done < items; {
			var answers sync.WaitGroup
			for _, job := range et.Must(r.ActivateJobs(t.Context(), request, time.Minute))(t) {
				result := engine.Variables{{Name: "result", JSON: job.Variables.Get("loopCounter")}}
				answers.Go(func() {
					if err := r.Do(t.Context(), engine.CompleteJob{Job: job.Key, Variables: result}); err != nil {
						t.Error(err)
					}
				})
				done++
			}
			if answers.Wait(); done%2100 == 0 {
				r.Reopen()
			}
		}
		if result := r.Result(instance); !strings.Contains(result, `"results":[1,2,3,`) || !strings.HasSuffix(result, ",4999,5000]}") || strings.Contains(result, "null") {
			t.Fatalf("the results are wrong: %.200s", result[len(result)-200:])
		}
	})
}

func TestDrainEndsLongPollsButNotCommands(t *testing.T) {
	r := et.Open(t, engine.Config{})
	r.MustDeploy(et.Process("p", et.Task("a")))
	r.Drain()
	et.Equal(t, "jobs", len(et.Must(r.ActivateJobs(t.Context(), et.Request("a", 1), time.Hour))(t)), 0)
	_, err := r.Run(t.Context(), engine.NewInstance{ProcessID: "p"})
	et.Equal(t, "code, which clients must not retry", engine.CodeOf(err), engine.Internal)
	r.Complete(r.Take("a"))
}
