package persistence

import "github.com/belay-bpmn/belay/internal/sqldb"

// expiredPerSession is how many sessions that have expired each new one clears away, so that no other work is needed.
const expiredPerSession = 16

// AddSession stores a session.
func (tx *Tx) AddSession(id string, content []byte, now, expires int64) error {
	expired := `SELECT id FROM belay_session WHERE expires <= ? LIMIT ?` + tx.store.db.ForUpdate(true)
	if err := tx.conn.Exec(`DELETE FROM belay_session WHERE id IN (`+expired+`)`, now, expiredPerSession); err != nil {
		return err
	}
	return tx.conn.Exec(`INSERT INTO belay_session (id, expires, content) VALUES (?, ?, ?)`, id, expires, content)
}

// Session is nil if there is none, or if it has expired.
func (r Reader) Session(id string, now int64) (content []byte, err error) {
	_, err = r.conn.Row(`SELECT content FROM belay_session WHERE id = ? AND expires > ?`, sqldb.Args(id, now), &content)
	return content, err
}

// ReplaceSession reports whether the session still had the old content.
func (tx *Tx) ReplaceSession(id string, old, content []byte) (bool, error) {
	changed, err := tx.conn.Change(`UPDATE belay_session SET content = ? WHERE id = ? AND content = ?`, content, id, old)
	return changed > 0, err
}

// DeleteSession does nothing if there is none.
func (tx *Tx) DeleteSession(id string) error {
	return tx.conn.Exec(`DELETE FROM belay_session WHERE id = ?`, id)
}
