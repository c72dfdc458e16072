package console_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/demo"
	"github.com/belay-bpmn/belay/server"
	"github.com/belay-bpmn/belay/server/internal/servertest"
)

var (
	finished   = flag.Int("finished", 1_000_000, "finished instances in the big store")
	iterations = flag.Int("iterations", 100_000, "iterations of the big instance")
)

const (
	samples    = 31
	worstRatio = 3
)

// BenchmarkPages reports each page's time on a big store, and on a big instance,
// as a ratio to its time on the demo. Run it with -benchtime 1x.
func BenchmarkPages(b *testing.B) {
	small, big := openDemo(b, engine.Config{}), openDemo(b, engine.Config{Folder: b.TempDir()})
	big.fill(*finished)
	usual := small.pages()
	compare(b, "store", worstRatio, small, big, usual, big.pages())
	compare(b, "iterations", worstRatio, small, big, usual, big.pagesOfABigInstance())
}

// BenchmarkReportPages does the same for a report and the lists that it leads to,
// against a demo with a hundredth of the finished instances.
func BenchmarkReportPages(b *testing.B) {
	small, big := openDemo(b, engine.Config{Folder: b.TempDir()}), openDemo(b, engine.Config{Folder: b.TempDir()})
	small.fill(*finished / 100)
	big.fill(*finished)
	const process = "/processes/order-fulfilment"
	pages := map[string]string{
		"report": process + "/report", "hour": process + "/report?period=1h", "failures": process + "?trouble=FAILURE&in=book-courier",
		"outcome": process + "?state=completed&outcome=order-fulfilled", "passes": process + "?passed=order-fulfilled",
	}
	compare(b, "store", 2, small, big, pages, pages)
}

// openDemo gives a demo that starts no further instances.
func openDemo(b *testing.B, config engine.Config) *site {
	s := &site{Server: servertest.Start(b, config, server.Config{}), t: b}
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	s.check(demo.Start(ctx, s.Engine))
	cancel()
	time.Sleep(8 * time.Second) // the demo's workers take their time
	return s
}

// fill adds finished instances to a process of the demo. They start at its end, so that a million do not take long.
func (s *site) fill(instances int) {
	var left atomic.Int64
	var group sync.WaitGroup
	left.Store(int64(instances))
	variables := servertest.Must(engine.ParseVariables([]byte(`{"postcode":"S32 1DA"}`)))(s.t)
	for range 256 {
		group.Go(func() {
			for left.Add(-1) >= 0 {
				if _, err := s.Engine.Start(s.t.Context(), engine.NewInstance{ProcessID: "order-fulfilment", Variables: variables, StartBefore: []string{"order-fulfilled"}}); err != nil {
					s.t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
}

func (s *site) pages() map[string]string {
	instance := s.get("/find?q=order-1001")
	group := s.get("/processes/order-fulfilment?element=book-courier").link("Repair all")
	batch := servertest.Must(s.Engine.StartBatch(s.t.Context(), engine.NewBatch{Filter: engine.BatchFilter{ProcessID: "trip-booking"}, Command: engine.RetryIncident{}}))(s.t)
	return map[string]string{
		"overview": "/", "find": "/find?q=order-1001", "tasks": "/tasks", "task": s.get("/tasks").link("Review loan"),
		"messages": "/publish", "deploy": "/deploy", "start": "/processes/order-fulfilment/start", "batches": "/batches", "batch": fmt.Sprint("/batches/", batch.Key),
		"process": "/processes/order-fulfilment", "process-failed": "/processes/order-fulfilment?state=failed",
		"process-completed": "/processes/order-fulfilment?state=completed", "process-element": "/processes/order-fulfilment?element=book-courier",
		"process-other-element": "/processes/order-fulfilment?element=check-stock",
		"process-variable":      "/processes/order-fulfilment?state=active&variable=orderId&value=order-1001",
		"instance":              instance.Request.URL.Path, "instance-failures": instance.Request.URL.Path + "?show=failures",
		"instance-element": instance.Request.URL.Path + "?element=check-stock",
		"instance-repair":  instance.link("Suspend"), "element-repair": instance.link("Other actions"), "group-repair": group,
	}
}

// pagesOfABigInstance leaves the instance with half of its iterations done, and one failed.
func (s *site) pagesOfABigInstance() map[string]string {
	s.Deploy(s.t, "many", eachItem)
	path := fmt.Sprint("/instances/", s.start("many", items(*iterations)))
	for done := 0; done < *iterations/2; {
		var group sync.WaitGroup
		for _, job := range s.take("each", min(256, *iterations/2-done)) {
			done++
			group.Go(func() {
				if err := s.Engine.Do(s.t.Context(), engine.CompleteJob{Job: job.Key}); err != nil {
					s.t.Error(err)
				}
			})
		}
		group.Wait()
	}
	s.fail("each", "refused")
	s.fail("each", "refused")
	s.check(s.Engine.Settle(s.t.Context()))
	instance := s.get(path)
	return map[string]string{
		"overview": "/", "process": "/processes/many", "process-element": "/processes/many?element=each", "instance": path, "instance-failures": path + "?show=failures",
		"instance-element": path + "?element=start", "process-other-element": "/processes/many?element=end",
		"instance-repair": instance.link("Suspend"), "element-repair": instance.link("Other actions"), "group-repair": s.get("/processes/many").link("Repair all"),
	}
}

// compare asks the two servers in turns. It takes the best time of each, since other work on the machine only adds to it.
func compare(b *testing.B, name string, worst float64, small, big *site, usual, pages map[string]string) {
	for _, page := range slices.Sorted(maps.Keys(pages)) {
		b.Run(name+"/"+page, func(b *testing.B) {
			var onSmall, onBig []time.Duration
			for range samples {
				onSmall, onBig = append(onSmall, small.time(usual[page])), append(onBig, big.time(pages[page]))
			}
			took := slices.Min(onBig)
			ratio := float64(took) / float64(slices.Min(onSmall))
			b.ReportMetric(float64(took), "ns/op")
			if b.ReportMetric(ratio, "x-demo"); ratio > worst {
				b.Errorf("the page takes %v, which is %.1f times as long as on the demo", took, ratio)
			}
		})
	}
}

func (s *site) time(address string) time.Duration {
	began := time.Now()
	s.get(address)
	return time.Since(began)
}
