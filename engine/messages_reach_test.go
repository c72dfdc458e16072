package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// manyProcesses is more than share one of SQLite's statements.
const manyProcesses = 20

func deployAlike(r *et.Rig, steps ...et.Step) {
	for i := range manyProcesses {
		r.MustDeploy(et.Process(fmt.Sprint("p", i), steps...))
	}
}

func TestAMessageReachesTheOldestInstanceOfEachOfManyProcesses(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		deployAlike(r, et.Message("wait", "m"), et.Task("work"))
		for n := range 3 {
			for i := range manyProcesses {
				r.MustStart(fmt.Sprint("p", i), r.Variables(`{"key":"k","n":%d}`, n))
			}
		}
		for n := range 3 {
			r.Reopen()
			et.Must(r.Correlate(r.Context(), engine.Message{Name: "m", CorrelationKey: "k"}))(t)
			jobs := r.Ready("work")
			et.Equal(t, "processes reached", len(jobs), manyProcesses)
			for _, job := range jobs {
				et.Equal(t, "the instance", string(job.Variables.Get("n")), fmt.Sprint(n))
			}
			r.Complete(jobs...)
		}
	})
}

func TestAMessageWaitsInLineOnlyWhereItsKeyIsTaken(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		deployAlike(r, et.Message("start", "m"), et.Task("work"))
		m := engine.Message{Name: "m", CorrelationKey: "k", TimeToLive: time.Hour}
		et.Must(r.Publish(r.Context(), m))(t)
		first := r.Ready("work")
		r.Complete(first[:5]...)
		et.Must(r.Publish(r.Context(), m))(t)
		et.Equal(t, "started at once", len(r.Ready("work")), 5)
		r.Complete(first[5:]...)
		et.Equal(t, "started from the line", len(r.Ready("work")), manyProcesses-5)
		wantSound(t, r.Config)
	})
}

func TestAMessageWithAKeyStartsAProcessOnceThoughTwoEventsHaveItsName(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		start, other := et.Message("start", "m"), et.Message("other", `="m"`)
		start.Root += strings.ReplaceAll(other.Root, `\"`, "&quot;")
		start.Beside = strings.ReplaceAll(other.XML, "intermediateCatchEvent", "startEvent") + et.Flow("other", "work")
		r.MustDeploy(et.Process("p", start, et.Task("work")))
		et.Must(r.Correlate(r.Context(), engine.Message{Name: "m", CorrelationKey: "k"}))(t)
		et.Equal(t, "instances", len(r.Ready("work")), 1)
	})
}

func TestWhatWouldReachTooManyProcessesIsRefused(t *testing.T) {
	publish := func(r *et.Rig) error {
		_, err := r.Publish(r.Context(), engine.Message{Name: "m", CorrelationKey: "k"})
		return err
	}
	condition := et.Step{ID: "start", XML: `<startEvent id="start"><conditionalEventDefinition><condition>=true</condition></conditionalEventDefinition></startEvent>`}
	for name, c := range map[string]struct {
		first et.Step
		reach func(*et.Rig) error
	}{
		"subscribers": {et.Message("wait", "m"), publish},
		"starts":      {et.Message("start", "m"), publish},
		"conditions": {condition, func(r *et.Rig) error {
			_, _, err := r.EvaluateConditions(r.Context(), 0, nil)
			return err
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := et.Open(t, engine.Config{Folder: t.TempDir(), Limits: engine.Limits{MaxReach: manyProcesses - 1}})
			deployAlike(r, c.first, et.Task("work"))
			for i := 0; i < manyProcesses && c.first.ID == "wait"; i++ {
				r.MustStart(fmt.Sprint("p", i), r.Variables(`{"key":"k"}`))
			}
			err := c.reach(r)
			et.Equal(t, fmt.Sprint("a refusal by name, given ", err), engine.CodeOf(err) == engine.InvalidArgument && strings.Contains(err.Error(), "(MaxReach)"), true)
			et.Equal(t, "processes reached", len(r.Ready("work")), 0)

			r.Config.Limits.MaxReach = manyProcesses
			r.Reopen()
			r.Check(c.reach(r))
			et.Equal(t, "processes reached at the limit", len(r.Ready("work")), manyProcesses)
		})
	}
}
