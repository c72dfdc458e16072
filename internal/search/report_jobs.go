package search

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/figures"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// jobGroup is the figures of one item while they are added up.
type jobGroup struct {
	api.JobFigures
	workers map[string]bool
}

// JobFigures counts jobs in groups, in the order of the groups' names or times. now ends a period that is open.
func (t Tables) JobFigures(q api.JobFiguresQuery, now time.Time) (page api.Page[api.JobFigures], err error) {
	passes, err := t.jobTest(q)
	if err != nil {
		return page, err
	}
	read, err := t.jobSheets(q, now)
	if err != nil {
		return page, err
	}
	// The filter needs queries of its own, so the names come first. Unlike a stored sheet, this keeps all of them.
	wanted, isIncomplete := map[string]*figures.JobName{}, false
	if err := read(func(_ int64, name []byte, _ figures.Measure, _ *figures.Value) { wanted[string(name)] = nil }); err != nil {
		return page, err
	}
	for stored := range wanted {
		name := figures.ParseJobName(stored)
		isIncomplete = isIncomplete || name.Type == ""
		if isWanted, err := passes(name); err != nil {
			return page, err
		} else if isWanted {
			wanted[stored] = &name
		}
	}
	groups := map[api.JobFigures]*jobGroup{}
	if q.By == api.JobsInAll {
		groups[api.JobFigures{}] = new(jobGroup)
	}
	err = read(func(step int64, stored []byte, m figures.Measure, v *figures.Value) {
		name := wanted[string(stored)]
		if name == nil {
			return
		}
		if item, isListed := groupOf(q.By, *name, step); isListed {
			if groups[item] == nil {
				groups[item] = &jobGroup{JobFigures: item}
			}
			groups[item].add(name.Worker, m, v)
		}
	})
	if err != nil {
		return page, err
	}
	byPosition := map[string]*jobGroup{}
	for _, g := range groups {
		g.IsIncomplete, byPosition[positionOf(q.By, g.JobFigures)] = isIncomplete, g
	}
	return pageOfJobGroups(byPosition, q.Page)
}

// jobVisitor is shown a value with the start of its step, which is 0 but for JobsByTime.
type jobVisitor func(step int64, name []byte, m figures.Measure, v *figures.Value)

// jobSheets gives a function that goes through the values of a query's period.
func (t Tables) jobSheets(q api.JobFiguresQuery, now time.Time) (func(jobVisitor) error, error) {
	owner := figures.Jobs
	if q.By == api.JobsByError {
		owner = figures.JobErrors
	}
	l, err := t.ledger(owner)
	if err != nil {
		return nil, err
	}
	p, err := l.period(q.From, q.To, now.UnixMilli())
	if q.By == api.JobsByTime {
		p.cut(q.Step)
	}
	return func(visit jobVisitor) error {
		return l.read(p, func(page figures.Page, stored []byte) error {
			var step int64
			if q.By == api.JobsByTime {
				step = p.stepAt(page.Start)
			}
			return figures.ReadSheet(stored, func(name []byte, m figures.Measure, v *figures.Value) { visit(step, name, m, v) })
		})
	}, err
}

// groupOf gives the item that a name counts for.
func groupOf(by api.JobGrouping, name figures.JobName, step int64) (item api.JobFigures, isListed bool) {
	switch by {
	case api.JobsByType:
		item.Type = name.Type
	case api.JobsByWorker:
		item.Worker = name.Worker
	case api.JobsByTime:
		item.At = utc(step)
	case api.JobsByError:
		item.ErrorCode, item.ErrorMessage = name.Code, name.Message
	}
	return item, by != api.JobsByWorker || name.Worker != ""
}

// positionOf is a text by which items are in order.
func positionOf(by api.JobGrouping, item api.JobFigures) string {
	switch by {
	case api.JobsByTime:
		return item.At.Format(time.RFC3339)
	case api.JobsByError:
		return fmt.Sprintf("%q %q", item.ErrorCode, item.ErrorMessage)
	}
	return item.Type + item.Worker
}

func (g *jobGroup) add(worker string, m figures.Measure, v *figures.Value) {
	var count *api.JobCount
	switch m {
	case figures.Started:
		count = &g.Created
	case figures.Completed:
		count = &g.Completed
	case figures.Failed:
		count = &g.Failed
	default:
		return
	}
	if count.Count += int(v.Count); count.LastAt.Before(utc(v.Last)) {
		count.LastAt = utc(v.Last)
	}
	if worker != "" && !g.workers[worker] {
		if g.Workers++; g.workers == nil {
			g.workers = map[string]bool{}
		}
		g.workers[worker] = true
	}
}

// jobTest has the database apply the filter to a name, so that its operators mean what they do in searches.
func (t Tables) jobTest(q api.JobFiguresQuery) (func(figures.JobName) (bool, error), error) {
	s := shape{plural: "the statistics of jobs", fields: []field{text("jobType", "t.type", nil), text("worker", "t.worker", nil)}}
	if q.By == api.JobsByError {
		s.fields = append(s.fields, text("errorCode", "t.code", nil), text("errorMessage", "t.message", nil))
	}
	c := &compiler{shape: s, postgres: t.conn.DB().Postgres}
	tests, others, err := c.split(q.Filter)
	condition, known := and(append(others, c.all(tests))...), map[figures.JobName]bool{}
	return func(name figures.JobName) (passes bool, err error) {
		passes, isKnown := known[name]
		if isKnown || condition.isAlways() {
			return passes || !isKnown, nil
		}
		s := compose(`SELECT 1 FROM (SELECT CAST(%s AS TEXT) AS type, CAST(%s AS TEXT) AS worker, CAST(%s AS TEXT) AS code, CAST(%s AS TEXT) AS message) t WHERE %s`,
			argument(name.Type), argument(name.Worker), argument(name.Code), argument(name.Message), condition)
		known[name], err = t.conn.Row(s.SQL, s.Args, new(int64))
		return known[name], err
	}, err
}

func pageOfJobGroups(groups map[string]*jobGroup, p api.Paging) (page api.Page[api.JobFigures], err error) {
	if p.From != 0 || p.Before != "" {
		return page, refuse.Invalid("the page of these statistics takes only limit and after")
	}
	w, err := newWindow(shape{}, api.Query{Page: api.Paging{Limit: p.Limit}})
	if err != nil {
		return page, err
	}
	positions := slices.Sorted(maps.Keys(groups))
	if p.After != "" {
		after := readCursor(p.After)
		if len(after) != 1 {
			return page, refuse.Invalid("the cursor %.60q does not come from these statistics", p.After)
		}
		positions = slices.DeleteFunc(positions, func(position string) bool { return position <= after[0] })
	}
	page = api.Page[api.JobFigures]{Items: []api.JobFigures{}, Total: len(groups)}
	for _, position := range positions[:min(len(positions), w.limit)] {
		page.Items, page.EndCursor = append(page.Items, groups[position].JobFigures), cursor([]any{position})
		page.StartCursor = cmp.Or(page.StartCursor, page.EndCursor)
	}
	return page, nil
}
