package neighbours

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// heavyCase is work that might hurt others.
type heavyCase struct {
	// name chooses the case on the command line. title describes it, with %s for its size.
	name, title string
	// small and full are the size in the tests and in the benchmark.
	small, full int
	// lowered holds flags that let the tests reach a limit sooner, and flags those that the case always needs.
	lowered, flags []string
	// reads adds a trivial read to the neighbours. It has the store index at once, so not every case has it.
	reads bool
	// twoNodes has the case run only on PostgreSQL, with a second node.
	twoNodes bool
	run      func(t *trial, size int)
}

func allCases() []heavyCase {
	return slices.Concat(expressionCases, payloadCases, instanceCases, loopCases, definitionCases, readingCases, exportCases, heldCases, transactionCases, connectorCases,
		nameCases, crowdCases, productCases, catalogCases, settingCases, textCases, lateCases, unreadCases, burstCases)
}

var databases = []string{"SQLite", "PostgreSQL"}

func casesOn(database string) []heavyCase {
	return slices.DeleteFunc(allCases(), func(c heavyCase) bool { return c.twoNodes && database == "SQLite" })
}

func storeFlag(t testing.TB, database string) string {
	if database == "SQLite" {
		return "--data=" + t.TempDir()
	}
	return "--database=" + pgtest.Database(t)
}

func TestNeighbours(t *testing.T) {
	for _, database := range databases {
		for _, c := range casesOn(database) {
			t.Run(database+"/"+c.name, func(t *testing.T) {
				t.Parallel()
				store := storeFlag(t, database)
				runCase(t, c, c.small, slices.Concat([]string{store}, c.flags, c.lowered))
				if output, err := exec.Command(must(belay())(t), "verify", store).CombinedOutput(); err != nil {
					t.Errorf("the store is not sound: %s", output)
				}
			})
		}
	}
}

func BenchmarkNeighbours(b *testing.B) {
	for _, database := range databases {
		var rows []string
		b.Run(database, func(b *testing.B) {
			for _, c := range casesOn(database) {
				b.Run(c.name, func(b *testing.B) {
					var f figures
					for range b.N {
						f = runCase(b, c, c.full, append([]string{storeFlag(b, database)}, c.flags...))
					}
					b.ReportMetric(float64(f.worst.Milliseconds()), "worst-ms")
					b.ReportMetric(float64(f.peakBytes>>20), "peak-MiB")
					for unit, value := range f.more {
						b.ReportMetric(value, unit)
					}
					rows = append(rows, f.row(c))
				})
			}
		})
		if len(rows) > 0 {
			fmt.Printf("\n| On %s | Worst wait | p99 | Latest timer | Peak memory | CPU |\n|---|--:|--:|--:|--:|--:|\n%s\n\n", database, strings.Join(rows, "\n"))
		}
	}
}

// figures is what a case measured. The waits are those of all neighbours but the timer.
type figures struct {
	worst, p99, timer, cpu time.Duration
	peakBytes              int64
	// more holds the figures that only this case has, by their units.
	more map[string]float64
}

func (f figures) row(c heavyCase) string {
	title := strings.Replace(c.title, "%s", withCommas(c.full), 1)
	if stored, has := f.more[storedMiB]; has {
		title += fmt.Sprintf(" (stores %.0f MiB)", stored)
	}
	if ratio, has := f.more[twoNodeCost]; has {
		title += fmt.Sprintf(" (%.1f times the CPU of one)", ratio)
	}
	return fmt.Sprintf("| %s | %d ms | %d ms | %d ms | %d MiB | %.1f s |", title,
		f.worst.Milliseconds(), f.p99.Milliseconds(), f.timer.Milliseconds(), f.peakBytes>>20, f.cpu.Seconds())
}

func withCommas(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", withCommas(n/1000), n%1000)
}

func runCase(tb testing.TB, c heavyCase, size int, flags []string) figures {
	t := newTrial(tb, flags, c.twoNodes)
	t.probes = newProbes(t, c.reads)
	t.probes.start()
	defer func() { t.probes.stop() }()
	c.run(t, size)
	// What the store has put off is written after a moment of quiet, or before a search.
	t.count("process-instances", `{"state":"ACTIVE"}`)
	t.probes.stop()
	f := t.probes.figures()
	f.more = t.more
	t.http.CloseIdleConnections() // a server waits five seconds for one that it has never heard from
	for _, n := range t.nodes {
		n.stop()
		f.peakBytes, f.cpu = max(f.peakBytes, n.peakBytes), f.cpu+n.cpu
	}
	return f
}

// programs is the folder of the program that the tests build.
var programs string

func TestMain(m *testing.M) {
	if server := os.Getenv(serverToProbe); server != "" {
		probe(server, os.Getenv(instanceToRead))
		return
	}
	var err error
	if programs, err = os.MkdirTemp("", "belay-neighbours-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(programs)
	m.Run()
}

var program = flag.String("program", "", "a belay to run in place of this one, to compare versions")

// belay is the program as users get it.
var belay = sync.OnceValues(func() (string, error) {
	if *program != "" {
		return filepath.Abs(*program)
	}
	path := filepath.Join(programs, "belay")
	if output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", "-o", path, "../../cmd/belay").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, output)
	}
	return path, nil
})

func must[T any](value T, err error) func(testing.TB) T { return enginetest.Must(value, err) }
