package persistence

import (
	"cmp"
	"database/sql"
	"slices"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Records that would hold up a commit are stored apart: an errand uploads them beforehand, a piece to
// a commit, as a document without an id. The commit that counts writes only the row that names
// it, in history or as a snapshot. An upload that no row comes to name expires.

// apartBytes are written in about 5 ms.
const apartBytes = 1 << 20

// ApartBytes is the size above which records are better stored apart. Any goroutine may ask.
func (s *Store) ApartBytes() int { return cmp.Or(s.seams.Sizes.ApartBytes, apartBytes) }

// These stand for the records of a row of history or a snapshot, and for their length.
const (
	storedRecords = `CASE WHEN apart IS NULL THEN records
		ELSE coalesce((SELECT string_agg(content, '' ORDER BY number) FROM belay_document_piece WHERE document = apart), records) END`
	storedLength = `CASE WHEN apart IS NULL THEN length(records)
		ELSE coalesce((SELECT sum(length(content)) FROM belay_document_piece WHERE document = apart), 0) END`
)

// placeholder is no record, so a row whose document is lost is found to be damaged.
var placeholder = []byte{0}

// Apart is records that have been uploaded.
type Apart struct {
	Document      state.Key
	Pieces, Bytes int
}

// HoldUpload reports whether an upload is there whole, and keeps it from expiring until the transaction ends.
func (tx *Tx) HoldUpload(upload Apart, now int64) (bool, error) {
	return tx.conn.Row(`SELECT key FROM belay_document WHERE key = ? AND pieces = ? AND expires > ?`+tx.store.db.ForUpdate(false),
		sqldb.Args(upload.Document, upload.Pieces, now), new(int64))
}

// DropUpload has an upload expire now, unless a row names it.
func (tx *Tx) DropUpload(document state.Key) error {
	return tx.conn.Exec(`UPDATE belay_document SET expires = 0 WHERE key = ? AND expires IS NOT NULL`, document)
}

func (tx *Tx) keepUpload(document state.Key, snapshotOf sql.NullInt64) error {
	return tx.conn.Exec(`UPDATE belay_document SET expires = NULL, snapshot_of = ? WHERE key = ?`, snapshotOf, document)
}

// AppendApart is Append for records whose upload is held. The instance must have no others that are unsaved.
func (tx *Tx) AppendApart(in *Instance, records []state.Record, stored Apart) error {
	if err := tx.keepUpload(stored.Document, sql.NullInt64{}); err != nil {
		return err
	}
	tx.Append(in, records, nil)
	in.apart, in.tailBytes = stored.Document, in.tailBytes+stored.Bytes
	return tx.write([]*Instance{in}, true) // at once, since later records cannot share the row
}

// wantsSnapshotApart reports whether a snapshot is due, and too large to be made in a transaction.
func (s *Store) wantsSnapshotApart(in *Instance) bool {
	return in.outgrewSnapshot() && in.SnapshotBytes() > s.ApartBytes()
}

// NextToSnapshot takes away the next instance whose snapshot is to be stored apart, or gives nil.
func (tx *Tx) NextToSnapshot() (*Absence, error) {
	for s := tx.store; len(s.toSnapshot) > 0; {
		root := s.toSnapshot[0]
		s.toSnapshot = s.toSnapshot[1:]
		// One that is passed over is listed again when it is next written.
		if s.cache[root] == nil {
			continue
		}
		if _, err := tx.lock([]state.Key{root}, true); err != nil {
			return nil, err
		}
		if in := tx.held(root); in != nil && !in.Ended() && s.wantsSnapshotApart(in) && !tx.needsPieces(in) {
			return tx.TakeAway(in)
		}
	}
	return nil, nil
}

func (s *Store) listForSnapshot(in *Instance) {
	if !slices.Contains(s.toSnapshot, in.Key()) {
		s.toSnapshot = append(s.toSnapshot, in.Key())
	}
}

// ReturnWithSnapshot is Return for an instance from NextToSnapshot, with a snapshot whose upload is held.
// That is of use also if another node has changed the instance meanwhile.
func (tx *Tx) ReturnWithSnapshot(a *Absence, snapshot Apart) error {
	version, before, covered := a.Instance.version, a.Instance.snapshot, a.Instance.tailBytes
	in, err := tx.Return(a, false)
	if in == nil || in.snapshot != before {
		return err
	}
	in.snapshot, in.snapshotBytes, in.tailBytes = version, snapshot.Bytes, in.tailBytes-covered
	if err := tx.conn.Exec(`UPDATE belay_document SET expires = 0 WHERE snapshot_of = ?`, in.Key()); err != nil {
		return err
	}
	if err := tx.keepUpload(snapshot.Document, sql.NullInt64{Int64: int64(in.Key()), Valid: true}); err != nil {
		return err
	}
	tx.store.rows.snapshots.Add(int64(in.Key()), placeholder, int64(snapshot.Document))
	tx.gatherRoot(in, false)
	return tx.store.flush(tx.conn)
}
