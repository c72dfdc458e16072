package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/pprof"
	"strings"
	"sync"
	"time"

	"github.com/belay-bpmn/belay/bench/internal/usage"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/load"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// inFlight is the number of calls that starters, and workers, make at once.
const inFlight, fewAtOnce = 256, 32

// trial is one case at one size, on a store of its own. Its first error ends
// ctx, after which every step returns at once; so cases need no checks between steps.
type trial struct {
	*suite
	ctx    context.Context
	fail   context.CancelCauseFunc
	driver driver
	// pid is the process in which the engine runs, and postgresPID that of its database server, if it has one.
	pid, postgresPID int
	database         string
	background       sync.WaitGroup

	began    time.Time
	cpuSpent time.Duration
	notes    []string
}

// cost is what a trial measured. With the library, the callers' share is included.
type cost struct {
	wall, cpu time.Duration
	peakBytes int
	notes     string
}

func (s *suite) measure(ctx context.Context, c benchCase, via string, size int) (_ cost, err error) {
	t, config := &trial{suite: s}, engine.Config{ControlledClock: c.movesClock}
	removeStore, err := t.newStore(&config)
	if err != nil {
		return cost{}, err
	}
	defer func() { err = errors.Join(err, removeStore()) }()
	ctx, cancel := context.WithTimeout(ctx, s.patience)
	defer cancel()
	t.ctx, t.fail = context.WithCancelCause(ctx)
	if t.driver, t.pid, err = s.open(ctx, via, config); err != nil {
		return cost{}, err
	}
	defer func() {
		t.fail(nil)
		t.background.Wait()
		err = errors.Join(err, t.driver.close())
	}()
	if s.profiles != "" && via == viaLibrary {
		file, err := os.Create(filepath.Join(s.profiles, fmt.Sprint(c.name, "-", size, ".pprof")))
		if err != nil {
			return cost{}, err
		}
		defer file.Close()
		t.check(pprof.StartCPUProfile(file))
		defer pprof.StopCPUProfile()
	}
	t.check(usage.ResetPeakMemory())
	t.begin()
	c.run(t, size)
	return cost{time.Since(t.began), t.cpu() - t.cpuSpent, t.peakBytes(), strings.Join(t.notes, "; ")}, context.Cause(t.ctx)
}

// newStore gives a configuration an empty folder or database.
func (t *trial) newStore(config *engine.Config) (remove func() error, _ error) {
	if !t.onPostgres {
		config.Folder = filepath.Join(t.folder, "store")
		return func() error { return os.RemoveAll(config.Folder) }, nil
	}
	server, err := pgtest.StartWithSocket()
	if err != nil {
		return nil, err
	}
	if config.Database, err = server.NewDatabase(); err != nil {
		return nil, errors.Join(err, server.Close())
	}
	t.postgresPID, t.database = server.PID(), config.Database
	return server.Close, nil
}

// begin leaves what came before out of the measurement.
func (t *trial) begin() { t.began, t.cpuSpent = time.Now(), t.cpu() }

func (t *trial) cpu() time.Duration {
	spent, err := usage.CPU([]int{t.pid}, t.postgresPID)
	t.check(err)
	return spent
}

func (t *trial) peakBytes() int {
	peak, err := usage.PeakMemory(t.pid)
	t.check(err)
	return peak
}

func (t *trial) check(err error) {
	if err != nil {
		t.fail(err)
	}
}

func (t *trial) expect(holds bool, format string, args ...any) {
	if !holds {
		t.fail(fmt.Errorf(format, args...))
	}
}

func (t *trial) note(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

// sleep reports whether the trial still goes on afterwards.
func (t *trial) sleep(delay time.Duration) bool {
	select {
	case <-time.After(delay):
	case <-t.ctx.Done():
	}
	return t.ctx.Err() == nil
}

// insist repeats a call that meets backpressure, as real clients do.
func (t *trial) insist(call func() error) error {
	for {
		if err := call(); !errors.Is(err, errBusy) || !t.sleep(10*time.Millisecond) {
			return err
		}
	}
}

// each makes n calls, many at once.
func (t *trial) each(n int, call func(i int) error) { t.eachOf(n, inFlight, call) }

func (t *trial) eachOf(n, atOnce int, call func(i int) error) {
	numbers := make(chan int, n)
	for i := range n {
		numbers <- i
	}
	_, err := load.Loop(t.ctx, load.Plan{InFlight: min(n, atOnce), Count: n}, func(context.Context, int) error {
		i := <-numbers
		return t.insist(func() error { return call(i) })
	})
	t.check(err)
}

func (t *trial) deploy(files ...engine.Resource) { t.check(t.driver.deploy(t.ctx, files)) }

// start creates n instances of the main process, each with its number as the variable key.
func (t *trial) start(n int) {
	t.each(n, func(i int) error { return t.driver.start(t.ctx, mainProcess, fmt.Sprintf(`{"key":"%d"}`, i)) })
}

// runOne completes an instance of the main process, whose variable "outcome" must have this JSON.
func (t *trial) runOne(variables string, outcome any) {
	got, err := t.driver.run(t.ctx, mainProcess, variables)
	t.check(err)
	t.expect(got == fmt.Sprint(outcome), "the outcome is %s, not %v", got, outcome)
	t.finish(1)
}

// work has answer called for the jobs of a type, for the rest of the trial.
func (t *trial) work(jobType string, most int, fetch []string, answer func(job) error) {
	slots := make(chan struct{}, most)
	take := func(j job) {
		slots <- struct{}{}
		t.background.Go(func() {
			t.check(t.insist(func() error { return answer(j) }))
			<-slots
		})
	}
	wanted := engine.JobRequest{Type: jobType, Worker: "wide", Timeout: 30 * 24 * time.Hour, Max: most, Fetch: fetch}
	t.background.Go(func() {
		for t.ctx.Err() == nil {
			t.check(t.insist(func() error { return t.driver.receive(t.ctx, wanted, take) }))
		}
	})
}

func (t *trial) complete(j job) error { return t.driver.complete(t.ctx, j.key, `{"done":true}`) }

func (t *trial) counts() counts {
	c, err := t.driver.counts(t.ctx)
	t.check(err)
	return c
}

// until waits for the engine's counters to satisfy a condition.
func (t *trial) until(reached func(counts) bool) {
	for since := time.Now(); !reached(t.counts()) && t.sleep(time.Millisecond+time.Since(since)/20); {
	}
}

// finish waits for exactly n root instances to have completed. Its search has
// the store write what it has put off, so that this is measured too.
func (t *trial) finish(n int) {
	t.until(func(c counts) bool { return c.completed >= n })
	t.expect(t.counts().completed == n, "more than %d instances completed", n)
	active := t.search("ACTIVE")
	t.expect(active == 0, "%d instances are still active", active)
}

func (t *trial) search(state string) (found int) {
	t.check(t.insist(func() (err error) {
		found, err = t.driver.search(t.ctx, state)
		return err
	}))
	return found
}
