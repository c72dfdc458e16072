package persistence

import (
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
)

// start begins an instance that waits for an entity, which gets its keys here.
func start(t *testing.T, tx *Tx, variable string, waitsFor func(key state.Key, root *state.Element) (state.Intent, state.Entity)) state.Key {
	t.Helper()
	in, err := tx.NewInstance()
	check(t, err)
	setVariable(tx, in, variable)
	var w state.Writer
	w.Begin(in.State, 1)
	w.Record(waitsFor(w.NextKey(nil), in.Root()))
	records, stored := w.End()
	tx.Append(in, records, stored)
	return in.Key()
}

func forJob(key state.Key, root *state.Element) (state.Intent, state.Entity) {
	job := &state.Job{Key: key, Type: "work", State: api.JobReady}
	job.Own(root)
	return state.JobCreated, job
}

func forMessage(correlationKey string) func(state.Key, *state.Element) (state.Intent, state.Entity) {
	return func(key state.Key, root *state.Element) (state.Intent, state.Entity) {
		b := &state.Subscription{Key: key, Kind: api.ForMessage, Name: "paid", CorrelationKey: correlationKey, ProcessID: "p"}
		b.Own(root)
		return state.SubscriptionOpened, b
	}
}

func TestOnlyAParkedInstanceLeavesMemoryOnceItIsIndexed(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, config Config) {
		s := open(t, config)
		defer func() { check(t, s.Close()) }()
		var parked, working, large, changedAgain state.Key
		commit(t, s, func(tx *Tx) error {
			parked, working = start(t, tx, "1", forMessage("a")), start(t, tx, "2", forJob)
			large, changedAgain = start(t, tx, `"`+strings.Repeat("x", 2*minTailBytes)+`"`, forMessage("b")), start(t, tx, "3", forMessage("c"))
			check(t, tx.CatchUp())
			in, err := tx.Instance(changedAgain)
			setVariable(tx, in, "4")
			return err
		})
		for key, stays := range map[state.Key]bool{parked: false, working: true, large: true, changedAgain: true} {
			if isCached := s.cache[key] != nil; isCached != stays {
				t.Errorf("instance %d is cached: %t", key, isCached)
			}
		}
		commit(t, s, func(tx *Tx) error {
			in, err := tx.Instance(parked + 2)
			if check(t, err); in.Ended() || string(in.Root().Local("v").JSON()) != "1" || len(in.Root().Subscriptions) != 1 {
				t.Error("the parked instance did not come back whole")
			}
			return nil
		})
	})
}

func TestAMessageFindsASubscriptionThatIsNotSavedYet(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, config Config) {
		s := open(t, config)
		defer func() { check(t, s.Close()) }()
		commit(t, s, func(tx *Tx) error {
			root := start(t, tx, "1", forMessage("a"))
			found, err := tx.NextSubscribers(MessageTopic("paid", "b"), Subscriber{})
			if check(t, err); len(found) > 0 || s.cache[root].saved > 0 {
				t.Errorf("a message on another topic found %v, or had the instance saved", found)
			}
			found, err = tx.NextSubscribers(MessageTopic("paid", "a"), Subscriber{})
			if check(t, err); len(found) != 1 || found[0].Key.Block() != root {
				t.Errorf("found %v, not the subscription of %d", found, root)
			}
			return nil
		})
		if len(s.backlog.topics) > 0 {
			t.Errorf("topics are still counted: %v", s.backlog.topics)
		}
	})
}

func TestAKeyInALaterBlockLeadsToItsInstanceAfterARestart(t *testing.T) {
	onEachDatabase(t, func(t *testing.T, config Config) {
		s := open(t, config)
		var root, other, block state.Key
		commit(t, s, func(tx *Tx) (err error) {
			root, other = start(t, tx, "1", forJob), start(t, tx, "2", forJob)
			block, err = tx.NextBlock(root, other)
			check(t, err)
			return tx.CatchUp()
		})
		check(t, s.Close())
		s = open(t, config)
		defer func() { check(t, s.Close()) }()
		commit(t, s, func(tx *Tx) error {
			unknown := block + state.BlockSize
			locked, err := tx.TryLock([]state.Key{unknown, block + 7, other + 1})
			if check(t, err); len(locked) != 2 || locked[0] != block+7 || locked[1] != other+1 {
				t.Errorf("locked %v", locked)
			}
			in, err := tx.Instance(block + 7)
			if check(t, err); in.Key() != root || in.Ended() {
				t.Errorf("the key leads to %d, not to %d", in.Key(), root)
			}
			return nil
		})
	})
}
