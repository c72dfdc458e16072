package search

import (
	"database/sql"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// The variables with a chosen name have a hash of name and value in their row, and a partial
// index holds those rows. So an entry comes and goes with its row, whoever deletes or copies that.
//
// From the commit that chooses a name, every Writer fills in the hash. The older rows
// get it in steps, packed ones after they have got rows, and only then do searches rely on it.

const (
	building = iota
	ready
	removing
)

var indexStates = []string{"BUILDING", "READY", "REMOVING"}

const maxChosenNames, maxChosenNameBytes = 32, 256

// valueHash takes the text by which values are equal. It is the same for text that PostgreSQL has had to mend.
func valueHash(name, equalBy string) int64 {
	return hash(uint64(hash(0, name)), strings.ToValidUTF8(equalBy, "\uFFFD"))
}

// VariableIndexes lists the chosen names.
func (t Tables) VariableIndexes() ([]api.VariableIndex, error) {
	return collect(t, plain(`SELECT name, state FROM belay_variable_index ORDER BY name`), func(i *api.VariableIndex) []any {
		return []any{&i.Name, convert(&i.State, func(n int64) string { return indexStates[n] })}
	})
}

// LearnChosen has the Writer fill in the hashes for the names that are chosen now.
func (w *Writer) LearnChosen(c *sqldb.Conn) (err error) {
	w.chosen, err = sqldb.Column[string](c, `SELECT name FROM belay_variable_index WHERE state <> ?`, removing)
	return err
}

// NeedsChange refuses a choice that cannot be made, and reports whether it is a new one.
func (t Tables) NeedsChange(name string, isChosen bool) (bool, error) {
	if name == "" || len(name) > maxChosenNameBytes || strings.ContainsRune(name, utf8.RuneError) || strings.ContainsRune(name, 0) {
		return false, refuse.Invalid("the name of an indexed variable must be text of 1 to %d bytes, but it is %.60q", maxChosenNameBytes, name)
	}
	all, err := t.VariableIndexes()
	at := slices.IndexFunc(all, func(i api.VariableIndex) bool { return i.Name == name })
	switch {
	case err != nil:
		return false, err
	case at >= 0:
		return isChosen == (all[at].State == indexStates[removing]), nil
	case !isChosen:
		return false, refuse.NotFound("the variable %q has no index", name)
	case len(all) >= maxChosenNames:
		return false, refuse.Invalid("%d variable names have an index, which is the limit; remove one first", maxChosenNames)
	}
	return true, nil
}

// Choose begins to build or to remove an index. No other transaction may be under way, and each later
// one must call LearnChosen before it writes. The caller sees to it that IndexSome is called until it is done.
func (t Tables) Choose(name string, isChosen bool) error {
	stage := removing
	if isChosen {
		stage = building
	}
	return t.conn.Exec(`INSERT INTO belay_variable_index (name, state, next, last) VALUES (?, ?, 0, (SELECT coalesce(max(key), 0) FROM (
			SELECT max(key) AS key FROM belay_variable UNION ALL SELECT max(key) + ? FROM belay_packed) lasts))
		ON CONFLICT (name) DO UPDATE SET state = excluded.state, next = 0, last = excluded.last`, name, stage, state.BlockSize-1)
}

// IndexSome goes through so many of the variables that are older than the choice of a name, and reports whether none is left.
func (t Tables) IndexSome(name string, rows int) (done bool, err error) {
	var stage, next, last int64
	found, err := t.conn.Row(`SELECT state, next, last FROM belay_variable_index WHERE name = ?`+t.conn.DB().ForUpdate(false), sqldb.Args(name), &stage, &next, &last)
	if !found || stage == ready {
		return true, err
	}
	end, err := t.endOfStep("belay_variable", next, last, rows)
	if err == nil && stage == building {
		if end, err = t.endOfStep("belay_packed", next, end, max(rows/rowsPerUnpacking, 1)); err == nil {
			err = t.unpack(name, next, end)
		}
	}
	if err == nil {
		err = t.setHashes(name, stage == building, next, end)
	}
	switch {
	case err != nil:
		return false, err
	case end < last:
		return false, t.conn.Exec(`UPDATE belay_variable_index SET next = ? WHERE name = ?`, end, name)
	case stage == removing:
		return true, t.conn.Exec(`DELETE FROM belay_variable_index WHERE name = ?`, name)
	}
	return true, t.conn.Exec(`UPDATE belay_variable_index SET state = ? WHERE name = ?`, ready, name)
}

// endOfStep is the key up to which a table has so many rows after another, but at most the last.
func (t Tables) endOfStep(table string, after, last int64, rows int) (int64, error) {
	end := last
	_, err := t.conn.Row(`SELECT key FROM `+table+` WHERE key > ? ORDER BY key LIMIT 1 OFFSET ?`, sqldb.Args(after, rows-1), &end)
	return min(end, last), err
}

// rowsPerUnpacking is how many rows are read in the time that a packed variable takes to get one.
const rowsPerUnpacking = 4

// setHashes locks the rows, so that another node's new value does not get the hash of the old.
func (t Tables) setHashes(name string, isChosen bool, after, end int64) error {
	changes := sqldb.Update("belay_variable", sqldb.Field{Name: "value_hash", Type: sqldb.Integer}, sqldb.Field{Name: "key", Type: sqldb.Integer})
	err := t.conn.Query(`SELECT key, coalesce(fingerprint, value), value_hash FROM belay_variable WHERE key > ? AND key <= ? AND name = ?`+t.conn.DB().ForUpdate(false),
		sqldb.Args(after, end, name), func(scan sqldb.Scan) error {
			var key int64
			var equalBy string
			var stored sql.NullInt64
			err := scan(&key, &equalBy, &stored)
			if wanted := valueHash(name, equalBy); isChosen && (!stored.Valid || stored.Int64 != wanted) {
				changes.Add(wanted, key)
			} else if !isChosen && stored.Valid {
				changes.Add(nil, key)
			}
			return err
		})
	if err != nil {
		return err
	}
	return changes.Flush(t.conn)
}
