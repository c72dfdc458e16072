package search

import (
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// tally sums changes to the table of that name, so that a flush touches each row once.
type tally struct {
	counts map[tallyKey]*[3]int64
	bulk   *sqldb.Bulk
}

type tallyKey struct {
	owner state.Key
	node  int64
}

func newTally() *tally {
	return &tally{map[tallyKey]*[3]int64{}, sqldb.Accumulate("belay_tally", 2, columns("owner node active completed terminated")...)}
}

func (t *tally) add(owner state.Key, node, stored, n int64) {
	counts := t.counts[tallyKey{owner, node}]
	if counts == nil {
		counts = new([3]int64)
		t.counts[tallyKey{owner, node}] = counts
	}
	counts[stored] += n
}

func (t *tally) flush(c *sqldb.Conn) error {
	for key, counts := range t.counts {
		if *counts != [3]int64{} {
			t.bulk.Add(int64(key.owner), key.node, counts[active], counts[completed], counts[terminated])
		}
	}
	clear(t.counts)
	return t.bulk.Flush(c)
}
