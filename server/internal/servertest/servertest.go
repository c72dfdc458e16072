// Package servertest runs real servers on loopback, for tests.
package servertest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server"
)

// Credentials has a caller "worker" who may write, and "viewer" who may only read.
const (
	WorkerSecret = "worker-secret+/=1"
	ViewerSecret = "viewer-secret-22"
	Credentials  = "write:worker:" + WorkerSecret + " read:viewer:" + ViewerSecret
)

// Server is a running server with its engine.
type Server struct {
	*server.Server
	Engine *engine.Engine
	// Stop shuts the server down, and returns what Serve did. The engine stays open.
	Stop func() error
}

// Start serves a new engine on free ports until the test ends.
func Start(t testing.TB, engineConfig engine.Config, config server.Config) *Server {
	t.Helper()
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	config.HTTP, config.GRPC, engineConfig.Logger = "127.0.0.1:0", "127.0.0.1:0", config.Logger
	eng := Must(engine.Open(t.Context(), engineConfig))(t)
	listening := Must(server.Listen(config))(t)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- listening.Serve(ctx, eng) }()
	s := &Server{Server: listening, Engine: eng, Stop: sync.OnceValue(func() error {
		cancel()
		return <-served
	})}
	t.Cleanup(func() {
		if err := errors.Join(s.Stop(), eng.Close()); err != nil {
			t.Error(err)
		}
	})
	return s
}

// Dial opens a gRPC connection, in plain text unless an option says otherwise.
func (s *Server) Dial(t testing.TB, options ...grpc.DialOption) *grpc.ClientConn {
	t.Helper()
	options = append([]grpc.DialOption{grpc.WithTransportCredentials(insecure.NewCredentials())}, options...)
	conn := Must(grpc.NewClient(s.GRPCAddress(), options...))(t)
	t.Cleanup(func() { conn.Close() })
	return conn
}

// Gateway is a client on a connection of its own.
func (s *Server) Gateway(t testing.TB, options ...grpc.DialOption) pb.GatewayClient {
	t.Helper()
	return pb.NewGatewayClient(s.Dial(t, options...))
}

// Deploy deploys a diagram made by Diagram, and returns its definition's key.
func (s *Server) Deploy(t testing.TB, id string, steps ...string) int64 {
	t.Helper()
	deployment := Must(s.Engine.Deploy(t.Context(), engine.Resource{Name: id + ".bpmn", Content: Diagram(id, steps...)}))(t)
	return int64(deployment.Definitions[0].Key)
}

// Diagram is a process whose steps follow each other. A step is an element's
// XML, with its id as the first attribute, or the id and job type of a service task.
func Diagram(id string, steps ...string) []byte {
	var body strings.Builder
	if len(steps) == 0 || !strings.HasPrefix(steps[0], "<startEvent") {
		steps = append([]string{`<startEvent id="start"/>`}, steps...)
	}
	previous := ""
	for _, step := range append(steps, `<endEvent id="end"/>`) {
		if !strings.HasPrefix(step, "<") {
			step = fmt.Sprintf(`<serviceTask id=%q><extensionElements><zeebe:taskDefinition type=%[1]q/></extensionElements></serviceTask>`, step)
		}
		body.WriteString(step)
		stepID := strings.Split(step, `"`)[1]
		if previous != "" {
			fmt.Fprintf(&body, `<sequenceFlow id="to-%s" sourceRef=%q targetRef=%[1]q/>`, stepID, previous)
		}
		previous = stepID
	}
	return fmt.Appendf(nil, `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0" id="definitions" targetNamespace="urn:test">`+
		`<signal id="go" name="go"/><message id="paid" name="paid"><extensionElements><zeebe:subscription correlationKey="=order"/></extensionElements></message>`+
		`<process id=%q isExecutable="true">%s</process></definitions>`, id, &body)
}

// Must ends the test if a call failed, and otherwise gives its result.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// Equal compares two values as they print.
func Equal(t testing.TB, what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// Contains checks that a text has each of some parts.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%.3000s", part, text)
		}
	}
}
