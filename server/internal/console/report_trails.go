package console

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/text/brief"
)

// trail makes the addresses by which a report's figures lead to their instances, and trailFilter reads them.
type trail struct{ api.ReportQuery }

// minuteLayout is how addresses and fields have a time, in UTC.
const minuteLayout = "2006-01-02T15:04"

// noOutcome stands for the instances that ended at no end event. No id can be spelled so.
const noOutcome = "-"

// list gets the names of the parameters for the version and the period. Only an instance's end is sure to
// be in the version that it has now; all else is looked for among all versions, by the one that it happened under.
func (t trail) list(version, from, to string, parameters []any) string {
	if t.Version != 0 {
		parameters = append(parameters, version, t.Version)
	}
	return address(processPath(t.ProcessID), append(parameters, from, t.From.Format(minuteLayout), to, t.To.Format(minuteLayout))...) + "#instances"
}

func (t trail) started() string { return t.list("under", "startedFrom", "startedTo", nil) }

func (t trail) ended(state string, more ...any) string {
	return t.list("version", "endedFrom", "endedTo", append(more, "state", strings.ToLower(state)))
}

// during is for passes and troubles.
func (t trail) during(parameters ...any) string { return t.list("under", "from", "to", parameters) }

// time reads a parameter, which may be absent.
func (r *request) time(parameter string) (at time.Time, err error) {
	if text := r.Query(parameter); text != "" {
		if at, err = time.Parse(minuteLayout, text); err != nil {
			return at, refuse.Invalid("%q is not a time such as 2030-01-31T09:00", text)
		}
	}
	return at, nil
}

func (r *request) period(fromName, toName string) (from, to time.Time, err error) {
	if from, err = r.time(fromName); err == nil {
		to, err = r.time(toName)
	}
	return from, to, err
}

func periodText(from, to time.Time) string {
	const layout = "2 Jan 2006, 15:04"
	if from.Format(time.DateOnly) == to.Format(time.DateOnly) {
		return from.Format(layout) + " to " + to.Format("15:04 UTC")
	}
	return from.Format(layout) + " to " + to.Format(layout+" UTC")
}

// trailFilter is what the address of a trail says, beyond the state and the times of instances.
func (r *request) trailFilter() (filter engine.Filter, err error) {
	from, to, err := r.period("from", "to")
	equal := func(field, parameter string) {
		if value := r.Query(parameter); value != "" {
			filter = append(filter, api.Equal(field, value))
		}
	}
	within := func(field string) {
		if !from.IsZero() && !to.IsZero() {
			// The bound on the start is implied, and an index serves it.
			filter = append(filter, api.Where(field, api.Gte, from), api.Where(field, api.Lt, to), api.Where("startDate", api.Lt, to))
		}
	}
	took, version := "millis", "startVersion"
	switch {
	case r.Query("trouble") != "":
		equal("troubleKind", "trouble")
		equal("troubleElementId", "in")
		within("troubleDate")
		version = "troubleVersion"
	case r.Query("passed") != "":
		equal("elementId", "passed")
		within("elementEndDate")
		took, version = "elementMillis", "elementVersion"
	case r.Query("outcome") == noOutcome:
		filter = append(filter, api.Where("outcome", api.Exists, false))
	default:
		equal("outcome", "outcome")
	}
	equal(version, "under")
	if least := r.Query("slower"); least != "" {
		filter = append(filter, api.Where(took, api.Gte, least))
	}
	return filter, err
}

// trailParameters are those that only a trail has.
var trailParameters = []string{"trouble", "in", "passed", "outcome", "slower", "under", "from", "to"}

// Trail says in words how the address has narrowed a list, if a report has led to it, and links to the list without that.
func (r *request) Trail(m model) (t link) {
	switch {
	case r.Query("trouble") != "":
		article := cmp.Or(map[string]string{"INCIDENT": "an "}[r.Query("trouble")], "a ")
		if t.Text = "with " + article + words(r.Query("trouble")); r.Query("in") != "" {
			t.Text += " at " + m.Label(r.Query("in"))
		}
	case r.Query("passed") != "":
		t.Text = "that passed " + m.Label(r.Query("passed"))
	case r.Query("outcome") == noOutcome:
		t.Text = "that ended at no end event"
	case r.Query("outcome") != "":
		t.Text = "that ended at " + m.Label(r.Query("outcome"))
	case r.Query("slower") != "":
		t.Text = "that ended"
	case r.Query("under") != "":
		t.Text = "that started"
	default:
		return t
	}
	if version := r.Query("under"); version != "" {
		t.Text += " under version " + version
	}
	if millis, _ := strconv.ParseInt(r.Query("slower"), 10, 40); millis > 0 {
		t.Text += fmt.Sprintf(" in %s or more", brief.Duration(time.Duration(millis)*time.Millisecond))
	}
	if from, to, _ := r.period("from", "to"); !from.IsZero() && !to.IsZero() {
		t.Text += ", " + periodText(from, to)
	}
	t.Address = withQuery(r.Path(), r.Others(trailParameters...), nil)
	return t
}
