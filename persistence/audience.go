package persistence

import (
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// A signal goes to the subscriptions that are open as it is broadcast. They may be too many to list
// in that commit, and their keys do not tell their age. So a broadcast that lists only
// a part raises a counter, and each subscription to a signal notes the counter as it is saved.

const broadcastsSoFar = `(SELECT value FROM belay_setting WHERE name = 'broadcasts')`

// Audience is the subscribers that a broadcast has yet to list. Its JSON is stored: keep the names.
type Audience struct {
	After state.Key `json:"after"`
	// Broadcast is what the counter was raised to.
	Broadcast int64 `json:"broadcast"`
}

// ListAudience looks at the next subscriptions to a signal, and makes them items of a follow-up.
// from is nil the first time, and rest is nil the last.
func (tx *Tx) ListAudience(followUp state.Key, topic Topic, from *Audience, most int) (rest *Audience, err error) {
	if rest = new(Audience); from != nil {
		*rest = *from
	} else if err := tx.saveSubscriptions(topic); err != nil {
		return nil, err
	}
	items, seen := sqldb.Insert("belay_follow_up_item", integer("follow_up"), integer("key")), 0
	err = tx.conn.Query(`SELECT key, coalesce(since, 0) FROM belay_subscription WHERE topic = ? AND process = '' AND key > ? ORDER BY key LIMIT ?`,
		sqldb.Args(topic, rest.After, most), func(scan sqldb.Scan) error {
			var since int64
			err := scan(&rest.After, &since)
			if seen++; from == nil || since < from.Broadcast {
				items.Add(int64(followUp), int64(rest.After))
			}
			return err
		})
	if err == nil {
		err = items.Flush(tx.conn)
	}
	if err != nil || seen < most {
		return nil, err
	}
	if from == nil {
		_, err = tx.conn.Row(`UPDATE belay_setting SET value = value + 1 WHERE name = 'broadcasts' RETURNING value`, nil, &rest.Broadcast)
	}
	return rest, err
}
