package pgtest

import (
	"database/sql"
	"os"
	"testing"
)

func TestDataOutlivesARestartButNotClose(t *testing.T) {
	server := Private(t)
	address, err := server.NewDatabase()
	check(t, err)
	db, err := sql.Open("postgres", address)
	check(t, err)
	defer db.Close()
	db.SetMaxIdleConns(0)
	_, err = db.Exec("CREATE TABLE kept AS SELECT current_setting('fsync') AS fsync")
	check(t, err)

	check(t, server.Stop())
	if db.Ping() == nil {
		t.Error("a stopped server answers")
	}
	check(t, server.Restart())
	var fsync string
	if check(t, db.QueryRow("SELECT fsync FROM kept").Scan(&fsync)); fsync != "on" {
		t.Errorf("fsync is %s", fsync)
	}

	check(t, server.Close())
	if _, err := os.Stat(server.folder); !os.IsNotExist(err) {
		t.Errorf("the folder is still there: %v", err)
	}
}
