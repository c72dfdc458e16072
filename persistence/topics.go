package persistence

import (
	"slices"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// On PostgreSQL a message takes four round trips, and a new subscription two. So a transaction
// that has many locks their topics together, and reads ahead. That changes nothing but the speed.

// readAhead is what a transaction knows of topics that it has locked. A change to a topic drops its entry.
type readAhead struct {
	// subscribers holds the first answer of NextSubscribers.
	subscribers map[Topic][]Subscriber
	// isUnbuffered says that no message is kept.
	isUnbuffered map[Topic]bool
	// isPublished holds the topics of PrefetchSubscribers, and positions those that their messages can take.
	isPublished map[Topic]bool
	positions   []int64
}

// lockTopics returns the topics as arguments, each once.
func (tx *Tx) lockTopics(topics []Topic) (args []any, err error) {
	var names []string
	for _, topic := range slices.Compact(slices.Sorted(slices.Values(topics))) {
		args, names = append(args, string(topic)), append(names, string(topic))
	}
	return args, tx.Lock(names...)
}

// PrefetchSubscribers is for messages that are about to be published. It returns
// the keys of the subscriptions that they are likely to reach, for Prefetch.
func (tx *Tx) PrefetchSubscribers(topics []Topic) (keys []state.Key, err error) {
	if !tx.store.Shared() || len(topics) < 2 {
		return nil, nil
	}
	args, err := tx.lockTopics(topics)
	if err != nil {
		return nil, err
	}
	found := make(map[Topic][]Subscriber, len(topics))
	tx.store.ahead = readAhead{subscribers: found, isPublished: make(map[Topic]bool, len(topics))}
	for _, topic := range topics {
		if tx.store.ahead.isPublished[topic] = true; tx.store.backlog.topics[topic] == 0 { // or else the table is out of date
			found[topic] = nil
		}
	}
	err = tx.conn.QueryEach(`SELECT topic, `+subscriberColumns+` FROM belay_subscription s WHERE topic = ? ORDER BY process, key LIMIT 2`, args, func(scan sqldb.Scan) error {
		var topic Topic
		var s Subscriber
		err := scan(&topic, &s.Process, &s.Key, &s.HasFollowUp)
		if before, isTrue := found[topic]; isTrue {
			if found[topic] = append(before, s); before == nil {
				keys = append(keys, s.Key)
			}
		}
		return err
	})
	return keys, err
}

// PrefetchBuffer is for subscriptions that are about to look for a buffered message.
func (tx *Tx) PrefetchBuffer(topics []Topic) error {
	if !tx.store.Shared() || len(topics) < 2 {
		return nil
	}
	args, err := tx.lockTopics(topics)
	if err != nil {
		return err
	}
	isUnbuffered := make(map[Topic]bool, len(topics))
	for _, topic := range topics {
		isUnbuffered[topic] = true
	}
	tx.store.ahead.isUnbuffered = isUnbuffered
	return tx.conn.QueryEach(`SELECT topic FROM belay_message WHERE topic = ? LIMIT 1`, args, func(scan sqldb.Scan) error {
		var topic Topic
		err := scan(&topic)
		delete(isUnbuffered, topic)
		return err
	})
}
