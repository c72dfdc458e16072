package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestALargeListIsReadWholeWhileItsItemsAreSetAndAfterwards(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		const n = 12
		r.MustDeploy(et.Process("p", et.EachTask("work")))
		instance := r.MustStart("p", r.Variables(`{"items":[%s0],"early":%q}`, strings.Repeat("0,", n-1), strings.Repeat("e", 9000)))
		expect := func(name, want string) {
			t.Helper()
			found := et.Must(r.SearchVariables(t.Context(), engine.Query{Filter: engine.Filter{api.Equal("name", name)}}))(t).Items
			r.Check(r.CompleteValues(t.Context(), found))
			for _, v := range found {
				if v.Value != want {
					t.Fatalf("%s of scope %d: got %d bytes, want %d", name, v.ScopeKey, len(v.Value), len(want))
				}
			}
			et.Equal(t, "whether it is found", len(found) > 0, true)
		}
		results, jobs := strings.Fields(strings.Repeat("null ", n)), r.Ready("work")
		for i := range n {
			at := i * 5 % n
			results[at] = fmt.Sprintf("%q", strings.Repeat(fmt.Sprint(at), 3000))
			r.Check(r.Do(t.Context(), engine.CompleteJob{Job: jobs[at].Key, Variables: r.Variables(`{"result":%s}`, results[at])}))
			expect("results", "["+strings.Join(results, ",")+"]")
		}
		r.Result(instance)
		expect("early", fmt.Sprintf("%q", strings.Repeat("e", 9000)))
	})
}

func TestADefinitionTooLargeForTheLoopIsCompiledBesideIt(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		padded := et.Task("work")
		padded.Root = "<!--" + strings.Repeat(" ", 200_000) + "-->"
		call := et.Step{ID: "call", XML: `<callActivity id="call"><extensionElements><zeebe:calledElement processId="large"/></extensionElements></callActivity>`}
		r.MustDeploy(et.Process("large", padded), et.Process("caller", call))
		for _, process := range []string{"large", "caller"} {
			r.Reopen()
			instance := r.MustStart(process, r.Variables(`{"a":1}`))
			job := r.Take("work")
			r.Reopen()
			r.Complete(job)
			et.Equal(t, "the result", r.Result(instance), `{"a":1}`)
		}
	})
}
