package engine_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/seam"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// The loop writes a few variables itself, and puts thousands off. The outcome must be the same.
var fewAndThousands = []int{10, 3000}

// oldAndMore is x = "old", and so many other variables.
func oldAndMore(r *et.Rig, n int) engine.Variables {
	var others strings.Builder
	for i := range n {
		fmt.Fprintf(&others, `"v%d":1,`, i)
	}
	return r.Variables(`{%s"x":"old"}`, others.String())
}

func TestAStepThatIsPutOffStaysBeforeItsSiblings(t *testing.T) {
	fork := et.Step{ID: "fork", XML: `<parallelGateway id="fork"/>`, Beside: et.Flow("fork", "call") +
		`<callActivity id="call"><extensionElements><zeebe:calledElement processId="child"/></extensionElements></callActivity>`}
	script := et.Step{ID: "set", XML: `<scriptTask id="set"><extensionElements><zeebe:script expression='="new"' resultVariable="x"/></extensionElements></scriptTask>`}
	for _, n := range fewAndThousands {
		r := et.Open(t, engine.Config{})
		r.MustDeploy(et.Process("child", et.Task("inner")), et.Process("p", et.Task("first"), fork, script))
		r.MustStart("p", oldAndMore(r, n))
		r.Complete(r.Take("first"))
		r.Check(r.Settle(r.Context()))
		et.Equal(t, fmt.Sprint("x in the child, beside ", n), string(r.Take("inner").Variables.Get("x")), `"old"`)
	}
}

func TestNoBoundaryEventDiscardsAResultThatWasPutOff(t *testing.T) {
	receive := et.Step{
		ID: "wait", XML: `<receiveTask id="wait" messageRef="wait-message"/>`, Root: et.Message("wait", "m").Root + et.Message("stop", "stop").Root,
		Beside: `<boundaryEvent id="stop" attachedToRef="wait"><messageEventDefinition messageRef="stop-message"/></boundaryEvent>`,
	}
	for _, n := range fewAndThousands {
		r, laneIsFree := et.Open(t, engine.Config{}), make(chan struct{})
		withSeams(r, seam.Set{Pause: func(ctx context.Context, at seam.Point) {
			if seam.NameOf(ctx) == "step" && at == seam.BeforeQueue {
				<-laneIsFree
			}
		}})
		r.MustDeploy(et.Process("p", receive, et.Task("next")))
		for _, key := range []string{"1", "2"} {
			r.MustStart("p", r.Variables(`{"key":%q}`, key))
			et.Must(r.Correlate(r.Context(), engine.Message{Name: "m", CorrelationKey: key, Variables: oldAndMore(r, n)}))(t)
		}
		et.Must(r.Publish(r.Context(), engine.Message{Name: "stop", CorrelationKey: "2"}))(t)
		close(laneIsFree)
		r.Check(r.Settle(r.Context()))
		et.Equal(t, fmt.Sprint("instances that went on with ", n), len(r.Ready("next")), 2)
	}
}

func TestAConditionSeesWhatAStepHasWrittenBeforeItWasPutOff(t *testing.T) {
	fork := et.Step{ID: "fork", XML: `<parallelGateway id="fork"/>`, Beside: et.Flow("fork", "pick") +
		`<adHocSubProcess id="pick"><extensionElements><zeebe:ioMapping><zeebe:output source="=count(list)" target="found"/></zeebe:ioMapping>` +
		`<zeebe:adHoc activeElementsCollection='=["inner"]' outputCollection="results" outputElement="=upper case(text)"/></extensionElements>` + et.Task("inner").XML + `</adHocSubProcess>`}
	wait := et.Step{ID: "wait", XML: `<intermediateCatchEvent id="wait"><conditionalEventDefinition><condition>=results != null</condition></conditionalEventDefinition></intermediateCatchEvent>`}
	for _, n := range []int{10, 1_000_000} {
		r := et.Open(t, engine.Config{})
		r.MustDeploy(et.Process("p", fork, wait, et.Task("next")))
		r.MustStart("p", r.Variables(`{"text":%q,"list":[%s0]}`, strings.Repeat("x", 5000), strings.Repeat("0,", n)))
		r.Complete(r.Take("inner"))
		et.Equal(t, fmt.Sprint("events beside a list of ", n), len(r.Ready("next")), 1)
	}
}

func TestAJobIsReleasedOnceWhileAnotherOfTheSameReleaseWaits(t *testing.T) {
	r := et.Open(t, engine.Config{})
	withSeams(r, seam.Set{Sizes: seam.Sizes{ChangesPerPiece: 10}})
	r.MustDeploy(et.Process("p", et.Task("free")), et.Process("q", et.Task("busy")))
	r.MustStart("p", nil)
	instance := r.MustStart("q", nil)
	free, busy := r.Take("free"), r.Take("busy")
	r.Check(r.Do(r.Context(), engine.SetVariables{Element: instance, Variables: oldAndMore(r, 2000)}))
	r.ReleaseJobs(free, busy)
	r.Take("free")
	r.Take("busy")
	et.Equal(t, "times that it is offered again", len(r.Ready("free")), 0)
}

func TestABulkyRetryThatFailsAgainCountsAsFailedInItsBatch(t *testing.T) {
	r := et.Open(t, engine.Config{})
	withSeams(r, littleIsStoredApart)
	r.MustDeploy(et.Process("p", et.Task("work", inputs("assert(limit, limit > 0)", "most"))))
	r.MustStart("p", r.Variables(`{"limit":0}`))
	retry := engine.NewBatch{Filter: engine.BatchFilter{ProcessID: "p"}, Command: engine.RetryIncident{Variables: bulk(r, "text")}}
	batch := et.Must(r.StartBatch(r.Context(), retry))(t)
	et.Equal(t, "the batch", batchProgress(r, batch.Key), "PARTIALLY_COMPLETED: 0 done, 0 skipped, 1 failed of 1")
}

func TestASlowMachineDoesNotCutAnActivationShort(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		var reads atomic.Int64
		withSeams(r, seam.Set{Clock: func() time.Time { return time.Now().Add(time.Duration(reads.Add(1)) * 10 * time.Millisecond) }})
		r.MustDeploy(et.Process("p", et.EachTask("work")))
		r.MustStart("p", r.Variables(`{"items":[1,2,3,4,5,6]}`))
		et.Equal(t, "jobs in one answer", len(et.Must(r.ActivateJobs(r.Context(), et.Request("work", 6), time.Minute))(t)), 6)
	})
}

func TestADeletionThatWaitsForRowsToBeIndexedGoesOn(t *testing.T) {
	const finished = 200
	r := et.Open(t, engine.Config{})
	withSeams(r, seam.Set{Sizes: seam.Sizes{ChangesPerPiece: 10, ItemsPerStep: 1}})
	r.MustDeploy(et.Process("old"), et.Process("p", et.Task("work")))
	for range finished {
		r.MustStart("old", nil)
	}
	many := oldAndMore(r, 1000)
	batch := et.Must(r.StartBatch(r.Context(), engine.NewBatch{Filter: engine.BatchFilter{ProcessID: "old"}, Delete: true}))(t)
	r.MustStart("p", many)
	et.Equal(t, "the batch", batchProgress(r, batch.Key), fmt.Sprintf("COMPLETED: %d done, 0 skipped, 0 failed of %[1]d", finished))
}
