package engine_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func errorOf[T any](_ T, err error) error { return err }

// refusalsOf gives variables to every method and command that takes them.
func refusalsOf(r *et.Rig, job *engine.ActivatedJob, v engine.Variables) map[string]error {
	ctx, instance, message := r.Context(), engine.NewInstance{ProcessID: "p", Variables: v}, engine.Message{Name: "m", Variables: v}
	_, _, ofConditions := r.EvaluateConditions(ctx, 0, v)
	refusals := map[string]error{
		"Start":              errorOf(r.Start(ctx, instance)),
		"Run":                errorOf(r.Run(ctx, instance)),
		"Publish":            errorOf(r.Publish(ctx, message)),
		"Correlate":          errorOf(r.Correlate(ctx, message)),
		"Broadcast":          errorOf(r.Broadcast(ctx, "s", v)),
		"EvaluateDecision":   errorOf(r.EvaluateDecision(ctx, engine.DecisionRequest{ID: "d", Variables: v})),
		"EvaluateExpression": errorOf(r.EvaluateExpression(ctx, "1", v)),
		"EvaluateConditions": ofConditions,
	}
	inside := []api.AdHocActivation{{ElementID: "a", Variables: v}}
	activation := api.Activation{ElementID: "a", Variables: []api.ScopedVariables{{Variables: v}}}
	for name, command := range map[string]engine.Command{
		"CompleteJob":          api.CompleteJob{Job: job.Key, Variables: v},
		"CompleteJob.Activate": api.CompleteJob{Job: job.Key, Activate: inside},
		"a pointer":            &api.CompleteJob{Job: job.Key, Variables: v},
		"FailJob":              api.FailJob{Job: job.Key, Variables: v},
		"ThrowError":           api.ThrowError{Job: job.Key, Code: "E", Variables: v},
		"CompleteTask":         api.CompleteTask{Task: job.Key, Variables: v},
		"SetVariables":         api.SetVariables{Element: job.Element, Variables: v},
		"RetryIncident":        api.RetryIncident{Incident: job.Key, Variables: v},
		"Intervene":            api.Intervene{Element: job.Element, Action: bpmn.ActionComplete, Variables: v},
		"ActivateAdHoc":        api.ActivateAdHoc{Element: job.Element, Activate: inside},
		"Modify.Activate":      api.Modify{Instance: job.Instance, Activate: []api.Activation{activation}},
		"Modify.Move":          api.Modify{Instance: job.Instance, Move: []api.Move{{From: api.Selection{ElementID: "a"}, To: activation}}},
	} {
		refusals["Do "+name], refusals["Begin "+name] = r.Do(ctx, command), r.Begin(ctx, command)
		refusals["StartBatch "+name] = errorOf(r.StartBatch(ctx, engine.NewBatch{Filter: api.BatchFilter{ElementID: "a"}, Command: command}))
	}
	return refusals
}

func TestBadVariablesAreRefusedEverywhere(t *testing.T) {
	r := et.Open(t, engine.Config{})
	r.MustDeploy(et.Process("p", et.Task("a")))
	instance := r.MustStart("p", nil)
	job := r.Take("a")
	for reason, variables := range map[string]engine.Variables{
		"must not be empty": {{Name: "", JSON: []byte("1")}},
		"not valid JSON":    {{Name: "n", JSON: []byte(`{"open":`)}},
		"given twice":       {{Name: "n", JSON: []byte("1")}, {Name: "n", JSON: []byte("2")}},
	} {
		for method, err := range refusalsOf(r, job, variables) {
			if engine.CodeOf(err) != engine.InvalidArgument || !strings.Contains(err.Error(), reason) {
				t.Errorf("%s: expected a refusal with %q, got %v", method, reason, err)
			}
		}
	}
	r.Complete(job)
	et.Equal(t, "variables", r.Result(instance), "{}")
}

func TestChangingABufferAfterACallChangesNothing(t *testing.T) {
	r := et.Open(t, engine.Config{})
	r.MustDeploy(et.Process("p", et.Task("a"), et.Task("b")))
	buffer, tags := []byte("1"), []string{"first"}
	named := func(name string) engine.Variables { return engine.Variables{{Name: name, JSON: buffer}} }
	instance := et.Must(r.Start(t.Context(), engine.NewInstance{ProcessID: "p", Variables: named("started"), Tags: tags}))(t)
	buffer[0], tags[0] = '2', "changed"
	r.Check(r.Do(t.Context(), engine.SetVariables{Element: instance.Key, Variables: named("set")}))
	buffer[0] = '3'
	r.Check(r.Do(t.Context(), engine.CompleteJob{Job: r.Take("a").Key, Variables: named("returned")}))
	buffer[0] = '4'
	job := r.Take("b")
	et.Equal(t, "variables", string(job.Variables.JSON()), `{"started":1,"set":2,"returned":3}`)
	et.Equal(t, "tag", job.Tags[0], "first")
}

func TestChangingADeliveredJobChangesNothing(t *testing.T) {
	r := et.Open(t, engine.Config{})
	r.MustDeploy(et.Process("p", et.Task("a", `<zeebe:taskHeaders><zeebe:header key="mode" value="safe"/></zeebe:taskHeaders>`)))
	et.Must(r.Start(t.Context(), engine.NewInstance{ProcessID: "p", Variables: r.Variables(`{"n":1}`), Tags: []string{"first"}}))(t)
	for range 2 {
		job := r.Take("a")
		et.Equal(t, "header", job.Headers["mode"], "safe")
		et.Equal(t, "variables", string(job.Variables.JSON()), `{"n":1}`)
		et.Equal(t, "tag", job.Tags[0], "first")
		job.Headers["mode"], job.Variables[0].JSON[0], job.Tags[0] = "changed", '2', "changed"
		r.Check(r.Do(t.Context(), engine.FailJob{Job: job.Key, Retries: 1}))
	}
}

func TestErrorsIsFindsTheErrorOfTheContext(t *testing.T) {
	r := et.Open(t, engine.Config{})
	r.MustDeploy(et.Process("p", et.Task("a")))
	instance := r.MustStart("p", nil)
	expiring, stop := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer stop()
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	for ctx, want := range map[context.Context]error{expiring: context.DeadlineExceeded, canceled: context.Canceled} {
		for method, call := range map[string]func() error{
			"Run":        func() error { return errorOf(r.Run(ctx, engine.NewInstance{ProcessID: "p"})) },
			"Await":      func() error { return errorOf(r.Await(ctx, instance)) },
			"SearchJobs": func() error { <-ctx.Done(); return errorOf(r.SearchJobs(ctx, api.Query{})) },
		} {
			if err := call(); !errors.Is(err, want) {
				t.Errorf("%s: expected %v, got %v", method, want, err)
			}
		}
	}
}
