package simulation

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/go-json-experiment/json"
)

var plantsBugs = flag.Bool("planted", false, "build an engine with each planted bug, and see that the simulation finds it")

// plantedBug is a change to one place in the product, which only the compiler sees.
type plantedBug struct {
	name, file string
	// place is a regular expression, which change replaces.
	place, change string
	// found is the kind of problem that the simulation must report.
	found string
}

var plantedBugs = []plantedBug{
	{"a failed commit is acknowledged", "persistence/tx.go",
		`(tx\.conn\.Commit\(\); err != nil \{\s+tx\.forget\(\)\s+return) err`, `$1 nil`, "lost"},
	{"a commit of unknown outcome is redone", "engine/internal/loop/round.go",
		`case errors\.Is\(err, persistence\.ErrUnknownOutcome\):`, `case false:`, "twice|refused"},
	{"a rollback keeps what was written", "persistence/tx.go",
		`tx\.conn\.Rollback\(\)(\s+tx\.forget\(\))`, `_ = tx.conn.Commit()$1`, "refused|twice|verify"},
	{"the journal is trimmed too early", "persistence/journal.go",
		`keep = oldest\.journalID`, `keep = min(oldest.journalID+1, keep)`, "lost|verify"},
	{"a signal's remaining subscribers are dropped", "engine/internal/execution/signals.go",
		`reached\[i\]\[1\]\)`, `1<<60)`, "lost"},
	{"a closed subscription stays in its table", "persistence/save.go",
		`r\.offers, r\.closed,`, `r.offers,`, "verify"},
	{"jobs on offer are forgotten after a rollback", "engine/internal/dispatch/dispatcher.go",
		`(askAgain\(q \*queue\) \{)\s+q\.complete = false`, `$1`, "stuck"},
	{"a new message passes the buffered ones", "engine/internal/execution/messages.go",
		`oldest\.Position < m\.Position`, `false`, "order"},
	{"an alert that was refused counts as sent", "engine/internal/alerts/webhook.go",
		`response\.StatusCode/100 != 2`, `false`, "lost"},
	{"a handler gives up when its stream fails", "engine/internal/handlers/handler.go",
		`wake\.Pause\(h\.taking, longestPause\)`, `$0 && false`, "lost|stuck"},
	{"a host's parked jobs are forgotten", "engine/internal/gates/jobs.go",
		`g\.hasParked, g\.isChanged = true, true`, `g.isChanged = true`, "lost|stuck|verify"},
	{"a deletion stops after its first step", "engine/internal/execution/followups.go",
		`done, err = t\.Store\.DeleteMore\(f\.key\)`, `done = true`, "verify"},
	{"a record leaves out a worker that has changed", "internal/state/job.go",
		`j\.Worker == j\.recordedWorker && j\.Worker != ""`, `j.recordedWorker != ""`, "lost|search"},
	{"a packed element ends when it starts", "internal/search/packer.go",
		`e\.EndedAt-began`, `e.StartedAt-began`, "search"},
	{"a closed engine leaves held requests waiting", "engine/internal/loop/loop.go",
		`l\.replyAll\(refuse\.Closed\(\)\)`, `_ = refuse.Closed()`, "stuck"},
}

// sharedBugs show only on PostgreSQL.
var sharedBugs = []plantedBug{
	{"subscriptions that look together miss their messages", "persistence/topics.go",
		`delete\(isUnbuffered, topic\)`, ``, "lost"},
	{"a message misses a subscription of its own round", "persistence/waits.go",
		`delete\(s\.ahead\.subscribers, TopicOf\(b\)\)`, `_ = b`, "lost|order"},
}

// TestPlantedBugsAreFound checks without -planted only that each bug still has its place.
func TestPlantedBugsAreFound(t *testing.T) {
	findBugs(t, plantedBugs, "-run", "^TestSQLite$", "-faults", "10000")
	// These runs are slow, so they send more of the messages that show the bugs.
	findBugs(t, sharedBugs, "-run", "^TestTwoNodesOnPostgreSQL$", "-faults", "5000", "-stress", "book together")
}

func findBugs(t *testing.T, bugs []plantedBug, flags ...string) {
	for _, bug := range bugs {
		t.Run(bug.name, func(t *testing.T) {
			t.Parallel()
			overlay := bug.plant(t)
			if !*plantsBugs {
				return
			}
			args := append([]string{"test", "-vet=off", "-ldflags=-w", "-overlay", overlay, "-timeout", "5m"}, flags...)
			output, err := exec.CommandContext(t.Context(), "go", args...).CombinedOutput()
			found := regexp.MustCompile(`(?m)^\s+((?:` + bug.found + `): .*)`).FindSubmatch(output)
			if err == nil || found == nil {
				t.Fatalf("expected a problem of the kind %q, but got: %s", bug.found, output)
			}
			t.Logf("%s: %s", regexp.MustCompile(`seed \d+`).Find(output), found[1])
		})
	}
}

// plant returns the file for the go command's -overlay.
func (bug plantedBug) plant(t *testing.T) (overlay string) {
	path, err := filepath.Abs(filepath.Join("../..", bug.file))
	check(t, err)
	source, err := os.ReadFile(path)
	check(t, err)
	place := regexp.MustCompile(bug.place)
	if n := len(place.FindAll(source, -1)); n != 1 {
		t.Fatalf("%s has %d places that match %s; plant the bug anew", bug.file, n, place)
	}
	changed, overlay := filepath.Join(t.TempDir(), "planted.go"), filepath.Join(t.TempDir(), "overlay.json")
	check(t, os.WriteFile(changed, place.ReplaceAll(source, []byte(bug.change)), 0o600))
	replacements, err := json.Marshal(map[string]map[string]string{"Replace": {path: changed}})
	check(t, err)
	check(t, os.WriteFile(overlay, replacements, 0o600))
	return overlay
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
