package persistence

import (
	"testing"

	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

func TestBeginForLocksItsInstanceAndBringsItUpToDate(t *testing.T) {
	config := Config{Database: pgtest.Database(t), CacheBytes: 1 << 20}
	a, b := open(t, config), open(t, config)
	defer func() { check(t, a.Close(), b.Close()) }()
	a.doubt() // or they would assume; see assume_test.go
	b.doubt()
	var key state.Key
	commit(t, a, func(tx *Tx) error {
		in, err := tx.NewInstance()
		key = in.Key()
		setVariable(tx, in, "1")
		return err
	})
	commit(t, b, func(tx *Tx) error {
		in, err := tx.Instance(key)
		setVariable(tx, in, "2")
		return err
	})
	tx, err := a.BeginFor(key + 1)
	check(t, err)
	defer tx.Rollback()
	if in := tx.held(key); in == nil || string(in.Root().Local("v").JSON()) != "2" {
		t.Errorf("the transaction does not hold the other node's change")
	}
	commit(t, b, func(tx *Tx) error {
		locked, err := tx.TryLock([]state.Key{key})
		if len(locked) > 0 {
			t.Error("the other node could lock the instance too")
		}
		return err
	})
}
