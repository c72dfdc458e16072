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

// storeApart uploads what an errand has made. The document of one that fails expires.
func (e *Errand) storeApart(caller Caller, records []byte) error {
	var document api.Key
	number := 0
	for piece := range slices.Chunk(records, min(PieceBytes, e.config.Store.ApartBytes())) {
		var key api.Key
		if err := caller.Do(func(t *Tx) (err error) { key, err = t.AddPiece(document, number, piece); return err }); err != nil {
			return refuse.With(api.Unavailable, "its records could not be stored, and nothing was changed: %v", err)
		}
		document, number = key, number+1
	}
	e.apart = persistence.Apart{Document: document, Bytes: len(records)}
	return nil
}

// withUpload calls use, which may make a row name the errand's upload, if it has one.
// Whatever comes of that, no upload is left behind.
func (t *Tx) withUpload(errand *Errand, use func() error) error {
	document := errand.apart.Document
	if document == 0 {
		return use()
	}
	if isHeld, err := t.Store.HoldUpload(document, t.Now); err != nil {
		return err
	} else if !isHeld {
		errand.absence.Spoil()
	}
	err := use()
	if Spoils(err) {
		return err
	}
	t.node.due.sweepAt = time.Time{} // for this upload, or for the snapshot that it replaces
	if err := t.Store.DropUpload(document); err != nil {
		return err
	}
	return err
}
