package engine_test

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/belay-bpmn/belay/engine"
)

//go:embed testdata/payment.bpmn
var paymentDiagram []byte

type Order struct {
	Cents int64 `json:"cents"`
}

type Receipt struct {
	ID string `json:"receipt"`
}

// orPanic stands for a program's own error handling.
func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func Example() {
	ctx := context.Background()
	e := orPanic(engine.Open(ctx, engine.Config{})) // in memory; give a Folder to keep the data
	defer e.Close()
	orPanic(e.Deploy(ctx, engine.Resource{Name: "payment.bpmn", Content: paymentDiagram}))
	orPanic(engine.Handle(e, engine.HandlerConfig{Type: "charge-card"}, func(_ context.Context, order Order) (Receipt, error) {
		return Receipt{ID: fmt.Sprint("R-", order.Cents)}, nil
	}))

	variables := orPanic(engine.VariablesOf(Order{Cents: 1999}))
	result := orPanic(e.Run(ctx, engine.NewInstance{ProcessID: "payment", Variables: variables}))
	var receipt Receipt
	fmt.Println(result.Decode(&receipt), receipt.ID)
	// Output: <nil> R-1999
}

// A returned error fails the job, which is tried again while it has retries.
func ExampleHandle() {
	ctx := context.Background()
	e := orPanic(engine.Open(ctx, engine.Config{}))
	defer e.Close()
	orPanic(e.Deploy(ctx, engine.Resource{Name: "payment.bpmn", Content: paymentDiagram}))
	handler := orPanic(engine.Handle(e, engine.HandlerConfig{Type: "charge-card", Concurrency: 4}, func(ctx context.Context, _ struct{}) (struct{}, error) {
		job := engine.JobFrom(ctx)
		fmt.Println("attempt", job.Attempt, "with", job.Retries, "retries")
		if job.Attempt < 3 {
			return struct{}{}, errors.New("the bank does not answer")
		}
		return struct{}{}, nil
	}))
	defer handler.Stop()

	orPanic(e.Run(ctx, engine.NewInstance{ProcessID: "payment"}))
	// Output:
	// attempt 1 with 3 retries
	// attempt 2 with 2 retries
	// attempt 3 with 1 retries
}

func ExampleBusinessError() {
	ctx := context.Background()
	e := orPanic(engine.Open(ctx, engine.Config{}))
	defer e.Close()
	orPanic(e.Deploy(ctx, engine.Resource{Name: "payment.bpmn", Content: paymentDiagram}))
	orPanic(engine.Handle(e, engine.HandlerConfig{Type: "charge-card"}, func(context.Context, Order) (*Receipt, error) {
		return nil, &engine.BusinessError{Code: "DECLINED", Variables: map[string]string{"reason": "over the limit"}}
	}))

	instance := orPanic(e.Start(ctx, engine.NewInstance{ProcessID: "payment"}))
	result := orPanic(e.Await(ctx, instance.Key))
	fmt.Printf("%s\n", result.Variables.Get("reason"))
	// Output: "over the limit"
}

func ExampleDecodeVariables() {
	variables := orPanic(engine.VariablesOf(map[string]any{"price": json.Number("0.10000000000000000001")}))
	var values map[string]any
	fmt.Println(engine.DecodeVariables(variables, &values), values["price"])
	// Output: <nil> 0.10000000000000000001
}
