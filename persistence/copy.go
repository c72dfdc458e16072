package persistence

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/belay-bpmn/belay/internal/sqldb"
)

// Copy copies a data folder that is not in use into a PostgreSQL database that
// Belay has never used, and returns the number of rows. It is one transaction,
// the tables included, so a failure leaves the database as it was. From then
// on the folder is refused.
func Copy(ctx context.Context, folder, database string) (rows int64, err error) {
	if database == "" {
		return 0, errors.New("no database was given")
	}
	if err := checkFolder(folder); err != nil {
		return 0, err
	}
	target, err := sqldb.OpenPostgres(ctx, database)
	if err != nil {
		return 0, err
	}
	defer target.Close()
	source, err := Open(ctx, Config{Folder: folder})
	if err != nil {
		return 0, err
	}
	defer source.Close()
	if err := source.emptyJournal(); err != nil {
		return 0, err
	}
	tx, err := target.BeginLong(ctx)
	if err != nil {
		return 0, err
	}
	defer func() { _ = tx.Rollback() }() // too late after the commit, which is as intended
	if err := createTables(ctx, target, tx); err != nil {
		return 0, err
	}
	err = source.db.Read(ctx, func(from *sqldb.Conn) error {
		c := copier{ctx: ctx, from: from, to: tx, meter: meter{ctx: ctx}}
		err := c.copyAll()
		rows = c.meter.Done
		return err
	})
	if err != nil {
		return 0, err
	}
	return rows, commitMove(tx, folder)
}

// commitMove marks the folder first, so that no crash leaves two stores that can be served.
func commitMove(tx *sql.Tx, folder string) error {
	if err := markMoved(folder); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return fmt.Errorf("the copy may or may not have been committed: %w; if belay verify finds no data in the database, delete %s and copy again",
			err, filepath.Join(folder, movedFile))
	}
	return nil
}

// emptyJournal saves all that the journal holds, since PostgreSQL would not replay it.
func (s *Store) emptyJournal() error {
	tx, err := s.Begin()
	if err != nil {
		return err
	}
	if err := tx.CatchUp(); err != nil {
		tx.Rollback()
		return err
	}
	return tx.Commit()
}

// createTables is Migrate for an unused database, inside the caller's transaction.
func createTables(ctx context.Context, db *sqldb.DB, tx *sql.Tx) error {
	m := migration{ctx, db, tx}
	found, err := m.lockFormat()
	if err != nil {
		return err
	}
	if found > 0 {
		return errors.New("the database holds Belay's tables already; copy into a new one, before any server has used it")
	}
	return m.upgradeFrom(0)
}

type copier struct {
	ctx   context.Context
	from  *sqldb.Conn
	to    *sql.Tx
	meter meter
}

func (c *copier) exec(statement string, args ...any) error {
	_, err := c.to.ExecContext(c.ctx, statement, args...)
	return err
}

func (c *copier) copyAll() error {
	tables, err := sqldb.Column[string](c.from, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name <> 'storage_format'`)
	if err != nil {
		return err
	}
	counts := make([]string, len(tables))
	for i, table := range tables {
		counts[i] = `SELECT count(*) FROM ` + table
	}
	if err := c.meter.begin("Copying", c.from, counts...); err != nil {
		return err
	}
	for _, table := range tables {
		if err := c.copyTable(table); err != nil {
			return fmt.Errorf("copying the table %s: %w", table, err)
		}
	}
	// A number is never given out again, also if the row that had it is gone.
	err = c.from.Query(`SELECT s.name, c.name, s.seq FROM sqlite_sequence s, pragma_table_info(s.name) c WHERE c.pk = 1 AND s.seq > 0 AND s.name <> 'storage_format'`,
		nil, func(scan sqldb.Scan) error {
			var table, column string
			var last int64
			if err := scan(&table, &column, &last); err != nil {
				return err
			}
			return c.exec(`SELECT setval(pg_get_serial_sequence($1, $2), $3)`, table, column, last)
		})
	if err != nil {
		return err
	}
	return c.exec(`SELECT setval('belay_block_run', value) FROM belay_setting WHERE name = 'blocks' AND value > 0`)
}

func (c *copier) copyTable(table string) error {
	columns, err := sqldb.Column[string](c.from, `SELECT name FROM pragma_table_info(?)`, table)
	if err != nil {
		return err
	}
	// The migrations have put in a few rows, which the source has too.
	if err := c.exec(`DELETE FROM ` + table); err != nil {
		return err
	}
	names := strings.Join(columns, ", ")
	stream, err := c.to.PrepareContext(c.ctx, `COPY `+table+` (`+names+`) FROM STDIN`)
	if err != nil {
		return err
	}
	defer stream.Close()
	values := make([]any, len(columns))
	targets := pointersTo(values)
	err = c.from.Query(`SELECT `+names+` FROM `+table, nil, func(scan sqldb.Scan) error {
		if err := scan(targets...); err != nil {
			return err
		}
		for i, value := range values {
			values[i] = sqldb.ForPostgres(value)
		}
		c.meter.count()
		_, err := stream.ExecContext(c.ctx, values...)
		return err
	})
	if err != nil {
		return err
	}
	if _, err := stream.ExecContext(c.ctx); err != nil { // without values, it ends the stream
		return err
	}
	return c.exec(`ANALYZE ` + table)
}
