package persistence

import (
	"database/sql"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/internal/seam"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// twoNodes has an instance that the first has made, and cached.
type twoNodes struct {
	*testing.T
	first, other *Store
	key          state.Key
	// statements lists those of the first.
	statements []string
}

func openTwoNodes(t *testing.T) *twoNodes { return openTwoNodesAt(t, pgtest.Database(t)) }

func openTwoNodesAt(t *testing.T, database string) *twoNodes {
	n, config := &twoNodes{T: t}, Config{Database: database, CacheBytes: 1 << 20}
	first, err := Open(seam.With(t.Context(), seam.Set{Statement: func(s seam.Statement) error {
		n.statements = append(n.statements, s.SQL)
		return nil
	}}), config)
	check(t, err)
	n.first, n.other = first, open(t, config)
	n.other.doubt()
	t.Cleanup(func() { check(t, n.first.Close(), n.other.Close()) })
	commit(t, n.first, func(tx *Tx) error {
		in, err := tx.NewInstance()
		n.key = in.Key()
		setVariable(tx, in, `"first"`)
		return err
	})
	return n
}

// begin begins a transaction of the first node as if no time had passed since its last.
func (n *twoNodes) begin() *Tx {
	if n.statements = nil; !n.first.trust.readAt.IsZero() {
		n.first.trust.now, n.first.trust.readAt = time.Now().Add(time.Minute).UnixMilli(), time.Now().Add(time.Minute)
	}
	tx, err := n.first.BeginFor(n.key)
	check(n.T, err)
	return tx
}

func (n *twoNodes) set(json string) func(*Tx) error {
	return func(tx *Tx) error {
		in, err := tx.Instance(n.key)
		if err == nil {
			setVariable(tx, in, json)
		}
		return err
	}
}

// stored is the variable as a new node finds it.
func (n *twoNodes) stored() (json string) {
	s := open(n.T, n.first.config)
	defer s.Close()
	commit(n.T, s, func(tx *Tx) error {
		in, err := tx.Instance(n.key)
		json = string(in.Root().Local("v").JSON())
		return err
	})
	return json
}

func TestANodeThatIsAloneCommitsWithOneStatement(t *testing.T) {
	n := openTwoNodes(t)
	tx := n.begin()
	check(t, n.set(`"second"`)(tx), tx.Commit())
	if sent := slices.DeleteFunc(n.statements, func(s string) bool { return s == "COMMIT" }); len(sent) != 1 || !strings.HasPrefix(sent[0], "WITH") {
		t.Errorf("the statements were %q", sent)
	}
	if got := n.stored(); got != `"second"` {
		t.Errorf("the variable is %s", got)
	}
}

func TestWhatWasAssumedIsLockedFromTheFirstStatementOn(t *testing.T) {
	n := openTwoNodes(t)
	tx := n.begin()
	defer tx.Rollback()
	check(t, n.set(`"second"`)(tx))
	_, err := tx.HasFollowUps()
	check(t, err)
	commit(t, n.other, func(tx *Tx) error {
		locked, err := tx.TryLock([]state.Key{n.key})
		if len(locked) > 0 {
			t.Error("the other node could lock the instance too")
		}
		return err
	})
}

func TestAWrongAssumptionIsAConflictThatAppliesNothing(t *testing.T) {
	sqlOf := func(statement string) func(*twoNodes, *Tx) error {
		return func(_ *twoNodes, tx *Tx) error { return tx.conn.Exec(statement) }
	}
	others := map[string]struct {
		does      func(*twoNodes, *Tx) error
		staysOpen bool
	}{
		"changes the instance": {does: func(n *twoNodes, tx *Tx) error { return n.set(`"first"`)(tx) }},
		"indexes it":           {does: func(_ *twoNodes, tx *Tx) error { return tx.CatchUp() }},
		"ends it":              {does: sqlOf(`DELETE FROM belay_root`)},
		"holds it":             {does: func(n *twoNodes, tx *Tx) error { return tx.Prefetch([]state.Key{n.key}) }, staysOpen: true},
		"deploys":              {does: func(_ *twoNodes, tx *Tx) error { return tx.ChangeCatalog() }},
		"pins the clock":       {does: func(_ *twoNodes, tx *Tx) error { return tx.Pin(sql.NullInt64{Valid: true}) }},
		"excludes all":         {does: func(_ *twoNodes, tx *Tx) error { return tx.LockAll() }, staysOpen: true},
		"upgrades":             {does: sqlOf(`UPDATE belay_format SET format = format + 1`)},
		"is restored":          {does: sqlOf(`UPDATE belay_era SET first_key = first_key`)},
	}
	firsts := map[string]func(*twoNodes, *Tx) error{
		"looks":  func(n *twoNodes, tx *Tx) error { _, err := tx.Instance(n.key); return err },
		"writes": func(n *twoNodes, tx *Tx) error { return n.set(`"lost"`)(tx) },
		"writes and reads": func(n *twoNodes, tx *Tx) error {
			check(n.T, n.set(`"lost"`)(tx))
			_, _ = tx.HasFollowUps() // even if its error is dropped
			return nil
		},
	}
	for otherName, other := range others {
		for firstName, first := range firsts {
			t.Run("another node "+otherName+", and this "+firstName, func(t *testing.T) {
				t.Parallel()
				n := openTwoNodes(t)
				theirs, err := n.other.Begin()
				check(t, err, other.does(n, theirs))
				if other.staysOpen {
					defer theirs.Rollback()
				} else {
					check(t, theirs.Commit())
				}
				tx := n.begin()
				check(t, first(n, tx))
				if err := tx.Commit(); !IsConflict(err) {
					t.Errorf("the commit gave %v", err)
				}
				var lost int
				check(t, n.first.db.SQL.QueryRow(`SELECT count(*) FROM belay_history WHERE position('lost' IN records) > 0`).Scan(&lost))
				if n.first.trust.readAt = time.Now().Add(time.Minute); lost > 0 || n.first.mayAssume(0) {
					t.Errorf("%d rows were written, or the node goes on assuming", lost)
				}
			})
		}
	}
}

func TestANodeThatHasSeenAnotherAssumesNothing(t *testing.T) {
	n := openTwoNodes(t)
	commit(t, n.other, n.set(`"theirs"`))
	n.first.trust.readAt = time.Time{}
	commit(t, n.first, n.set(`"second"`))
	commit(t, n.other, n.set(`"theirs again"`))
	tx := n.begin()
	check(t, n.set(`"third"`)(tx), tx.Commit())
	if got := n.stored(); got != `"third"` {
		t.Errorf("the variable is %s", got)
	}
}

func TestANodeThatWasFrozenDoesNotCommitWithItsOldTime(t *testing.T) {
	n := openTwoNodes(t)
	n.first.trust.now, n.first.trust.readAt = time.Now().Add(time.Minute-6*time.Second).UnixMilli(), time.Now().Add(time.Minute)
	tx, err := n.first.BeginFor(n.key)
	check(t, err, n.set(`"late"`)(tx))
	if err := tx.Commit(); !IsConflict(err) || n.stored() != `"first"` {
		t.Errorf("the commit gave %v", err)
	}
}

// A pooler that loses the server may make up an error of its own.
func TestALostAnswerToTheOneStatementIsAnUnknownOutcome(t *testing.T) {
	for _, lastWords := range []string{"", "E\x00\x00\x00\x29SERROR\x00C08P01\x00Mserver conn crashed?\x00\x00"} {
		proxy := pgtest.StartProxy(t, pgtest.Database(t))
		proxy.LastWords.Store(&lastWords)
		n := openTwoNodesAt(t, proxy.Database)
		tx := n.begin()
		check(t, n.set(`"second"`)(tx))
		proxy.LosesCommit.Store(true)
		if err := tx.Commit(); !errors.Is(err, ErrUnknownOutcome) || n.stored() != `"second"` {
			t.Errorf("after %q the commit gave %v", lastWords, err)
		}
	}
}
