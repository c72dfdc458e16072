package faults

import (
	"cmp"
	"crypto/rand"
	"database/sql"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/internal/client"
)

// fault does harm, and takes away the cause again. It restarts only a node that it has killed.
type fault struct {
	name string
	// weight is its share of a long run.
	weight int
	inject func(*cluster)
}

var commonFaults = []fault{
	{"SIGKILL", 30, (*cluster).kill},
	{"SIGSTOP", 10, (*cluster).stutter},
	{"clock step", 8, (*cluster).stepClock},
	{"full disk", 5, (*cluster).fillDisk},
	{"failing writes", 5, (*cluster).failWrites},
}

var postgresFaults = append([]fault{
	{"cut connections", 15, (*cluster).cutConnections},
	{"lost answer to COMMIT", 25, (*cluster).loseCommit},
	{"PostgreSQL crash", 6, (*cluster).crashPostgres},
	{"long SIGSTOP", 1, (*cluster).freeze},
}, commonFaults...)

func TestFaults(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("prlimit"); err != nil {
		t.Skip("prlimit, of util-linux, is not installed")
	}
	for name, faults := range map[string][]fault{"SQLite": commonFaults, "PostgreSQL": postgresFaults} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := startCluster(t, must(belay())(t), name == "PostgreSQL")
			c.suffer(faults, cmp.Or(*faultCount, len(faults)))
			if findings := c.finish(patience); len(findings) > 0 {
				t.Errorf("%d findings with -seed %d:\n%s", len(findings), *seed, strings.Join(c.firstFindings(), "\n"))
			}
		})
	}
}

func TestEarlyAcknowledgementIsCaught(t *testing.T) {
	t.Parallel()
	c := startCluster(t, must(hasty())(t), false)
	for range 4 {
		c.kill()
		c.awaitProgress("SIGKILL", c.nodes...)
	}
	isLoss := func(finding string) bool { return strings.Contains(finding, "was acknowledged, but is not in history") }
	if findings := c.finish(0); !slices.ContainsFunc(findings, isLoss) {
		t.Errorf("no loss was noticed; the findings are %q", findings)
	}
}

// suffer injects each fault once, and then draws them by their weights.
func (c *cluster) suffer(faults []fault, count int) {
	var deck []fault
	for _, f := range faults {
		deck = append(deck, slices.Repeat([]fault{f}, f.weight)...)
	}
	plan := slices.Clone(faults)
	for len(plan) < count {
		plan = append(plan, deck[c.random.IntN(len(deck))])
	}
	start, counts := time.Now(), map[string]int{}
	for i, f := range plan[:count] {
		c.pause(30 * time.Millisecond)
		f.inject(c)
		c.awaitProgress(f.name, c.nodes...)
		counts[f.name]++
		if (i+1)%100 == 0 {
			c.verify()
			c.t.Logf("%d faults after %v, %d findings", i+1, time.Since(start).Round(time.Second), len(c.firstFindings()))
		}
	}
	c.t.Logf("seed %d, %d faults in %v: %v; the disk could be filled: %t", *seed, count, time.Since(start).Round(time.Second), counts, c.disk.isMounted)
}

func (c *cluster) pause(longest time.Duration) {
	time.Sleep(time.Duration(c.random.Int64N(int64(longest))))
}

func (c *cluster) victim() int { return c.random.IntN(len(c.nodes)) }

func (c *cluster) kill() {
	n := c.nodes[c.victim()]
	n.kill()
	n.start()
}

func (c *cluster) stutter() {
	n := c.nodes[c.victim()]
	n.signal(syscall.SIGSTOP)
	c.pause(400 * time.Millisecond)
	n.signal(syscall.SIGCONT)
}

// freeze stops a node while it holds locks on instances, until the database has taken them away.
func (c *cluster) freeze() {
	victim := c.victim()
	n, db := c.nodes[victim], must(sql.Open("postgres", c.store.Database))(c.t)
	defer db.Close()
	holdsLocks := func() (holds bool) {
		check(c.t, db.QueryRow(`SELECT count(*) > 0 FROM pg_stat_activity JOIN pg_locks USING (pid)
			WHERE relation = 'belay_root'::regclass AND backend_xid IS NOT NULL AND xact_start < now() - interval '50 ms' AND application_name = $1`, nodeName(victim)).Scan(&holds))
		return holds
	}
	for start := time.Now(); ; c.pause(20 * time.Millisecond) {
		n.signal(syscall.SIGSTOP)
		time.Sleep(60 * time.Millisecond)
		if holdsLocks() {
			break
		}
		n.signal(syscall.SIGCONT)
		if time.Since(start) > patience {
			c.t.Fatal("the node never holds a lock")
		}
	}
	if !eventually(patience, func() bool { return !holdsLocks() }) {
		c.find("a frozen node has kept its locks")
	}
	// The load's own clients may all be waiting for the frozen node by now.
	search := client.Object{"page": client.Object{"limit": 1}}
	if err := c.nodes[1-victim].api().Post(c.ctx, "/v2/process-instances/search", search, nil); err != nil {
		c.find("beside a frozen node, a search failed: %v", err)
	}
	n.signal(syscall.SIGCONT)
}

// stepClock makes two steps: to a time some way off, and back.
func (c *cluster) stepClock() {
	api, at := c.nodes[c.victim()].api(), time.Now().UnixMilli()+c.random.Int64N(3000)-2000
	check(c.t, api.send(c.ctx, http.MethodPut, "/v2/clock", "", client.Object{"timestamp": at}, nil))
	c.pause(100 * time.Millisecond)
	check(c.t, api.Post(c.ctx, "/v2/clock/reset", client.Object{}, nil))
}

func (c *cluster) fillDisk() {
	if !c.disk.isMounted {
		c.failWrites()
		return
	}
	free := c.disk.fill()
	c.awaitStoreFailure("a full disk", func() {})
	free()
	c.revivePostgres()
}

func (c *cluster) failWrites() {
	pid := c.nodes[0].process.Pid
	if c.postgres != nil {
		pid = c.postgres.PID()
	}
	// The limit falls, so that a write may also be cut in the middle.
	offset := c.random.Uint64N(4 << 20)
	c.awaitStoreFailure("failing writes", func() {
		limitFiles(c.t, pid, strconv.FormatUint(offset, 10))
		offset /= 4
	})
	limitFiles(c.t, pid, "unlimited")
	c.revivePostgres()
}

// awaitStoreFailure makes sure that a fault bites, and then lets it last a moment.
func (c *cluster) awaitStoreFailure(cause string, worsen func()) {
	// Logs are written over, so it takes a good deal until a file has to grow.
	noise := make([]byte, 256<<10)
	_, _ = rand.Read(noise) // which never fails
	junk := client.Object{"name": "junk", "timeToLive": 1, "variables": client.Object{"noise": noise}}
	fails := func() bool {
		worsen()
		return client.Status(c.nodes[0].api().Post(c.ctx, "/v2/messages/publication", junk, nil)) >= http.StatusInternalServerError
	}
	if !eventually(patience, fails) {
		c.t.Fatalf("no command failed for %s", cause)
	}
	c.pause(100 * time.Millisecond)
}

// revivePostgres does what a service manager would: PostgreSQL ends if it cannot write its log.
func (c *cluster) revivePostgres() {
	if c.postgres != nil {
		check(c.t, c.postgres.Revive())
	}
}

func (c *cluster) cutConnections() {
	p := c.proxies[c.victim()]
	p.IsDown.Store(c.random.IntN(2) == 0)
	p.Cut()
	c.pause(50 * time.Millisecond)
	p.IsDown.Store(false)
}

func (c *cluster) loseCommit() {
	p := c.proxies[c.victim()]
	p.LosesCommit.Store(true)
	if !eventually(patience, func() bool { return !p.LosesCommit.Load() }) {
		c.t.Fatal("the node does not commit")
	}
}

func (c *cluster) crashPostgres() { check(c.t, c.postgres.Restart()) }
