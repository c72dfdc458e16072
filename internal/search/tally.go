package search

import (
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// tally sums changes to the table of that name, so that a flush touches each row once.
type tally struct {
	counts map[tallyKey]*[3]int64
	row    row
	target target
}

type tallyKey struct {
	owner state.Key
	node  int64
}

func newTally() *tally {
	accumulate := func(table string, columns ...sqldb.Field) *sqldb.Bulk { return sqldb.Accumulate(table, 2, columns...) }
	return &tally{counts: map[tallyKey]*[3]int64{}, target: target{table: "belay_tally", statement: accumulate}}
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
	r := &t.row
	for key, counts := range t.counts {
		if *counts != [3]int64{} {
			r.key("owner", key.owner).number("node", key.node)
			r.number("active", counts[active]).number("completed", counts[completed]).number("terminated", counts[terminated]).addTo(&t.target)
		}
	}
	clear(t.counts)
	return t.target.flush(c)
}
