package persistence

import (
	"database/sql"
	"errors"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Replay rebuilds a root instance from its saved history. The state is empty if
// there is no such instance. visit, if not nil, sees each record until it
// returns false; the state is then incomplete.
func (r Reader) Replay(root state.Key, visit func(state.Record) bool) (*state.State, error) {
	isLong, err := r.HistoryExceeds(root, longHistoryBytes)
	if isLong {
		err = r.conn.Enter(sqldb.Replaying)
	}
	s, wantsMore := state.New(root), true
	for version, rows := int64(0), rowsPerReplay; err == nil && rows == rowsPerReplay; {
		rows = 0
		err = r.conn.Query(`SELECT version, `+storedRecords+` FROM belay_history WHERE root = ? AND version > ? AND `+notDeleted+` ORDER BY version LIMIT ?`,
			sqldb.Args(root, version, root, rowsPerReplay), func(scan sqldb.Scan) error {
				if rows++; !wantsMore {
					return errEnough
				}
				var records sql.RawBytes
				if err := scan(&version, &records); err != nil {
					return err
				}
				defer s.TakeChanges() // or ended elements would pile up
				return s.Replay(records, func(record state.Record) {
					if visit != nil && wantsMore {
						wantsMore = visit(record)
					}
				})
			})
	}
	if errors.Is(err, errEnough) {
		err = nil
	}
	return s, err
}

const (
	// longHistoryBytes takes about 20 ms to replay.
	longHistoryBytes = 1 << 20
	// rowsPerReplay bounds what PostgreSQL sends in vain to a reader who has seen enough.
	rowsPerReplay = 256
)

// errEnough ends a query early.
var errEnough = errors.New("enough")

// HistoryExceeds reports whether the saved history of a root instance has more
// than so many bytes. It reads no more of it than that.
func (r Reader) HistoryExceeds(root state.Key, limit int) (bool, error) {
	total := 0
	err := r.conn.Query(`SELECT `+storedLength+` FROM belay_history WHERE root = ? ORDER BY version LIMIT ?`, sqldb.Args(root, limit/minRowBytes), func(scan sqldb.Scan) error {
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
