package persistence

import (
	"cmp"
	"fmt"
	"math"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// countEnding counts an instance's place in exports. One that has expired may have lost it already.
func (v *verifier) countEnding(e Ending, n int) {
	if e.At > v.expiredBy {
		v.count(fmt.Sprintf("place in exports of instance %d, which ended at %d ms", e.Root, e.At), n)
	}
}

func (a *audit) expectEnding() {
	if root := a.Root(); !a.isDamaged && root != nil && root.Entered && root.Ended() {
		a.countEnding(Ending{root.Key, root.EndedAt}, 1)
	}
}

// countEndings reads a row at a time, since it has to ask about each.
func (v *verifier) countEndings() (err error) {
	for ended, root, found := int64(math.MinInt64), int64(0), true; found && err == nil; {
		var stored []byte
		found, err = v.conn.Row(`SELECT ended, root, roots FROM belay_ending WHERE (ended, root) > (?, ?) ORDER BY ended, root LIMIT 1`, sqldb.Args(ended, root), &ended, &root, &stored)
		err = cmp.Or(err, v.countListed(stored))
	}
	for last, found := int64(0), true; found && err == nil; {
		var stored []byte
		found, err = v.conn.Row(`SELECT last, roots FROM belay_ending_page WHERE last > ? ORDER BY last LIMIT 1`, sqldb.Args(last), &last, &stored)
		err = cmp.Or(err, v.countListed(stored))
	}
	return err
}

// countListed passes over the instances that have been deleted, which stay listed.
func (v *verifier) countListed(stored []byte) error {
	list, err := decodeEndings(stored)
	if err != nil {
		v.find("damaged: %v", err)
	}
	var roots []any
	for _, e := range list {
		roots = append(roots, int64(e.Root))
	}
	isKept := map[state.Key]bool{}
	err = v.conn.QueryEach(`SELECT root FROM belay_history h WHERE root = ? AND NOT EXISTS (SELECT 1 FROM belay_deletion d WHERE d.root = h.root) GROUP BY root`, roots, func(scan sqldb.Scan) error {
		var root state.Key
		err := scan(&root)
		isKept[root] = true
		return err
	})
	for _, e := range list {
		if isKept[e.Root] {
			v.countEnding(e, -1)
		}
	}
	return err
}
