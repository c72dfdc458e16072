package persistence

import (
	"cmp"
	"database/sql"
	"errors"
	"math"
	"slices"
	"sort"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// rowsPerLookback is small, since the first row nearly always has the value, and rows can be large.
const rowsPerLookback = 4

// LookBack finds the values of variables of one root instance, as searches show them. It reads
// history only from where each was last indexed back to where it was set. One that is gone stays nil.
func (r Reader) LookBack(root state.Key, lookbacks []*state.Lookback) error {
	keys := make([]any, len(lookbacks))
	for i, l := range lookbacks {
		keys[i] = int64(l.Variable)
	}
	from := map[state.Key]int64{}
	err := r.conn.QueryEach(`SELECT key, version FROM belay_variable WHERE key = ?`, keys, func(scan sqldb.Scan) error {
		var key state.Key
		var version sql.NullInt64 // format 1 had none
		err := scan(&key, &version)
		from[key] = cmp.Or(version.Int64, math.MaxInt64)
		return err
	})
	left := slices.SortedFunc(slices.Values(lookbacks), func(a, b *state.Lookback) int { return cmp.Compare(from[b.Variable], from[a.Variable]) })
	for at, read := int64(math.MaxInt64), 0; err == nil && len(left) > 0 && at > 0; {
		if read > longHistoryBytes {
			if err := r.conn.Enter(sqldb.Replaying); err != nil {
				return err
			}
		}
		latest := min(at, from[left[0].Variable])
		at = 0
		err = r.conn.Query(`SELECT version, `+storedRecords+` FROM belay_history WHERE root = ? AND version <= ? AND `+notDeleted+` ORDER BY version DESC LIMIT ?`,
			sqldb.Args(root, latest, root, rowsPerLookback), func(scan sqldb.Scan) error {
				var version int64
				var records sql.RawBytes
				if err := scan(&version, &records); err != nil {
					return err
				}
				// Later rows hold changes that searches do not show yet.
				reached := sort.Search(len(left), func(i int) bool { return from[left[i].Variable] < version })
				at, read = version-1, read+max(len(records), minRowBytes)
				err := state.LookBack(root, records, left[:reached])
				if left = slices.DeleteFunc(left, func(l *state.Lookback) bool { return l.JSON != nil }); err == nil && len(left) == 0 {
					return errEnough
				}
				return err
			})
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}
