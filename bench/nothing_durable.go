package main

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"strings"

	"github.com/belay-bpmn/belay/internal/load"
	"github.com/belay-bpmn/belay/internal/sqldb"
)

// A do-nothing server that also inserts one row for each command shows the least
// latency that any engine can have on a database, if it acknowledges only what is synced.

func (t *trial) insertingIntoSQLite(ctx context.Context) (result, error) {
	folder := string(t.newFolder())
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return result{}, err
	}
	return t.nothing(ctx, "grpc", "-insert-into", filepath.Join(folder, "commands.db"))
}

func (t *trial) insertingIntoPostgres(ctx context.Context) (result, error) {
	address, err := t.newDatabase()
	if err != nil {
		return result{}, err
	}
	return t.nothing(ctx, "grpc", "-insert-into", string(address))
}

// insertion gives one prepared statement, on a table without an index. Without a database it does nothing.
func insertion(database string) (func() error, error) {
	if database == "" {
		return func() error { return nil }, nil
	}
	db, err := openDatabase(database)
	if err == nil {
		db.SetMaxOpenConns(1)
		_, err = db.Exec(`CREATE TABLE command (payload text)`)
	}
	if err != nil {
		return nil, err
	}
	insert, err := db.Prepare(`INSERT INTO command VALUES ($1)`)
	return func() error {
		_, err := insert.Exec(load.Payload)
		return err
	}, err
}

func openDatabase(database string) (*sql.DB, error) {
	if strings.HasPrefix(database, "postgres") {
		return sql.Open("postgres", database)
	}
	db, err := sqldb.OpenSQLite(database)
	if err != nil {
		return nil, err
	}
	return db.SQL, nil
}
