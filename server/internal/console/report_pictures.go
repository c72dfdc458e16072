package console

import (
	"cmp"
	"fmt"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/bpmn/diagram"
)

// drawHeat colours the diagram by the column that the address names. A click on an element leads to its instances.
func (v *reportView) drawHeat(r *request) {
	chosen := elementColumns[1]
	for _, column := range elementColumns {
		if column.heat != "" && column.name == r.Query("heat") {
			chosen = column
		}
	}
	for _, column := range elementColumns {
		if column.heat != "" {
			v.Heats = append(v.Heats, link{column.heat, r.Here("heat", column.name), column.name == chosen.name})
		}
	}
	marks, addresses, hottest := map[string]diagram.Mark{}, map[string]string{}, 0.0
	for _, e := range v.Report.Elements {
		size, cell := chosen.cell(e, trail{v.ReportQuery})
		node := v.Model.Nodes[e.ElementID]
		if size == 0 || node == nil {
			continue
		}
		marks[e.ElementID], addresses[e.ElementID] = diagram.Mark{Heat: size, Figure: cell.Text, Tooltip: chosen.heat + ": " + cell.Text}, cell.Address
		if !node.Kind.IsScope() { // it would outshine what it holds
			hottest = max(hottest, size)
		}
	}
	for id, mark := range marks {
		mark.Heat /= max(hottest, mark.Heat)
		marks[id] = mark
	}
	legend := symbol{"dot", "heat", chosen.heat + ": the deeper the colour, the more. Click an element for its instances"}
	if len(marks) == 0 {
		legend.Text = chosen.heat + ": none in this period"
	}
	v.Picture = r.drawPane(v.Model, marks, []symbol{legend}, pane{planeParameter: "plane", link: func(node *bpmn.Node) string { return addresses[node.ID] }})
}

// series is something that is counted of instances.
type series struct {
	title, tone string
	of          func(api.InstanceFigures) int
	leadsTo     func(trail) string
}

var instanceSeries = []series{
	{"Started", "busy", func(f api.InstanceFigures) int { return f.Started }, trail.started},
	{"Completed", "good", func(f api.InstanceFigures) int { return f.Completed }, func(t trail) string { return t.ended("COMPLETED") }},
	{"Terminated", "quiet", func(f api.InstanceFigures) int { return f.Terminated }, func(t trail) string { return t.ended("TERMINATED") }},
	{"Incidents", "bad", func(f api.InstanceFigures) int { return f.Incidents }, func(t trail) string { return t.during("trouble", "INCIDENT") }},
}

// plot is a series over time. It is as wide as it has steps, and 100 high.
type plot struct {
	Title, Tone string
	Steps, Most int
	Bars        []bar
}

type bar struct {
	link
	X, Top, Height int
}

// StepText is the time that a bar stands for.
func (v *reportView) StepText() string {
	return cmp.Or(map[time.Duration]string{time.Minute: "minute", time.Hour: "hour", day: "day"}[v.Step], span(v.Step))
}

func plots(report api.Report) (all []plot) {
	for _, s := range instanceSeries {
		p := plot{Title: s.title, Tone: s.tone, Steps: max(len(report.Timeline), 1)}
		for _, step := range report.Timeline {
			p.Most = max(p.Most, s.of(step.InstanceFigures))
		}
		for x, step := range report.Timeline {
			if n, part := s.of(step.InstanceFigures), report.ReportQuery; n > 0 {
				part.From, part.To = step.From, step.To
				height := max(100*n/p.Most, 4) // so that a single one shows among thousands
				text := fmt.Sprintf("%s: %s, %s", s.title, count(n), periodText(step.From, step.To))
				p.Bars = append(p.Bars, bar{link{Text: text, Address: s.leadsTo(trail{part})}, x, 100 - height, height})
			}
		}
		all = append(all, p)
	}
	return all
}
