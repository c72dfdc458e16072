package engine_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func logJobs(next engine.JobFunc) engine.JobFunc {
	return func(ctx context.Context, job *engine.ActivatedJob) (engine.Command, error) {
		answer, err := next(ctx, job)
		fmt.Printf("%s, attempt %d: %T, %v\n", job.Type, job.Attempt, answer, err)
		return answer, err
	}
}

func ExampleMiddleware() {
	ctx := context.Background()
	e := orPanic(engine.Open(ctx, engine.Config{}))
	defer e.Close()
	orPanic(e.Deploy(ctx, engine.Resource{Name: "payment.bpmn", Content: paymentDiagram}))
	config := engine.HandlerConfig{Type: "charge-card", Middleware: []engine.Middleware{logJobs}}
	orPanic(engine.Handle(e, config, func(ctx context.Context, _ Order) (Receipt, error) {
		if engine.JobFrom(ctx).Attempt == 1 {
			return Receipt{}, errors.New("the bank is away")
		}
		return Receipt{ID: "R-1"}, nil
	}))
	orPanic(e.Run(ctx, engine.NewInstance{ProcessID: "payment"}))
	// Output:
	// charge-card, attempt 1: <nil>, the bank is away
	// charge-card, attempt 2: api.CompleteJob, <nil>
}

func TestTheManualsMiddlewareIsTheExample(t *testing.T) {
	_, section, _ := strings.Cut(string(et.Must(os.ReadFile("../docs/library.md"))(t)), "### Middleware")
	_, block, _ := strings.Cut(section, "```go\n")
	block, _, found := strings.Cut(block, "```")
	et.Equal(t, "the block is in this file", found && strings.Contains(string(et.Must(os.ReadFile("middleware_test.go"))(t)), block), true)
}

func TestMiddlewareNestsAndMayAnswerByItself(t *testing.T) {
	type pathKey struct{}
	r := et.Open(t, engine.Config{})
	r.MustDeploy(et.Process("p", et.Task("a")), engine.Resource{Name: "payment.bpmn", Content: paymentDiagram})
	adding := func(name string) engine.Middleware {
		return func(next engine.JobFunc) engine.JobFunc {
			return func(ctx context.Context, job *engine.ActivatedJob) (engine.Command, error) {
				if job.Attempt == 1 {
					panic("a fault in middleware fails the job")
				}
				path, _ := ctx.Value(pathKey{}).(string)
				return next(context.WithValue(ctx, pathKey{}, path+name), job)
			}
		}
	}
	work := func(ctx context.Context, _ struct{}) (map[string]any, error) {
		return map[string]any{"path": ctx.Value(pathKey{}), "attempt": engine.JobFrom(ctx).Attempt}, nil
	}
	et.Must(engine.Handle(r.Engine, engine.HandlerConfig{Type: "a", Middleware: []engine.Middleware{adding("outer"), adding(" inner")}}, work))(t)
	et.Equal(t, "result", r.Result(r.MustStart("p", nil)), `{"attempt":2,"path":"outer inner"}`)

	declining := func(engine.JobFunc) engine.JobFunc {
		return func(context.Context, *engine.ActivatedJob) (engine.Command, error) {
			return nil, &engine.BusinessError{Code: "DECLINED"}
		}
	}
	et.Must(engine.Handle(r.Engine, engine.HandlerConfig{Type: "charge-card", Middleware: []engine.Middleware{declining}}, work))(t)
	r.Result(r.MustStart("payment", nil))
	et.Equal(t, "jobs completed, without the one that threw", r.Stats(t.Context()).JobsCompleted, 1)

	_, err := engine.Handle(r.Engine, engine.HandlerConfig{Type: "a", Middleware: []engine.Middleware{nil}}, work)
	et.Equal(t, "a nil middleware", engine.CodeOf(err), engine.InvalidArgument)
}
