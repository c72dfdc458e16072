package simulation

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

var plantsBugs = flag.Bool("planted", false, "build an engine with the planted bugs, and see that the simulation finds each")

// plantedBug is a change to one place in the product, which only the compiler sees.
type plantedBug struct {
	name, file string
	// place is a regular expression, which change replaces. There, BUG is true in the run for this bug alone.
	place, change string
	// found is the kind of problem that the simulation must report.
	found string
}

var plantedBugs = []plantedBug{
	{"a failed commit is acknowledged", "persistence/tx.go",
		`(tx\.conn\.Commit\(\); err != nil \{\s+tx\.forget\(\)\s+return) err`, `$1 either(BUG, nil, err)`, "lost"},
	{"a commit of unknown outcome is redone", "engine/internal/loop/round.go",
		`errors\.Is\(err, persistence\.ErrUnknownOutcome\)`, `!BUG && $0`, "twice|refused"},
	{"a rollback keeps what was written", "persistence/tx.go",
		`tx\.conn\.Rollback\(\)(\s+tx\.forget\(\))`, `either(BUG, func() { _ = tx.conn.Commit() }, tx.conn.Rollback)()$1`, "refused|twice|verify"},
	{"the journal is trimmed too early", "persistence/journal.go",
		`keep = oldest\.journalID`, `keep = either(BUG, min(oldest.journalID+1, keep), oldest.journalID)`, "lost|verify"},
	{"a signal's remaining subscribers are dropped", "engine/internal/execution/signals.go",
		`reached\[i\]\[1\]`, `either(BUG, 1<<60, $0)`, "lost"},
	{"a closed subscription stays in its table", "persistence/save.go",
		`r\.offers, r\.closed,`, `r.offers, either(BUG, r.offers, r.closed),`, "verify"},
	{"jobs on offer are forgotten after a rollback", "engine/internal/dispatch/dispatcher.go",
		`(askAgain\(q \*queue\) \{)\s+q\.complete = false`, `$1 q.complete = BUG && q.complete`, "stuck"},
	{"a new message passes the buffered ones", "engine/internal/execution/messages.go",
		`oldest\.Position < m\.Position`, `!BUG && $0`, "order"},
	{"an alert that was refused counts as sent", "engine/internal/alerts/webhook.go",
		`response\.StatusCode/100 != 2`, `!BUG && $0`, "lost"},
	{"a handler gives up when its stream fails", "engine/internal/handlers/handler.go",
		`wake\.Pause\(h\.taking, longestPause\)`, `$0 && !BUG`, "lost|stuck"},
	{"a host's parked jobs are forgotten", "engine/internal/gates/jobs.go",
		`g\.hasParked, g\.isChanged = true, true`, `g.hasParked, g.isChanged = !BUG, true`, "lost|stuck|verify"},
	{"a deletion stops after its first step", "engine/internal/execution/followups.go",
		`done, err = t\.Store\.DeleteMore\(f\.key\)`, `if done = true; !BUG { $0 }`, "verify"},
	{"a record leaves out a worker that has changed", "internal/state/job.go",
		`j\.Worker == j\.recordedWorker && j\.Worker != ""`, `either(BUG, j.recordedWorker != "", $0)`, "lost|search"},
	{"a packed element ends when it starts", "internal/search/packer.go",
		`e\.EndedAt-began`, `either(BUG, e.StartedAt, e.EndedAt)-began`, "search"},
	{"a closed engine leaves held requests waiting", "engine/internal/loop/loop.go",
		`l\.replyAll\(refuse\.Closed\(\)\)`, `if !BUG { $0 }`, "stuck"},
}

// sharedBugs show only on PostgreSQL.
var sharedBugs = []plantedBug{
	{"subscriptions that look together miss their messages", "persistence/topics.go",
		`delete\(isUnbuffered, topic\)`, `if !BUG { $0 }`, "lost|order"},
	{"a message misses a subscription of its own round", "persistence/waits.go",
		`delete\(s\.ahead\.subscribers, TopicOf\(b\)\)`, `if !BUG { $0 }`, "lost|order"},
}

// TestPlantedBugsAreFound checks without -planted only that each bug still has its place.
func TestPlantedBugsAreFound(t *testing.T) {
	overlay, program := plant(t, slices.Concat(plantedBugs, sharedBugs)), filepath.Join(t.TempDir(), "planted.test")
	if !*plantsBugs {
		return
	}
	if output, err := exec.CommandContext(t.Context(), "go", "test", "-c", "-o", program, "-vet=off", "-ldflags=-w", "-overlay", overlay).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	// Or else one change could be at fault for what is found of the others.
	if output, err := exec.CommandContext(t.Context(), program, "-test.run", "^TestSQLite$").CombinedOutput(); err != nil {
		t.Fatalf("with no bug switched on: %v: %s", err, output)
	}
	// These runs are slow, so they begin first, and send more of the messages that show the bugs.
	findBugs(t, sharedBugs, program, "-test.run", "^TestTwoNodesOnPostgreSQL$", "-faults", "5000", "-stress", "book together")
	findBugs(t, plantedBugs, program, "-test.run", "^TestSQLite$", "-faults", "10000")
}

func findBugs(t *testing.T, bugs []plantedBug, program string, flags ...string) {
	for _, bug := range bugs {
		t.Run(bug.name, func(t *testing.T) {
			t.Parallel()
			run := exec.CommandContext(t.Context(), program, append([]string{"-test.timeout", "10m"}, flags...)...)
			run.Env = append(os.Environ(), "BELAY_PLANTED="+bug.name)
			output, err := run.CombinedOutput()
			found := regexp.MustCompile(`(?m)^\s+((?:` + bug.found + `): .*)`).FindSubmatch(output)
			if err == nil || found == nil {
				t.Fatalf("expected a problem of the kind %q, but got: %s", bug.found, output)
			}
			t.Logf("%s: %s", regexp.MustCompile(`seed \d+`).Find(output), found[1])
		})
	}
}

// switches is added to each package that has a bug, so that one build serves for all.
const switches = `
import "os"

var plantedBug = os.Getenv("BELAY_PLANTED")

func either[T any](isWrong bool, wrong, right T) T {
	if isWrong {
		return wrong
	}
	return right
}
`

// plant returns the file for the go command's -overlay.
func plant(t *testing.T, bugs []plantedBug) (overlay string) {
	sources := map[string][]byte{}
	for _, bug := range bugs {
		path, err := filepath.Abs(filepath.Join("../..", bug.file))
		check(t, err)
		if sources[path] == nil {
			sources[path], err = os.ReadFile(path)
			check(t, err)
		}
		place, folder := regexp.MustCompile(bug.place), filepath.Dir(path)
		if n := len(place.FindAll(sources[path], -1)); n != 1 {
			t.Fatalf("%s has %d places that match %s; plant the bug anew", bug.file, n, place)
		}
		sources[path] = place.ReplaceAll(sources[path], []byte(strings.ReplaceAll(bug.change, "BUG", fmt.Sprintf("(plantedBug == %q)", bug.name))))
		sources[filepath.Join(folder, "planted.go")] = []byte("package " + filepath.Base(folder) + switches)
	}
	replace := map[string]string{}
	for path, source := range sources {
		replace[path] = filepath.Join(t.TempDir(), "planted.go")
		check(t, os.WriteFile(replace[path], source, 0o600))
	}
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	check(t, err)
	overlay = filepath.Join(t.TempDir(), "overlay.json")
	check(t, os.WriteFile(overlay, replacements, 0o600))
	return overlay
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
