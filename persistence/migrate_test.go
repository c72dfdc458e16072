package persistence

import (
	"database/sql"
	"testing"

	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

func connectTo(t *testing.T, address string) *sql.DB {
	t.Helper()
	db, err := sql.Open("postgres", address)
	check(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func execute(t *testing.T, db *sql.DB, statements string) {
	t.Helper()
	_, err := db.Exec(statements)
	check(t, err)
}

func TestAStoreLeavesTheOwnersTablesAlone(t *testing.T) {
	config := Config{Database: pgtest.Database(t)}
	db := connectTo(t, config.Database)
	execute(t, db, `CREATE TABLE job (title text); CREATE TABLE event (title text); CREATE TABLE storage_format (title text); INSERT INTO job VALUES ('baker')`)
	check(t, open(t, config).Close(), open(t, config).Close())
	var names, title string
	check(t, db.QueryRow(`SELECT string_agg(relname, ' ' ORDER BY relname), (SELECT title FROM job) FROM pg_class
		WHERE relnamespace = 'public'::regnamespace AND relname !~ '^belay_'`).Scan(&names, &title))
	if names != "event job storage_format" || title != "baker" {
		t.Errorf("the names without the prefix are %q, and the owner's row is %q", names, title)
	}
}
