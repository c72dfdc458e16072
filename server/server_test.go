package server_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"golang.org/x/net/http2"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server"
	. "github.com/belay-bpmn/belay/server/internal/servertest"
)

const (
	getHealth  = "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"
	postPrefix = "POST /v2/%s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: %d\r\n%s\r\n"
	impatience = 300 * time.Millisecond
)

var impatient = server.Config{Limits: server.Limits{HeaderTimeout: impatience, TransferTimeout: impatience, IdleTimeout: impatience}}

func TestSlowAndIdleConnectionsAreClosed(t *testing.T) {
	t.Parallel()
	s := Start(t, engine.Config{}, impatient)
	for _, sent := range []string{"", "GET /healthz HTTP/1.1\r\nHo", getHealth, fmt.Sprintf(postPrefix, "process-instances", 100, "") + "{"} {
		conn := dial(t, s.URL())
		Must(io.WriteString(conn, sent))(t)
		untilClosed(t, conn)
	}
	untilClosed(t, dial(t, s.GRPCAddress()))
}

func TestClientThatDoesNotReadIsDropped(t *testing.T) {
	t.Parallel()
	s := Start(t, engine.Config{}, impatient)
	conn := dial(t, s.URL())
	var err error
	for err == nil {
		_, err = io.WriteString(conn, strings.Repeat("GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n", 100))
	}
	Equal(t, "the server waited for ever", os.IsTimeout(err), false)
}

func TestLongPollsAndStreamsOutlastTheTimeouts(t *testing.T) {
	t.Parallel()
	s := Start(t, engine.Config{}, impatient)
	s.Deploy(t, "p", "a")
	s.Deploy(t, "q", "b")
	stream := Must(s.Gateway(t).StreamActivatedJobs(t.Context(), &pb.StreamActivatedJobsRequest{Type: "b", Timeout: 60_000}))(t)
	events := dial(t, s.URL())
	Must(io.WriteString(events, "GET /belay/v1/events HTTP/1.1\r\nHost: localhost\r\n\r\n"))(t)
	time.AfterFunc(3*impatience, func() {
		for _, id := range []string{"p", "q"} {
			_, err := s.Engine.Start(t.Context(), engine.NewInstance{ProcessID: id})
			Equal(t, "start", err, nil)
		}
	})
	Contains(t, call(t, "POST", s.URL()+"/v2/jobs/activation", `{"type":"a","timeout":60000,"maxJobsToActivate":1}`).body, `"elementId":"a"`)
	job := Must(stream.Recv())(t)
	Equal(t, "failing the job", s.Engine.Do(t.Context(), engine.FailJob{Job: engine.Key(job.Key), Message: "declined"}), nil)
	for lines := bufio.NewReader(events); !strings.Contains(Must(lines.ReadString('\n'))(t), "declined"); {
	}
	// The open stream of events must not hold up the shutdown until it is cut.
	Equal(t, "shutdown", s.Stop(), nil)
	Contains(t, untilClosed(t, events), "0\r\n\r\n")
}

func TestConnectionsAndHeadersAreBounded(t *testing.T) {
	s := Start(t, engine.Config{}, server.Config{Limits: server.Limits{MaxConnections: 2}})
	first, second := dial(t, s.URL()), dial(t, s.URL())
	Equal(t, "the third connection's answer", untilClosed(t, dial(t, s.URL())), "")
	Must(io.WriteString(first, "GET /healthz HTTP/1.1\r\nHost: localhost\r\nLarge: "+strings.Repeat("x", 40<<10)+"\r\n\r\n"))(t)
	Contains(t, untilClosed(t, first), "431")
	second.Close()
	eventually(t, "a free place", func() bool {
		conn := dial(t, s.URL())
		defer conn.Close()
		fmt.Fprint(conn, getHealth)
		line, _ := bufio.NewReader(conn).ReadString('\n')
		return strings.Contains(line, "200")
	})
}

func TestShutdownFinishesRequestsAndCutsStragglers(t *testing.T) {
	t.Parallel()
	s := Start(t, engine.Config{}, server.Config{Limits: server.Limits{ShutdownTimeout: 2 * time.Second}})
	s.Deploy(t, "p")
	// "100 Continue" shows that the server has begun a request.
	begin := func(path, body string) (finish func() string) {
		conn := dial(t, s.URL())
		fmt.Fprintf(conn, postPrefix, path, len(body), "Expect: 100-continue\r\n")
		Contains(t, Must(bufio.NewReader(conn).ReadString('\n'))(t), "100")
		return func() string {
			fmt.Fprint(conn, body)
			return untilClosed(t, conn)
		}
	}
	create, straggle := begin("process-instances", createP), begin("process-instances", createP)
	poll := begin("jobs/activation", `{"type":"a","timeout":1000,"maxJobsToActivate":1,"requestTimeout":600000}`)
	stopped := make(chan error)
	go func() { stopped <- s.Stop() }()
	Contains(t, poll(), "200 OK", `"jobs":[]`)
	Contains(t, create(), "200 OK", "processInstanceKey")
	Equal(t, "shutdown", <-stopped, nil)
	Equal(t, "the straggler's answer", straggle(), "")
}

func TestReadinessFollowsTheEngine(t *testing.T) {
	s := Start(t, engine.Config{}, server.Config{})
	Equal(t, "ready", call(t, "GET", s.URL()+"/readyz", "").status, http.StatusOK)
	Equal(t, "closing the engine", s.Engine.Close(), nil)
	Equal(t, "ready", call(t, "GET", s.URL()+"/readyz", "").status, http.StatusServiceUnavailable)
	Equal(t, "alive", call(t, "GET", s.URL()+"/healthz", "").status, http.StatusOK)
}

func TestMetricsAreThoseOfTheManual(t *testing.T) {
	s := Start(t, engine.Config{}, server.Config{})
	s.Deploy(t, "p", "a")
	call(t, "POST", s.URL()+"/v2/process-instances", createP)
	call(t, "GET", s.URL()+"/made-up", "")
	gateway := s.Gateway(t)
	job := Must(Must(gateway.StreamActivatedJobs(t.Context(), &pb.StreamActivatedJobsRequest{Type: "a", Timeout: 60_000}))(t).Recv())(t)
	Must(gateway.FailJob(t.Context(), &pb.FailJobRequest{JobKey: job.Key}))(t)
	Equal(t, "intervening", s.Engine.Do(t.Context(), engine.Intervene{Element: engine.Key(job.ElementInstanceKey), Action: "complete"}), nil)

	metrics := call(t, "GET", s.URL()+"/metrics", "").body
	Contains(t, metrics, `belay_instances_total{event="completed"} 1`, `belay_jobs_total{event="failed"} 1`, `belay_incidents_total{kind="abort"} 1`,
		`belay_recovery_actions_total{action="complete"} 1`, `_count{api="grpc",code="OK",operation="FailJob"} 1`,
		`_count{api="http",code="200",operation="/v2/process-instances"} 1`, "go_goroutines")
	Equal(t, "a caller's path became a label", strings.Contains(metrics, "made-up"), false)
	manual := string(Must(os.ReadFile("../docs/monitoring.md"))(t))
	for _, match := range regexp.MustCompile(`# TYPE (belay_\w+)`).FindAllStringSubmatch(metrics, -1) {
		Equal(t, match[1]+" is in the manual", strings.Contains(manual, "`"+match[1]+"`"), true)
	}
}

// By default gRPC sends a client away at its third ping between calls.
func TestGRPCClientsMayPingBetweenCalls(t *testing.T) {
	t.Parallel()
	conn := dial(t, Start(t, engine.Config{}, server.Config{}).GRPCAddress())
	Must(io.WriteString(conn, http2.ClientPreface))(t)
	frames := http2.NewFramer(conn, conn)
	Equal(t, "sending settings", frames.WriteSettings(), nil)
	for range 5 {
		time.Sleep(600 * time.Millisecond)
		Equal(t, "sending a ping", frames.WritePing(false, [8]byte{}), nil)
		for kind := http2.FrameSettings; kind != http2.FramePing; {
			if kind = Must(frames.ReadFrame())(t).Header().Type; kind == http2.FrameGoAway {
				t.Fatal("the server sent the client away")
			}
		}
	}
}
