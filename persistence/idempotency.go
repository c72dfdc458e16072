package persistence

import (
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Created locks an idempotency key, and gives the instance that was created
// with it and that one's definition, or 0.
func (tx *Tx) Created(key string, now int64) (root, definition state.Key, err error) {
	if err := tx.Lock("created:" + key); err != nil {
		return 0, 0, err
	}
	_, err = tx.conn.Row(`SELECT root, definition FROM belay_created WHERE key = ? AND expires > ?`, sqldb.Args(sqldb.Indexable(key), now), &root, &definition)
	return root, definition, err
}

// RememberCreated notes which instance an idempotency key has created.
func (tx *Tx) RememberCreated(key string, root, definition state.Key, expires int64) error {
	return tx.conn.Exec(`INSERT INTO belay_created (key, root, definition, expires) VALUES (?, ?, ?, ?)
		ON CONFLICT (key) DO UPDATE SET root = excluded.root, definition = excluded.definition, expires = excluded.expires`,
		sqldb.Indexable(key), root, definition, expires)
}

// ExpireCreated deletes up to limit idempotency keys whose time is over, and returns their number.
func (tx *Tx) ExpireCreated(now int64, limit int) (int, error) {
	deleted, err := tx.conn.Change(`DELETE FROM belay_created WHERE key IN (SELECT key FROM belay_created WHERE expires <= ? LIMIT ?`+tx.store.db.ForUpdate(true)+`)`, now, limit)
	return int(deleted), err
}

// Published locks a message's idempotency key, and gives the message that had it and the instance that took that, or 0.
func (tx *Tx) Published(key string, now int64) (message, instance state.Key, err error) {
	if err := tx.Lock("published:" + key); err != nil {
		return 0, 0, err
	}
	_, err = tx.conn.Row(`SELECT message, instance FROM belay_published WHERE key = ? AND expires > ?`, sqldb.Args(sqldb.Indexable(key), now), &message, &instance)
	return message, instance, err
}

// RememberPublished notes which message has had an idempotency key.
func (tx *Tx) RememberPublished(key string, message, instance state.Key, expires int64) error {
	return tx.conn.Exec(`INSERT INTO belay_published (key, message, instance, expires) VALUES (?, ?, ?, ?)
		ON CONFLICT (key) DO UPDATE SET message = excluded.message, instance = excluded.instance, expires = excluded.expires`,
		sqldb.Indexable(key), message, instance, expires)
}

// ExpirePublished is ExpireCreated for the keys of messages.
func (tx *Tx) ExpirePublished(now int64, limit int) (int, error) {
	deleted, err := tx.conn.Change(`DELETE FROM belay_published WHERE key IN (SELECT key FROM belay_published WHERE expires <= ? LIMIT ?`+tx.store.db.ForUpdate(true)+`)`, now, limit)
	return int(deleted), err
}
