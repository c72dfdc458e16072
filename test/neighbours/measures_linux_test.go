package neighbours

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// The units of the figures that only some cases have.
const storedMiB, twoNodeCost = "stored-MiB", "two-node-cost"

// mostStoredBytes is what work that feeds itself may write before its incident.
const mostStoredBytes = 1e9

// awaitRunaway is awaitIncident for work that feeds itself.
func (t *trial) awaitRunaway(limit string) {
	t.Helper()
	t.awaitIncident(limit)
	t.noteStored()
}

// noteStored measures the whole store, of which an empty one and the neighbours take a few MiB.
func (t *trial) noteStored() {
	t.Helper()
	var size int64
	kind, place, _ := strings.Cut(t.nodes[0].flags[0], "=")
	if kind == "--data" {
		for _, path := range must(filepath.Glob(filepath.Join(place, "*")))(t) {
			size += must(os.Stat(path))(t).Size()
		}
	} else {
		t.check(t.database().QueryRowContext(t.ctx, `SELECT sum(pg_total_relation_size(quote_ident(tablename))) FROM pg_tables WHERE schemaname = current_schema()`).Scan(&size))
	}
	if t.more[storedMiB] = float64(size) / (1 << 20); size > mostStoredBytes {
		t.Fatalf("the store has grown to %d MiB", size>>20)
	}
}

// compareNodes works n jobs through both nodes and n through one, and notes the ratio of
// the servers' CPU. The neighbours rest meanwhile, since their cost would blur it.
func (t *trial) compareNodes(jobType string, n int) {
	t.probes.stop()
	defer t.probes.start()
	all := t.nodes
	cost := func(through []*node) time.Duration {
		t.nodes = through
		defer func() { t.nodes = all }()
		before := t.cpuOf(all)
		t.work(jobType, n)
		t.count("jobs", `{"type":"none"}`) // what the store has put off is part of the cost
		return t.cpuOf(all) - before
	}
	onBoth := cost(all)
	t.more[twoNodeCost] = float64(onBoth) / float64(cost(all[:1]))
}

// cpuOf is the time that running servers have used.
func (t *trial) cpuOf(nodes []*node) (total time.Duration) {
	const tick, skipped = 10 * time.Millisecond, 11
	for _, n := range nodes {
		_, stat, _ := strings.Cut(string(must(os.ReadFile(fmt.Sprintf("/proc/%d/stat", n.command.Process.Pid)))(t)), ") ")
		var user, system time.Duration
		must(fmt.Sscan(strings.Join(strings.Fields(stat)[skipped:], " "), &user, &system))(t)
		total += (user + system) * tick
	}
	return total
}
