package persistence

import (
	"testing"

	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/sqldb"
)

func TestABatchThatWasLeftHalfStoredIsDeleted(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, config Config) {
		s := open(t, config)
		var loading Batch
		commit(t, s, func(tx *Tx) error {
			abandoned := Batch{State: search.BatchLoading, Total: 5, Started: tx.Now - loadingMillis, Work: []byte("{}")}
			loading = Batch{State: search.BatchLoading, Total: 5, Started: tx.Now, Work: []byte("{}")}
			for _, b := range []*Batch{&abandoned, &loading} {
				check(t, tx.AddBatch(b), tx.AddItems(b, 0, make([]search.Match, 3)))
			}
			if !tx.IsAbandoned(&abandoned) || tx.IsAbandoned(&loading) {
				t.Error("only the older batch is to count as abandoned")
			}
			return nil
		})
		commit(t, s, func(tx *Tx) error {
			_, err := tx.ExpireUnaccepted(0, 100)
			check(t, err)
			left, err := sqldb.Column[int64](tx.conn, `SELECT key FROM belay_batch UNION SELECT batch FROM belay_batch_item`)
			if len(left) != 1 || left[0] != int64(loading.Key) {
				t.Errorf("rows of the batches %v are left; want only those of %d", left, loading.Key)
			}
			return err
		})
	})
}
