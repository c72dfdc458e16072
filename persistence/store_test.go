package persistence

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func onEachDatabase(t *testing.T, test func(*testing.T, Config)) {
	const cacheBytes = 1 << 20
	t.Run("SQLite", func(t *testing.T) { test(t, Config{Folder: t.TempDir() + "/a folder?#%", CacheBytes: cacheBytes}) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, Config{Database: pgtest.Database(t), CacheBytes: cacheBytes}) })
}

func open(t *testing.T, config Config) *Store {
	t.Helper()
	s, err := Open(t.Context(), config)
	check(t, err)
	return s
}

func commit(t *testing.T, s *Store, work func(*Tx) error) {
	t.Helper()
	tx, err := s.Begin()
	check(t, err)
	isOpen := true
	defer func() {
		if isOpen {
			tx.Rollback() // or closing the store would wait for ever after a failed test
		}
	}()
	check(t, work(tx))
	isOpen = false
	check(t, tx.Commit())
}

// setVariable gives an instance a variable, and starts the instance if it is new.
func setVariable(tx *Tx, in *Instance, json string) {
	var w state.Writer
	w.Begin(in.State, 1)
	if in.Root() == nil {
		w.Record(state.ElementActivated, &state.Element{Key: in.Key(), ID: "p", Entered: true, Phase: state.Waiting, Process: &state.Process{}})
	}
	v := in.Root().Local("v")
	if v == nil {
		v = &state.Variable{Key: w.NextKey(nil), Name: "v"}
		v.Own(in.Root())
	}
	v.Set([]byte(json))
	w.Record(state.VariableSet, v)
	records, stored := w.End()
	tx.Append(in, records, stored)
}

// Each stage of storing is left half done in turn, by closing or rolling back.
func TestAnInstanceIsAsLastCommittedWhateverWasPutOff(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, config Config) {
		s := open(t, config)
		defer func() { check(t, s.Close()) }()
		var key state.Key
		committed := "0"
		commit(t, s, func(tx *Tx) error {
			in, err := tx.NewInstance()
			key = in.Key()
			setVariable(tx, in, committed)
			return err
		})
		for round := range 120 {
			tx, err := s.Begin()
			check(t, err)
			in, err := tx.Instance(key + 1)
			check(t, err)
			if got := string(in.Root().Local("v").JSON()); got != committed {
				t.Fatalf("round %d: the variable is %.20s, but %.20s was committed", round, got, committed)
			}
			// Some values are large enough for a snapshot, and some to pass the journal by.
			value := fmt.Sprintf(`"%d%s"`, round, strings.Repeat("x", []int{0, 3000, 0, 0, 0, 0, 70_000}[round%7]))
			setVariable(tx, in, value)
			if round%5 == 0 {
				check(t, tx.CatchUp())
				value = `"after the save"`
				setVariable(tx, in, value)
			}
			if round%4 == 0 {
				tx.Rollback()
				continue
			}
			check(t, tx.Commit())
			committed = value
			if round%3 == 0 {
				check(t, s.Close())
				s = open(t, config)
			}
		}
	})
}

func TestKeysAreNeverHandedOutTwice(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, config Config) {
		seen := map[state.Key]bool{}
		for range 3 {
			s := open(t, config)
			commit(t, s, func(tx *Tx) error {
				for range 2 * blocksPerRun {
					in, err := tx.NewInstance()
					loose, looseErr := tx.NextKey()
					if check(t, err, looseErr); seen[in.Key()] || seen[loose] || seen[loose.Block()] {
						t.Fatalf("%d or %d is in use", in.Key(), loose)
					}
					seen[in.Key()], seen[loose] = true, true
				}
				return nil
			})
			check(t, s.Close())
		}
	})
}

func TestNewerDataIsRefusedByName(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, config Config) {
		s := open(t, config)
		commit(t, s, func(tx *Tx) error {
			return tx.conn.Exec(`UPDATE belay_format SET format = ?`, Format+1)
		})
		check(t, s.Close())
		if _, err := Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), fmt.Sprint("storage format ", Format+1)) {
			t.Fatalf("got %v", err)
		}
	})
}

func TestAFolderInUseIsRefused(t *testing.T) {
	config := Config{Folder: t.TempDir()}
	s := open(t, config)
	if _, err := Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), "in use by another Belay") {
		t.Fatalf("got %v", err)
	}
	check(t, s.Close())
	check(t, open(t, config).Close())
}

func TestADamagedInstanceIsSetAsideAndOthersLoad(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, config Config) {
		s := open(t, config)
		var keys []state.Key
		commit(t, s, func(tx *Tx) error {
			for range 2 {
				in, err := tx.NewInstance()
				check(t, err)
				setVariable(tx, in, "1")
				keys = append(keys, in.Key())
			}
			check(t, tx.CatchUp())
			return tx.conn.Exec(`UPDATE belay_history SET records = ? WHERE root = ?`, []byte{255}, keys[0])
		})
		check(t, s.Close())
		s = open(t, config)
		defer s.Close()
		commit(t, s, func(tx *Tx) error {
			locked, err := tx.TryLock(keys)
			if len(locked) != 1 || locked[0] != keys[1] {
				t.Fatalf("locked %v of %v", locked, keys)
			}
			if _, err := tx.Instance(keys[0]); !errors.Is(err, ErrDamaged) {
				t.Fatalf("got %v", err)
			}
			return err
		})
	})
}

// A signal's delivery passes over a damaged subscriber, and its transaction goes on.
func TestWhatWasReadOfADamagedInstanceIsNeverSaved(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, config Config) {
		s := open(t, config)
		var key state.Key
		commit(t, s, func(tx *Tx) error {
			in, err := tx.NewInstance()
			setVariable(tx, in, "1")
			key = in.Key()
			return errors.Join(err, tx.write([]*Instance{in}, false), tx.conn.Exec(`UPDATE belay_history SET records = ?`, []byte{255}))
		})
		check(t, s.Close())
		s = open(t, config)
		defer s.Close()
		commit(t, s, func(tx *Tx) error {
			if _, err := tx.Instance(key); !errors.Is(err, ErrDamaged) {
				t.Errorf("got %v", err)
			}
			check(t, tx.CatchUp())
			running, err := tx.Running([]state.Key{key})
			if !running[key] {
				t.Error("the instance has lost its root row")
			}
			return err
		})
	})
}
