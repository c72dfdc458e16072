package engine_test

import (
	"context"
	"database/sql"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
	"github.com/belay-bpmn/belay/internal/tracecontext"
)

const (
	callersTrace = "4bf92f3577b34da6a3ce929d0e0e4736"
	callersSpan  = "00-" + callersTrace + "-00f067aa0ba902b7-01"
	sendersSpan  = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
)

func inSpan(t *testing.T, parent string, state ...string) context.Context {
	return tracecontext.With(t.Context(), []string{parent}, state)
}

// spanList is a Tracer that keeps the spans, and follows the caller's sampling.
type spanList struct {
	mutex sync.Mutex
	spans []api.Span
}

func (*spanList) Lost() int64 { return 0 }

func (*spanList) Begin(caller trace.SpanContext) (trace.TraceID, trace.TraceFlags) {
	if caller.IsValid() {
		return caller.TraceID(), caller.TraceFlags()
	}
	return trace.TraceID{1}, trace.FlagsSampled
}

func (l *spanList) Export(spans []api.Span) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.spans = append(l.spans, spans...)
}

func (l *spanList) all() []api.Span {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.spans)
}

func (l *spanList) named(t *testing.T, name string) api.Span {
	t.Helper()
	all := l.all()
	at := slices.IndexFunc(all, func(s api.Span) bool { return s.Name == name })
	et.Equal(t, "there is a span "+name, at >= 0, true)
	return all[at]
}

// tree draws the spans below one, in the order in which they left.
func (l *spanList) tree(parent trace.SpanID, indent string) (drawn string) {
	for _, s := range l.all() {
		if s.Parent.SpanID() == parent {
			facts := strings.Fields(fmt.Sprint(s.Name, " ", s.End.Sub(s.Start), " ", s.Outcome, " ", s.ErrorType, " ", s.ErrorMessage))
			drawn += indent + strings.Join(facts, " ") + "\n" + l.tree(s.Context.SpanID(), indent+"  ")
		}
	}
	return drawn
}

func callOf(process string) et.Step {
	return et.Step{ID: "call", XML: `<callActivity id="call"><extensionElements><zeebe:calledElement processId="` + process + `"/></extensionElements></callActivity>`}
}

func TestATraceStaysWithItsInstance(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Task("a", `<zeebe:taskHeaders><zeebe:header key="own" value="1"/></zeebe:taskHeaders>`), callOf("q")), et.Process("q", et.Task("b")))
		et.Must(r.Start(inSpan(t, callersSpan, "shop=1", "other=2"), engine.NewInstance{ProcessID: "p"}))(t)
		r.Reopen()
		job := r.Take("a")
		et.Equal(t, "headers", fmt.Sprint(job.Headers), "map[own:1 traceparent:"+callersSpan+" tracestate:shop=1,other=2]")
		r.Complete(job)
		r.Reopen()
		seen := make(chan trace.SpanContext, 1)
		et.Must(engine.Handle(r.Engine, engine.HandlerConfig{Type: "b"}, func(ctx context.Context, _ struct{}) (struct{}, error) {
			seen <- trace.SpanContextFromContext(ctx)
			return struct{}{}, nil
		}))(t)
		et.Equal(t, "the span in a called process's handler", tracecontext.Stored(<-seen), callersSpan+"shop=1,other=2")
		r.MustStart("p", nil)
		et.Equal(t, "headers without a trace", fmt.Sprint(r.Take("a").Headers), "map[own:1]")
	})
}

func TestAMessageBringsItsTrace(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("started", et.Message("start", "go"), et.Task("a")), et.Process("waits", et.Message("wait", "paid"), et.Task("b")))
		publish := func(parent, name, key string) {
			et.Must(r.Publish(inSpan(t, parent), engine.Message{Name: name, CorrelationKey: key, TimeToLive: time.Hour}))(t)
		}
		publish(callersSpan, "go", "1")
		publish(sendersSpan, "go", "1") // it waits in line
		publish(sendersSpan, "paid", "early")
		r.Reopen()
		for _, want := range []string{callersSpan, sendersSpan} {
			job := r.Take("a")
			et.Equal(t, "the trace of an instance that a message starts", job.Headers["traceparent"], want)
			r.Complete(job)
		}
		r.MustStart("waits", r.Variables(`{"key":"early"}`))
		r.Reopen()
		et.Equal(t, "the trace of an instance that had none", r.Take("b").Headers["traceparent"], sendersSpan)
		et.Must(r.Start(inSpan(t, callersSpan), engine.NewInstance{ProcessID: "waits", Variables: r.Variables(`{"key":"late"}`)}))(t)
		publish(sendersSpan, "paid", "late")
		et.Equal(t, "the trace of an instance that had one", r.Take("b").Headers["traceparent"], callersSpan)
	})
}

func TestCommandsInATransactionBringTheirTrace(t *testing.T) {
	a := newApplication(t, et.Task("a"))
	a.MustDeploy(et.Process("started", et.Message("start", "go"), et.Task("b")))
	tx := a.begin()
	et.Must(a.StartInTx(inSpan(t, callersSpan, "shop=1"), tx, engine.NewInstance{ProcessID: "order"}))(t)
	et.Must(a.PublishInTx(inSpan(t, sendersSpan), tx, engine.Message{Name: "go"}))(t)
	a.Check(tx.Commit())
	et.Equal(t, "the start's", fmt.Sprint(a.Take("a").Headers), "map[traceparent:"+callersSpan+" tracestate:shop=1]")
	et.Equal(t, "the message's", fmt.Sprint(a.Take("b").Headers), "map[traceparent:"+sendersSpan+"]")
	a.exec(`SELECT belay_start('order', traceparent => 'nonsense')`)
	et.Equal(t, "headers after a malformed one", len(a.Take("a").Headers), 0)
}

func TestSpansOfTwoNodesMakeOneTree(t *testing.T) {
	t.Parallel()
	list := new(spanList)
	config := engine.Config{Database: pgtest.Database(t), Tracer: list}
	one, other, now := et.Open(t, config), et.Open(t, config), time.Now()
	pass := func(d time.Duration) { now = now.Add(d); one.Check(one.PinClock(t.Context(), now)) }
	pass(0)
	one.MustDeploy(et.Process("p", et.Task("a"), callOf("q")), et.Process("q", et.Message("wait", "paid")))
	ctx := inSpan(t, callersSpan)
	et.Must(one.Start(ctx, engine.NewInstance{ProcessID: "p", Variables: one.Variables(`{"key":"k"}`)}))(t)
	one.ReleaseJobs(one.Take("a")) // which was no attempt
	job := other.Take("a")
	pass(time.Second)
	one.Check(one.Do(ctx, engine.FailJob{Job: job.Key, Retries: 2, Message: "no answer"}))
	et.Equal(t, "the span that the worker was told", job.Headers["traceparent"], tracecontext.Stored(list.named(t, "job a").Context))
	one.Take("a")
	pass(time.Hour)
	one.Complete(other.Take("a"))
	pass(time.Minute)
	et.Must(other.Publish(inSpan(t, sendersSpan), engine.Message{Name: "paid", CorrelationKey: "k"}))(t)
	et.Equal(t, "spans", "\n"+list.tree(trace.SpanContextFromContext(ctx).SpanID(), ""), `
p 1h1m1s completed
  start 0s completed
  a 1h0m1s completed
    job a 1s failed failed no answer
    job a 1h0m0s timed out timeout
    job a 0s completed
  call 1m0s completed
    q 1m0s completed
      start 0s completed
      wait 1m0s completed
        message paid 0s
      end 0s completed
  end 0s completed
`)
	et.Equal(t, "number of spans", len(list.all()), 13)
	et.Equal(t, "the message's link", tracecontext.Stored(list.named(t, "message paid").Link), sendersSpan)
}

func TestSpansTellOfFailuresAndOfNoVariable(t *testing.T) {
	list := new(spanList)
	r := et.Open(t, engine.Config{Tracer: list, DefaultHandler: "rescue"})
	r.Check(r.PinClock(t.Context(), time.Now()))
	r.MustDeploy(et.Process("p", et.Step{ID: "a", XML: `<serviceTask id="a"><extensionElements><zeebe:taskDefinition type="a" retries="1"/></extensionElements></serviceTask>`}),
		et.Process("rescue", et.Task("help")), et.Process("sleeps", et.Step{ID: "nap", XML: et.Timer("nap", "=when").XML}))
	secret := r.Variables(`{"when":"private"}`)
	et.Must(engine.Handle(r.Engine, engine.HandlerConfig{Type: "a"}, func(context.Context, struct {
		When time.Time `json:"when"`
	}) (none struct{}, _ error) {
		return none, nil
	}))(t)
	instance := r.MustStart("p", secret)
	help := r.Take("help")
	r.Check(r.Do(t.Context(), engine.InterveneInstance{Instance: instance, Action: "terminate"}))
	r.Complete(help)
	et.Equal(t, "spans", "\n"+list.tree(trace.SpanID{}, ""), `
p 0s terminated
  start 0s completed
  action terminate 0s
  a 0s terminated
    job a 0s failed failed the variables do not fit the Go type
    incident 0s JOB_NO_RETRIES
    action start handler 0s
  rescue 0s completed
    start 0s completed
    help 0s completed
      job help 0s completed
    end 0s completed
`)
	r.MustStart("sleeps", secret)
	incidents := et.Must(r.SearchIncidents(t.Context(), engine.Query{}))(t).Items
	et.Equal(t, "incidents that quote the variable", strings.Count(fmt.Sprint(incidents), "private") >= 2, true)
	et.Equal(t, "a span quotes it", strings.Contains(fmt.Sprint(list.all()), "private"), false)
}

func TestATraceThatIsNotSampledIsOnlyPassedOn(t *testing.T) {
	list := new(spanList)
	r := et.Open(t, engine.Config{Tracer: list})
	r.MustDeploy(et.Process("p", et.Task("a")))
	et.Must(r.Start(inSpan(t, strings.TrimSuffix(callersSpan, "01")+"00"), engine.NewInstance{ProcessID: "p"}))(t)
	job := r.Take("a")
	r.Complete(job)
	given := tracecontext.Read(job.Headers["traceparent"])
	et.Equal(t, "trace, sampling and spans", fmt.Sprint(given.TraceID(), given.IsSampled(), len(list.all())), callersTrace+" false 0")
}

func TestNoSpanLeavesWithoutItsCommit(t *testing.T) {
	t.Parallel()
	list, address := new(spanList), pgtest.Database(t)
	r := et.Open(t, engine.Config{Database: address, Tracer: list})
	r.MustDeploy(et.Process("p"))
	db := et.Must(sql.Open("postgres", address))(t)
	defer db.Close()
	et.Must(db.Exec(`ALTER TABLE belay_history ADD CONSTRAINT refuses CHECK (false)`))(t)
	_, err := r.Start(t.Context(), engine.NewInstance{ProcessID: "p"})
	et.Equal(t, "error and spans", fmt.Sprint(engine.CodeOf(err), " ", len(list.all())), "UNAVAILABLE 0")
	et.Must(db.Exec(`ALTER TABLE belay_history DROP CONSTRAINT refuses`))(t)
	r.Reopen()
	r.MustStart("p", nil)
	et.Equal(t, "spans", len(list.all()), 3)
}

func TestTheEngineLinksNoExporter(t *testing.T) {
	for _, path := range strings.Fields(string(et.Must(exec.Command("go", "list", "-deps", ".", "../connectors").Output())(t))) {
		for _, heavy := range []string{"otel/sdk", "otel/exporters", "opentelemetry.io/proto", "opentelemetry.io/auto", "google.golang.org/grpc", "prometheus"} {
			et.Equal(t, "the library links "+path, strings.Contains(path, heavy), false)
		}
	}
}

func TestARefusedAnswerStaysOutOfSpans(t *testing.T) {
	for _, answer := range []engine.JobFunc{
		func(context.Context, *engine.ActivatedJob) (engine.Command, error) {
			_, err := engine.VariablesOf(map[string]any{"visits": map[string]any{"private": time.Second}})
			return nil, err
		},
		func(_ context.Context, job *engine.ActivatedJob) (engine.Command, error) {
			return engine.CompleteJob{Job: job.Key, Variables: engine.Variables{{Name: "private", JSON: []byte("private")}}}, nil
		},
	} {
		list := new(spanList)
		r := et.Open(t, engine.Config{Tracer: list, DefaultHandler: "rescue"})
		r.MustDeploy(et.Process("p", et.Task("a")), et.Process("rescue", et.Task("help")))
		et.Must(r.HandleJobs(engine.HandlerConfig{Type: "a"}, nil, answer))(t)
		r.MustStart("p", nil)
		help := r.Take("help")
		et.Equal(t, "the failure quotes the answer", strings.Contains(string(help.Variables.JSON()), "private"), true)
		r.Complete(help)
		if got := fmt.Sprint(list.named(t, "job a")); strings.Contains(got, "private") {
			t.Errorf("got %s", got)
		}
	}
}
