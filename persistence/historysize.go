package persistence

import (
	"github.com/belay-bpmn/belay/interpreter/state"
	"github.com/belay-bpmn/belay/persistence/internal/sqldb"
)

// HistoryExceeds reports whether the saved history of a root instance has more
// than so many bytes. It reads no more of it than that.
func (r Reader) HistoryExceeds(root state.Key, limit int) (bool, error) {
	total := 0
	err := r.conn.Query(`SELECT length(records) FROM history WHERE root = ? ORDER BY version LIMIT ?`, sqldb.Args(root, limit/minRowBytes), func(scan sqldb.Scan) error {
		var size int
		err := scan(&size)
		total += max(size, minRowBytes)
		if err == nil && total >= limit {
			return errEnough
		}
		return err
	})
	if total >= limit {
		return true, nil
	}
	return false, err
}

// minRowBytes is what reading a row costs at least, as bytes of records.
const minRowBytes = 128
