package main

import (
	"context"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

type library struct{ engine *engine.Engine }

func busyIf(exhausted bool, err error) error {
	if exhausted {
		return errBusy
	}
	return err
}

func refusal(err error) error { return busyIf(engine.CodeOf(err) == engine.ResourceExhausted, err) }

func refusalOf[T any](_ T, err error) error { return refusal(err) }

func (l library) deploy(ctx context.Context, files []engine.Resource) error {
	return refusalOf(l.engine.Deploy(ctx, files...))
}

func (l library) start(ctx context.Context, process, variables string) error {
	parsed, err := engine.ParseVariables([]byte(variables))
	if err != nil {
		return err
	}
	return refusalOf(l.engine.Start(ctx, engine.NewInstance{ProcessID: process, Variables: parsed}))
}

func (l library) run(ctx context.Context, process, variables string) (string, error) {
	parsed, err := engine.ParseVariables([]byte(variables))
	if err != nil {
		return "", err
	}
	result, err := l.engine.Run(ctx, engine.NewInstance{ProcessID: process, Variables: parsed})
	return outcomeOf(result.Variables), refusal(err)
}

func (l library) publish(ctx context.Context, name, correlationKey string) error {
	return refusalOf(l.engine.Publish(ctx, engine.Message{Name: name, CorrelationKey: correlationKey, TimeToLive: timeToLive}))
}

func (l library) broadcast(ctx context.Context, signal string) error {
	return refusalOf(l.engine.Broadcast(ctx, signal, nil))
}

func (l library) receive(ctx context.Context, wanted engine.JobRequest, take func(job)) error {
	return refusal(l.engine.StreamJobs(ctx, wanted, func(j *engine.ActivatedJob) error {
		take(job{j.Key, j.Variables})
		return nil
	}))
}

func (l library) complete(ctx context.Context, job engine.Key, variables string) error {
	parsed, err := engine.ParseVariables([]byte(variables))
	if err != nil {
		return err
	}
	return refusal(l.engine.Do(ctx, engine.CompleteJob{Job: job, Variables: parsed}))
}

func (l library) giveUp(ctx context.Context, job engine.Key) error {
	return refusal(l.engine.Do(ctx, engine.FailJob{Job: job}))
}

func (l library) search(ctx context.Context, state string) (int, error) {
	page, err := l.engine.SearchProcessInstances(ctx, engine.Query{Filter: engine.Filter{api.Equal("state", state)}})
	return page.Total, refusal(err)
}

func (l library) retryIncidents(ctx context.Context, process string) error {
	return refusalOf(l.engine.StartBatch(ctx, engine.NewBatch{Filter: engine.BatchFilter{ProcessID: process}, Command: engine.RetryIncident{}}))
}

func (l library) pinClock(ctx context.Context, at time.Time) error { return l.engine.PinClock(ctx, at) }

func (l library) counts(ctx context.Context) (counts, error) {
	stats := l.engine.Stats(ctx)
	return counts{int(stats.InstancesCompleted), int(stats.JobsFailed)}, nil
}

func (l library) close() error { return l.engine.Close() }
