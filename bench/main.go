// Command bench measures Belay through each interface and store, beside DBOS
// and beside a server that does nothing, and prints the results as Markdown.
// It needs Linux, PostgreSQL's programs and, for one row, strace.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/belay-bpmn/belay/internal/load"
)

// suite is one run of the benchmark.
type suite struct {
	plan              load.Plan
	passes            int
	finished, waiting int
	syncDelay         time.Duration
	profiles          string
	// folder holds the belay program and all stores.
	folder string
	// inFullStore counts the instances in the store of the row full, which its passes share.
	inFullStore *int
}

func main() {
	log.SetFlags(log.Ltime)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	if err := run(ctx); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	s := suite{inFullStore: new(int)}
	names := flag.String("rows", strings.Join(rowNames(), ","), "the `rows` to run")
	flag.DurationVar(&s.plan.Duration, "duration", 10*time.Second, "how long to measure each row")
	flag.DurationVar(&s.plan.Warmup, "warmup", 2*time.Second, "how long to run each row before measuring")
	flag.IntVar(&s.plan.InFlight, "in-flight", 256, "instances that run at once, except for DBOS and the single rows")
	flag.IntVar(&s.passes, "passes", 3, "how often to run each row")
	flag.IntVar(&s.finished, "finished", 1_000_000, "finished instances in the store of the row full")
	flag.IntVar(&s.waiting, "waiting", 1_000_000, "instances that wait in the row waiting")
	flag.DurationVar(&s.syncDelay, "sync-delay", 2*time.Millisecond, "what the row slow-sync adds to each sync")
	flag.StringVar(&s.profiles, "profiles", "", "save CPU profiles of the server and the load in this `folder`")
	parent := flag.String("data", os.TempDir(), "`folder` for the embedded stores; it must be on a real disk")
	idle := flag.Bool("serve-nothing", false, "be the server that does nothing; the benchmark starts this itself")
	insertInto := flag.String("insert-into", "", "a SQLite file or a PostgreSQL URL: the `database` in which that server adds a row for each command")
	if flag.Parse(); *idle {
		write, err := insertion(*insertInto)
		if err != nil {
			return err
		}
		return serveNothing(ctx, write)
	}
	chosen := append(strings.Split(*names, ","), flag.Args()...)
	for _, name := range chosen {
		if !slices.Contains(rowNames(), name) {
			return fmt.Errorf("there is no row %q; the rows are %s", name, strings.Join(rowNames(), ","))
		}
	}
	defer s.close()
	if err := s.prepare(ctx, *parent); err != nil {
		return err
	}
	results, err := s.measure(ctx, chosen)
	s.print(os.Stdout, results)
	return err
}

func (s *suite) prepare(ctx context.Context, parent string) (err error) {
	if s.folder, err = os.MkdirTemp(parent, "belay-bench-"); err != nil {
		return err
	}
	if s.folder, err = filepath.Abs(s.folder); err != nil {
		return err
	}
	if s.profiles != "" {
		if err := os.MkdirAll(s.profiles, 0o755); err != nil {
			return err
		}
	}
	log.Print("building belay")
	build := exec.CommandContext(ctx, "go", "build", "-o", s.belay(), "./cmd/belay")
	build.Dir, build.Stderr = "..", os.Stderr
	return build.Run()
}

func (s *suite) belay() string { return filepath.Join(s.folder, "belay") }

// measure runs the chosen rows by turns, since a machine's speed drifts, and
// gives each row's median pass. One that fails does not keep the others from running.
func (s *suite) measure(ctx context.Context, chosen []string) (results map[string]result, failures error) {
	passes := map[string][]result{}
	for pass := range s.passes {
		for _, r := range rows {
			if !slices.Contains(chosen, r.name) || r.runsOnce && pass > 0 || ctx.Err() != nil {
				continue
			}
			t := &trial{suite: *s, name: r.name}
			measured, err := r.run(t, ctx)
			if err = errors.Join(err, t.cleanUp()); err != nil {
				log.Printf("%s failed: %v", r.name, err)
				failures = errors.Join(failures, fmt.Errorf("the row %s failed", r.name))
				continue
			}
			log.Printf("%s: %.0f instances/s, p50 %s", r.name, measured.PerSecond(), milliseconds(measured.P50))
			passes[r.name] = append(passes[r.name], measured)
		}
	}
	results = map[string]result{}
	for name, all := range passes {
		results[name] = median(all)
	}
	return results, failures
}

// median is the pass of median rate, with the median of the passes' latencies and the highest of their peaks.
func median(passes []result) result {
	slices.SortFunc(passes, func(a, b result) int { return cmp.Compare(a.P50, b.P50) })
	p50 := passes[len(passes)/2].P50
	slices.SortFunc(passes, func(a, b result) int { return cmp.Compare(a.PerSecond(), b.PerSecond()) })
	middle := passes[len(passes)/2]
	middle.P50 = p50
	for _, pass := range passes {
		middle.peakBytes = max(middle.peakBytes, pass.peakBytes)
	}
	return middle
}

func (s *suite) close() {
	if err := os.RemoveAll(s.folder); err != nil {
		log.Print(err)
	}
}
