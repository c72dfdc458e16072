//go:build ignore

// Command otlp-receiver is the OpenTelemetry Collector's own OTLP receiver, alone, for the tests of tracing.
// It listens on the addresses given for HTTP and gRPC, prints "ready", and then prints each request as a
// line of OTLP's JSON, until its input ends. Its requirements are in receiver.mod, so that they stay out of go.mod:
//
//	go build -modfile=receiver.mod -o SOMEWHERE-ON-THE-PATH/otlp-receiver receiver.go
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"

	"go.opentelemetry.io/collector/component/componenttest"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	"go.opentelemetry.io/collector/receiver/receivertest"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: otlp-receiver HTTP-ADDRESS GRPC-ADDRESS")
	}
	ctx, factory := context.Background(), otlpreceiver.NewFactory()
	config := factory.CreateDefaultConfig()
	check(confmap.NewFromStringMap(map[string]any{"protocols::http::endpoint": os.Args[1], "protocols::grpc::endpoint": os.Args[2]}).Unmarshal(config))
	printer, err := consumer.NewTraces(printTraces)
	check(err)
	receiver, err := factory.CreateTraces(ctx, receivertest.NewNopSettings(factory.Type()), config, printer)
	check(err)
	check(receiver.Start(ctx, componenttest.NewNopHost()))
	fmt.Println("ready")
	_, err = io.Copy(io.Discard, os.Stdin)
	check(err)
}

func printTraces(_ context.Context, traces ptrace.Traces) error {
	line, err := new(ptrace.JSONMarshaler).MarshalTraces(traces)
	if err == nil {
		_, err = os.Stdout.Write(append(line, '\n'))
	}
	return err
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
