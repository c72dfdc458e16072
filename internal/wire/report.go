package wire

import (
	"cmp"
	"time"

	"github.com/belay-bpmn/belay/api"
)

// Report is an api.Report.
type Report struct {
	ProcessID   string   `json:"processDefinitionId"`
	ProcessName Optional `json:"processDefinitionName"`
	Version     int      `json:"processDefinitionVersion,omitzero"`
	ReportStep
	Time     Durations        `json:"time"`
	Outcomes []OutcomeFigures `json:"outcomes"`
	Elements []ElementFigures `json:"elements"`
	Timeline []ReportStep     `json:"timeline"`
}

// ReportStep is a period and what happened to instances in it.
type ReportStep struct {
	From       Date `json:"from"`
	To         Date `json:"to"`
	Started    int  `json:"started"`
	Completed  int  `json:"completed"`
	Terminated int  `json:"terminated"`
	Incidents  int  `json:"incidents"`
}

// Durations is an api.Durations.
type Durations struct {
	Count  int    `json:"count"`
	Median Millis `json:"median"`
	P95    Millis `json:"p95"`
	Mean   Millis `json:"mean"`
}

// OutcomeFigures is an api.OutcomeFigures.
type OutcomeFigures struct {
	Outcome     Optional  `json:"outcome"`
	OutcomeName Optional  `json:"outcomeName"`
	State       string    `json:"state"`
	Time        Durations `json:"time"`
}

// ElementFigures is an api.ElementFigures.
type ElementFigures struct {
	ElementID     string    `json:"elementId"`
	ElementName   Optional  `json:"elementName"`
	Type          string    `json:"type"`
	Time          Durations `json:"time"`
	Canceled      int       `json:"canceled"`
	Waiting       Durations `json:"waiting"`
	Working       Durations `json:"working"`
	Retries       int       `json:"retries"`
	Failures      int       `json:"failures"`
	Incidents     int       `json:"incidents"`
	Compensations int       `json:"compensations"`
}

// ReportOf gives a report's shape.
func ReportOf(r api.Report) Report {
	shape := Report{
		ProcessID: r.ProcessID, ProcessName: Optional(r.ProcessName), Version: r.Version, ReportStep: stepOf(r.From, r.To, r.InstanceFigures), Time: durationsOf(r.Time),
	}
	for _, o := range r.Outcomes {
		shape.Outcomes = append(shape.Outcomes, OutcomeFigures{Optional(o.Outcome), Optional(o.OutcomeName), o.State, durationsOf(o.Time)})
	}
	for _, e := range r.Elements {
		shape.Elements = append(shape.Elements, ElementFigures{
			ElementID: e.ElementID, ElementName: Optional(e.ElementName), Type: e.Type,
			Time: durationsOf(e.Time), Canceled: e.Canceled, Waiting: durationsOf(e.Waiting), Working: durationsOf(e.Working),
			Retries: e.Retries, Failures: e.Failures, Incidents: e.Incidents, Compensations: e.Compensations,
		})
	}
	for _, step := range r.Timeline {
		shape.Timeline = append(shape.Timeline, stepOf(step.From, step.To, step.InstanceFigures))
	}
	return shape
}

func stepOf(from, to time.Time, f api.InstanceFigures) ReportStep {
	// A period may begin at the very time that would stand for none.
	date := func(at time.Time) Date { return cmp.Or(Date(at.UnixMilli()), 1) }
	return ReportStep{date(from), date(to), f.Started, f.Completed, f.Terminated, f.Incidents}
}

func durationsOf(d api.Durations) Durations {
	return Durations{d.Count, MillisOf(d.Median), MillisOf(d.P95), MillisOf(d.Mean)}
}
