// Command wide runs each feature of Belay at a size and at ten times that size,
// checks the outcome, and prints how the cost grew as Markdown. It needs Linux,
// and is run in the folder bench.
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
)

// faultyGrowth is the most that ten times the size may cost, as a multiple of CPU time.
const faultyGrowth = 12

// suite is one run of the benchmark.
type suite struct {
	scale      float64
	passes     int
	patience   time.Duration
	profiles   string
	onPostgres bool
	// folder holds the belay program and all stores.
	folder string
}

func main() {
	log.SetFlags(log.Ltime)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	var s suite
	var names []string
	for _, c := range cases {
		names = append(names, c.name)
	}
	chosen, interfaces := choice("cases", names), choice("interfaces", []string{viaLibrary, viaREST, viaGRPC})
	flag.Float64Var(&s.scale, "scale", 1, "multiply each case's size by this")
	flag.IntVar(&s.passes, "passes", 3, "how often to run each case that has a size")
	flag.DurationVar(&s.patience, "timeout", 3*time.Minute, "how long one size of one case may take")
	flag.StringVar(&s.profiles, "profiles", "", "save CPU profiles of the library's runs in this `folder`")
	flag.BoolVar(&s.onPostgres, "postgres", false, "store in PostgreSQL, whose CPU time then counts too")
	parent := flag.String("data", os.TempDir(), "`folder` for the stores; it must be on a real disk")
	flag.Parse()
	if s.passes < 1 {
		return errors.New("-passes must be at least 1")
	}
	if s.folder, err = os.MkdirTemp(*parent, "belay-wide-"); err != nil {
		return err
	}
	defer os.RemoveAll(s.folder)
	if err := s.build(ctx, slices.Equal(*interfaces, []string{viaLibrary})); err != nil {
		return err
	}
	fmt.Println("| Case | Interface | Size | Wall, a tenth | Wall | CPU, a tenth | CPU | CPU ratio | Peak memory | Notes |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|--:|--:|---|")
	for _, via := range *interfaces {
		for _, c := range cases {
			if slices.Contains(*chosen, c.name) && !slices.Contains(c.notVia, via) && ctx.Err() == nil {
				err = errors.Join(err, s.printRow(ctx, c, via))
			}
		}
	}
	return err
}

// choice defines a flag that picks some of the names; by default all.
func choice(flagName string, names []string) *[]string {
	picked := names
	flag.Func(flagName, "run only these `names` of "+strings.Join(names, ","), func(list string) error {
		picked = strings.Split(list, ",")
		if i := slices.IndexFunc(picked, func(name string) bool { return !slices.Contains(names, name) }); i >= 0 {
			return fmt.Errorf("there is no %q", picked[i])
		}
		return nil
	})
	return &picked
}

func (s *suite) belay() string { return filepath.Join(s.folder, "belay") }

func (s *suite) build(ctx context.Context, needless bool) (err error) {
	if s.folder, err = filepath.Abs(s.folder); err != nil || needless {
		return err
	}
	build := exec.CommandContext(ctx, "go", "build", "-C", "..", "-o", s.belay(), "./cmd/belay")
	build.Stderr = os.Stderr
	return build.Run()
}

// measureBoth runs a case at a tenth of its size and in full, by turns, since a
// machine's speed drifts. It gives the run of median CPU time at each size.
func (s *suite) measureBoth(ctx context.Context, c benchCase, via string, size int) (small, large cost, _ error) {
	if c.size == 0 {
		large, err := s.measure(ctx, c, via, size)
		return small, large, err
	}
	costs := map[int][]cost{}
	for range s.passes {
		for _, n := range []int{size / 10, size, size / 10} {
			measured, err := s.measure(ctx, c, via, n)
			if err != nil {
				return small, large, err
			}
			costs[n] = append(costs[n], measured)
		}
	}
	return median(costs[size/10]), median(costs[size]), nil
}

// median takes the lower of two middle ones.
func median(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.cpu, b.cpu) })
	return costs[(len(costs)-1)/2]
}

func (s *suite) printRow(ctx context.Context, c benchCase, via string) error {
	size := max(int(float64(c.size)*s.scale)/10, 1) * 10
	small, large, err := s.measureBoth(ctx, c, via, size)
	if err != nil {
		fmt.Printf("| %s | %s | | | | | | | | **failed** |\n", c.title, via)
		return fmt.Errorf("%s through %s: %w", c.name, via, err)
	}
	cells := []string{c.title, via, "", "", short(large.wall), "", short(large.cpu), "", fmt.Sprint(large.peakBytes>>20, " MiB"), large.notes}
	if growth := float64(large.cpu) / float64(cmp.Or(small.cpu, 1)); c.size > 0 {
		cells[2], cells[3], cells[5], cells[7] = fmt.Sprint(size), short(small.wall), short(small.cpu), fmt.Sprintf("%.1f", growth)
		if growth > faultyGrowth {
			cells[7] = "**" + cells[7] + "**"
		}
	}
	fmt.Println("|", strings.Join(cells, " | "), "|")
	return nil
}

func short(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}
