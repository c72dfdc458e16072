package engine_test

import (
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

func TestTheBacklogOutlastsARestart(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		ctx, began := t.Context(), time.Now().Truncate(time.Second)
		r.Check(r.PinClock(ctx, began))
		r.MustDeploy(et.Process("p", callOf("q")), et.Process("q", et.Task("a")))
		for range 4 {
			r.MustStart("p", nil)
		}
		failed, retried := r.Take("a"), r.Take("a")
		r.Check(r.PinClock(ctx, began.Add(time.Minute)))
		r.Check(r.Do(ctx, engine.FailJob{Job: failed.Key}))
		r.Check(r.Do(ctx, engine.FailJob{Job: retried.Key, Retries: 1})) // it is first in line, but has waited least
		r.Check(r.Do(ctx, engine.Cancel{Instance: r.MustStart("p", nil)}))
		q := r.Stats(ctx).Processes["q"]
		et.Equal(t, "the called process's counts", fmt.Sprint(q.Started, q.Terminated, q.Failed, *q.Jobs["a"], q.Incidents), "5 1 0 {5 2 0 2 0 0} map[abort:1]")
		r.Reopen()
		b := et.Must(r.Backlog(ctx))(t)
		et.Equal(t, "the backlog", fmt.Sprint(b.Jobs["a"].Count, b.At.Sub(b.Jobs["a"].Since), b.Incidents, b.LateTimers, b.LateSince.IsZero()), "3 1m0s map[p:0 q:1] 0 true")
	})
}

func TestComputedJobTypesAreBoundedInCounts(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		each := et.EachTask("each")
		each.XML = strings.Replace(each.XML, `type="each"`, `type="=string(item)"`, 1)
		r.MustDeploy(et.Process("many", each), et.Process("p", et.Task("a")))
		items := make([]int, 1200)
		for i := range items {
			items[i] = i
		}
		r.MustStart("many", et.Must(engine.VariablesOf(map[string][]int{"items": items}))(t))
		r.Check(r.Settle(r.Context()))
		r.MustStart("p", nil)
		r.MustStart("p", nil)
		counts, waiting := r.Stats(t.Context()).Processes, et.Must(r.Backlog(t.Context()))(t).Jobs
		et.Equal(t, "counters", fmt.Sprint(len(counts["many"].Jobs), counts["many"].Jobs[api.OtherName].Created, counts["p"].Jobs["a"].Created), "101 1100 2")
		et.Equal(t, "gauges", fmt.Sprint(len(waiting), waiting[api.OtherName].Count, waiting["a"].Count), "1001 201 2")
	})
}

func TestATimerThatCannotFireIsLate(t *testing.T) {
	t.Parallel()
	address, ctx, began := pgtest.Database(t), t.Context(), time.Now().Truncate(time.Second)
	r, db := et.Open(t, engine.Config{Database: address}), et.Must(sql.Open("postgres", address))(t)
	defer db.Close()
	r.Check(r.PinClock(ctx, began))
	r.MustDeploy(et.Process("p", et.Timer("nap", "PT1M")))
	r.MustStart("p", nil)
	et.Equal(t, "late timers before their time", et.Must(r.Backlog(ctx))(t).LateTimers, 0)
	frozen := et.Must(db.Begin())(t) // as a node that has stopped in a transaction
	et.Must(frozen.Exec(`SELECT 1 FROM belay_root FOR UPDATE`))(t)
	et.Must(db.Exec(`UPDATE belay_setting SET value = value + 180000 WHERE name = 'clock'`))(t)
	b := et.Must(r.Backlog(ctx))(t)
	et.Equal(t, "late timers", fmt.Sprint(b.LateTimers, b.At.Sub(b.LateSince)), "1 2m0s")
	r.Check(frozen.Rollback())
	r.Check(r.Settle(r.Context()))
	et.Equal(t, "late timers in the end", et.Must(r.Backlog(ctx))(t).LateTimers, 0)
}
