package simulation

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

var (
	firstSeed  = flag.Uint64("seed", 1, "the seed of the first run; each further run takes the next")
	faultCount = flag.Int("faults", 0, "go on with further seeds until this `number` of faults has struck; 1 is a single run")
	stressed   = flag.String("stress", "", "have clients do the `operation` of this name far more often")
	traceFile  = flag.String("history", "", "write all that happens in the last run to this `file`")
)

// folder is in memory where the system offers that, so that syncs cost little.
func folder(t *testing.T) engine.Config {
	path, err := os.MkdirTemp("/dev/shm", "belay-simulation-")
	if err != nil {
		return engine.Config{Folder: t.TempDir()}
	}
	t.Cleanup(func() { os.RemoveAll(path) })
	return engine.Config{Folder: path}
}

func database(t *testing.T) engine.Config { return engine.Config{Database: pgtest.Database(t)} }

// simulate runs one seed on an empty store.
func simulate(t *testing.T, seed uint64, store func(*testing.T) engine.Config) *report {
	var w *world
	t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
		config := store(t)
		synctest.Test(t, func(*testing.T) {
			w = newWorld(seed, config)
			if seed%2 == 0 {
				w.config.Tracer = &spanWatch{world: w}
			}
			w.run()
		})
		if *traceFile != "" {
			if err := os.WriteFile(*traceFile, w.trace.Bytes(), 0o600); err != nil {
				t.Error(err)
			}
		}
		if len(w.problems) > 0 {
			test, _, _ := strings.Cut(t.Name(), "/")
			t.Errorf("seed %d has %d problems:\n%s\nrepeat with: go test ./test/simulation -run '%s$' -seed %d -faults 1 -stress %q -history $PWD/history.txt",
				seed, len(w.problems), strings.Join(firstOfEachKind(w.problems), "\n"), test, seed, *stressed)
		}
	})
	if w == nil {
		t.Skip("the run was left out")
	}
	return &w.report
}

// firstOfEachKind keeps a flood of one kind of problem from hiding the others.
func firstOfEachKind(problems []string) (first []string) {
	counts := map[string]int{}
	for _, problem := range problems {
		kind, _, _ := strings.Cut(problem, ":")
		if counts[kind]++; counts[kind] <= 3 {
			first = append(first, problem)
		}
	}
	return first
}

// leastFacts is far below what any run has.
const leastFacts = 30

// simulateFaults runs one seed after another, until enough faults have struck or one fails.
func simulateFaults(t *testing.T, usualFaults int, store func(*testing.T) engine.Config) {
	if *faultCount > 0 {
		usualFaults = *faultCount
	}
	struck, acknowledged, seed := map[string]int{}, map[string]int{}, *firstSeed
	for ; sum(struck) < usualFaults && !t.Failed(); seed++ {
		r := simulate(t, seed, store)
		if n := sum(r.acknowledged); n < leastFacts {
			t.Errorf("seed %d has only %d acknowledged facts; an engine that refuses all commands loses none", seed, n)
		}
		for kind, n := range r.faults {
			struck[kind] += n
		}
		for name, n := range r.acknowledged {
			acknowledged[name] += n
		}
	}
	t.Logf("seeds %d to %d\n%d faults: %s\n%d acknowledged facts: %s", *firstSeed, seed-1, sum(struck), list(struck), sum(acknowledged), list(acknowledged))
}

func sum(counts map[string]int) (total int) {
	for _, n := range counts {
		total += n
	}
	return total
}

func list(counts map[string]int) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(name, " ", counts[name]))
	}
	return strings.Join(parts, "; ")
}

func TestSQLite(t *testing.T) { simulateFaults(t, 800, folder) }

func TestTwoNodesOnPostgreSQL(t *testing.T) { simulateFaults(t, 1, database) }

func TestASeedGivesTheSameHistory(t *testing.T) { simulateTwice(t, folder) }

func TestASeedGivesTheSameHistoryOnPostgreSQL(t *testing.T) { simulateTwice(t, database) }

func simulateTwice(t *testing.T, store func(*testing.T) engine.Config) {
	for seed, struck := *firstSeed, 0; struck < max(*faultCount, 1); seed++ {
		first, second := simulate(t, seed, store), simulate(t, seed, store)
		mustBeSame(t, seed, first, second)
		struck += sum(first.faults)
	}
}

func mustBeSame(t *testing.T, seed uint64, first, second *report) {
	if bytes.Equal(first.trace.Bytes(), second.trace.Bytes()) {
		return
	}
	a, b := strings.Split(first.trace.String(), "\n"), strings.Split(second.trace.String(), "\n")
	line := 0
	for line < min(len(a), len(b))-1 && a[line] == b[line] {
		line++
	}
	t.Errorf("two runs of seed %d part at line %d, after\n%s\none has:   %.500s\nthe other: %.500s", seed, line+1, strings.Join(a[max(line-8, 0):line], "\n"), a[line], b[line])
}
