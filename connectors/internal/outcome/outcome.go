// Package outcome turns what a connector did into the command that answers its job.
package outcome

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/connectors/internal/feel"
	"github.com/belay-bpmn/belay/connectors/internal/secrets"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/text/excerpt"
)

// Failure is an error that uses one retry. Any other error is taken for a fault of the inputs, and uses all.
type Failure struct {
	Code, Message string
	// Response is that of an error status, or nil.
	Response *feel.Context
	// RetryAfter is how long the other side wants to be left alone.
	RetryAfter time.Duration
	IsTimeout  bool
}

func (f *Failure) Error() string { return f.Message }

// Job is a connector's job.
type Job struct {
	*engine.ActivatedJob
	Node     *bpmn.Node
	Settings *bpmn.Connector
	Secrets  *secrets.Use
	Env      expressions.Env
	// Unsure is set once the other side may have acted, so that a failure from then on does not count as work that was not done.
	Unsure bool
}

// Answer gives the command for a result or an error. All that it holds is masked.
func (j *Job) Answer(result *feel.Context, err error) engine.Command {
	if _, isSecret := errors.AsType[*secrets.Error](err); isSecret {
		return j.Incident(err) // a fault of the server's setup, which no error expression should hide
	}
	failure, mayRetry := errors.AsType[*Failure](err)
	if !mayRetry {
		failure = &Failure{}
	}
	if err != nil {
		j.Secrets.MaskInsideWords()
		result = feel.Object(feel.Is("error", j.describe(err, failure)))
	} else {
		result = j.Secrets.MaskValue(result).(*feel.Context)
	}
	if command, err := j.byErrorExpression(result, failure); err != nil {
		return j.Incident(err)
	} else if command != nil {
		return command
	}
	if err == nil {
		variables, err := feel.MapResult(j.Settings.Result, result, j.Env)
		if err != nil {
			return j.Incident(err) // a retry would repeat a call that has succeeded
		}
		return engine.CompleteJob{Job: j.Key, Variables: variables}
	}
	command := j.Incident(err)
	command.Variables, _ = feel.ToVariables(result, "the error") // it is made of JSON
	if mayRetry {
		command.Retries, command.Backoff = j.Retries-1, j.backoff(failure)
	}
	if failure.IsTimeout {
		command.Variables = append(command.Variables, api.Pair{Name: "failureKind", JSON: []byte(strconv.Quote(string(bpmn.FailureTimeout)))})
	}
	return command
}

// Incident fails the job with no retries left.
func (j *Job) Incident(err error) engine.FailJob {
	return engine.FailJob{Job: j.Key, Message: clip(j.Secrets.Mask(err.Error())), Unsure: j.Unsure}
}

func clip(message string) string { return excerpt.Clip(6000, message) }

func (j *Job) describe(err error, f *Failure) *feel.Context {
	// The names of Camunda's exceptions, which error expressions compare with.
	kind, code, variables := "io.camunda.connector.api.error.ConnectorInputException", feel.Value(nil), feel.Object()
	if f.Code != "" {
		kind, code = "io.camunda.connector.api.error.ConnectorException", f.Code
	}
	if f.Response != nil {
		variables.Set("response", j.Secrets.MaskValue(f.Response))
	}
	return feel.Object(feel.Is("code", code), feel.Is("type", kind), feel.Is("message", j.Secrets.Mask(err.Error())), feel.Is("variables", variables))
}

// backoff leaves the wait to belay.retry.delay if there is one, since the templates always set a retryBackoff.
func (j *Job) backoff(f *Failure) time.Duration {
	if j.Node.Policy.RetryDelay != nil {
		return f.RetryAfter
	}
	return max(f.RetryAfter, j.Settings.RetryBackoff)
}

// byErrorExpression gives nil if the expression leaves things as they are.
func (j *Job) byErrorExpression(result *feel.Context, f *Failure) (engine.Command, error) {
	if j.Settings.OnError == nil {
		return nil, nil
	}
	v, err := j.Settings.OnError.Evaluate(feel.WithResult(j.Env, result, feel.Is("job", j.describeJob())))
	if err != nil {
		return nil, fmt.Errorf("the errorExpression failed: %w", err)
	}
	if c, isContext := v.(*feel.Context); v == nil || isContext && c.Len() == 0 {
		return nil, nil
	}
	variables, err := feel.ToVariables(feel.At(v, "variables"), "the variables of the errorExpression")
	// Older diagrams write the context themselves, with a code and a message.
	code, message := cmp.Or(feel.TextAt(v, "errorCode"), feel.TextAt(v, "code")), clip(cmp.Or(feel.TextAt(v, "errorMessage"), feel.TextAt(v, "message")))
	// After a success it is the diagram that says that the work was not done.
	isUnsure := j.Unsure && feel.At(result, "error") != nil
	switch kind := feel.TextAt(v, "errorType"); {
	case err != nil:
		return nil, err
	case kind == "ignoreError":
		return engine.CompleteJob{Job: j.Key, Variables: variables}, nil
	case kind == "jobError":
		return j.jobError(v, engine.FailJob{Job: j.Key, Message: message, Variables: variables, Backoff: f.RetryAfter, Unsure: isUnsure})
	case code != "" && (kind == "bpmnError" || kind == ""):
		return engine.ThrowError{Job: j.Key, Code: code, Message: message, Variables: variables, Unsure: isUnsure}, nil
	}
	return nil, fmt.Errorf("the errorExpression must give null, bpmnError() with a code, jobError() or ignoreError(), but gave %s", expressions.Describe(v))
}

func (j *Job) jobError(v feel.Value, command engine.FailJob) (_ engine.Command, err error) {
	if command.Retries, err = strconv.Atoi(cmp.Or(feel.TextAt(v, "retries"), "0")); err != nil {
		return nil, fmt.Errorf("the retries of jobError() must be a whole number, but are %s", expressions.Describe(feel.At(v, "retries")))
	}
	if backoff := feel.At(v, "retryBackoff"); backoff != nil {
		millis, err := boundary.ParseDuration(backoff, j.Env.Now.UnixMilli())
		if err != nil {
			return nil, fmt.Errorf("the backoff of jobError(): %w", err)
		}
		command.Backoff = max(command.Backoff, time.Duration(millis)*time.Millisecond)
	}
	return command, nil
}

func (j *Job) describeJob() *feel.Context {
	return feel.Object(
		feel.Is("retries", feel.Number(j.Retries)), feel.Is("key", feel.Number(j.Key)), feel.Is("type", j.Type),
		feel.Is("elementId", j.ElementID), feel.Is("elementInstanceKey", feel.Number(j.Element)),
		feel.Is("processInstanceKey", feel.Number(j.Instance)), feel.Is("bpmnProcessId", j.ProcessID),
	)
}
