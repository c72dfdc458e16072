package server_test

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"
	"google.golang.org/grpc/metadata"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/otlptest"
	"github.com/belay-bpmn/belay/server"
	. "github.com/belay-bpmn/belay/server/internal/servertest"
)

const (
	callersTrace, callersSpan = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
	traceparent               = "00-" + callersTrace + "-" + callersSpan + "-01"
	activateA                 = `{"type":"a","timeout":60000,"maxJobsToActivate":1}`
)

func TestBothAPIsCarryATrace(t *testing.T) {
	s := Start(t, engine.Config{}, server.Config{})
	s.Deploy(t, "p", "a")
	s.Deploy(t, "q", `<startEvent id="start"><messageEventDefinition messageRef="paid"/></startEvent>`, "a")
	gateway, ctx := s.Gateway(t), metadata.AppendToOutgoingContext(t.Context(), "traceparent", traceparent)
	for path, body := range map[string]string{"process-instances": createP, "messages/publication": `{"name":"paid"}`, "messages/correlation": `{"name":"paid"}`} {
		call(t, "POST", s.URL()+"/v2/"+path, body, "traceparent", traceparent)
		jobs := Must(Must(gateway.ActivateJobs(t.Context(), &pb.ActivateJobsRequest{Type: "a", Timeout: 60_000, MaxJobsToActivate: 1}))(t).Recv())(t).Jobs
		Equal(t, path, jobs[0].CustomHeaders, `{"traceparent":"`+traceparent+`"}`)
	}
	Must(gateway.CreateProcessInstance(ctx, &pb.CreateProcessInstanceRequest{BpmnProcessId: "p", Version: -1}))(t)
	Must(gateway.PublishMessage(ctx, &pb.PublishMessageRequest{Name: "paid"}))(t)
	for range 2 {
		Contains(t, call(t, "POST", s.URL()+"/v2/jobs/activation", activateA).body, `"customHeaders":{"traceparent":"`+traceparent+`"}`)
	}
	Equal(t, "a start with a malformed one", call(t, "POST", s.URL()+"/v2/process-instances", createP, "traceparent", "00-1-2-3").status, 200)
	Contains(t, call(t, "POST", s.URL()+"/v2/jobs/activation", activateA).body, `"customHeaders":{}`)
}

// setOTel replaces the machine's OTEL_* variables by names and values.
func setOTel(t *testing.T, settings ...string) {
	for _, line := range os.Environ() {
		if name, _, _ := strings.Cut(line, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for i := 0; i < len(settings); i += 2 {
		t.Setenv("OTEL_"+settings[i], settings[i+1])
	}
}

func TestTheCollectorsReceiverGetsTheSpans(t *testing.T) {
	receiver := otlptest.Start(t)
	manual := string(Must(os.ReadFile("../docs/tracing.md"))(t))
	for protocol, endpoint := range map[string]string{"http/protobuf": receiver.HTTP, "grpc": receiver.GRPC} {
		setOTel(t, "EXPORTER_OTLP_ENDPOINT", endpoint, "EXPORTER_OTLP_PROTOCOL", protocol, "SERVICE_NAME", "orders", "RESOURCE_ATTRIBUTES", "team=shop")
		tracer, stop := server.OpenTracer(slog.New(slog.NewTextHandler(t.Output(), nil)))
		s := Start(t, engine.Config{Tracer: tracer}, server.Config{})
		s.Deploy(t, "p", "a")
		call(t, "POST", s.URL()+"/v2/process-instances", `{"processDefinitionId":"p","variables":{"card":"private"}}`, "traceparent", traceparent)
		job := Must(s.Engine.ActivateJobs(t.Context(), engine.JobRequest{Type: "a", Worker: "w", Timeout: time.Minute, Max: 1}, 0))(t)[0]
		Equal(t, "failing", s.Engine.Do(t.Context(), engine.FailJob{Job: job.Key, Message: "declined \xff"}), nil)
		Equal(t, "intervening", s.Engine.Do(t.Context(), engine.Intervene{Element: job.Element, Action: "complete"}), nil)
		stop()
		spans, names, lines := receiver.Until(t, "p"), map[string]string{callersSpan: "the caller"}, ""
		for _, span := range spans {
			names[span.SpanID] = span.Name
		}
		for _, span := range spans {
			lines += fmt.Sprintf("%s in %s %v; ", span.Name, names[span.ParentSpanID], span.Status)
			Equal(t, "trace and sender", []string{span.TraceID, span.Resource.Get("service.name"), span.Resource.Get("team")}, []string{callersTrace, "orders", "shop"})
			Equal(t, "the instance", span.Attributes.Get("belay.instance.key"), job.Instance)
			for _, attribute := range span.Attributes {
				Equal(t, attribute.Key+" is in the manual", strings.Contains(manual, "`"+attribute.Key+"`"), true)
			}
		}
		Equal(t, protocol, lines, "start in p {0 }; job a in a {2 declined \uFFFD}; incident in a {2 JOB_NO_RETRIES}; action complete in a {2 JOB_NO_RETRIES}; "+
			"a in p {0 }; end in p {0 }; p in the caller {0 }; ")
		Equal(t, "the span that the worker was told", names[strings.Split(job.Headers["traceparent"], "-")[2]], "job a")
		Equal(t, "a variable was sent", strings.Contains(fmt.Sprint(spans), "private"), false)
		Contains(t, call(t, "GET", s.URL()+"/metrics", "").body, "belay_spans_lost_total 0")
	}
}

func TestTheSamplerDecidesWhichInstancesBeginATrace(t *testing.T) {
	receiver := otlptest.Start(t)
	for sampler, want := range map[string]string{"parentbased_always_on": "[own joined]", "parentbased_always_off": "[joined]"} {
		setOTel(t, "EXPORTER_OTLP_TRACES_ENDPOINT", receiver.HTTP+"/v1/traces", "TRACES_SAMPLER", sampler)
		tracer, stop := server.OpenTracer(slog.New(slog.DiscardHandler))
		s := Start(t, engine.Config{Tracer: tracer}, server.Config{})
		s.Deploy(t, "own")
		s.Deploy(t, "joined")
		call(t, "POST", s.URL()+"/v2/process-instances", `{"processDefinitionId":"own"}`)
		call(t, "POST", s.URL()+"/v2/process-instances", `{"processDefinitionId":"joined"}`, "traceparent", traceparent)
		stop()
		var instances []string
		for _, span := range receiver.Until(t, "joined") {
			if span.Attributes.Get("belay.kind") == "instance" {
				instances = append(instances, span.Name)
				Equal(t, span.Name+" is a root", span.ParentSpanID == "", span.Name == "own")
				Equal(t, "service", span.Resource.Get("service.name"), "belay")
			}
		}
		Equal(t, sampler, instances, want)
	}
}

func TestSettingsThatExportNothing(t *testing.T) {
	const endpoint, unused = "EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:0"
	for _, c := range []struct {
		settings []string
		logged   string
	}{
		{nil, ""},
		{[]string{"SERVICE_NAME", "orders"}, ""},
		{[]string{endpoint, unused, "SDK_DISABLED", "TRUE"}, ""},
		{[]string{endpoint, unused, "TRACES_EXPORTER", "none"}, ""},
		{[]string{endpoint, unused, "TRACES_EXPORTER", "zipkin"}, "expected otlp or none"},
		{[]string{endpoint, unused, "EXPORTER_OTLP_PROTOCOL", "http/json"}, "expected http/protobuf or grpc"},
		{[]string{endpoint, "127.0.0.1:0"}, "must begin with http://"},
	} {
		setOTel(t, c.settings...)
		var log strings.Builder
		tracer, stop := server.OpenTracer(slog.New(slog.NewTextHandler(&log, nil)))
		stop()
		Equal(t, fmt.Sprint("the tracer and the log for ", c.settings), []bool{tracer == nil, log.Len() == 0}, []bool{true, c.logged == ""})
		Contains(t, log.String(), c.logged)
	}
}
