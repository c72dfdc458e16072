package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/load"
)

// order is load.Payload as a Go program has it.
type order struct {
	ID     string `json:"orderId"`
	Amount int    `json:"amount"`
	Note   string `json:"note"`
}

func payload() (o order) {
	if err := json.Unmarshal([]byte(load.Payload), &o, json.RejectUnknownMembers(true)); err != nil {
		panic(err)
	}
	return o
}

// steps is what the tasks return, each its own member.
type steps struct {
	First  bool `json:"step1,omitzero"`
	Second bool `json:"step2,omitzero"`
	Third  bool `json:"step3,omitzero"`
}

var stepResults = [...]steps{{First: true}, {Second: true}, {Third: true}}

func (t *trial) library(ctx context.Context) (r result, err error) {
	folder := t.newFolder()
	err = withLibrary(ctx, folder, t.plan.InFlight, func(e *engine.Engine, instance func(context.Context, int) error) error {
		if r, err = t.inProcess(ctx, t.plan, instance); err != nil {
			return err
		}
		found, err := countCompleted(ctx, e)
		return agree(found, r.Total, err)
	})
	if err == nil {
		r.storedBytes, err = folder.bytesEach(r.Total)
	}
	return r, err
}

// fill runs instances to their end in a folder.
func fill(ctx context.Context, f folder, plan load.Plan) error {
	return withLibrary(ctx, f, plan.InFlight, func(_ *engine.Engine, instance func(context.Context, int) error) error {
		_, err := load.Loop(ctx, plan, instance)
		return err
	})
}

// withLibrary opens an engine with handlers for the workload, and gives use a function that runs one instance.
func withLibrary(ctx context.Context, f folder, inFlight int, use func(*engine.Engine, func(context.Context, int) error) error) (err error) {
	e, err := engine.Open(ctx, engine.Config{Folder: string(f)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, e.Close()) }()
	workload, input := load.ThreeTasks(), payload()
	if _, err := e.Deploy(ctx, workload.Resources...); err != nil {
		return err
	}
	for i, out := range stepResults {
		config := engine.HandlerConfig{Type: fmt.Sprint("belay-bench-", i+1), Concurrency: inFlight}
		if _, err := engine.Handle(e, config, func(context.Context, order) (steps, error) { return out, nil }); err != nil {
			return err
		}
	}
	return use(e, func(ctx context.Context, _ int) error {
		variables, err := engine.VariablesOf(&input)
		if err == nil {
			_, err = e.Run(ctx, engine.NewInstance{ProcessID: workload.ProcessID, Variables: variables})
		}
		return err
	})
}

func countCompleted(ctx context.Context, e *engine.Engine) (count int, _ error) {
	query := api.Query{Filter: api.Filter{api.Equal("state", "COMPLETED")}, Page: api.Paging{Limit: api.MaxLimit}}
	for {
		page, err := e.SearchProcessInstances(ctx, query)
		if len(page.Items) == 0 {
			return count, err
		}
		count, query.Page.After = count+len(page.Items), page.EndCursor
	}
}
