package persistence

import (
	"database/sql"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sqldb"
)

// piecesPerStep bounds the content that one transaction deletes.
const piecesPerStep = 16

// Document is the row of a document that has an id.
type Document struct {
	Key    api.Key
	Pieces int
	// Reference is the JSON that describes it.
	Reference []byte
}

// BeginDocument adds a document that has no id and no content yet.
func (tx *Tx) BeginDocument(expires int64) (api.Key, error) {
	key, err := tx.NextKey()
	if err != nil {
		return 0, err
	}
	return key, tx.conn.Exec(`INSERT INTO belay_document (key, expires, pieces) VALUES (?, ?, 0)`, key, expires)
}

// AddPiece appends to a document that has no id yet, and puts off its expiry. It reports false if that has come already.
func (tx *Tx) AddPiece(key api.Key, number int, content []byte, now, expires int64) (bool, error) {
	changed, err := tx.conn.Change(`UPDATE belay_document SET pieces = pieces + 1, expires = ? WHERE key = ? AND id IS NULL AND pieces = ? AND expires > ?`,
		expires, key, number, now)
	if changed == 0 {
		return false, err
	}
	return true, tx.conn.Exec(`INSERT INTO belay_document_piece (document, number, content) VALUES (?, ?, ?)`, key, number, content)
}

// Document locks an id, and finds the document that has it and has not expired. Its Key is 0 if there is none.
func (tx *Tx) Document(id string, now int64) (d Document, err error) {
	if err := tx.Lock("document:" + id); err != nil {
		return d, err
	}
	_, err = tx.conn.Row(`SELECT key, pieces, reference FROM belay_document WHERE id = ? AND (expires IS NULL OR expires > ?)`,
		sqldb.Args(sqldb.Indexable(id), now), &d.Key, &d.Pieces, &d.Reference)
	return d, err
}

// NameDocument gives an upload an id for which Document has found nothing. It reports false if the upload has expired.
func (tx *Tx) NameDocument(key api.Key, id string, reference []byte, now int64, expires sql.NullInt64) (bool, error) {
	id = sqldb.Indexable(id)
	// A document that has expired may still hold the id.
	if err := tx.conn.Exec(`UPDATE belay_document SET id = NULL, expires = 0 WHERE id = ?`, id); err != nil {
		return false, err
	}
	changed, err := tx.conn.Change(`UPDATE belay_document SET id = ?, reference = ?, expires = ? WHERE key = ? AND id IS NULL AND expires > ?`,
		id, reference, expires, key, now)
	return changed > 0, err
}

// Piece reads a piece of a document, or nil if that is gone.
func (r Reader) Piece(key api.Key, number int) (content []byte, err error) {
	_, err = r.conn.Row(`SELECT content FROM belay_document_piece WHERE document = ? AND number = ?`, sqldb.Args(key, number), &content)
	return content, err
}

// DeleteDocument takes a document's id away and deletes a bounded share of its content.
// What it reports as left is deleted by further calls, or by ExpireDocuments.
func (tx *Tx) DeleteDocument(key api.Key) (left bool, err error) {
	var pieces int
	if found, err := tx.conn.Row(`SELECT pieces FROM belay_document WHERE key = ?`+tx.store.db.ForUpdate(false), sqldb.Args(key), &pieces); !found {
		return false, err
	}
	pieces = max(pieces-piecesPerStep, 0)
	if err := tx.conn.Exec(`DELETE FROM belay_document_piece WHERE document = ? AND number >= ?`, key, pieces); err != nil {
		return false, err
	}
	if pieces == 0 {
		return false, tx.conn.Exec(`DELETE FROM belay_document WHERE key = ?`, key)
	}
	return true, tx.conn.Exec(`UPDATE belay_document SET id = NULL, reference = NULL, expires = 0, pieces = ? WHERE key = ?`, pieces, key)
}

// ExpireDocuments deletes a share of one document whose time is over. Like its kin it returns limit if there may be more.
func (tx *Tx) ExpireDocuments(now int64, limit int) (int, error) {
	var key api.Key
	found, err := tx.conn.Row(`SELECT key FROM belay_document WHERE expires <= ? ORDER BY expires LIMIT 1`+tx.store.db.ForUpdate(true), sqldb.Args(now), &key)
	if !found {
		return 0, err
	}
	_, err = tx.DeleteDocument(key)
	return limit, err
}
