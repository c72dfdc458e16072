//go:build unix

package rehearse

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/load"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/persistence"
)

const threeTasks = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:z="http://camunda.org/schema/zeebe/1.0">
<process id="three" isExecutable="true">
  <startEvent id="start"/><sequenceFlow id="f1" sourceRef="start" targetRef="a"/>
  <serviceTask id="a"><extensionElements><z:taskDefinition type="work"/></extensionElements></serviceTask><sequenceFlow id="f2" sourceRef="a" targetRef="b"/>
  <serviceTask id="b"><extensionElements><z:taskDefinition type="work"/></extensionElements></serviceTask><sequenceFlow id="f3" sourceRef="b" targetRef="c"/>
  <serviceTask id="c"><extensionElements><z:taskDefinition type="work"/></extensionElements></serviceTask><sequenceFlow id="f4" sourceRef="c" targetRef="end"/>
  <endEvent id="end"/>
</process></definitions>`

const (
	benchCallers   = 256
	benchInstances = 80 * benchCallers
)

// BenchmarkRehearse has the library run instances on SQLite, and then rehearses that store. It reports
// how many times faster the rehearsal is, by the clock and by CPU time, and how many times more memory
// all instances need than a tenth of them.
func BenchmarkRehearse(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(load.GCPercent)) // as wherever the library is measured; belay rehearse allows a little more garbage
	folder, resource := b.TempDir(), engine.Resource{Name: "three.bpmn", Content: []byte(threeTasks)}
	library := runInLibrary(b, folder, resource)
	archive, files := openArchive(b, persistence.Config{Folder: folder}), project.InMemory(resource)
	rehearse := func(o Options) {
		if report := must(Run(b.Context(), archive, files, o)); report.Same != o.Limit {
			b.Fatal(report.Lines())
		}
	}
	rehearsal := measure(func() {
		for b.Loop() {
			rehearse(Options{Limit: benchInstances})
		}
	})
	peakHeap := func(limit int) (peak uint64) {
		rehearse(Options{Limit: limit, Progress: func(int, int) {
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			peak = max(peak, memory.HeapAlloc)
		}})
		return peak
	}
	few, all, rounds := peakHeap(benchInstances/10), peakHeap(benchInstances), float64(b.N)
	b.ReportMetric(benchInstances*rounds/rehearsal.clock.Seconds(), "instances/s")
	b.ReportMetric(float64(rehearsal.cpu.Microseconds())/benchInstances/rounds, "cpu-µs/instance")
	b.ReportMetric(library.clock.Seconds()*rounds/rehearsal.clock.Seconds(), "x-library")
	b.ReportMetric(library.cpu.Seconds()*rounds/rehearsal.cpu.Seconds(), "x-library-by-cpu")
	b.ReportMetric(float64(all)/(1<<20), "heap-MiB")
	b.ReportMetric(float64(all)/float64(few), "x-heap-for-10x")
}

func runInLibrary(b *testing.B, folder string, diagram engine.Resource) cost {
	ctx := b.Context()
	e := must(engine.Open(ctx, engine.Config{Folder: folder}))
	defer func() { must(0, e.Close()) }()
	must(e.Deploy(ctx, diagram))
	type result struct {
		Done bool `json:"done"`
	}
	must(engine.Handle(e, engine.HandlerConfig{Type: "work", Concurrency: benchCallers}, func(context.Context, struct{}) (result, error) { return result{true}, nil }))
	instance := engine.NewInstance{ProcessID: "three", Variables: variables(`{"order": "A-1001", "total": 1249.9}`)}
	return measure(func() {
		var callers sync.WaitGroup
		for range benchCallers {
			callers.Go(func() {
				for range benchInstances / benchCallers {
					must(e.Run(ctx, instance))
				}
			})
		}
		callers.Wait()
	})
}

type cost struct{ clock, cpu time.Duration }

func measure(work func()) cost {
	cpu := func() time.Duration {
		var usage syscall.Rusage
		must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	began, before := time.Now(), cpu()
	work()
	return cost{time.Since(began), cpu() - before}
}
