package server_test

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server"
)

func ExampleOpenTracer() {
	ctx := context.Background()
	tracer, stop := server.OpenTracer(slog.Default())
	defer stop()
	e, err := engine.Open(ctx, engine.Config{Tracer: tracer})
	if err != nil {
		panic(err)
	}
	defer e.Close()
	fmt.Println(e.Ping(ctx))
	// Output: <nil>
}
