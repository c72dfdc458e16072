package sqldb

import (
	"context"
	"fmt"
)

// All callers wait while SQLite copies its log into the database, which takes about 10 ms for
// checkpointPages. It does that by itself in the commit that passes them. earlyPages are worth doing between commits.
const checkpointPages, earlyPages = 1500, 400

// A long read, such as a backup, keeps the log from being copied, and the commit after it would copy all at once.
// So past overduePages the commits copy nothing, and another connection does, which holds up nobody.
const overduePages = 4 * checkpointPages

func autoCheckpoint(pages int) string { return fmt.Sprint("PRAGMA wal_autocheckpoint = ", pages) }

// Checkpoint looks at the log between commits. With isEarly it spares a coming commit the copying, and reports whether there
// was enough to copy. It is of no concern if it fails: the log then stays, for a later commit to copy.
func (db *DB) Checkpoint(isEarly bool) (hasCopied bool) {
	if db.Postgres {
		return false
	}
	c, err := db.take(context.Background(), db.writer, func(c *Conn) error {
		var isBusy, logged, copied int
		_, err := c.Row("PRAGMA wal_checkpoint(NOOP)", nil, &isBusy, &logged, &copied)
		switch {
		case err != nil:
		case logged-copied > overduePages:
			db.isLogOverdue = true
			db.copyAside()
			err = c.Exec(autoCheckpoint(0))
		case db.isLogOverdue:
			err = c.Exec(autoCheckpoint(checkpointPages))
			db.isLogOverdue = err != nil
		case isEarly && logged-copied >= earlyPages:
			hasCopied, err = true, c.Exec(copyLog)
		}
		return err
	})
	if err == nil {
		c.pool <- c
	}
	return hasCopied
}

const copyLog = "PRAGMA wal_checkpoint(PASSIVE)"

func (db *DB) copyAside() {
	if db.copying.TryLock() {
		go func() {
			defer db.copying.Unlock()
			_, _ = db.SQL.Exec(copyLog) // the next look tries again
		}()
	}
}
