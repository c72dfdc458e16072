package sqldb

import "context"

// All callers wait while SQLite copies its log into the database, which takes about 10 ms for
// checkpointPages. It does that by itself in the commit that passes them. earlyPages are worth doing between commits.
const checkpointPages, earlyPages = 1500, 400

// Checkpoint spares a coming commit that copying, and reports whether there was enough to copy.
// It is of no concern if it fails: the log then stays, for a later commit to copy.
func (db *DB) Checkpoint() (hasCopied bool) {
	if db.Postgres {
		return false
	}
	c, err := db.take(context.Background(), db.writer, func(c *Conn) error {
		var isBusy, logged, copied int
		_, err := c.Row("PRAGMA wal_checkpoint(NOOP)", nil, &isBusy, &logged, &copied)
		if hasCopied = logged-copied >= earlyPages; hasCopied {
			err = c.Exec("PRAGMA wal_checkpoint(PASSIVE)")
		}
		return err
	})
	if err == nil {
		c.pool <- c
	}
	return hasCopied
}
