package console

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
)

// timeline is what has happened in an instance, newest first.
type timeline struct {
	listing[moment]
	// IsSummary is set if a history that is long to read has given way to its steps and incidents.
	IsSummary bool
}

// moment is one line of a timeline.
type moment struct {
	At time.Time
	// Day is set on the first line of each day.
	Day        string
	Text       string
	Icon, Tone string
	Decisions  []api.EvaluatedDecision
	// FailedDecision is the id of the one among them that failed.
	FailedDecision string
}

type look struct{ icon, tone string }

// looks has the entries that tell the story. The others show only when everything is asked for.
var looks = map[api.EntryType]look{
	api.ElementCompleted: {"check", "good"}, api.ElementTerminated: {"cross", "warn"}, api.ElementMigrated: {"diamond", "busy"},
	api.JobActivated: {"play", "quiet"}, api.JobFailed: {"cross", "bad"}, api.JobTimedOut: {"clock", "bad"}, api.JobErrorThrown: {"alert", "warn"},
	api.TaskCreated: {"person", "busy"}, api.TaskAssigned: {"person", "busy"}, api.TaskStarted: {"person", "busy"}, api.TaskDenied: {"person", "warn"},
	api.EventAwaited: {"clock", "quiet"}, api.EventTriggered: {"clock", "busy"}, api.DecisionMade: {"diamond", "busy"},
	api.IncidentCreated: {"alert", "bad"}, api.IncidentClosed: {"check", "busy"}, api.ActionTaken: {"undo", "warn"},
}

func lookOf(entry *engine.Entry) (l look, isNotable bool) {
	if entry.Type == api.ElementActivated && (entry.Element == entry.Instance || entry.Undoes != "") {
		return look{"play", "busy"}, true
	}
	l, isNotable = looks[entry.Type]
	return cmp.Or(l, look{"dot", "quiet"}), isNotable || entry.Actor != ""
}

func (v *instanceView) findTimeline(r *request) error {
	isLong, err := r.engine.HasLongHistory(r.ctx, v.RootKey)
	var elements []string
	if selected := r.Query("element"); selected != "" {
		elements = v.Model.within(selected)
	}
	switch {
	case err != nil:
	case !isLong || r.Query("history") == "whole":
		r.Live = r.Live && !isLong
		v.Timeline, err = r.history(v.Key, elements)
	case r.Query("show") == "failures" || elements != nil:
		// No index finds one element among many steps. Its counts stand in for them.
		v.Timeline, err = summary(r, r.engine.SearchIncidents, "incidentKey", elements, incidentMoment)
	default:
		v.Timeline, err = summary(r, r.engine.SearchElementInstances, "elementInstanceKey", nil, stepMoment)
	}
	previous := ""
	for i, m := range v.Timeline.Items {
		if day := m.At.UTC().Format("Monday, 2 January 2006 (UTC)"); day != previous {
			v.Timeline.Items[i].Day, previous = day, day
		}
	}
	return err
}

// history reads twice: to find where the page begins, and then only the page.
func (r *request) history(instance engine.Key, elements []string) (t timeline, err error) {
	below, _ := strconv.Atoi(r.Query("after"))
	show := r.Query("show")
	keep := func(entry *engine.Entry) bool {
		l, isNotable := lookOf(entry)
		isFailure := l.tone == "bad" || l.tone == "warn" || entry.Type == api.IncidentClosed
		return entry.Instance == instance && (below == 0 || entry.Number < below) && (elements == nil || slices.Contains(elements, entry.ElementID)) &&
			(show == "all" || isNotable && (show != "failures" || isFailure))
	}
	var numbers []int
	_, err = r.engine.History(r.ctx, instance, engine.HistoryQuery{Keep: func(entry *engine.Entry) bool {
		if keep(entry) {
			numbers = append(numbers, entry.Number)
		}
		return false
	}})
	if below > 0 {
		t.First = r.Here("after", "")
	}
	if err != nil || len(numbers) == 0 {
		return t, err
	}
	if len(numbers) > pageSize {
		numbers = numbers[len(numbers)-pageSize:]
		t.Next = r.Here("after", numbers[0])
	}
	entries, err := r.engine.History(r.ctx, instance, engine.HistoryQuery{After: numbers[0] - 1, Limit: len(numbers), Keep: keep})
	for _, entry := range slices.Backward(entries) {
		t.Items = append(t.Items, entryMoment(&entry))
	}
	return t, err
}

func entryMoment(entry *engine.Entry) moment {
	l, _ := lookOf(entry)
	m := moment{At: entry.At, Text: entry.Text, Icon: l.icon, Tone: l.tone}
	switch {
	case entry.Actor != "":
		m.Icon, m.Tone = "person", "busy"
	case entry.Action == bpmn.ActionIncident:
		m.Icon = "diamond"
	case entry.Type == api.DecisionMade:
		report, _ := api.ParseDecisionReport(entry.Value) // without one, the sentence stands alone
		m.Decisions, m.FailedDecision = report.Decisions, report.FailedDecisionID
	}
	return m
}

// summary makes a timeline from a search, whose cost does not follow the length of the history.
func summary[T any](r *request, search searchFor[T], keyField string, elements []string, describe func(T) moment) (timeline, error) {
	filter := engine.Filter{api.Equal("processInstanceKey", r.key())}
	if elements != nil {
		filter = append(filter, api.In("elementId", elements...))
	}
	found, err := newestFirst(r, search, keyField, filter)
	t := timeline{listing[moment]{First: found.First, Next: found.Next}, true}
	for _, item := range found.Items {
		t.Items = append(t.Items, describe(item))
	}
	return t, err
}

func stepMoment(step api.ElementInstance) moment {
	m := moment{At: step.StartedAt, Text: strconv.Quote(cmp.Or(step.ElementName, step.ElementID)) + " started"}
	switch {
	case step.HasIncident:
		m.Icon, m.Tone, m.Text = "alert", "bad", m.Text+" and has an incident"
	case step.State == "ACTIVE":
		m.Icon, m.Tone = "play", "busy"
	case step.State == "COMPLETED":
		m.Icon, m.Tone, m.Text = "check", "good", m.Text+", and completed after "+span(step.EndedAt.Sub(step.StartedAt))
	default:
		m.Icon, m.Tone, m.Text = "cross", "warn", m.Text+", and was terminated after "+span(step.EndedAt.Sub(step.StartedAt))
	}
	return m
}

func incidentMoment(incident api.Incident) moment {
	m := moment{At: incident.CreatedAt, Icon: "alert", Tone: "bad"}
	m.Text = strconv.Quote(cmp.Or(incident.ElementName, incident.ElementID)) + " failed (" + incident.FailureKind + "): " + incident.Message
	if incident.State != "ACTIVE" {
		m.Tone, m.Text = "warn", m.Text+"; resolved after "+span(incident.ResolvedAt.Sub(incident.CreatedAt))
	}
	return m
}
