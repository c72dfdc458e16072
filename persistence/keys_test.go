package persistence

import (
	"testing"

	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// PostgreSQL syncs a sequence only with a commit, so a crash can take back what it gave to an open transaction.
func TestKeysReservedBeforeACrashAreNotUsedTwice(t *testing.T) {
	server := pgtest.Private(t)
	database, err := server.NewDatabase()
	check(t, err)
	a, b := open(t, Config{Database: database}), open(t, Config{Database: database})
	defer a.Close()
	defer b.Close()
	tx, err := a.Begin()
	check(t, err)
	_, err = tx.NewInstance()
	check(t, err, server.Restart())
	tx.Rollback()

	if _, err := a.Begin(); !IsConflict(err) {
		t.Fatalf("a node that has seen the server before its restart got %v", err)
	}
	used := map[state.Key]bool{}
	for _, s := range []*Store{a, b, a, b} {
		commit(t, s, func(tx *Tx) error {
			in, err := tx.NewInstance()
			if used[in.Key()] {
				t.Errorf("the key %d was given out twice", in.Key())
			}
			used[in.Key()] = true
			return err
		})
	}
}
