// Package recovery compares a batch of retries with the completion of as many jobs.
package recovery

import (
	"context"
	"flag"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

var instances = flag.Int("instances", 100_000, "instances, each with one incident")

const diagram = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0" id="d" targetNamespace="urn:bench">
<process id="p" isExecutable="true"><startEvent id="start"/><endEvent id="end"/>
<serviceTask id="work"><extensionElements><zeebe:taskDefinition type="work"/></extensionElements></serviceTask>
<sequenceFlow id="a" sourceRef="start" targetRef="work"/><sequenceFlow id="b" sourceRef="work" targetRef="end"/>
</process></definitions>`

// BenchmarkRetries fails a job in each instance, retries all incidents in one
// batch, and then takes and completes the same jobs. Run it with -benchtime 1x.
func BenchmarkRetries(b *testing.B) {
	b.Run("SQLite", func(b *testing.B) {
		for b.Loop() {
			compare(b, engine.Config{Folder: b.TempDir()})
		}
	})
	b.Run("PostgreSQL", func(b *testing.B) {
		for b.Loop() {
			compare(b, engine.Config{Database: pgtest.Database(b)})
		}
	})
}

type run struct {
	*engine.Engine
	b *testing.B
}

func (r run) check(err error) {
	if err != nil {
		r.b.Error(err)
	}
}

func compare(b *testing.B, config engine.Config) {
	ctx := b.Context()
	config.Logger = slog.New(slog.DiscardHandler)
	e, err := engine.Open(ctx, config)
	if err != nil {
		b.Fatal(err)
	}
	r := run{e, b}
	defer func() { r.check(e.Close()) }()
	_, err = e.Deploy(ctx, engine.Resource{Name: "p.bpmn", Content: []byte(diagram)})
	r.check(err)
	var started atomic.Int64
	together(func() {
		for started.Add(1) <= int64(*instances) {
			_, err := e.Start(ctx, engine.NewInstance{ProcessID: "p"})
			r.check(err)
		}
	})
	r.answerAll(func(job engine.Key) engine.Command { return engine.FailJob{Job: job, Message: "outage"} })

	meanwhile, stop := context.WithCancel(ctx)
	latencies := make(chan []time.Duration)
	go func() { latencies <- r.probe(meanwhile) }()
	retrying := r.timed(r.retryAll)
	stop()
	waits := <-latencies
	completing := r.timed(func() { r.answerAll(func(job engine.Key) engine.Command { return engine.CompleteJob{Job: job} }) })
	if completed := e.Stats(ctx).InstancesCompleted; completed != int64(*instances) {
		b.Fatalf("%d of %d instances completed", completed, *instances)
	}
	b.ReportMetric(float64(*instances)/retrying.Seconds(), "retries/s")
	b.ReportMetric(float64(*instances)/completing.Seconds(), "jobs/s")
	b.ReportMetric(completing.Seconds()/retrying.Seconds(), "retries/job")
	for name, percent := range map[string]int{"other-p50-ms": 50, "other-p99-ms": 99, "other-max-ms": 100} {
		b.ReportMetric(waits[(len(waits)-1)*percent/100].Seconds()*1000, name)
	}
}

// timed includes the writing that the store has put off, which a search forces.
func (r run) timed(work func()) time.Duration {
	start := time.Now()
	work()
	_, err := r.SearchIncidents(r.b.Context(), engine.Query{Page: api.Paging{Limit: 1}})
	r.check(err)
	return time.Since(start)
}

func (r run) retryAll() {
	ctx := r.b.Context()
	batch, err := r.StartBatch(ctx, engine.NewBatch{Filter: engine.BatchFilter{ProcessID: "p"}, Command: engine.RetryIncident{}})
	for err == nil && batch.State == "ACTIVE" {
		time.Sleep(10 * time.Millisecond)
		batch, err = r.Batch(ctx, batch.Key)
	}
	r.check(err)
}

// probe sends a request through the commit loop now and then, and returns the sorted waits.
func (r run) probe(ctx context.Context) (waits []time.Duration) {
	for len(waits) == 0 || ctx.Err() == nil {
		start := time.Now()
		r.check(r.Ping(r.b.Context()))
		waits = append(waits, time.Since(start))
		time.Sleep(5 * time.Millisecond)
	}
	slices.Sort(waits)
	return waits
}

// answerAll takes every job on offer and answers it.
func (r run) answerAll(answer func(job engine.Key) engine.Command) {
	together(func() {
		for {
			jobs, err := r.ActivateJobs(r.b.Context(), engine.JobRequest{Type: "work", Timeout: time.Hour, Max: 8}, 0)
			if r.check(err); len(jobs) == 0 {
				return
			}
			for _, job := range jobs {
				r.check(r.Do(r.b.Context(), answer(job.Key)))
			}
		}
	})
}

// together has enough callers to fill the commits.
func together(work func()) {
	var callers sync.WaitGroup
	for range 256 {
		callers.Go(work)
	}
	callers.Wait()
}
