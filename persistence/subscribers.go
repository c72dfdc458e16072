package persistence

import (
	"slices"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Subscriber is an open subscription, and the id of its process.
type Subscriber struct {
	Process string
	Key     state.Key
	// HasFollowUp says that a follow-up is stored under its key.
	HasFollowUp bool
}

// subscriberColumns are those of a Subscriber, for belay_subscription s.
const subscriberColumns = `process, key, (SELECT count(*) FROM belay_follow_up f WHERE f.key = s.key)`

// NextSubscribers lists the first two subscribers to a topic after the given
// one, in the order of process and then key. Usually there is one, and this says so at once.
func (tx *Tx) NextSubscribers(topic Topic, after Subscriber) (next []Subscriber, err error) {
	if first, isKnown := tx.store.ahead.subscribers[topic]; isKnown && after == (Subscriber{}) {
		return slices.Clone(first), nil
	}
	if err := tx.saveSubscriptions(topic); err != nil {
		return nil, err
	}
	err = tx.conn.Query(`SELECT `+subscriberColumns+` FROM belay_subscription s WHERE topic = ? AND (process, key) > (?, ?) ORDER BY process, key LIMIT 2`,
		sqldb.Args(topic, after.Process, after.Key), scanSubscriber(&next))
	return next, err
}

func scanSubscriber(list *[]Subscriber) func(sqldb.Scan) error {
	return func(scan sqldb.Scan) error {
		var s Subscriber
		err := scan(&s.Process, &s.Key, &s.HasFollowUp)
		*list = append(*list, s)
		return err
	}
}

// laterProcesses leaps from one process to the next, so that it does not matter how many subscribers each has.
const laterProcesses = `WITH RECURSIVE later(id) AS (
		SELECT (SELECT process FROM belay_subscription WHERE topic = ? AND process > ? ORDER BY process LIMIT 1)
		UNION ALL
		SELECT (SELECT process FROM belay_subscription WHERE topic = ? AND process > later.id ORDER BY process LIMIT 1) FROM later WHERE id IS NOT NULL
	) SELECT id FROM later WHERE id IS NOT NULL LIMIT ?`

// FirstSubscribers lists each process's first subscriber to a topic. If there are over most, it lists one more than that.
func (tx *Tx) FirstSubscribers(topic Topic, most int) ([]Subscriber, error) {
	firsts, err := tx.NextSubscribers(topic, Subscriber{})
	if err != nil || len(firsts) < 2 {
		return firsts, err
	}
	firsts = firsts[:1]
	processes, err := sqldb.Column[string](tx.conn, laterProcesses, topic, firsts[0].Process, topic, most)
	if err != nil {
		return nil, err
	}
	var args []any
	for _, process := range processes {
		args = append(args, string(topic), process)
	}
	err = tx.conn.QueryEach(`SELECT `+subscriberColumns+` FROM belay_subscription s WHERE topic = ? AND process = ? ORDER BY key LIMIT 1`, args, scanSubscriber(&firsts))
	return firsts, err
}
