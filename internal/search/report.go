package search

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/figures"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Report gives the figures of a process. now ends a period that is open.
func (t Tables) Report(q api.ReportQuery, now time.Time) (api.Report, error) {
	r := api.Report{ReportQuery: q}
	owners, err := t.reportedVersions(&r)
	if err != nil {
		return r, err
	}
	l, err := t.ledger(owners...)
	if err != nil {
		return r, err
	}
	p, err := l.period(q.From, q.To, now.UnixMilli())
	if err != nil {
		return r, err
	}
	if err := l.plot(&r, p); err != nil {
		return r, err
	}
	sums := figures.Book{}
	err = l.read(p, func(page figures.Page, stored []byte) error {
		return figures.ReadSheet(stored, sums.Sheet(figures.Page{Owner: page.Owner}).Add)
	})
	if err != nil {
		return r, err
	}
	return r, t.describeSums(&r, owners, sums)
}

// plot gives a report its period, its timeline and the sum of that.
func (l *ledger) plot(r *api.Report, p period) error {
	p.cut(0)
	r.From, r.To, r.Step = utc(p.from), utc(p.to), duration(p.step)
	first := p.stepAt(p.from)
	for at := first; at < p.to; at += p.step {
		r.Timeline = append(r.Timeline, api.ReportStep{From: utc(max(at, p.from)), To: utc(min(at+p.step, p.to))})
	}
	return l.readTotals(p, func(start int64, t figures.Totals) {
		for _, f := range []*api.InstanceFigures{&r.InstanceFigures, &r.Timeline[(p.stepAt(start)-first)/p.step].InstanceFigures} {
			f.Started, f.Completed = f.Started+int(t.Started), f.Completed+int(t.Completed)
			f.Terminated, f.Incidents = f.Terminated+int(t.Terminated), f.Incidents+int(t.Incidents)
		}
	})
}

// reportedVersions names the process, and gives the keys of the definitions that the report is about, oldest first.
func (t Tables) reportedVersions(r *api.Report) (keys []any, err error) {
	isDeployed := false
	err = t.conn.Query(`SELECT key, version, name FROM belay_definition WHERE kind = 'process' AND id = ? ORDER BY version`, sqldb.Args(r.ProcessID), func(scan sqldb.Scan) error {
		var key int64
		var version int
		var name string
		err := scan(&key, &version, &name)
		if isDeployed = true; r.Version == 0 || r.Version == version {
			keys, r.ProcessName = append(keys, key), name
		}
		return err
	})
	switch {
	case err != nil || len(keys) > 0:
		return keys, err
	case isDeployed:
		return nil, refuse.NotFound("the process %.100q has no version %d", r.ProcessID, r.Version)
	}
	return nil, refuse.NotFound("no process has the id %.100q", r.ProcessID)
}

// describeSums adds up the sums of the versions. An element has its name from the latest in which it was counted.
func (t Tables) describeSums(r *api.Report, owners []any, sums figures.Book) error {
	all, nodes := figures.Sheet{}, map[string]any{}
	for _, owner := range owners {
		sums[figures.Page{Owner: owner.(int64)}].Each(func(name []byte, m figures.Measure, v *figures.Value) {
			all.Add(name, m, v)
			nodes[string(name)] = nodeKey(state.Key(owner.(int64)), string(name), asElement)
		})
	}
	nodes[r.ProcessID] = owners[len(owners)-1]
	named := map[string]api.ElementFigures{}
	err := t.conn.QueryEach(`SELECT id, name, type FROM belay_node WHERE key = ?`, slices.Collect(maps.Values(nodes)), func(scan sqldb.Scan) error {
		var e api.ElementFigures
		err := scan(&e.ElementID, &e.ElementName, &e.Type)
		named[e.ElementID] = e
		return err
	})
	var completions figures.Value
	for _, id := range slices.Sorted(maps.Keys(all)) {
		values := all[id]
		completions.Add(&values[figures.Completed])
		for stored, m := range map[int]figures.Measure{completed: figures.Completed, terminated: figures.Terminated} {
			if values[m].Count > 0 {
				r.Outcomes = append(r.Outcomes, api.OutcomeFigures{Outcome: id, OutcomeName: named[id].ElementName, State: elementStates[stored], Time: durations(&values[m])})
			}
		}
		if e := elementFigures(values); e != (api.ElementFigures{}) {
			e.ElementID, e.ElementName, e.Type = id, named[id].ElementName, named[id].Type
			r.Elements = append(r.Elements, e)
		}
	}
	r.Time = durations(&completions)
	slices.SortStableFunc(r.Elements, func(a, b api.ElementFigures) int {
		return cmp.Or(cmp.Compare(all[b.ElementID][figures.Passed].Millis(), all[a.ElementID][figures.Passed].Millis()), b.Time.Count-a.Time.Count)
	})
	slices.SortFunc(r.Outcomes, func(a, b api.OutcomeFigures) int {
		return cmp.Or(b.Time.Count-a.Time.Count, cmp.Compare(a.State, b.State), cmp.Compare(a.Outcome, b.Outcome))
	})
	return err
}

func elementFigures(values *figures.Values) api.ElementFigures {
	count := func(m figures.Measure) int { return int(values[m].Count) }
	return api.ElementFigures{
		Time: durations(&values[figures.Passed]), Canceled: count(figures.Canceled),
		Waiting: durations(&values[figures.Waited]), Working: durations(&values[figures.Worked]),
		Retries: count(figures.Retried), Failures: count(figures.Failed), Incidents: count(figures.Incident), Compensations: count(figures.Compensated),
	}
}

func durations(v *figures.Value) api.Durations {
	return api.Durations{Count: int(v.Count), Median: duration(v.Percentile(50)), P95: duration(v.Percentile(95)), Mean: duration(v.Millis() / max(v.Count, 1))}
}

// duration stops at the longest that there is, which a pinned clock can pass.
func duration(millis int64) time.Duration {
	return time.Duration(min(millis, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond
}

func utc(millis int64) time.Time { return time.UnixMilli(millis).UTC() }
