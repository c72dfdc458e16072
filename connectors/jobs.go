package connectors

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/connectors/internal/egress"
	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/connectors/internal/joined"
	"github.com/belay-bpmn/belay/connectors/internal/outcome"
	"github.com/belay-bpmn/belay/connectors/internal/rest"
	"github.com/belay-bpmn/belay/connectors/internal/secrets"
	"github.com/belay-bpmn/belay/engine"
)

const (
	// defaultLock is Camunda's jobTimeout.
	defaultLock = 5 * time.Minute
	// concurrency leaves room for other calls while several hosts are slow.
	concurrency = 8 * egress.CallsPerHost
)

// task is a job, with what its diagram and its variables say.
type task struct {
	outcome.Job
	inputs   *feel.Context
	mentions *secrets.Inputs
	url      *joined.URL
	// leaveRoom is for the room that inputs take.
	leaveRoom func()
}

func (c *Connectors) handle(jobType string, inputs []string, do func(context.Context, *task) (*feel.Context, error)) error {
	config := engine.HandlerConfig{Type: jobType, Worker: "belay-connectors", Concurrency: concurrency, Timeout: defaultLock, RetryDelay: time.Second, Grace: c.grace}
	handler, err := c.engine.HandleJobs(config, inputs, func(ctx context.Context, job *engine.ActivatedJob) (engine.Command, error) {
		// ctx is left unused until the lock is settled, since its first use fixes its deadline.
		leave, err := c.inputs.Take(context.Background(), job.Variables.JSON())
		defer leave()
		if engine.CodeOf(err) == engine.ResourceExhausted {
			return putOff(job, rest.NoRoom()), nil
		} else if err != nil {
			return nil, fmt.Errorf("the job cannot be done: %w", err)
		}
		t, err := c.newTask(context.Background(), job, time.Now())
		if err == nil {
			t.leaveRoom = leave
			err = c.setLock(context.Background(), t)
		}
		if err != nil {
			return nil, err
		}
		if t.Settings.Fault != "" {
			return t.Incident(fmt.Errorf("the connector %s", t.Settings.Fault)), nil
		}
		result, err := do(ctx, t)
		if busy, isBusy := errors.AsType[*rest.Busy](err); isBusy {
			return putOff(job, busy), ctx.Err()
		}
		if err != nil && ctx.Err() != nil {
			return nil, ctx.Err() // a shutdown or belay.timeout, neither of which is the connector's failure
		}
		t.Env.Now = time.Now().UTC()
		return t.Answer(result, err), nil
	})
	if err == nil {
		c.handlers = append(c.handlers, handler)
	}
	return err
}

func putOff(job *engine.ActivatedJob, busy *rest.Busy) engine.Command {
	return engine.FailJob{Job: job.Key, Retries: job.Retries, Backoff: busy.Delay, Message: busy.Error()}
}

func (c *Connectors) newTask(ctx context.Context, job *engine.ActivatedJob, now time.Time) (*task, error) {
	element, err := c.diagrams.Element(ctx, job.Definition, job.ElementID)
	if err != nil {
		return nil, err
	}
	t := &task{mentions: element.Secrets, url: element.URL, Job: outcome.Job{
		ActivatedJob: job, Node: element.Node, Secrets: &secrets.Use{Source: c.secrets}, Env: feel.Env(c.engine.Limits(), now, nil),
	}}
	if job.Kind == api.ElementJob && element.Job != nil {
		t.Settings = element.Job.Connector
	}
	if t.Settings == nil {
		t.Settings = &bpmn.Connector{}
		if job.Headers["resultVariable"]+job.Headers["resultExpression"]+job.Headers["errorExpression"] != "" {
			t.Settings.Fault = "has a result or an error expression, which Belay reads only on a task whose job type is plain text"
		}
	}
	t.inputs, err = feel.FromVariables(job.Variables)
	return t, err
}

// setLock applies the jobTimeout.
func (c *Connectors) setLock(ctx context.Context, t *task) error {
	lock := t.Settings.JobTimeout
	if lock == 0 {
		return nil
	}
	if err := c.engine.Do(ctx, engine.UpdateJob{Job: t.Key, Timeout: &lock}); err != nil {
		return err
	}
	if t.Node.Policy.Timeout == nil {
		t.Deadline = t.Deadline.Add(lock - defaultLock)
		return nil
	}
	stored, err := c.engine.Job(ctx, t.Key) // only the engine knows which of the two ends first
	t.Deadline = stored.Deadline
	return err
}

// call does the job of a REST connector.
func (c *Connectors) call(ctx context.Context, t *task) (*feel.Context, error) {
	inputs, err := c.inputsToSend(ctx, t)
	if err != nil {
		return nil, err
	}
	// A slow host must not keep others from the room.
	forgetBody := func() {
		t.inputs.Set("body", nil)
		if filled, isContext := inputs.(*feel.Context); isContext {
			filled.Set("body", nil)
		}
		t.leaveRoom()
	}
	// The call fails while the job is still ours. If the lock ran out instead, it would be repeated for ever.
	return c.rest.Do(ctx, &rest.Call{Job: &t.Job, Inputs: inputs, BodyIsWritten: forgetBody, Limit: cmp.Or(t.Settings.JobTimeout, defaultLock) / 10 * 9})
}

// inputsToSend escapes the variables in the url, and then fills in the secrets.
func (c *Connectors) inputsToSend(ctx context.Context, t *task) (feel.Value, error) {
	if t.mentions == nil && t.url == nil {
		return t.inputs, nil
	}
	inside, outside, err := c.visible(ctx, t, slices.Concat(t.mentions.Reads(), t.url.Reads()))
	if err != nil {
		return nil, err
	}
	if stored := feel.TextAt(t.inputs, "url"); t.url != nil && stored != "" {
		escaped, err := t.url.Escape(stored, t.Secrets, inside, outside, t.Env)
		if err != nil {
			return nil, err
		}
		t.inputs.Set("url", escaped)
	}
	if t.mentions == nil {
		return t.inputs, nil
	}
	return t.mentions.Fill(t.Secrets, t.inputs, inside, outside, t.Env)
}

// visible reads variables as a task sees them, and as the scope around it does.
func (c *Connectors) visible(ctx context.Context, t *task, names []string) (inside, outside *feel.Context, err error) {
	var inner, outer engine.Variables
	if len(names) > 0 {
		if inner, outer, err = c.engine.VisibleVariables(ctx, t.Element, names...); err != nil {
			return nil, nil, &outcome.Failure{Code: string(engine.CodeOf(err)), Message: err.Error()}
		}
	}
	inside, err = feel.FromVariables(inner)
	outside, outsideErr := feel.FromVariables(outer)
	return inside, outside, cmp.Or(err, outsideErr)
}
