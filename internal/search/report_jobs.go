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
	sums, err := t.sumJobs(q, now)
	if err != nil {
		return page, err
	}
	groups, isIncomplete := map[string]*jobGroup{}, false
	if q.By == api.JobsInAll {
		groups[""] = new(jobGroup)
	}
	for step, sheet := range sums {
		for stored, values := range sheet {
			name := figures.ParseJobName(stored)
			isIncomplete = isIncomplete || name.Type == ""
			if isWanted, err := passes(name); err != nil {
				return page, err
			} else if position, item, isListed := groupOf(q.By, name, step.Start); isWanted && isListed {
				groups[position] = cmp.Or(groups[position], &jobGroup{JobFigures: item})
				groups[position].add(name.Worker, values)
			}
		}
	}
	for _, g := range groups {
		g.IsIncomplete = isIncomplete
	}
	return pageOfJobGroups(groups, q.Page)
}

// sumJobs gives one sheet or, for JobsByTime, one for each step that has figures.
func (t Tables) sumJobs(q api.JobFiguresQuery, now time.Time) (figures.Book, error) {
	owner := figures.Jobs
	if q.By == api.JobsByError {
		owner = figures.JobErrors
	}
	l, err := t.ledger(owner)
	if err != nil {
		return nil, err
	}
	p, err := l.period(q.From, q.To, now.UnixMilli())
	if err != nil {
		return nil, err
	}
	if q.By == api.JobsByTime {
		p.cut(q.Step)
	}
	sums := figures.Book{}
	return sums, l.read(p, func(page figures.Page, stored []byte) error {
		var step figures.Page
		if q.By == api.JobsByTime {
			step.Start = p.stepAt(page.Start)
		}
		sum := sums.Sheet(step)
		return figures.ReadSheet(stored, func(name []byte, m figures.Measure, v *figures.Value) {
			// Unlike a stored sheet, a sum keeps all names.
			if sum[string(name)] == nil {
				sum[string(name)] = new(figures.Values)
			}
			sum.Add(name, m, v)
		})
	})
}

// groupOf gives the item that a name counts for, and a text by which items are in order.
func groupOf(by api.JobGrouping, name figures.JobName, step int64) (position string, item api.JobFigures, isListed bool) {
	switch by {
	case api.JobsByType:
		return name.Type, api.JobFigures{Type: name.Type}, true
	case api.JobsByWorker:
		return name.Worker, api.JobFigures{Worker: name.Worker}, name.Worker != ""
	case api.JobsByTime:
		return utc(step).Format(time.RFC3339), api.JobFigures{At: utc(step)}, true
	case api.JobsByError:
		return fmt.Sprintf("%q %q", name.Code, name.Message), api.JobFigures{ErrorCode: name.Code, ErrorMessage: name.Message}, true
	}
	return "", item, true
}

func (g *jobGroup) add(worker string, values *figures.Values) {
	for m, count := range map[figures.Measure]*api.JobCount{figures.Started: &g.Created, figures.Completed: &g.Completed, figures.Failed: &g.Failed} {
		if v := values[m]; v.Count > 0 {
			if count.Count += int(v.Count); count.LastAt.Before(utc(v.Last)) {
				count.LastAt = utc(v.Last)
			}
		}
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
