package persistence

import (
	"cmp"

	"github.com/belay-bpmn/belay/internal/state"
)

// One command can change a whole instance, as a migration does. Its records are
// committed at once, and its search rows are written in pieces, one in each transaction.
//
// A piece is all waiting changes up to some key. It is noted as a version of the
// instance that has no records, so that whoever replays the history, after a crash
// or on another node, takes the same changes at the same point and writes none twice.

// pieceSize is the changes that take about 10 ms. They exceed what a tick that keeps to its budget changes.
func (s *Store) pieceSize() int { return cmp.Or(s.seams.Sizes.ChangesPerPiece, 2*s.maxChanges()) }

// needsPieces is false for an instance that has ended, which keeps no row to say that it is behind.
func (tx *Tx) needsPieces(in *Instance) bool {
	return in.Changes() > tx.store.pieceSize() && !in.Ended() && !tx.insists
}

// indexPiece indexes part of a saved instance, and leaves the rest to Tidy. The caller writes its root row.
func (tx *Tx) indexPiece(in *Instance) error {
	s := tx.store
	if s.listForPieces(in); in.piecedIn == s.transactions {
		return nil
	}
	last := in.EndOfPiece(s.pieceSize())
	in.version++
	in.saved, in.piecedIn = in.version, s.transactions
	if err := tx.conn.Exec(`INSERT INTO belay_history (root, version, records, indexed_to) VALUES (?, ?, ?, ?)`, in.Key(), in.version, []byte{}, last); err != nil {
		return err
	}
	return s.index.Add(tx.conn, in.version, in.TakeChangesUpTo(last))
}

func (s *Store) listForPieces(in *Instance) {
	s.addToBacklog(in, 0)
	s.backlog.listAsMuchChanged(in)
}

// mostPiecesBehind is what may have to be indexed in one go, when an instance ends or is taken away.
const mostPiecesBehind = 3

// Admit comes before work on an instance. It gives ErrAway if that must wait until more of it is indexed.
// One that is admitted stays so until the transaction ends.
func (tx *Tx) Admit(in *Instance) error {
	s := tx.store
	if in.admittedIn != s.transactions && tx.needsPieces(in) && in.Changes() > mostPiecesBehind*s.pieceSize() {
		s.listForPieces(in)
		return s.holdBack()
	}
	in.admittedIn = s.transactions
	return nil
}

// holdBack is the error for work that is to be tried again after the next piece.
func (s *Store) holdBack() error {
	s.backlog.holdsWorkBack = true
	return ErrAway
}

// LetGo reports whether work has been held back since the last call. It is called with each Tidy.
func (s *Store) LetGo() bool {
	had := s.backlog.holdsWorkBack
	s.backlog.holdsWorkBack = false
	return had
}

// isUnfinished reports whether a search must wait for an instance that it has tried to index.
func (tx *Tx) isUnfinished(root state.Key) bool {
	in := tx.held(root)
	return tx.store.away[root] != nil || in != nil && in.indexed < in.version
}
