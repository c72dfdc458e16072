package persistence

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"
	"strings"

	"github.com/belay-bpmn/belay/internal/sqldb"
)

// Format is the number of the storage format that this version writes: the
// tables, and the records in them. Folder N of migrations turns format N-1 into
// N, and is never changed once it has been released.
const Format = 2

//go:embed migrations
var migrations embed.FS

// Migrate brings a database to Format, all or nothing, and reports whether it
// has created the store. Nodes that start together take turns.
func Migrate(ctx context.Context, db *sqldb.DB) (isNew bool, err error) {
	for {
		// Changing tables can deadlock with the queries of a node that still runs.
		if isNew, err = migrateOnce(ctx, db); !sqldb.IsConflict(err) {
			return isNew, err
		}
	}
}

func migrateOnce(ctx context.Context, db *sqldb.DB) (isNew bool, err error) {
	tx, err := db.BeginLong(ctx)
	if err != nil {
		return false, err
	}
	defer func() { _ = tx.Rollback() }() // too late after the commit, which is as intended
	m := migration{ctx, db, tx}
	found, err := m.lockFormat()
	switch {
	case err != nil || found == Format:
		return false, err
	case found > Format:
		return false, newerFormat(found)
	}
	if err = m.upgradeFrom(found); err == nil && found == 0 && db.Postgres {
		_, err = tx.ExecContext(ctx, claimEra, timelineOf(ctx, db))
	}
	if err != nil {
		return false, err
	}
	return found == 0, tx.Commit()
}

func newerFormat(found int64) error {
	return fmt.Errorf("the data is in storage format %d, but this version of Belay reads formats up to %d; use a newer Belay", found, Format)
}

// migration changes the tables through one transaction.
type migration struct {
	ctx context.Context
	db  *sqldb.DB
	tx  interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
		QueryRowContext(context.Context, string, ...any) *sql.Row
	}
}

func (m migration) exec(statements string) error {
	_, err := m.tx.ExecContext(m.ctx, statements)
	return err
}

// lockFormat waits for the migrations of other nodes, and gives the format that they have left.
func (m migration) lockFormat() (int64, error) {
	if m.db.Postgres {
		if err := m.exec(sqldb.LockMigrations); err != nil {
			return 0, err
		}
	}
	return m.format()
}

// format is the storage format of the database, or 0 if Belay has never used it.
func (m migration) format() (format int64, err error) {
	exists := `EXISTS (SELECT 1 FROM sqlite_schema WHERE name = '%s')`
	if m.db.Postgres {
		exists = `EXISTS (SELECT 1 FROM pg_tables WHERE schemaname = current_schema() AND tablename = '%s')`
	}
	var isPrefixed, isFirst bool
	query := fmt.Sprintf("SELECT "+exists+", "+exists+" AND "+exists, "belay_format", "storage_format", "key_block")
	switch err = m.tx.QueryRowContext(m.ctx, query).Scan(&isPrefixed, &isFirst); {
	case isPrefixed:
		err = m.tx.QueryRowContext(m.ctx, `SELECT format FROM belay_format`).Scan(&format)
	case isFirst:
		format = 1
	}
	return format, err
}

func (m migration) upgradeFrom(found int64) (err error) {
	if m.db.Postgres && found > 0 {
		err = m.exec(sqldb.LockWriters)
	}
	if err == nil && found == 1 {
		err = m.prefixNames()
	}
	for format := found + 1; format <= Format && err == nil; format++ {
		if err = m.runFiles(format); err == nil && format == 2 {
			if err = m.fingerprintVariables(); err == nil {
				err = m.findCauses()
			}
			if err == nil {
				err = m.findWebhooks()
			}
			if err == nil {
				err = m.countFigures()
			}
			if err == nil {
				err = m.listEndings()
			}
		}
	}
	if err != nil {
		return fmt.Errorf("bringing the data to storage format %d: %w", Format, err)
	}
	return m.exec(fmt.Sprint(`UPDATE belay_format SET format = `, Format))
}

func (m migration) runFiles(format int64) error {
	return eachMigration(format, func(statements string) error {
		if strings.HasPrefix(statements, "-- PostgreSQL only.\n") && !m.db.Postgres {
			return nil
		}
		if format == 1 {
			statements = withPrefixes(statements)
		}
		return m.exec(m.db.Schema(statements))
	})
}

func eachMigration(format int64, visit func(statements string) error) error {
	files, err := fs.Glob(migrations, fmt.Sprintf("migrations/%04d/*.sql", format))
	if err != nil {
		return err
	}
	for _, file := range files {
		statements, err := migrations.ReadFile(file)
		if err == nil {
			err = visit(string(statements))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	return nil
}
