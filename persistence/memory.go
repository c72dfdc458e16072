package persistence

import (
	"errors"

	"github.com/belay-bpmn/belay/internal/sqldb"
)

// spareDatabases holds emptied in-memory databases. Creating the tables and
// preparing the statements would cost a test more than running it.
var spareDatabases = make(chan *sqldb.DB, 8)

// spare empties a database and keeps it for another store. It reports whether it has.
func spare(db *sqldb.DB) bool {
	c, err := db.Write()
	if err != nil {
		return false
	}
	tables, err := sqldb.Column[string](c, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('belay_setting', 'belay_format')`)
	for _, table := range tables {
		err = errors.Join(err, c.Exec("DELETE FROM "+table))
	}
	if errors.Join(err, c.Exec(`UPDATE belay_setting SET value = CASE name WHEN 'clock' THEN NULL ELSE 0 END`)) != nil {
		c.Rollback()
		return false
	}
	if c.Commit() != nil {
		return false
	}
	select {
	case spareDatabases <- db:
		return true
	default:
		return false
	}
}
