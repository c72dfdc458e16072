package engine_test

import (
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/seam"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestBufferedMessagesAreTakenOldestFirstAndOncePerProcess(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Message("wait", "m")), et.Process("q", et.Message("wait", "m")))
		for n := range 3 {
			et.Must(r.Publish(t.Context(), engine.Message{Name: "m", CorrelationKey: "k", TimeToLive: time.Hour, Variables: r.Variables(`{"n":%d}`, n)}))(t)
		}
		for _, process := range []string{"p", "q"} {
			for n := range 3 {
				et.Equal(t, "result", r.Result(r.MustStart(process, r.Variables(`{"key":"k"}`))), fmt.Sprintf(`{"key":"k","n":%d}`, n))
			}
			r.Reopen()
			waiting := r.MustStart(process, r.Variables(`{"key":"k"}`))
			et.Equal(t, "active elements of a fourth instance", len(et.Must(r.Position(t.Context(), waiting, 9))(t).Tokens), 2)
		}
	})
}

func TestAnyTextCanBeACorrelationKeyOrAMessageID(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Message("wait", "m")))
		var long strings.Builder
		for n := range 5000 {
			fmt.Fprint(&long, n*n) // does not compress
		}
		for json, key := range map[string]string{`a\u0000b`: "a\x00b", `a\ufffdb`: "a\ufffdb", `'; --?`: `'; --?`, long.String(): long.String()} {
			instance := r.MustStart("p", r.Variables(`{"key":"%s"}`, json))
			m := engine.Message{Name: "m", CorrelationKey: key, ID: key, TimeToLive: time.Hour}
			et.Equal(t, "instance", et.Must(r.Publish(t.Context(), m))(t).Instance, instance)
			_, err := r.Publish(t.Context(), m)
			et.Equal(t, "code of a repeat", engine.CodeOf(err), engine.AlreadyExists)
			et.Must(r.History(t.Context(), instance, engine.HistoryQuery{}))(t) // which indexes it
		}
	})
}

func TestMessagesWithOneKeyStartOneInstanceAtATime(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Message("start", "m"), et.Task("a")))
		r.Check(r.PinClock(t.Context(), time.Unix(1000, 0)))
		for n, lifetime := range []time.Duration{time.Hour, time.Hour, time.Second, time.Hour} {
			et.Must(r.Publish(t.Context(), engine.Message{Name: "m", CorrelationKey: "k", TimeToLive: lifetime, Variables: r.Variables(`{"n":%d}`, n)}))(t)
		}
		r.Check(r.PinClock(t.Context(), time.Unix(1002, 0)))
		for _, n := range []string{"0", "1", "3"} {
			jobs := r.Ready("a")
			et.Equal(t, "running instances", len(jobs), 1)
			et.Equal(t, "message", string(jobs[0].Variables.Get("n")), n)
			r.Reopen()
			r.Complete(jobs...)
		}
		et.Equal(t, "running instances at the end", len(r.Ready("a")), 0)
		et.Must(r.Correlate(t.Context(), engine.Message{Name: "m", CorrelationKey: "k"}))(t)
	})
}

func TestAMessageInLineThatIsTooLargeByNowIsPassedOver(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Message("start", "m"), et.Task("a")))
		for _, text := range []string{"first", strings.Repeat("x", 2000), "third"} {
			et.Must(r.Publish(t.Context(), engine.Message{Name: "m", CorrelationKey: "k", TimeToLive: time.Hour, Variables: r.Variables(`{"text":%q}`, text)}))(t)
		}
		r.Config.Limits.MaxVariableBytes = 1000
		r.Reopen()
		r.Complete(r.Take("a"))
		et.Equal(t, "next message", string(r.Take("a").Variables.Get("text")), `"third"`)
	})
}

func TestAWideSignalReachesItsSubscribersOnceAcrossARestart(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Signal("first", "s"), et.Task("a"), et.Signal("second", "s"), et.Task("b")))
		subscribers := *wideSignal
		startMany(r, "p", subscribers)
		et.Must(r.Broadcast(t.Context(), "s", nil))(t)
		r.Reopen()
		late := r.MustStart("p", nil)
		jobs := r.Ready("a")
		et.Equal(t, "instances reached", len(jobs), subscribers)
		et.Equal(t, "element of an instance that came late", et.Must(r.Position(t.Context(), late, 9))(t).Tokens[1].Node.ID, "first")
		r.Complete(jobs[0])
		et.Equal(t, "instances reached twice", len(r.Ready("b")), 0)
	})
}

// The iterations' second subscriptions have higher keys than all the first ones, and so lie ahead of the listing.
func TestASignalThatIsListedInPartsPassesLaterSubscriptionsBy(t *testing.T) {
	first, second := et.Signal("first", "s"), et.Signal("second", "s")
	twice := et.Step{ID: "each", Root: first.Root + second.Root, XML: `<subProcess id="each"><multiInstanceLoopCharacteristics><extensionElements>` +
		`<zeebe:loopCharacteristics inputCollection="=for i in 1..20 return i"/></extensionElements></multiInstanceLoopCharacteristics>` +
		`<startEvent id="in"/>` + first.XML + second.XML + et.Task("a").XML + et.Task("b").XML +
		et.Flow("in", "first") + et.Flow("first", "a") + et.Flow("first", "second") + et.Flow("second", "b") + `</subProcess>`}
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		withSeams(r, seam.Set{Sizes: seam.Sizes{ItemsPerStep: 1}})
		r.MustDeploy(et.Process("p", twice))
		r.MustStart("p", nil)
		et.Must(r.Broadcast(t.Context(), "s", nil))(t)
		et.Equal(t, "reached once and twice by the first signal", fmt.Sprint(len(r.Ready("a")), len(r.Ready("b"))), "20 0")
		et.Must(r.Broadcast(t.Context(), "s", nil))(t)
		et.Equal(t, "reached by the second", len(r.Ready("b")), 20)
	})
}

func TestAFullInstanceRefusesLargeMessagesButKnowsARepeat(t *testing.T) {
	r := et.Open(t, engine.Config{Limits: engine.Limits{MaxVariableBytes: 10_000}})
	work, note := et.Task("work"), et.Message("note", "m")
	work.Root, work.Beside = note.Root, `<boundaryEvent id="note" attachedToRef="work" cancelActivity="false"><messageEventDefinition messageRef="note-message"/></boundaryEvent>`
	r.MustDeploy(et.Process("p", work))
	r.Check(r.Do(t.Context(), engine.InterveneInstance{Instance: r.MustStart("p", r.Variables(`{"key":"k"}`)), Action: "suspend"}))
	var codes []string
	for _, id := range []string{"1", "2", "3", "2"} {
		_, err := r.Publish(t.Context(), engine.Message{Name: "m", CorrelationKey: "k", ID: id, TimeToLive: time.Hour, Variables: r.Variables(`{"x":%q}`, strings.Repeat("x", 6000))})
		codes = append(codes, fmt.Sprint(err != nil, " ", api.CodeOf(err) == api.AlreadyExists))
	}
	et.Equal(t, "refused, and as a repeat", strings.Join(codes, ", "), "false false, false false, true false, true true")
}

func TestABufferedMessageThatFindsNoRoomIsTakenOnceItsIncidentIsRetried(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.Config.Limits.MaxVariableBytes = 10_000
		r.Reopen()
		work := et.Task("work")
		work.Root, work.Beside = et.Message("note", "m").Root, et.Task("noted").XML+et.Flow("note", "noted")+
			`<boundaryEvent id="note" attachedToRef="work" cancelActivity="false"><messageEventDefinition messageRef="note-message"/></boundaryEvent>`
		r.MustDeploy(et.Process("p", work))
		for range 4 {
			et.Must(r.Publish(t.Context(), engine.Message{Name: "m", CorrelationKey: "k", TimeToLive: time.Hour, Variables: r.Variables(`{"x":%q}`, strings.Repeat("x", 6000))}))(t)
		}
		instance := r.MustStart("p", r.Variables(`{"key":"k","filling":%q}`, strings.Repeat("x", 6000)))
		r.Check(r.Settle(r.Context()))
		et.Equal(t, "messages taken", len(found(r, r.SearchCorrelatedMessages)), 2)
		incident := found(r, r.SearchIncidents, api.Equal("elementId", "work"))[0]
		et.Equal(t, "it names the limit", strings.Contains(incident.Message, "MaxVariableBytes"), true)

		r.Check(r.Do(t.Context(), engine.SetVariables{Element: instance, Variables: r.Variables(`{"filling":""}`)}))
		for _, waiting := range found(r, r.SearchIncidents, api.Equal("elementId", "note")) {
			r.Check(r.Do(t.Context(), engine.RetryIncident{Incident: waiting.Key}))
		}
		r.Check(r.Do(t.Context(), engine.RetryIncident{Incident: incident.Key}))
		et.Equal(t, "messages handled", len(r.Ready("noted")), 4)
	})
}

var wideSignal = flag.Int("subscribers", 1500, "the number of instances that wait for the wide signal")

// startMany starts instances side by side, so that they share commits.
func startMany(r *et.Rig, process string, count int) {
	const callers = 100
	var started sync.WaitGroup
	for caller := range callers {
		started.Go(func() {
			for n := caller; n < count; n += callers {
				if _, err := r.Start(r.T.Context(), engine.NewInstance{ProcessID: process}); err != nil {
					r.T.Error(err)
				}
			}
		})
	}
	started.Wait()
}

func TestANewMessageDoesNotPassThoseThatAnInstanceIsStillTaking(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Message("wait", "m"), et.Step{
			ID: "again", XML: `<exclusiveGateway id="again" default="again-end"/>`,
			Beside: `<sequenceFlow id="back" sourceRef="again" targetRef="wait"><conditionExpression>=more</conditionExpression></sequenceFlow>`,
		}))
		publish := func(more bool) {
			et.Must(r.Publish(t.Context(), engine.Message{Name: "m", CorrelationKey: "k", TimeToLive: time.Hour, Variables: r.Variables(`{"more":%t}`, more)}))(t)
		}
		const buffered = 500 // more than one commit takes
		var senders sync.WaitGroup
		for range buffered {
			senders.Go(func() { publish(true) })
		}
		senders.Wait()
		instance := r.MustStart("p", r.Variables(`{"key":"k"}`))
		publish(false)
		r.Result(instance)
		taken := et.Must(r.SearchCorrelatedMessages(t.Context(), engine.Query{}))(t)
		et.Equal(t, "messages taken up to the last", taken.Total, buffered+1)
	})
}
