package sqldb

import (
	"context"
	"fmt"
	"math"
	"time"
)

// All callers wait while SQLite copies its log into the database, which takes about 10 ms for
// checkpointPages. It does that by itself in the commit that passes them. earlyPages are worth doing between commits.
const checkpointPages, earlyPages = 1500, 400

// A long read, such as a backup, keeps the log from being copied, and the commit after it would copy all at once.
// So past overduePages the commits copy nothing until another connection has caught up, which holds up nobody.
const overduePages = 4 * checkpointPages

// The log's file is cut back to keptLogBytes when it begins anew. Cutting takes time too, so it goes by that much at once.
const keptLogBytes, pageBytes = 64 << 20, 4096

const copyLog = "PRAGMA wal_checkpoint(PASSIVE)"

func logSettings(pages, bytes int) string {
	return fmt.Sprintf("PRAGMA wal_autocheckpoint = %d; PRAGMA journal_size_limit = %d", pages, bytes)
}

// setLog prepares nothing, since SQLite applies such settings as it prepares them.
func (c *Conn) setLog(pages, bytes int) error {
	_, err := c.conn.ExecContext(c.ctx, logSettings(pages, bytes))
	return err
}

// logWatch belongs to whoever has the writer.
type logWatch struct {
	// logged is the pages in the log at the last look, and extraBytes what its file may have beyond keptLogBytes.
	logged, extraBytes int
	// caughtUp is nil while the commits do the copying. stop ends the other connection's.
	caughtUp chan struct{}
	stop     context.CancelFunc
}

// Checkpoint looks at the log between commits. With isEarly it spares a coming commit the copying, and reports whether there
// was enough to copy. It is of no concern if it fails: the log then stays, for a later commit to copy.
func (db *DB) Checkpoint(isEarly bool) (hasCopied bool) {
	if db.Postgres {
		return false
	}
	c, err := db.take(context.Background(), db.writer, func(c *Conn) error {
		var isBusy, logged, copied int
		if _, err := c.Row("PRAGMA wal_checkpoint(NOOP)", nil, &isBusy, &logged, &copied); err != nil {
			return err
		}
		if db.log.caughtUp != nil || logged-copied > overduePages {
			return db.copyAside(c, logged)
		}
		if hasCopied = isEarly && logged-copied >= earlyPages; hasCopied {
			return c.Exec(copyLog)
		}
		return db.log.shrink(c, logged)
	})
	if err == nil {
		c.pool <- c
	}
	return hasCopied
}

// copyAside starts the other connection's work, or hands the copying back once that is done.
func (db *DB) copyAside(c *Conn, logged int) error {
	w := &db.log
	select {
	case <-w.caughtUp:
		w.logged, w.extraBytes = logged, max(w.extraBytes, logged*pageBytes)
		err := c.setLog(checkpointPages, keptLogBytes+w.extraBytes)
		if err == nil {
			w.end()
		}
		return err
	default:
	}
	if w.caughtUp != nil {
		return nil
	}
	ctx, stop := context.WithCancel(context.Background())
	caughtUp := make(chan struct{})
	w.caughtUp, w.stop = caughtUp, stop
	go func() {
		defer close(caughtUp)
		db.catchUp(ctx)
	}()
	return c.setLog(0, -1)
}

// catchUp copies the log until little is left, or until it gains no more on the commits.
func (db *DB) catchUp(ctx context.Context) {
	const pause = 100 * time.Millisecond
	for before, lastPass := 0, math.MaxInt; ; {
		var isBusy, logged, copied int
		if db.SQL.QueryRowContext(ctx, copyLog).Scan(&isBusy, &logged, &copied) != nil {
			return
		}
		if logged-copied > checkpointPages { // the read goes on
			time.Sleep(pause)
			continue
		}
		pass := copied - before
		if pass <= checkpointPages || pass >= lastPass {
			return
		}
		before, lastPass = copied, pass
	}
}

func (w *logWatch) shrink(c *Conn, logged int) error {
	hasBegunAnew := logged < w.logged
	if w.logged = logged; w.extraBytes == 0 || !hasBegunAnew {
		return nil
	}
	w.extraBytes = max(w.extraBytes-keptLogBytes, 0)
	return c.setLog(checkpointPages, keptLogBytes+w.extraBytes)
}

// end waits for the other connection, if that is at work.
func (w *logWatch) end() {
	if w.caughtUp != nil {
		w.stop()
		<-w.caughtUp
		w.caughtUp = nil
	}
}
