package persistence

import (
	"errors"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// HistoryPiece is a stretch of a root instance's saved history, for a reader who replays it outside the read.
type HistoryPiece struct {
	// Rows is empty if there is nothing more, or if the instance has been deleted.
	Rows [][]byte
	// Version is that of the last row, and Bytes the size of all.
	Version int64
	Bytes   int
}

// HistoryAfter reads the records that follow a version, until they have more than so many bytes.
func (r Reader) HistoryAfter(root state.Key, version int64, bytes int) (piece HistoryPiece, err error) {
	err = r.conn.Query(`SELECT version, `+storedRecords+` FROM belay_history WHERE root = ? AND version > ? AND `+notDeleted+` ORDER BY version LIMIT ?`,
		sqldb.Args(root, version, root, rowsPerReplay), func(scan sqldb.Scan) error {
			var records []byte
			err := scan(&piece.Version, &records)
			piece.Rows = append(piece.Rows, records)
			if piece.Bytes += len(records); err == nil && piece.Bytes > bytes {
				return errEnough
			}
			return err
		})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return piece, err
}
