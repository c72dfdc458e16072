package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

var reportStart = time.Date(2040, 3, 1, 9, 0, 0, 0, time.UTC)

// saga reserves and charges. If the charge is declined, it releases what it has reserved.
func saga() engine.Resource {
	reserve, charge := et.Task("reserve"), et.Task("charge")
	reserve.XML += `<boundaryEvent id="undoable" attachedToRef="reserve"><compensateEventDefinition/></boundaryEvent>` +
		strings.Replace(et.Task("release").XML, " ", ` isForCompensation="true" `, 1) + `<association id="a" sourceRef="undoable" targetRef="release"/>`
	charge.XML += `<boundaryEvent id="declined" attachedToRef="charge"><errorEventDefinition/></boundaryEvent>` +
		`<endEvent id="canceled" name="Order canceled"><compensateEventDefinition/></endEvent>` + et.Flow("declined", "canceled")
	return et.Process("saga", reserve, charge)
}

func pass(r *et.Rig, d time.Duration) {
	r.Check(r.PinClock(r.Context(), et.Must(r.Now(r.Context()))(r.T).Add(d)))
}

// runSagas has one order shipped after a retry, one declined, and one canceled by a person after an incident.
func runSagas(r *et.Rig) (shipped, declined, stuck engine.Key) {
	ctx := r.Context()
	r.Check(r.PinClock(ctx, reportStart))
	r.MustDeploy(saga())
	shipped = r.MustStart("saga", nil)
	pass(r, 2*time.Second)
	job := r.Take("reserve")
	pass(r, 3*time.Second)
	r.Check(r.Do(ctx, api.UpdateJob{Job: job.Key, Timeout: new(time.Hour)}))
	r.Reopen()
	pass(r, 4*time.Second)
	r.Complete(job)
	r.Check(r.Do(ctx, api.FailJob{Job: r.Take("charge").Key, Retries: 1, Message: "busy"}))
	r.Complete(r.Take("charge"))

	declined = r.MustStart("saga", nil)
	r.Complete(r.Take("reserve"))
	r.Check(r.Do(ctx, api.ThrowError{Job: r.Take("charge").Key, Code: "declined", Message: "no funds"}))
	r.Complete(r.Take("release"))

	stuck = r.MustStart("saga", nil)
	r.Check(r.Do(ctx, api.FailJob{Job: r.Take("reserve").Key, Message: "down"}))
	pass(r, time.Minute)
	r.Check(r.Do(ctx, api.Cancel{Instance: stuck}))
	return shipped, declined, stuck
}

func told(report api.Report) string {
	lines := []string{fmt.Sprint(report.InstanceFigures, report.Time, report.Outcomes)}
	for _, e := range report.Elements {
		if e.Type == "SERVICE_TASK" {
			lines = append(lines, fmt.Sprint(e.ElementID, " ", e.Time.Count, e.Canceled, e.Time.P95, e.Waiting, e.Working, e.Retries, e.Failures, e.Incidents, e.Compensations))
		}
	}
	slices.Sort(lines[1:])
	return strings.Join(lines, "\n")
}

const sagaFigures = `{3 2 1 1} {2 0s 9s 4.5s} [{canceled Order canceled COMPLETED {1 0s 0s 0s}} {end  COMPLETED {1 9s 9s 9s}} {  TERMINATED {1 1m0s 1m0s 1m0s}}]
charge 2 1 0s {3 0s 0s 0s} {3 0s 0s 0s} 1 2 0 0
release 1 0 0s {1 0s 0s 0s} {1 0s 0s 0s} 0 0 0 0
reserve 3 1 1m0s {3 0s 2s 666ms} {3 0s 7s 2.333s} 0 1 1 1`

func TestAReportCountsWhatHappenedAndOutlastsItsInstances(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		shipped, declined, stuck := runSagas(r)
		report := func() api.Report { return et.Must(r.Report(t.Context(), api.ReportQuery{ProcessID: "saga"}))(t) }
		et.Equal(t, "figures", told(report()), sagaFigures)
		et.Equal(t, "timeline", fmt.Sprint(report().Step, report().Timeline[0].InstanceFigures, report().Timeline[1].InstanceFigures), "1m0s {3 2 0 1} {0 0 1 0}")
		for filter, want := range map[string]engine.Key{
			`"troubleKind": "RETRY"`: shipped, `"troubleKind": "COMPENSATION", "troubleElementId": "reserve"`: declined,
			`"troubleKind": "FAILURE", "troubleElementId": "reserve", "troubleDate": {"$gte": "2040-03-01T09:00:00Z"}`: stuck,
			`"elementId": "reserve", "elementMillis": {"$gte": 10000}`:                                                 stuck, `"millis": 9000`: shipped,
		} {
			page := searched(t, r.SearchProcessInstances, `{"filter": {%s}}`, filter)
			et.Equal(t, filter, fmt.Sprint(page.Total, page.Items[0].Key), fmt.Sprint(1, want))
		}
		wantSound(t, r.Config)

		r.Check(r.DeleteInstance(t.Context(), declined))
		r.Reopen()
		et.Equal(t, "figures after a deletion", told(report()), sagaFigures)
		et.Equal(t, "compensated instances after it", searched(t, r.SearchProcessInstances, `{"filter": {"troubleKind": "COMPENSATION"}}`).Total, 0)
		wantSound(t, r.Config)

		_, err := r.Report(t.Context(), api.ReportQuery{ProcessID: "saga", Version: 2})
		et.Equal(t, "a version that is not there", engine.CodeOf(err), engine.NotFound)
	})
}

func TestJobFiguresGroupAndFilter(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		runSagas(r)
		list := func(q api.JobFiguresQuery) (text string) {
			for q.Page.Limit = 1; ; {
				page := et.Must(r.JobFigures(t.Context(), q))(t)
				if len(page.Items) == 0 {
					return text
				}
				f := page.Items[0]
				text += fmt.Sprint("[", f.Type, f.ErrorCode, f.ErrorMessage, " ", f.Created.Count, f.Completed.Count, f.Failed.Count, f.Workers, "]")
				q.Page.After = page.EndCursor
			}
		}
		like := api.Filter{api.Where("jobType", api.Like, "re*")}
		et.Equal(t, "by type", list(api.JobFiguresQuery{By: api.JobsByType, Filter: like}), "[release 1 1 0 1][reserve 3 2 1 1]")
		et.Equal(t, "by error", list(api.JobFiguresQuery{By: api.JobsByError}), "[busy 0 0 1 1][down 0 0 1 1][declinedno funds 0 0 1 1]")
		et.Equal(t, "by worker", list(api.JobFiguresQuery{By: api.JobsByWorker}), "[ 0 4 3 1]")
		et.Equal(t, "before any", list(api.JobFiguresQuery{By: api.JobsByTime, To: reportStart}), "")
	})
}

// Each period is put together from days, hours, minutes and what has not been filed.
func TestAReportOfAnyPeriodCountsWhatLiesInIt(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		random, now := rand.New(rand.NewPCG(3, 4)), reportStart
		r.MustDeploy(et.Process("brief"))
		var starts []time.Time
		for i := range 150 {
			now = now.Add(time.Duration(random.Int64N(int64(time.Minute << random.IntN(12)))))
			r.Check(r.PinClock(t.Context(), now))
			starts = append(starts, et.Must(r.ProcessInstance(t.Context(), r.MustStart("brief", nil)))(t).StartedAt)
			if i == 70 {
				r.MustDeploy(et.Process("brief", et.Step{ID: "more", XML: `<task id="more"/>`}))
			}
		}
		for range 100 {
			from := random.IntN(len(starts))
			q := api.ReportQuery{ProcessID: "brief", From: starts[from], To: starts[from+random.IntN(len(starts)-from)]}
			report := et.Must(r.Report(t.Context(), q))(t)
			if report.From.After(q.From) || report.To.Before(q.To) || q.From.Sub(report.From) >= time.Hour || len(report.Timeline) > 102 {
				t.Fatalf("%v gives %d steps from %v to %v", q, len(report.Timeline), report.From, report.To)
			}
			for _, step := range append(report.Timeline, api.ReportStep{From: report.From, To: report.To, InstanceFigures: report.InstanceFigures}) {
				want := 0
				for _, at := range starts {
					if !at.Before(step.From) && at.Before(step.To) {
						want++
					}
				}
				et.Equal(t, fmt.Sprint("starts from ", step.From, " to ", step.To), step.Started, want)
			}
		}
		et.Equal(t, "starts of the first version", et.Must(r.Report(t.Context(), api.ReportQuery{ProcessID: "brief", Version: 1}))(t).Started, 71)
		wantSound(t, r.Config)
	})
}

func TestRetentionTakesTheErrorsOfJobsAndLeavesTheCounts(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		runSagas(r)
		r.MustStart("saga", nil)
		r.Check(r.Do(t.Context(), api.FailJob{Job: r.Take("reserve").Key, Retries: 1, Message: "old, and still running"}))
		pass(r, 48*time.Hour)
		r.Check(r.Do(t.Context(), api.FailJob{Job: r.Take("reserve").Key, Message: "recent"}))
		r.Config.Retain = 2 * time.Second
		r.Reopen()
		jobs := func(by api.JobGrouping) []api.JobFigures {
			return et.Must(r.JobFigures(t.Context(), api.JobFiguresQuery{By: by}))(t).Items
		}
		waitUntil(r, "one error is left", func() bool { return len(jobs(api.JobsByError)) == 1 })
		et.Equal(t, "that error", jobs(api.JobsByError)[0].ErrorMessage, "recent")
		et.Equal(t, "failures", jobs(api.JobsInAll)[0].Failed.Count, 5)
		wantSound(t, r.Config)
	})
}

func TestAMigratedInstanceIsFoundByTheVersionThatCountedIt(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		deploy := func(last string) engine.Key {
			return r.MustDeploy(et.Process("p", et.Task("a"), et.Task("b"), et.Task(last))).Definitions[0].Key
		}
		deploy("x")
		key := r.MustStart("p", nil)
		r.Check(r.Do(t.Context(), api.FailJob{Job: r.Take("a").Key, Retries: 1}))
		r.Complete(r.Take("a"))
		for _, last := range []string{"y", "z"} {
			r.Reopen()
			r.Check(r.Do(t.Context(), api.Migrate{Instance: key, Definition: deploy(last), Automatic: true}))
		}
		r.Complete(r.Take("b"))
		r.Complete(r.Take("z"))
		for filter, want := range map[string]int{
			`"startVersion": 1`: 1, `"startVersion": 2`: 0, `"startVersion": 3`: 0,
			`"elementId": "a", "elementVersion": 1`: 1, `"elementId": "b", "elementVersion": 1`: 0, `"elementId": "b", "elementVersion": 3`: 1,
			`"troubleKind": "RETRY", "troubleVersion": 1`: 1, `"troubleVersion": 2`: 0,
		} {
			et.Equal(t, filter, searched(t, r.SearchProcessInstances, `{"filter": {%s}}`, filter).Total, want)
		}
		wantSound(t, r.Config)
	})
}

func TestTheFiguresOfManyProcessesAreFiledInParts(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		const processes, starts = 70, 140
		var files []engine.Resource
		for i := range processes {
			files = append(files, et.Process(fmt.Sprint("p", i)))
		}
		r.MustDeploy(files...)
		for i := range starts {
			et.Must(r.ProcessInstance(t.Context(), r.MustStart(fmt.Sprint("p", i%processes), nil)))(t) // which writes a book
			// From here on, some parts are filed and some are not.
			if i >= 127 && i < 132 {
				wantSound(t, r.Config)
			}
		}
		for i := range processes {
			et.Equal(t, "starts", et.Must(r.Report(t.Context(), api.ReportQuery{ProcessID: fmt.Sprint("p", i)}))(t).Started, starts/processes)
		}
		et.Equal(t, "whether all parts are filed", rowCount(t, openTables(t, r.Config), "belay_figures_unfiled") <= starts-128, true)
	})
}
