package persistence

import (
	"slices"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

func TestALookForJobsPassesOverTheTypesThatNobodyAsksFor(t *testing.T) {
	s := open(t, Config{Database: pgtest.Database(t)})
	defer func() { check(t, s.Close()) }()
	long := strings.Repeat("x", 3000)
	commit(t, s, func(tx *Tx) error {
		check(t, tx.conn.Exec(`INSERT INTO belay_offer (type, worker, key) SELECT 'order ' || n, '', n FROM generate_series(1, 1000) n`))
		check(t, tx.conn.Exec(`INSERT INTO belay_offer (type, worker, key) VALUES (?, 'w', 1001), (?, 'w', 1002)`, sqldb.Indexable(long), sqldb.Indexable(long)))
		offered, err := tx.OfferedTypes([]string{"order 7", "none", long})
		if check(t, err); !slices.Equal(offered, []string{"order 7", long}) {
			t.Errorf("offered: %.20q", offered)
		}
		var scans int
		_, err = tx.conn.Row(`SELECT pg_stat_get_xact_numscans('belay_offer_pkey'::regclass)`, nil, &scans)
		if scans != 3 {
			t.Errorf("three types took %d looks into the index", scans)
		}
		return err
	})
}
