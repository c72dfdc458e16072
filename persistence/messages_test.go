package persistence

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

func TestAPlanMadeForAnEmptyTableIsNotKept(t *testing.T) {
	s := open(t, Config{Database: pgtest.Database(t)})
	defer func() { check(t, s.Close()) }()
	commit(t, s, func(tx *Tx) error {
		check(t, tx.conn.Exec(`INSERT INTO belay_message (key, topic, name, id, expires, variables) SELECT n, n, 'm', '', 1, '' FROM generate_series(1, 50000) n`))
		_, _, err := tx.NextMessage("1", "p", 0)
		check(t, err)
		return tx.conn.Exec(`INSERT INTO belay_message_use (position, process) SELECT position, 'p' FROM belay_message WHERE topic <> '7'`)
	})
	time.Sleep(sqldb.PlanLife)
	commit(t, s, func(tx *Tx) error {
		m, _, err := tx.NextMessage("7", "p", 0)
		if check(t, err); m == nil || m.Key != 7 {
			t.Errorf("found %+v", m)
		}
		var read int
		_, err = tx.conn.Row(`SELECT pg_stat_get_xact_tuples_returned('belay_message_use_pkey'::regclass)`, nil, &read)
		if read > 1 {
			t.Errorf("finding one message read %d uses of others", read)
		}
		return err
	})
}

func TestTopicsThatAreLockedTogetherAreLockedForOthers(t *testing.T) {
	config := Config{Database: pgtest.Database(t)}
	one, other := open(t, config), open(t, config)
	defer func() { check(t, errors.Join(one.Close(), other.Close())) }()
	topics := []Topic{MessageTopic("m", "short"), MessageTopic("m", strings.Repeat("long", 100)), MessageTopic("m", "\x00")}
	commit(t, one, func(tx *Tx) error {
		check(t, tx.PrefetchBuffer(topics))
		for _, topic := range topics {
			rival, err := other.Begin()
			check(t, err)
			if err := rival.Lock(string(topic)); !IsConflict(err) {
				t.Errorf("locking %.20q a second time gives the error %v", topic, err)
			}
			rival.Rollback()
		}
		return nil
	})
}
