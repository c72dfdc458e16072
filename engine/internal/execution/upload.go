package execution

import (
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/persistence"
)

const (
	// PieceBytes is what one commit writes of an upload.
	PieceBytes = 256 << 10
	// uploadLife is how long an upload may stand still.
	uploadLife = time.Hour
)

// AddPiece appends to an upload, or begins one if key is 0, and gives its key.
func (t *Tx) AddPiece(key api.Key, number int, piece []byte) (_ api.Key, err error) {
	expires := t.Now + uploadLife.Milliseconds()
	if key == 0 {
		key, err = t.Store.BeginDocument(expires)
	}
	if err != nil || len(piece) == 0 {
		return key, err
	}
	return key, UnlessExpired(t.Store.AddPiece(key, number, piece, t.Now, expires))
}

// UnlessExpired refuses an upload that is not alive.
func UnlessExpired(isAlive bool, err error) error {
	if err == nil && !isAlive {
		return refuse.With(api.InvalidState, "the upload was given up, since it stood still for %v", uploadLife)
	}
	return err
}

// storeApart uploads what an errand has made.
func (e *Errand) storeApart(caller Caller, records []byte) error {
	for piece := range slices.Chunk(records, min(PieceBytes, e.config.Store.ApartBytes())) {
		var key api.Key
		before := e.apart
		if err := caller.Do(func(t *Tx) (err error) { key, err = t.AddPiece(before.Document, before.Pieces, piece); return err }); err != nil {
			return refuse.With(api.Unavailable, "its records could not be stored, and nothing was changed: %v", err)
		}
		e.apart = persistence.Apart{Document: key, Pieces: before.Pieces + 1, Bytes: before.Bytes + len(piece)}
	}
	return nil
}

// dropUpload has an upload deleted soon, unless a row names it.
func (t *Tx) dropUpload(document api.Key) error {
	t.node.due.sweepAt = time.Time{} // which also takes a snapshot that it has replaced
	return t.Store.DropUpload(document)
}
