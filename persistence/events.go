package persistence

import (
	"context"
	"database/sql"
	"errors"
	"math"
	"time"

	"github.com/belay-bpmn/belay/internal/sqldb"
)

// Event is a stored event. What Entry means is the engine's business.
type Event struct {
	Number int
	Entry  []byte
}

// AlertRetention is the least time that an event waits for the webhook. For as long
// after any node has last run the webhook, a node without one queues its events for it.
const AlertRetention = 7 * 24 * time.Hour

// AddEvents stores events and returns the number of the first. With asAlerts
// they wait for the webhook.
//
// The counter's row stays locked until the commit, so numbers become visible in
// order, and a reader who goes on from the last one that it saw misses nothing.
// Call it when the transaction has no other lock to wait for.
func (tx *Tx) AddEvents(entries [][]byte, at int64, asAlerts bool) (first int, err error) {
	var othersPost bool
	_, err = tx.conn.Row(`UPDATE belay_setting SET value = value + ? WHERE name = 'events' RETURNING value, EXISTS (SELECT 1 FROM belay_alert_lease WHERE id = 1 AND expires > ?)`,
		sqldb.Args(len(entries), tx.Now-AlertRetention.Milliseconds()), &first, &othersPost)
	if err != nil {
		return 0, err
	}
	first -= len(entries) - 1
	rows := sqldb.Insert("belay_event", integer("number"), integer("happened"), integer("pending"), blob("entry"))
	for i, entry := range entries {
		rows.Add(int64(first+i), at, sqldb.Flag(asAlerts || othersPost), entry)
	}
	return first, rows.Flush(tx.conn)
}

// skipLostEvents has event numbers leap past any that a restored store has lost, since receivers drop those that they have seen.
func skipLostEvents(c *sqldb.Conn, now int64) error {
	lost := runAt(now) * blocksPerRun
	return c.Exec(`UPDATE belay_setting SET value = ? WHERE name = 'events' AND value < ?`, lost, lost)
}

// events ends after the one that brings them to so many bytes.
func (r Reader) events(bytes int, where string, args ...any) (events []Event, err error) {
	err = r.conn.Query(`SELECT number, entry FROM belay_event WHERE `+where+` ORDER BY number LIMIT ?`, args, func(scan sqldb.Scan) error {
		if bytes <= 0 {
			return errEnough
		}
		var event Event
		err := scan(&event.Number, &event.Entry)
		events, bytes = append(events, event), bytes-len(event.Entry)
		return err
	})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return events, err
}

// Events lists the events after a number, up to a limit or to about so many bytes.
func (r Reader) Events(after, limit, bytes int) ([]Event, error) {
	return r.events(bytes, `number > ?`, after, limit)
}

// LastEvent is the number of the latest event, also if that has been deleted.
func (r Reader) LastEvent() (number int, err error) {
	_, err = r.conn.Row(`SELECT value FROM belay_setting WHERE name = 'events'`, nil, &number)
	return number, err
}

// Alerts lists the oldest events that wait for the webhook.
func (r Reader) Alerts(limit int) ([]Event, error) {
	return r.events(math.MaxInt, `pending = 1`, limit)
}

// CountAlerts is the number of events that wait for the webhook.
func (r Reader) CountAlerts() (n int64, err error) {
	_, err = r.conn.Row(`SELECT count(*) FROM belay_event WHERE pending = 1`, nil, &n)
	return n, err
}

// AlertsSent says that the webhook has accepted the events up to a number.
func (tx *Tx) AlertsSent(last int) error {
	return tx.conn.Exec(`UPDATE belay_event SET pending = 0 WHERE pending = 1 AND number <= ?`, last)
}

// LeaseAlerts makes a node the one that posts alerts for a while, unless another is. It is for a shared database.
func (s *Store) LeaseAlerts(ctx context.Context, node int64, term time.Duration) (bool, error) {
	var now sql.NullInt64
	if wall := s.seams.Wall; wall != nil {
		now = sql.NullInt64{Int64: wall().UnixMilli(), Valid: true}
	}
	result, err := s.db.SQL.ExecContext(ctx, `INSERT INTO belay_alert_lease AS held (id, node, expires)
		SELECT 1, $1, coalesce($4, `+serverTime+`) + $2 FROM belay_format WHERE format = $3
		ON CONFLICT (id) DO UPDATE SET node = excluded.node, expires = excluded.expires
		WHERE held.node = $1 OR held.expires < excluded.expires - $2`, node, term.Milliseconds(), Format, now)
	if err != nil {
		return false, err
	}
	changed, err := result.RowsAffected()
	return changed == 1, err
}

// ExpireEvents deletes up to limit of the oldest events, as far as they
// happened by the time before or, if they wait for the webhook, by
// pendingBefore. It returns their number, and how many were still waiting.
func (tx *Tx) ExpireEvents(before, pendingBefore int64, limit int) (deleted, unsent int, err error) {
	last, isOld := 0, true
	err = tx.conn.Query(`SELECT number, happened, pending FROM belay_event ORDER BY number LIMIT ?`, sqldb.Args(limit), func(scan sqldb.Scan) error {
		var number, pending int
		var at int64
		err := scan(&number, &at, &pending)
		isOld = isOld && at <= before && (pending == 0 || at <= pendingBefore)
		if isOld {
			last, deleted, unsent = number, deleted+1, unsent+pending
		}
		return err
	})
	if err != nil || deleted == 0 {
		return 0, 0, err
	}
	return deleted, unsent, tx.conn.Exec(`DELETE FROM belay_event WHERE number <= ?`, last)
}
