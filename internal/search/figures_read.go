package search

import (
	"math"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/internal/figures"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/sqldb"
)

// ledger is the figures of some owners, as one transaction sees them.
type ledger struct {
	conn    *sqldb.Conn
	owners  []any
	unfiled []storedSheet
	// earliest and latest are the first and the last minute that have figures; earliest may be the start of its hour.
	earliest, latest int64
}

type storedSheet struct {
	figures.Page
	sheet []byte
}

// eachUnfiled shows visit the sheets that have not been filed. It may keep them.
func (t Tables) eachUnfiled(visit func(figures.Page, []byte) error) error {
	return t.conn.Query(`SELECT book FROM belay_figures_unfiled`, nil, func(scan sqldb.Scan) error {
		var book []byte
		if err := scan(&book); err != nil {
			return err
		}
		return figures.ReadBook(book, visit)
	})
}

func (t Tables) ledger(owners ...any) (*ledger, error) {
	if err := t.conn.Enter(sqldb.Searching); err != nil {
		return nil, err
	}
	l := &ledger{conn: t.conn, owners: owners, earliest: math.MaxInt64, latest: math.MinInt64}
	err := t.eachUnfiled(func(p figures.Page, sheet []byte) error {
		if slices.Contains(owners, any(p.Owner)) {
			l.unfiled, l.earliest, l.latest = append(l.unfiled, storedSheet{p, sheet}), min(l.earliest, p.Start), max(l.latest, p.Start)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	bound := func(which string, span int64) string {
		return plain("(SELECT %s(start) FROM belay_figures WHERE owner = o.key AND span = %d)", which, span).SQL
	}
	query := "SELECT * FROM (SELECT " + bound("min", figures.Hour) + " AS first_hour, " + bound("min", figures.Minute) + " AS first_minute, " +
		bound("max", figures.Minute) + " AS last_minute FROM (SELECT CAST(? AS BIGINT) AS key) o) bounds WHERE last_minute IS NOT NULL"
	return l, t.conn.QueryEach(query, owners, func(scan sqldb.Scan) error {
		var first, firstMinute, last int64
		err := scan(&first, &firstMinute, &last)
		if first >= figures.MinutesFrom(last) {
			first = firstMinute
		}
		l.earliest, l.latest = min(l.earliest, first), max(l.latest, last)
		return err
	})
}

func (l *ledger) isEmpty() bool { return l.latest < l.earliest }

// period is a stretch of time that sheets can cover exactly, cut into steps.
type period struct {
	from, to, step int64
	// hasMinutes says that they are kept for all of it.
	hasMinutes bool
}

// period widens the times that were asked for to the figures that are kept. A zero time leaves that end open.
func (l *ledger) period(from, to time.Time, now int64) (period, error) {
	if !from.IsZero() && !to.IsZero() && to.Before(from) {
		return period{}, refuse.Invalid("the period ends at %s, before it begins at %s", to.UTC().Format(time.RFC3339), from.UTC().Format(time.RFC3339))
	}
	p := period{from: from.UnixMilli(), to: to.UnixMilli(), step: figures.Day}
	if to.IsZero() {
		p.to = max(now, l.latest, p.from) + 1
	}
	if from.IsZero() {
		p.from = min(l.earliest, p.to-1)
	}
	unitAt := func(at int64) int64 {
		if l.isEmpty() || at >= figures.MinutesFrom(l.latest) {
			return figures.Minute
		}
		return figures.Hour
	}
	p.hasMinutes = unitAt(p.from) == figures.Minute
	p.from, p.to = figures.Floor(p.from, unitAt(p.from)), figures.Ceil(p.to, unitAt(p.to))
	return p, nil
}

// maxSteps bounds the steps of a period, unless their length is given.
const maxSteps = 100

// usualSteps hold few sheets each.
var usualSteps = []int64{figures.Minute, 5 * figures.Minute, figures.Hour, 3 * figures.Hour, figures.Day}

// cut chooses the step: the one that is wanted, as far as the figures allow, or else one that suits a plot.
func (p *period) cut(wanted time.Duration) {
	least := figures.Hour
	if p.hasMinutes {
		least = figures.Minute
	}
	if wanted > 0 {
		p.step = figures.Ceil(max(wanted.Milliseconds(), 1), least)
		return
	}
	least = max(least, (p.to-p.from)/maxSteps)
	p.step = figures.Ceil(least, figures.Day)
	if at := slices.IndexFunc(usualSteps, func(step int64) bool { return step >= least }); at >= 0 {
		p.step = usualSteps[at]
	}
}

// stepAt is the start of the step that holds a time.
func (p period) stepAt(at int64) int64 {
	origin := figures.Floor(p.from, min(p.step, figures.Day))
	return origin + figures.Floor(at-origin, p.step)
}

// read shows visit the sheets of a period.
func (l *ledger) read(p period, visit func(figures.Page, []byte) error) error {
	if err := l.readUnfiled(p, visit); err != nil {
		return err
	}
	return l.conn.QueryEach(selectSheets+covering, l.cover(p), scanSheet(visit))
}

func (l *ledger) readUnfiled(p period, visit func(figures.Page, []byte) error) error {
	for _, s := range l.unfiled {
		if s.Start >= p.from && s.Start < p.to {
			if err := visit(s.Page, s.sheet); err != nil {
				return err
			}
		}
	}
	return nil
}

// readTotals is read for those who need no more than the totals.
func (l *ledger) readTotals(p period, visit func(start int64, t figures.Totals)) error {
	err := l.readUnfiled(p, func(page figures.Page, sheet []byte) error {
		var t figures.Totals
		err := figures.ReadSheet(sheet, t.Add)
		visit(page.Start, t)
		return err
	})
	if err != nil {
		return err
	}
	return l.conn.QueryEach(`SELECT start, started, completed, terminated, incidents FROM belay_figures`+covering, l.cover(p), func(scan sqldb.Scan) error {
		var start int64
		var t figures.Totals
		if err := scan(&start, &t.Started, &t.Completed, &t.Terminated, &t.Incidents); err != nil {
			return err
		}
		visit(start, t)
		return nil
	})
}

const covering = ` WHERE owner = ? AND span = ? AND start >= ? AND start < ?`

// cover gives the arguments of covering for the fewest sheets that cover a period, none of which lies in two steps.
func (l *ledger) cover(p period) (args []any) {
	// Where nothing lies beyond an end, a long sheet may reach over it.
	from, to := p.from, p.to
	if from <= l.earliest {
		from = figures.Floor(from, figures.Day)
	}
	if to > l.latest {
		to = figures.Ceil(to, figures.Day)
	}
	add := func(span, from, to int64) {
		for i := 0; from < to && i < len(l.owners); i++ {
			args = append(args, l.owners[i], span, from, to)
		}
	}
	span := figures.Minute
	for _, longer := range figures.Spans[1:] {
		first, last := figures.Ceil(from, longer), figures.Floor(to, longer)
		if p.step%longer != 0 || first >= last {
			break
		}
		add(span, from, first)
		add(span, last, to)
		span, from, to = longer, first, last
	}
	add(span, from, to)
	return args
}

// EachSheet checks all figures, and shows them to visit once: the sheets of a span, and those that have not been filed.
func (t Tables) EachSheet(span int64, visit func(figures.Page, []byte) error) error {
	if err := t.eachUnfiled(visit); err != nil {
		return err
	}
	return t.conn.Query(`SELECT owner, start, started, completed, terminated, incidents, sheet FROM belay_figures WHERE span = ?`, sqldb.Args(span), func(scan sqldb.Scan) error {
		var stored, counted figures.Totals
		var sheet []byte
		p := figures.Page{Span: span}
		if err := scan(&p.Owner, &p.Start, &stored.Started, &stored.Completed, &stored.Terminated, &stored.Incidents, &sheet); err != nil {
			return err
		}
		if figures.ReadSheet(sheet, counted.Add) != nil || counted != stored {
			return figures.ErrDamaged
		}
		return visit(p, sheet)
	})
}

// deletions is the owner of the row in belay_tally that counts the steps of deletions.
const deletions = 0

// HasDeleted reports whether an instance was ever deleted, so that the figures count more than is stored.
func (t Tables) HasDeleted() (bool, error) {
	return t.conn.Row(`SELECT node FROM belay_tally WHERE owner = ? LIMIT 1`, sqldb.Args(deletions), new(int64))
}
