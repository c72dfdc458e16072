package persistence

import (
	"database/sql"
	"errors"
	"strings"

	"github.com/belay-bpmn/belay/internal/figures"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/state"
)

// maxMigratedSheets bounds the figures that are held in memory.
const maxMigratedSheets = 2000

// historyRow is a row of belay_history, with the outcome of its root instance.
type historyRow struct {
	root    state.Key
	version int64
	records []byte
	outcome string
}

// countFigures counts what the instances of format 1 have done, as far as they were indexed. The rest is counted when it is.
func (m migration) countFigures() error {
	var troubles []figures.Trouble
	counter := figures.NewCounter(figures.Minute, func(t figures.Trouble) { troubles = append(troubles, t) })
	var last historyRow
	var replayed *state.State
	for {
		rows, err := m.indexedHistoryAfter(last)
		for _, row := range rows {
			if row.root != last.root {
				replayed = state.New(row.root)
			}
			if last = row; replayed == nil || replayed.Replay(row.records, nil) != nil {
				replayed = nil // one damaged instance must not keep the store from opening
				continue
			}
			changes := replayed.TakeChanges()
			err = errors.Join(err, m.giveOutcomes(changes, row))
			counter.Add(changes)
		}
		if err == nil {
			err, troubles = m.addTroubles(troubles), troubles[:0]
		}
		if err == nil && (len(rows) == 0 || len(counter.Book) > maxMigratedSheets) {
			err = counter.Book.File(migratedShelf{m})
			counter.Reset()
		}
		if err != nil || len(rows) == 0 {
			return err
		}
	}
}

// indexedHistoryAfter reads few rows, since they may be large.
func (m migration) indexedHistoryAfter(after historyRow) (found []historyRow, err error) {
	rows, err := m.tx.QueryContext(m.ctx, `SELECT h.root, h.version, h.records,
			coalesce((SELECT n.id FROM belay_instance i JOIN belay_node n ON n.key = i.outcome WHERE i.key = h.root), '')
		FROM belay_history h WHERE (h.root, h.version) > ($1, $2) AND h.version <= coalesce((SELECT indexed FROM belay_root WHERE key = h.root), h.version)
		ORDER BY h.root, h.version LIMIT 100`, after.root, after.version)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var row historyRow
		if err := rows.Scan(&row.root, &row.version, &row.records, &row.outcome); err != nil {
			return nil, err
		}
		found = append(found, row)
	}
	return found, rows.Err()
}

// giveOutcomes adds what outcomes.sql has worked out to the instances that have ended, since their records lack it.
func (m migration) giveOutcomes(changes []state.Change, row historyRow) error {
	for _, change := range changes {
		e, ok := change.Entity.(*state.Element)
		if !ok || e.Process == nil || !e.Ended() {
			continue
		}
		if e.Key == row.root {
			e.Process.Outcome = row.outcome
			continue
		}
		err := m.tx.QueryRowContext(m.ctx, `SELECT n.id FROM belay_instance i JOIN belay_node n ON n.key = i.outcome WHERE i.key = $1`, e.Key).Scan(&e.Process.Outcome)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
	}
	return nil
}

func (m migration) addTroubles(troubles []figures.Trouble) error {
	for _, t := range troubles {
		_, err := m.tx.ExecContext(m.ctx, `INSERT INTO belay_trouble (instance, element, kind, happened, definition) VALUES ($1, $2, $3, $4, $5)`,
			t.Instance, t.ElementID, search.TroubleKind(t), t.At, t.Definition)
		if err != nil {
			return err
		}
	}
	return nil
}

// migratedShelf is belay_figures as the migration's transaction sees it.
type migratedShelf struct{ migration }

func (m migratedShelf) Load(pages []figures.Page, visit func(figures.Page, []byte)) error {
	for _, p := range pages {
		var sheet []byte
		err := m.tx.QueryRowContext(m.ctx, `SELECT sheet FROM belay_figures WHERE owner = $1 AND span = $2 AND start = $3`, p.Owner, p.Span, p.Start).Scan(&sheet)
		if err == nil {
			visit(p, sheet)
		} else if !errors.Is(err, sql.ErrNoRows) {
			return err
		}
	}
	return nil
}

func (m migratedShelf) Store(row ...any) error {
	_, err := m.tx.ExecContext(m.ctx, `DELETE FROM belay_figures WHERE owner = $1 AND span = $2 AND start = $3`, row[:3]...)
	if err == nil {
		_, err = m.tx.ExecContext(m.ctx, `INSERT INTO belay_figures (`+strings.Join(figures.Columns, ", ")+`) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, row...)
	}
	return err
}

func (m migratedShelf) DropMinutes(owner, before int64) error {
	_, err := m.tx.ExecContext(m.ctx, `DELETE FROM belay_figures WHERE owner = $1 AND span = $2 AND start < $3`, owner, figures.Minute, before)
	return err
}
