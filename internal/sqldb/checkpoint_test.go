package sqldb

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheLogIsCopiedAsideAfterALongReadAndThenShrinks(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "test.db")
	db, err := OpenSQLite(path)
	check(err)
	defer db.Close()
	commit := func(statement string) {
		c, err := db.begin(t.Context(), db.writer, "BEGIN")
		check(err)
		check(c.Exec(statement))
		check(c.Commit())
		db.Checkpoint(false)
	}
	const rewrite = `INSERT OR REPLACE INTO t VALUES (1, randomblob(2000000))`
	logBytes := func() int64 {
		info, err := os.Stat(path + "-wal")
		check(err)
		return info.Size()
	}
	commit(`CREATE TABLE t (id INTEGER PRIMARY KEY, content BLOB)`)
	check(db.Read(t.Context(), func(c *Conn) error {
		_, err := c.Row(`SELECT count(*) FROM t`, nil, new(int))
		for logBytes() < keptLogBytes*5/4 {
			commit(rewrite)
		}
		return err
	}))
	if db.log.caughtUp == nil {
		t.Fatal("the next commit would copy all of the log")
	}
	<-db.log.caughtUp
	for commits := 0; logBytes() > keptLogBytes; commits++ {
		if commit(rewrite); commits > 100 {
			t.Fatalf("the log still has %d bytes", logBytes())
		}
	}
}
