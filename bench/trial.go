package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"runtime/pprof"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/belay-bpmn/belay/bench/internal/usage"
	"github.com/belay-bpmn/belay/internal/load"
)

// trial is the measurement of one row, on servers and stores of its own.
type trial struct {
	suite
	name string
	// postgresPID is 0 unless the row uses PostgreSQL, whose work then counts as the server's.
	postgresPID int
	undo        []func() error
}

func (t *trial) cleanUp() (err error) {
	for _, undo := range slices.Backward(t.undo) {
		err = errors.Join(err, undo())
	}
	return err
}

// result is a row's figures.
type result struct {
	load.Result
	note string
	// cpu is the server's time for all of Total, and peakBytes the memory of its largest process.
	cpu       time.Duration
	peakBytes int
	// storedBytes is per instance, and 0 without a store.
	storedBytes int
	restarts    *restarts
}

// setup describes Belay's servers for a row.
type setup struct {
	store store
	// api is grpc or http.
	api   string
	nodes int
	// wrapper is a command to run the server under.
	wrapper []string
	// finished counts the instances that the store already has.
	finished int
}

// serve puts belay serve under load, and checks that it completed what was counted.
func (t *trial) serve(ctx context.Context, s setup) (r result, err error) {
	nodes := make([]*node, s.nodes)
	for i := range nodes {
		if nodes[i], err = t.startBelay(ctx, s.store, s.wrapper...); err != nil {
			return r, err
		}
	}
	if r, err = t.drive(ctx, s.api, nodes...); err != nil {
		return r, err
	}
	err = verify(ctx, nodes[0], "COMPLETED", s.finished+r.Total)
	for _, n := range nodes {
		err = errors.Join(err, n.stop())
	}
	if err == nil {
		r.storedBytes, err = s.store.bytesEach(s.finished + r.Total)
	}
	return r, err
}

func (t *trial) drive(ctx context.Context, api string, nodes ...*node) (result, error) {
	defer debug.SetGCPercent(debug.SetGCPercent(load.GCPercent))
	var servers []load.Server
	var pids []int
	for _, n := range nodes {
		servers, pids = append(servers, n.server(api)), append(pids, n.pid())
	}
	var profiling errgroup.Group
	if n := nodes[0]; n.addresses["pprof"] != "" {
		profiling.Go(func() error {
			time.Sleep(t.plan.Warmup)
			return n.saveProfile(ctx, filepath.Join(t.profiles, t.name+".pprof"), t.plan.Duration)
		})
	}
	r, err := t.observe(pids, func() (load.Result, error) { return load.Run(ctx, load.ThreeTasks(), t.plan, servers...) })
	return r, errors.Join(err, profiling.Wait())
}

// observe measures what some processes use during a run.
func (t *trial) observe(pids []int, run func() (load.Result, error)) (r result, err error) {
	if t.profiles != "" {
		name := t.name + "-load.pprof"
		if pids[0] == os.Getpid() {
			name = t.name + ".pprof"
		}
		file, err := os.Create(filepath.Join(t.profiles, name))
		if err != nil {
			return r, err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return r, err
		}
		defer pprof.StopCPUProfile()
	}
	before, err := usage.CPU(pids, t.postgresPID)
	if err != nil {
		return r, err
	}
	if r.Result, err = run(); err != nil {
		return r, err
	}
	after, err := usage.CPU(pids, t.postgresPID)
	r.cpu = after - before
	for _, pid := range pids {
		peak, peakErr := usage.PeakMemory(pid)
		r.peakBytes, err = max(r.peakBytes, peak), errors.Join(err, peakErr)
	}
	return r, err
}

// inProcess measures an engine that runs inside the benchmark.
func (t *trial) inProcess(ctx context.Context, plan load.Plan, instance func(context.Context, int) error) (result, error) {
	if err := usage.ResetPeakMemory(); err != nil {
		return result{}, err
	}
	return t.observe([]int{os.Getpid()}, func() (load.Result, error) { return load.Loop(ctx, plan, instance) })
}

func verify(ctx context.Context, n *node, state string, counted int) error {
	found, err := load.Count(ctx, n.server("http"), state)
	return agree(found, counted, err)
}

func agree(found, counted int, err error) error {
	if err == nil && found != counted {
		return fmt.Errorf("the benchmark counted %d instances, but a search finds %d", counted, found)
	}
	return err
}
