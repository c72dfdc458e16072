package console

import (
	"cmp"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/text/brief"
)

type reportView struct {
	api.Report
	Model    model
	Versions []api.InstanceCount
	Periods  []link
	Heats    []link
	Picture  picture
	// Totals are the figures of the whole process, and Plots have some of them over time.
	Totals   []headline
	Plots    []plot
	Outcomes []outcomeRow
	Elements []elementRow
}

// headline is a figure with its title.
type headline struct {
	Title string
	link
}

type outcomeRow struct {
	api.OutcomeFigures
	Share              string
	Count, Median, P95 link
}

type elementRow struct {
	api.ElementFigures
	Cells []link
}

// reportPeriods reach back from now, to the start of a unit, so that a plot begins with a whole bar.
// The one with no name is the default.
var reportPeriods = []struct {
	name, text   string
	length, unit time.Duration
}{
	{"1h", "Last hour", time.Hour, time.Minute}, {"24h", "24 hours", day, time.Hour}, {"", "7 days", 7 * day, day}, {"30d", "30 days", 30 * day, day},
	{name: "all", text: "All time"},
}

const day = 24 * time.Hour

func showReport(r *request) (v *reportView, err error) {
	v = &reportView{}
	var shown api.InstanceCount
	if v.Versions, shown, err = r.versions(); err != nil {
		return v, err
	}
	if v.Model, err = r.model(shown.DefinitionKey); err != nil {
		return v, err
	}
	q := api.ReportQuery{ProcessID: shown.ProcessID}
	if r.Query("version") != "" {
		q.Version = shown.Version
	}
	if q.From, q.To, err = v.choosePeriod(r); err != nil {
		return v, err
	}
	if v.Report, err = r.engine.Report(r.ctx, q); err != nil {
		return v, err
	}
	all := trail{v.ReportQuery}
	for _, s := range instanceSeries {
		v.Totals = append(v.Totals, headline{s.title, counted(s.of(v.InstanceFigures), s.leadsTo(all))})
	}
	median, p95 := percentiles(v.Time, func(least time.Duration) string { return all.ended("COMPLETED", "slower", least.Milliseconds()) })
	v.Totals, v.Plots = append(v.Totals, headline{"Median time", median}, headline{"95th percentile", p95}), plots(v.Report)
	v.fillTables(all)
	v.drawHeat(r)
	return v, nil
}

func (v *reportView) choosePeriod(r *request) (from, to time.Time, err error) {
	isCustom := r.Query("from")+r.Query("to") != ""
	for _, p := range reportPeriods {
		tab := link{p.text, r.Here("period", p.name, "from", "", "to", ""), !isCustom && p.name == r.Query("period")}
		if v.Periods = append(v.Periods, tab); tab.IsCurrent && p.length > 0 {
			from = r.Now.Add(-p.length).Truncate(p.unit)
		}
	}
	if isCustom {
		return r.period("from", "to")
	}
	// A younger process has the same figures for all time, and a plot that is not mostly empty.
	first, err := r.engine.ProcessDefinition(r.ctx, v.Versions[len(v.Versions)-1].DefinitionKey)
	if first.DeployedAt.After(from) {
		from = time.Time{}
	}
	return from, to, err
}

// counted is a number that leads to its instances, if it has any.
func counted(n int, address string) link {
	if n == 0 {
		return link{Text: "0"}
	}
	return link{Text: count(n), Address: address}
}

// percentiles lead to what took at least as long.
func percentiles(d api.Durations, slower func(time.Duration) string) (median, p95 link) {
	if d.Count == 0 {
		return link{}, link{}
	}
	return link{Text: brief.Duration(d.Median), Address: slower(d.Median)}, link{Text: brief.Duration(d.P95), Address: slower(d.P95)}
}

func (v *reportView) fillTables(all trail) {
	for _, o := range v.Report.Outcomes {
		ended := func(more ...any) string {
			return all.ended(o.State, append(more, "outcome", cmp.Or(o.Outcome, noOutcome))...)
		}
		row := outcomeRow{OutcomeFigures: o, Share: brief.Share(o.Time.Count, v.Completed+v.Terminated), Count: counted(o.Time.Count, ended())}
		row.Median, row.P95 = percentiles(o.Time, func(least time.Duration) string { return ended("slower", least.Milliseconds()) })
		v.Outcomes = append(v.Outcomes, row)
	}
	for _, e := range v.Report.Elements {
		row := elementRow{ElementFigures: e}
		for _, column := range elementColumns {
			_, cell := column.cell(e, all)
			row.Cells = append(row.Cells, cell)
		}
		v.Elements = append(v.Elements, row)
	}
}

// elementColumn is a column of the table of elements. Those with a heat can be drawn on the diagram, under that title.
type elementColumn struct {
	name, heat string
	cell       func(api.ElementFigures, trail) (size float64, _ link)
}

var elementColumns = slices.Concat(
	[]elementColumn{{"passes", "Passes", func(e api.ElementFigures, all trail) (float64, link) {
		return float64(e.Time.Count), counted(e.Time.Count, all.during("passed", e.ElementID))
	}}},
	timeColumns("", "Median time", "95th percentile", func(e api.ElementFigures) api.Durations { return e.Time }),
	timeColumns("waiting", "Median wait", "", func(e api.ElementFigures) api.Durations { return e.Waiting }),
	timeColumns("working", "Median work", "", func(e api.ElementFigures) api.Durations { return e.Working }),
	[]elementColumn{
		troubleColumn("RETRY", "Retries", func(e api.ElementFigures) int { return e.Retries }),
		troubleColumn("FAILURE", "Failures", func(e api.ElementFigures) int { return e.Failures }),
		troubleColumn("INCIDENT", "Incidents", func(e api.ElementFigures) int { return e.Incidents }),
		troubleColumn("COMPENSATION", "Compensations", func(e api.ElementFigures) int { return e.Compensations }),
	})

// timeColumns lead to the passes that took at least that long in all, since only that is stored for each.
// The passes of the slowest attempts may not have ended, and then it is the slowest that have.
func timeColumns(name, medianHeat, p95Heat string, of func(api.ElementFigures) api.Durations) []elementColumn {
	cells := func(e api.ElementFigures, all trail) (median, p95 link) {
		return percentiles(of(e), func(least time.Duration) string {
			return all.during("passed", e.ElementID, "slower", min(least, e.Time.P95).Milliseconds())
		})
	}
	return []elementColumn{
		{name, medianHeat, func(e api.ElementFigures, all trail) (float64, link) {
			median, _ := cells(e, all)
			return float64(of(e).Median), median
		}},
		{name + "p95", p95Heat, func(e api.ElementFigures, all trail) (float64, link) {
			_, p95 := cells(e, all)
			return float64(of(e).P95), p95
		}},
	}
}

func troubleColumn(kind, title string, of func(api.ElementFigures) int) elementColumn {
	return elementColumn{words(kind), title, func(e api.ElementFigures, all trail) (float64, link) {
		return float64(of(e)), counted(of(e), all.during("trouble", kind, "in", e.ElementID))
	}}
}
