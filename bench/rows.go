package main

import (
	"context"
	"fmt"
	"log"
	"path/filepath"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/bench/internal/usage"
	"github.com/belay-bpmn/belay/internal/load"
)

// row is one measurement, and what it is held against.
type row struct {
	name, title string
	run         func(*trial, context.Context) (result, error)
	// peer names the row for DBOS, and ceiling that for the server that does nothing.
	peer, ceiling string
	target        target
	// leastShare is the target for the share of the ceiling, and mostBytes that for what is stored, unless they are 0.
	leastShare float64
	mostBytes  int
	// runsOnce is for a long row that is compared with no other.
	runsOnce bool
}

// target bounds the ratio of a row's figure to that of the row named base.
type target struct {
	base  string
	ratio float64
	// isLatency makes it an upper bound on the median latency, not a lower one on the rate.
	isLatency bool
}

var rows = []row{
	{name: "dbos", title: "DBOS, steps in process, PostgreSQL", run: (*trial).dbosAtItsBest},
	{name: "grpc", title: "gRPC with job streaming, SQLite", run: (*trial).grpc,
		peer: "dbos", ceiling: "nothing-grpc", target: target{"dbos", 10, false}, leastShare: 0.55, mostBytes: 1500},
	{name: "rest", title: "REST with long polling, SQLite", run: (*trial).rest,
		peer: "dbos", ceiling: "nothing-rest", target: target{"dbos", 7, false}, leastShare: 0.5},
	{name: "library", title: "Go library, SQLite", run: (*trial).library,
		peer: "dbos", target: target{"dbos", 18, false}},
	{name: "postgres", title: "gRPC, PostgreSQL", run: (*trial).oneNode,
		peer: "dbos", ceiling: "nothing-grpc", target: target{"dbos", 5.5, false}, leastShare: 0.3, mostBytes: 2500},
	{name: "two-nodes", title: "gRPC, two nodes on one PostgreSQL", run: (*trial).twoNodes,
		peer: "dbos", ceiling: "nothing-grpc", target: target{"postgres", 0.8, false}},
	{name: "slow-sync", title: "gRPC, SQLite, each sync delayed", run: (*trial).slowSync,
		peer: "dbos", ceiling: "nothing-grpc", target: target{"grpc", 0.5, false}},
	{name: "full", title: "gRPC, SQLite, on a full store", run: (*trial).full,
		peer: "dbos", ceiling: "nothing-grpc", target: target{"grpc", 0.85, false}},
	{name: "dbos-single", title: "DBOS, one at a time", run: singly((*trial).dbos)},
	{name: "single", title: "gRPC, SQLite, one at a time", run: singly((*trial).grpc),
		peer: "dbos-single", ceiling: "nothing-single", target: target{"dbos-single", 0.6, true}},
	{name: "dbos-apart", title: "DBOS, one at a time, 5 ms apart", run: apart((*trial).dbos)},
	{name: "apart", title: "gRPC, SQLite, one at a time, 5 ms apart", run: apart((*trial).grpc), target: target{"dbos-apart", 0.6, true}},
	{name: "postgres-apart", title: "gRPC, PostgreSQL, one at a time, 5 ms apart", run: apart((*trial).oneNode), target: target{"dbos-apart", 0.9, true}},
	{name: "nothing-apart", title: "Do-nothing server, gRPC, one at a time, 5 ms apart", run: apart((*trial).nothingGRPC)},
	{name: "insert-apart", title: "The same with one INSERT into SQLite for each command", run: apart((*trial).insertingIntoSQLite), target: target{"dbos-apart", 0.6, true}},
	{name: "postgres-insert-apart", title: "The same with one INSERT into PostgreSQL for each command", run: apart((*trial).insertingIntoPostgres), target: target{"dbos-apart", 0.9, true}},
	{name: "nothing-grpc", title: "Do-nothing server, gRPC", run: (*trial).nothingGRPC},
	{name: "nothing-rest", title: "Do-nothing server, REST", run: (*trial).nothingREST},
	{name: "nothing-single", title: "Do-nothing server, gRPC, one at a time", run: singly((*trial).nothingGRPC)},
	{name: "waiting", run: (*trial).manyWaiting, runsOnce: true},
}

func rowNames() (names []string) {
	for _, r := range rows {
		names = append(names, r.name)
	}
	return names
}

func singly(run func(*trial, context.Context) (result, error)) func(*trial, context.Context) (result, error) {
	return func(t *trial, ctx context.Context) (result, error) {
		t.plan.InFlight = 1
		return run(t, ctx)
	}
}

// apart lets the machine fall idle between instances, as it does under an ordinary load.
func apart(run func(*trial, context.Context) (result, error)) func(*trial, context.Context) (result, error) {
	return func(t *trial, ctx context.Context) (result, error) {
		t.plan.Pause = 5 * time.Millisecond
		return singly(run)(t, ctx)
	}
}

func (t *trial) grpc(ctx context.Context) (result, error) {
	return t.serve(ctx, setup{store: t.newFolder(), api: "grpc", nodes: 1})
}

func (t *trial) rest(ctx context.Context) (result, error) {
	return t.serve(ctx, setup{store: t.newFolder(), api: "http", nodes: 1})
}

func (t *trial) oneNode(ctx context.Context) (result, error)  { return t.onPostgres(ctx, 1) }
func (t *trial) twoNodes(ctx context.Context) (result, error) { return t.onPostgres(ctx, 2) }

func (t *trial) onPostgres(ctx context.Context, nodes int) (result, error) {
	database, err := t.newDatabase()
	if err != nil {
		return result{}, err
	}
	return t.serve(ctx, setup{store: database, api: "grpc", nodes: nodes})
}

// slowSync has the kernel stop the unchanged program at each sync, and at no
// other call. With -D the server stays our child, so that it can be measured.
func (t *trial) slowSync(ctx context.Context) (result, error) {
	const syncs = "fsync,fdatasync"
	delay := fmt.Sprintf("inject=%s:delay_exit=%d", syncs, t.syncDelay.Microseconds())
	r, err := t.serve(ctx, setup{store: t.newFolder(), api: "grpc", nodes: 1,
		wrapper: []string{"strace", "-D", "-f", "-qq", "--seccomp-bpf", "-o", "/dev/null", "-e", "trace=" + syncs, "-e", delay}})
	// An instance takes four commits, one after the other.
	if err == nil && r.P50 < 4*t.syncDelay {
		err = fmt.Errorf("instances took only %v, so their syncs were not delayed", r.P50)
	}
	r.note = fmt.Sprint("by ", t.syncDelay)
	return r, err
}

func (t *trial) full(ctx context.Context) (result, error) {
	store := folder(filepath.Join(t.folder, t.name))
	if *t.inFullStore == 0 {
		log.Printf("full: storing %d finished instances", t.finished)
		if err := fill(ctx, store, load.Plan{InFlight: t.plan.InFlight, Count: t.finished}); err != nil {
			return result{}, err
		}
		*t.inFullStore = t.finished
	}
	r, err := t.serve(ctx, setup{store: store, api: "grpc", nodes: 1, finished: *t.inFullStore})
	r.note = fmt.Sprint(*t.inFullStore, " finished instances")
	*t.inFullStore += r.Total
	return r, err
}

// restarts is what the row waiting measures.
type restarts struct {
	empty, full time.Duration
	// bytes is the server's peak memory after the restart.
	bytes int
}

func (t *trial) manyWaiting(ctx context.Context) (r result, err error) {
	folder := t.newFolder()
	n, err := t.startBelay(ctx, folder)
	if err != nil {
		return r, err
	}
	var times restarts
	if n, times.empty, err = t.restart(ctx, n, folder); err != nil {
		return r, err
	}
	log.Printf("waiting: starting %d instances", t.waiting)
	r, err = t.observe([]int{n.pid()}, func() (load.Result, error) {
		return load.Start(ctx, load.ThreeTasks(), load.Plan{InFlight: t.plan.InFlight, Count: t.waiting}, n.server("grpc"))
	})
	if err != nil {
		return r, err
	}
	if n, times.full, err = t.restart(ctx, n, folder); err != nil {
		return r, err
	}
	time.Sleep(t.plan.Warmup) // in case it loads them after saying that it is ready
	if times.bytes, err = usage.PeakMemory(n.pid()); err != nil {
		return r, err
	}
	r.restarts = &times
	return r, verify(ctx, n, "ACTIVE", t.waiting)
}

// restart stops and starts a server five times, and gives the median time until it was ready.
func (t *trial) restart(ctx context.Context, n *node, s store) (_ *node, _ time.Duration, err error) {
	times := make([]time.Duration, 5)
	for i := range times {
		if err := n.stop(); err != nil {
			return nil, 0, err
		}
		began := time.Now()
		if n, err = t.startBelay(ctx, s); err != nil {
			return nil, 0, err
		}
		times[i] = time.Since(began)
	}
	slices.Sort(times)
	return n, times[len(times)/2], nil
}
