package persistence

import (
	"context"
	"database/sql"
	"embed"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
	"github.com/pressly/goose/v3/lock"

	"github.com/belay-bpmn/belay/internal/sqldb"
)

// Format is the number of the storage format that this version writes: the
// tables, and the records in them. Folder N of migrations turns format N-1 into
// N, and is never changed once it has been released.
const Format = 1

// formatTable lists the formats that a database has been brought to.
const formatTable = "storage_format"

//go:embed migrations
var migrations embed.FS

// migrate brings a database to Format. Nodes that start together take turns.
func migrate(ctx context.Context, db *sqldb.DB) error {
	dialect := goose.DialectSQLite3
	options := []goose.ProviderOption{goose.WithTableName(formatTable), goose.WithDisableGlobalRegistry(true)}
	if db.Postgres {
		const pollSeconds, polls = 1, 600
		locker, err := lock.NewPostgresSessionLocker(lock.WithLockTimeout(pollSeconds, polls))
		if err != nil {
			return err
		}
		dialect, options = goose.DialectPostgres, append(options, goose.WithSessionLocker(locker))
	}
	for format := int64(1); format <= Format; format++ {
		up := &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error { return migrateTo(ctx, db, tx, format) }}
		options = append(options, goose.WithGoMigrations(goose.NewGoMigration(format, up, nil)))
	}
	provider, err := goose.NewProvider(dialect, db.SQL, nil, options...)
	if err != nil {
		return err
	}
	// This takes the lock, which asking whether anything is pending would not.
	found, err := provider.GetDBVersion(ctx)
	switch {
	case err != nil:
	case found > Format:
		err = fmt.Errorf("the data is in storage format %d, but this version of Belay reads formats up to %d; use a newer Belay", found, Format)
	case found < Format:
		_, err = provider.Up(ctx)
	}
	return err
}

func migrateTo(ctx context.Context, db *sqldb.DB, tx *sql.Tx, format int64) error {
	files, err := fs.Glob(migrations, fmt.Sprintf("migrations/%04d/*.sql", format))
	if err != nil {
		return err
	}
	for _, file := range files {
		statements, err := migrations.ReadFile(file)
		if err == nil {
			_, err = tx.ExecContext(ctx, db.Schema(string(statements)))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
	}
	return nil
}
