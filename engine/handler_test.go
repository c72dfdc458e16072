package engine_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

type none = struct{}

func oneTask(t *testing.T, config engine.Config, more ...string) *et.Rig {
	r := et.Open(t, config)
	r.MustDeploy(et.Process("p", et.Task("work", more...)))
	return r
}

var work = engine.HandlerConfig{Type: "work"}

func TestAHandlerGetsOnlyItsFieldsAndKeepsNumbersExact(t *testing.T) {
	type Common struct {
		ID int64 `json:"id"`
	}
	type in struct {
		Common
		Price  json.Number    `json:"price"`
		Extra  map[string]any `json:"extra"`
		Secret string         `json:"-"`
		Count  int            `json:"count,omitempty"`
	}
	r := oneTask(t, engine.Config{})
	et.Must(engine.Handle(r.Engine, work, func(ctx context.Context, v in) (map[string]any, error) {
		return map[string]any{"copy": v, "fetched": len(engine.JobFrom(ctx).Variables)}, nil
	}))(t)
	const given = `"id":9007199254740993,"price":0.10000000000000000001,"extra":{"n":[12345678901234567890123]}`
	result := et.Must(r.Await(r.Context(), r.MustStart("p", r.Variables(`{%s,"Secret":"s","other":1}`, given))))(t)
	et.Equal(t, "copy", string(result.Variables.Get("copy")), "{"+given+"}")
	et.Equal(t, "fetched", string(result.Variables.Get("fetched")), "3")
}

func TestAHandlerWithoutFieldsFetchesNothing(t *testing.T) {
	r := oneTask(t, engine.Config{})
	et.Must(engine.Handle(r.Engine, work, func(ctx context.Context, _ none) (map[string]int, error) {
		return map[string]int{"a": len(engine.JobFrom(ctx).Variables)}, nil
	}))(t)
	et.Equal(t, "result", r.Result(r.MustStart("p", r.Variables(`{"a":7}`))), `{"a":0}`)
}

func TestHandleRefusesWhatCannotWork(t *testing.T) {
	r := et.Open(t, engine.Config{})
	nothing := func(context.Context, none) (none, error) { return none{}, nil }
	_, err := engine.Handle(r.Engine, work, func(context.Context, string) (none, error) { return none{}, nil })
	et.Equal(t, "a string for variables", engine.CodeOf(err), engine.InvalidArgument)
	_, err = engine.Handle(r.Engine, engine.HandlerConfig{}, nothing)
	et.Equal(t, "no type", engine.CodeOf(err), engine.InvalidArgument)
	r.Check(r.Close())
	_, err = engine.Handle(r.Engine, work, nothing)
	et.Equal(t, "after Close", engine.CodeOf(err), engine.Unavailable)
}

func TestErrorsPanicsAndRefusedAnswersCountRetriesDown(t *testing.T) {
	r := et.Open(t, engine.Config{Limits: engine.Limits{MaxVariableBytes: 1000}})
	task := et.Task("work")
	task.XML = strings.Replace(task.XML, `type="work"`, `type="work" retries="5"`, 1)
	r.MustDeploy(et.Process("p", task))
	et.Must(engine.Handle(r.Engine, work, func(ctx context.Context, _ none) (map[string]any, error) {
		switch job := engine.JobFrom(ctx); job.Attempt {
		case 1:
			return nil, errors.New("no line")
		case 2:
			panic("no nerve")
		case 3:
			return nil, &engine.BusinessError{Code: "REFUSED", Variables: map[string]string{"large": strings.Repeat("x", 2000)}}
		case 4:
			return map[string]any{"noJSON": t.Name}, nil
		default:
			return map[string]any{"retries": job.Retries}, nil
		}
	}))(t)
	et.Equal(t, "result", r.Result(r.MustStart("p", nil)), `{"retries":1}`)
}

func TestAWrappedBusinessErrorIsThrown(t *testing.T) {
	r := et.Open(t, engine.Config{})
	task := et.Task("work")
	task.Beside = `<boundaryEvent id="caught" attachedToRef="work"><errorEventDefinition errorRef="e"/>` +
		`<extensionElements><zeebe:ioMapping><zeebe:output source="=why" target="why"/></zeebe:ioMapping></extensionElements></boundaryEvent>`
	task.Root = `<error id="e" errorCode="DECLINED"/>`
	r.MustDeploy(et.Process("p", task))
	et.Must(engine.Handle(r.Engine, work, func(context.Context, none) (none, error) {
		return none{}, fmt.Errorf("charging: %w", &engine.BusinessError{Code: "DECLINED", Variables: map[string]string{"why": "limit"}})
	}))(t)
	result := et.Must(r.Await(r.Context(), r.MustStart("p", nil)))(t)
	et.Equal(t, "why", string(result.Variables.Get("why")), `"limit"`)
}

func TestAJobsContextEndsWithItsLockByTheRealClock(t *testing.T) {
	e := et.Must(engine.Open(t.Context(), engine.Config{}))(t)
	defer e.Close()
	et.Must(e.Deploy(t.Context(), et.Process("p", et.Task("work"))))(t)
	et.Must(engine.Handle(e, engine.HandlerConfig{Type: "work", Timeout: 100 * time.Millisecond}, func(ctx context.Context, _ none) (map[string]int, error) {
		job := engine.JobFrom(ctx)
		if deadline, _ := ctx.Deadline(); !deadline.Equal(job.Deadline) {
			t.Errorf("the context ends at %v, and the lock at %v", deadline, job.Deadline)
		}
		if job.Attempt == 1 {
			<-ctx.Done()
			return nil, ctx.Err()
		}
		return map[string]int{"retries": job.Retries}, nil
	}))(t)
	result := et.Must(e.Run(t.Context(), engine.NewInstance{ProcessID: "p"}))(t)
	et.Equal(t, "result", string(result.Variables.JSON()), `{"retries":3}`)
}

func TestAJobsContextFollowsAPinnedClock(t *testing.T) {
	r := oneTask(t, engine.Config{}, `<zeebe:properties><zeebe:property name="belay.timeout" value="PT1M"/></zeebe:properties>`)
	past := time.Date(2001, 1, 1, 0, 0, 0, 0, time.UTC)
	r.Check(r.PinClock(t.Context(), past))
	seen := make(chan error, 2)
	et.Must(engine.Handle(r.Engine, work, func(ctx context.Context, _ none) (none, error) {
		if engine.JobFrom(ctx).Attempt > 1 {
			return none{}, nil
		}
		pause, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
		<-pause.Done()
		seen <- ctx.Err()
		<-ctx.Done()
		seen <- ctx.Err()
		return none{}, ctx.Err()
	}))(t)
	instance := r.MustStart("p", nil)
	et.Equal(t, "while the clock stands", <-seen, nil)
	r.Check(r.PinClock(t.Context(), past.Add(time.Minute)))
	et.Equal(t, "a minute later", <-seen, context.DeadlineExceeded)
	r.Result(instance)
}

func TestConcurrencyIsBoundedAndNoAnswerIsLostToAFullQueue(t *testing.T) {
	const concurrency, items = 20, 200
	r := et.Open(t, engine.Config{Limits: engine.Limits{MaxQueued: 2}})
	r.MustDeploy(et.Process("p", et.EachTask("work")))
	instance := r.MustStart("p", r.Variables(`{"items":[%s1]}`, strings.Repeat("1,", items-1)))
	var running, calls atomic.Int32
	allBusy, allCalled := make(chan none), make(chan none)
	h := et.Must(engine.Handle(r.Engine, engine.HandlerConfig{Type: "work", Concurrency: concurrency}, func(context.Context, none) (none, error) {
		defer running.Add(-1)
		if n := running.Add(1); n > concurrency {
			t.Errorf("%d jobs run at once", n)
		}
		switch calls.Add(1) {
		case concurrency:
			close(allBusy)
		case items:
			close(allCalled)
		}
		<-allBusy
		return none{}, nil
	}))(t)
	<-allCalled
	h.Stop()
	r.Result(instance)
	et.Equal(t, "calls", calls.Load(), items)
}

func TestCloseLetsARunningJobFinish(t *testing.T) {
	r := oneTask(t, engine.Config{Folder: t.TempDir()})
	started := make(chan none)
	et.Must(engine.Handle(r.Engine, work, func(ctx context.Context, _ none) (map[string]bool, error) {
		close(started)
		time.Sleep(50 * time.Millisecond)
		return map[string]bool{"done": true}, ctx.Err()
	}))(t)
	instance := r.MustStart("p", nil)
	<-started
	r.Reopen()
	et.Equal(t, "result", r.Result(instance), `{"done":true}`)
}

func TestAJobThatOutlastsTheGraceKeepsItsRetries(t *testing.T) {
	r := oneTask(t, engine.Config{})
	var started sync.WaitGroup
	started.Add(1)
	h := et.Must(engine.Handle(r.Engine, engine.HandlerConfig{Type: "work", Grace: time.Millisecond}, func(ctx context.Context, _ none) (none, error) {
		started.Done()
		<-ctx.Done()
		return none{}, ctx.Err()
	}))(t)
	r.MustStart("p", nil)
	started.Wait()
	h.Stop()
	et.Equal(t, "retries", r.Take("work").Retries, 3)
}
