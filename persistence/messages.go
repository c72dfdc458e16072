package persistence

import (
	"cmp"
	"errors"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Message is a published message. Position is set once it is buffered.
type Message struct {
	Position  int64
	Key       state.Key
	Topic     Topic
	Name      string
	ID        string
	Expires   int64
	Variables []byte
	// Actor is who has published it, if that is known.
	Actor string
	// Trace is the span that has published it, if any.
	Trace string
	// Chain is what has led to it without any wait. It is not stored.
	Chain *state.Chain
}

// IsBuffered reports whether a message with this id is in the buffer.
func (tx *Tx) IsBuffered(topic Topic, id string, now int64) (bool, error) {
	var one int
	return tx.conn.Row(`SELECT 1 FROM belay_message WHERE topic = ? AND id = ? AND id <> '' AND expires > ? LIMIT 1`,
		sqldb.Args(topic, sqldb.Indexable(id), now), &one)
}

// messageRows gathers the rows of the messages that are published one after the other.
type messageRows struct{ buffered, used *sqldb.Bulk }

func newMessageRows() messageRows {
	return messageRows{
		sqldb.Insert("belay_message", integer("position"), integer("key"), text("topic"), text("name"), text("id"), integer("expires"), blob("variables"), text("actor"), text("trace")),
		sqldb.Upsert("belay_message_use", 2, integer("position"), text("process")),
	}
}

// Buffer stores a message, and sets its position. The caller holds the topic's lock.
func (tx *Tx) Buffer(m *Message) (err error) {
	delete(tx.store.ahead.isUnbuffered, m.Topic)
	if m.Position, err = tx.nextPosition(m.Topic); err != nil {
		return err
	}
	return tx.conn.AddSoon(tx.store.messages.buffered,
		m.Position, int64(m.Key), string(m.Topic), sqldb.Indexable(m.Name), sqldb.Indexable(m.ID), m.Expires, m.Variables, sqldb.Indexable(m.Actor), m.Trace)
}

// nextPosition is above those of all earlier messages with the topic, since it is drawn under that topic's lock.
func (tx *Tx) nextPosition(topic Topic) (position int64, err error) {
	a := &tx.store.ahead
	if !tx.store.Shared() {
		_, err = tx.conn.Row(`SELECT seq FROM sqlite_sequence WHERE name = 'belay_message'`, nil, &position)
		return position + 1, err
	}
	// Only the topics that were locked before any was drawn may share a supply.
	if len(a.positions) == 0 || !a.isPublished[topic] {
		const draw = `SELECT nextval((SELECT pg_get_serial_sequence('belay_message', 'position')::regclass)) FROM generate_series(1, ?::integer)`
		if a.positions, err = sqldb.Column[int64](tx.conn, draw, max(len(a.isPublished), 1)); err != nil {
			return 0, err
		}
	}
	position, a.positions = a.positions[0], a.positions[1:]
	return position, nil
}

// UseMessage notes that a buffered message has reached a process.
func (tx *Tx) UseMessage(position int64, process string) error {
	return tx.conn.AddSoon(tx.store.messages.used, position, process)
}

// messagesPerLook bounds those that NextMessage reads past, since the process may have had any number.
const messagesPerLook = 256

// NextMessage is the oldest buffered message on a topic that has not reached the process, or nil.
// With nil, goesOn says that the next call may find one further on.
func (tx *Tx) NextMessage(topic Topic, process string, now int64) (_ *Message, goesOn bool, _ error) {
	if tx.store.ahead.isUnbuffered[topic] {
		return nil, false, nil
	}
	s, cursor := tx.store, [2]string{string(topic), process}
	m, most, seen := &Message{Topic: topic}, cmp.Or(s.seams.Sizes.ItemsPerStep, messagesPerLook), 0
	// Without such a message, the position is that of the last one seen, and there is no key.
	_, err := tx.conn.Row(`WITH last AS MATERIALIZED (SELECT max(position) AS position, count(*) AS seen FROM (
			SELECT position FROM belay_message WHERE topic = ? AND position > ? ORDER BY position LIMIT ?) next)
		SELECT last.seen, coalesce(m.position, last.position, 0), coalesce(m.key, 0), m.variables, coalesce(m.actor, ''), coalesce(m.trace, '')
		FROM last LEFT JOIN (SELECT position, key, variables, actor, trace FROM belay_message m
			WHERE topic = ? AND position > ? AND position <= (SELECT position FROM last) AND expires > ?
			AND NOT EXISTS (SELECT 1 FROM belay_message_use u WHERE u.position = m.position AND u.process = ?)
			ORDER BY position LIMIT 1) m ON 1 = 1`, sqldb.Args(topic, s.cursors[cursor], most, topic, s.cursors[cursor], now, process),
		&seen, &m.Position, &m.Key, &m.Variables, &m.Actor, &m.Trace)
	if m.Position == 0 || err != nil {
		return nil, false, err
	}
	if len(s.cursors) >= maxRemembered {
		clear(s.cursors)
	}
	if m.Key == 0 {
		s.cursors[cursor] = m.Position
		return nil, seen == most, nil
	}
	s.cursors[cursor] = m.Position - 1
	return m, false, nil
}

// expiredBytesPerStep are deleted in a few milliseconds.
const expiredBytesPerStep = 1 << 20

// ExpireMessages deletes up to limit messages whose time is over, and fewer if they are large. It returns limit if there may be more.
func (tx *Tx) ExpireMessages(now int64, limit int) (count int, _ error) {
	messages, uses, bytes := sqldb.Delete("belay_message", integer("position")), sqldb.Delete("belay_message_use", integer("position")), 0
	err := tx.conn.Query(`SELECT position, length(variables) FROM belay_message WHERE expires <= ? LIMIT ?`+tx.store.db.ForUpdate(true), sqldb.Args(now, limit), func(scan sqldb.Scan) error {
		if bytes >= expiredBytesPerStep {
			count = limit
			return errEnough
		}
		var position int64
		var size int
		err := scan(&position, &size)
		messages.Add(position)
		uses.Add(position)
		count, bytes = count+1, bytes+size
		return err
	})
	if err != nil && !errors.Is(err, errEnough) {
		return 0, err
	}
	return count, errors.Join(messages.Flush(tx.conn), uses.Flush(tx.conn))
}
