package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/load"
)

const mixFolder = "../../shared/corpus/diagrams/camunda-community-hub+camunda-8-benchmark"

// mix runs Camunda's benchmark processes, while the clock hurries past their timers.
func mix(t *trial, n int) {
	for _, name := range []string{"complex_decision.dmn", "complex_subprocess.bpmn", "complex_process.bpmn", "typical_process.bpmn", "typical_process_10_jobtypes.bpmn"} {
		content, err := os.ReadFile(filepath.Join(mixFolder, name))
		if errors.Is(err, os.ErrNotExist) {
			t.note("not run: %s is absent", mixFolder)
			return
		}
		t.check(err)
		// The process calls the decision by another id than it has.
		t.deploy(engine.Resource{Name: name, Content: bytes.ReplaceAll(content, []byte("benchmark-decision-2x10"), []byte("benchmark-decision"))})
	}
	for _, suffix := range []string{"", "-a", "-a-completed", "-1", "-2", "-3", "-4", "-5", "-6", "-7", "-8", "-9", "-10"} {
		t.work("benchmark-task"+suffix, inFlight, nil, t.complete)
	}
	processes := []string{"benchmark", "benchmark_10_jobtypes", "benchmark-complex"}
	t.each(n, func(i int) error {
		return t.driver.start(t.ctx, processes[i%len(processes)],
			fmt.Sprintf(`{"benchmark_starter_id":"a","var1":"value","var2":%t,"list":[1,2,3],"order":%s}`, i%2 == 0, load.Payload))
	})
	for now := time.Now(); t.counts().completed < n && t.sleep(time.Duration(n)*100*time.Microsecond); {
		now = now.Add(2 * time.Minute)
		t.check(t.driver.pinClock(t.ctx, now))
	}
	t.finish(n)
}

// period is how long a rate is measured.
func (t *trial) period() time.Duration {
	return max(time.Duration(t.scale*float64(4*time.Second)), 2*time.Second)
}

// capacity is the rate at which the standard workload completes in a closed loop.
func (t *trial) capacity() float64 {
	w := load.ThreeTasks()
	result, err := load.Loop(t.ctx, load.Plan{InFlight: inFlight, Warmup: t.period() / 4, Duration: t.period()}, func(ctx context.Context, _ int) error {
		_, err := t.driver.run(ctx, w.ProcessID, w.Variables)
		return err
	})
	t.check(err)
	return result.PerSecond()
}

func (t *trial) serveThreeTasks() load.Workload {
	w := load.ThreeTasks()
	t.deploy(w.Resources...)
	for jobType, result := range w.Results {
		t.work(jobType, inFlight, nil, func(j job) error { return t.driver.complete(t.ctx, j.key, result) })
	}
	return w
}

// besideLoad measures what some other work, done over and over, takes from the standard workload.
func (t *trial) besideLoad(pause time.Duration, other func(i int)) {
	t.serveThreeTasks()
	alone := t.capacity()
	var latencies []time.Duration
	var caller sync.WaitGroup
	var over atomic.Bool
	caller.Go(func() {
		for i := 0; !over.Load() && t.sleep(pause); i++ {
			began := time.Now()
			other(i)
			latencies = append(latencies, time.Since(began))
		}
	})
	beside := t.capacity()
	over.Store(true)
	caller.Wait()
	if slices.Sort(latencies); len(latencies) > 0 {
		t.note("%.0f%% of %.0f instances/s kept beside %d of them; median %s, slowest %s",
			100*beside/alone, alone, len(latencies), short(latencies[len(latencies)/2]), short(slices.Max(latencies)))
	}
}

func searchesUnderLoad(t *trial, _ int) {
	t.besideLoad(100*time.Millisecond, func(i int) { t.search([]string{"ACTIVE", "COMPLETED"}[i%2]) })
}

func timersUnderLoad(t *trial, _ int) {
	t.deploy(steps(catch(`<timerEventDefinition><timeDuration>PT0.1S</timeDuration></timerEventDefinition>`)))
	t.besideLoad(0, func(int) { t.check(t.driver.start(t.ctx, mainProcess, "{}")) })
}

// loadBesideWaiting measures what instances that only wait take from the standard workload.
func loadBesideWaiting(t *trial, _ int) {
	const waiting = 100_000
	t.serveThreeTasks()
	alone := t.capacity()
	t.leaveWaiting(waiting, waitADay)
	t.note("%.0f%% of %.0f instances/s kept", 100*t.capacity()/alone, alone)
}

// maxOutstanding bounds the open loop's unanswered calls: more than the
// engine queues, and fewer than the connections that a server accepts.
const maxOutstanding = 3000

// overload starts instances at a multiple of the rate at which they complete, or
// as near to that as the generator gets, without waiting for answers.
func overload(t *trial, multiple float64) {
	w := t.serveThreeTasks()
	capacity := t.capacity()
	var shed, answered atomic.Int64
	var callers sync.WaitGroup
	calls := make(chan struct{}, maxOutstanding)
	for range maxOutstanding {
		callers.Go(func() {
			for range calls {
				if err := t.driver.start(t.ctx, w.ProcessID, w.Variables); errors.Is(err, errBusy) {
					shed.Add(1)
				} else {
					t.check(err)
				}
				answered.Add(1)
			}
		})
	}
	offer := func(length time.Duration) {
		for began, due := time.Now(), 0; time.Since(began) < length && t.sleep(time.Millisecond); {
			for ; float64(due) < multiple*capacity*time.Since(began).Seconds(); due++ {
				select {
				case calls <- struct{}{}:
				default:
				}
			}
		}
	}
	offer(t.period() / 2)
	shed.Store(0)
	answered.Store(0)
	before, began := t.counts().completed, time.Now()
	offer(t.period())
	completed, seconds := float64(t.counts().completed-before), time.Since(began).Seconds()
	t.note("%.0f%% of %.0f instances/s kept; the %d callers were answered at %.1f times that rate, and %.0f%% of the answers were refusals",
		100*completed/seconds/capacity, capacity, maxOutstanding, float64(answered.Load())/seconds/capacity, 100*float64(shed.Load())/float64(answered.Load()))
	close(calls)
	callers.Wait()
}

func idle(t *trial, _ int) {
	const n = 1000
	for i := range n {
		t.work(fmt.Sprint("type", i), 1, nil, t.complete)
	}
	t.leaveWaiting(n, waitADay)
	t.sleep(time.Second)
	t.begin()
	t.sleep(t.period())
}

// startUp times commands that have next to nothing to do, each at its best of a few runs.
func startUp(t *trial, _ int) {
	const example = "../fixtures/examples/flaky-service/flaky-service"
	best := func(name string, run func() error) {
		least := time.Hour
		for range 5 {
			began := time.Now()
			t.check(run())
			least = min(least, time.Since(began))
		}
		t.note("%s %s", name, short(least))
	}
	for _, args := range [][]string{
		{"version"}, {"eval", "1 + 1"}, {"check", example + ".bpmn"}, {"diagram", example + ".bpmn"}, {"run", example + ".bpmn"},
		{"test", example + ".scenario.yaml"}, {"deploy", example + ".bpmn"}, {"start", "flaky-service"}, {"instances", "list"}, {"incidents", "list"},
	} {
		best(args[0], func() error {
			t.command(args...)
			return nil
		})
	}
	best("serve, to its first answer and stopped again,", func() error {
		d, _, err := t.open(t.ctx, viaREST, engine.Config{Folder: filepath.Join(t.folder, "restarted")})
		if err != nil {
			return err
		}
		_, err = d.search(t.ctx, "ACTIVE")
		return errors.Join(err, d.close())
	})
}
