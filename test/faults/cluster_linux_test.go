package faults

import (
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/client"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// cluster is one node on SQLite, or two on PostgreSQL, under load.
type cluster struct {
	*load
	t       *testing.T
	random  *rand.Rand
	program string
	store   engine.Config
	disk    *disk
	// postgres is nil for SQLite. Each node reaches it through a proxy of its own.
	postgres *pgtest.Server
	proxies  []*pgtest.Proxy
	books    *books
}

// smallCache makes instances leave the cache, so that they are read again.
const smallCache = "--cache-bytes=400000"

func startCluster(t *testing.T, program string, onPostgres bool) *cluster {
	c := &cluster{t: t, random: rand.New(rand.NewPCG(*seed, ^uint64(0))), program: program, disk: newDisk(t)}
	var nodes []*node
	if onPostgres {
		c.postgres = pgtest.PrivateIn(t, c.disk.folder)
		c.store.Database = must(c.postgres.NewDatabase())(t)
		for i := range 2 {
			p := pgtest.StartProxy(t, c.store.Database)
			n := startNode(t, program, "serve", "--controlled-clock", smallCache, "--database", p.Database+"&application_name="+nodeName(i))
			c.proxies, nodes = append(c.proxies, p), append(nodes, n)
		}
	} else {
		c.store.Folder = filepath.Join(c.disk.folder, "data")
		nodes = append(nodes, startNode(t, program, "serve", "--controlled-clock", smallCache, "--data", c.store.Folder))
	}
	nodes[0].deploy("load.bpmn")
	c.load = startLoad(t.Context(), nodes)
	t.Cleanup(c.stop)
	if onPostgres {
		c.books = c.openBooks()
	}
	c.awaitProgress("the start", c.nodes...)
	return c
}

// nodeName is how PostgreSQL knows a node.
func nodeName(i int) string { return "node-" + strconv.Itoa(i) }

// awaitProgress waits until each of some nodes has acknowledged a few more commands.
func (c *cluster) awaitProgress(after string, nodes ...*node) {
	for _, n := range nodes {
		goal := n.acknowledged.Load() + 10
		if !eventually(patience, func() bool { return n.hasExited() || n.acknowledged.Load() >= goal }) || n.hasExited() {
			c.verify()
			c.t.Fatalf("a node has not recovered by itself after %s; findings: %q", after, c.firstFindings())
		}
	}
}

func (c *cluster) firstFindings() []string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.findings[:min(len(c.findings), 20)]
}

func (c *cluster) verify() {
	args := []string{"verify", "--data", c.store.Folder}
	if c.postgres != nil {
		args = []string{"verify", "--database", c.store.Database}
	}
	if output, err := exec.Command(c.program, args...).CombinedOutput(); err != nil {
		c.find("belay verify: %v: %.2000s", err, output)
	}
}

func (c *cluster) instances(filter client.Object) (keys []engine.Key, err error) {
	type instance struct {
		Key engine.Key `json:"processInstanceKey,string"`
	}
	err = client.Search(c.ctx, c.nodes[0].api().Client, "/v2/process-instances/search", filter, nil, 0, func(page []instance) {
		for _, instance := range page {
			keys = append(keys, instance.Key)
		}
	})
	return keys, err
}

func (c *cluster) count(filter client.Object) int {
	keys, err := c.instances(filter)
	if err != nil {
		return -1
	}
	return len(keys)
}

// finish gives the work in progress some time to end, checks everything, and returns the findings.
func (c *cluster) finish(limit time.Duration) []string {
	c.verify()
	c.closed.Store(true)
	if !eventually(limit, func() bool {
		return c.waiting.Load() == 0 && c.count(client.Object{"processDefinitionId": "ticks"}) >= tickCount && c.count(client.Object{"state": "ACTIVE"}) == 0
	}) {
		c.find("the work has not ended; %d customers still wait", c.waiting.Load())
	}
	instances := must(c.instances(client.Object{}))(c.t)
	c.stop()
	for _, n := range c.nodes {
		n.kill()
		if len(n.faults) > 0 {
			c.find("a node has logged faults of its own:\n%s", strings.Join(n.faults, "\n"))
		}
	}
	c.verify()
	c.audit(instances)
	return c.findings
}
