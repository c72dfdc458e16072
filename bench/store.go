package main

import (
	"database/sql"
	"os"
	"path/filepath"

	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// store is where an engine keeps its data.
type store interface {
	// flags has belay serve use the store.
	flags() []string
	// bytesEach divides the size of the store, which is no longer in use, among its instances.
	bytesEach(instances int) (int, error)
}

type folder string

func (t *trial) newFolder() folder {
	path := filepath.Join(t.folder, t.name)
	t.undo = append(t.undo, func() error { return os.RemoveAll(path) })
	return folder(path)
}

func (f folder) flags() []string { return []string{"--data", string(f)} }

func (f folder) bytesEach(instances int) (int, error) {
	entries, err := os.ReadDir(string(f))
	size := 0
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return 0, err
		}
		size += int(info.Size())
	}
	return size / instances, err
}

// database is a URL.
type database string

// newDatabase starts a PostgreSQL of the row's own, so that no row pays for another's checkpoints or vacuuming.
func (t *trial) newDatabase() (database, error) {
	server, err := pgtest.StartWithSocket()
	if err != nil {
		return "", err
	}
	t.postgresPID, t.undo = server.PID(), append(t.undo, server.Close)
	address, err := server.NewDatabase()
	return database(address), err
}

func (d database) flags() []string { return []string{"--database", string(d)} }

func (d database) bytesEach(instances int) (int, error) {
	size, err := d.number("SELECT coalesce(sum(pg_total_relation_size(relid)), 0) FROM pg_stat_user_tables")
	return size / instances, err
}

func (d database) number(query string) (n int, err error) {
	db, err := sql.Open("postgres", string(d))
	if err != nil {
		return 0, err
	}
	defer db.Close()
	err = db.QueryRow(query).Scan(&n)
	return n, err
}
