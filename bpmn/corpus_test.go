package bpmn_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
)

var corpus = filepath.Join("..", "..", "shared", "corpus")

// refusal is a rule by which Zeebe refuses a diagram too, and how Belay says so.
type refusal struct{ rule, message string }

var (
	needsEquals = refusal{"conditions, correlation keys and output sources must be FEEL that starts with =", "which is not FEEL"}
	needsCatch  = refusal{"a link throw event needs a catch event of its name", "add a link catch event"}
)

// refusedThoughClean lists the diagrams that Camunda's linter passes but that do not deploy.
var refusedThoughClean = map[string]refusal{
	"berndruecker+trip-booking-saga-serverless/trip-booking.bpmn":     needsEquals,
	"nitram509+lib-bpmn-engine/exclusive-gateway-with-condition.bpmn": needsEquals,
	"nitram509+lib-bpmn-engine/inclusive-gateway-with-condition.bpmn": needsEquals,
	"nitram509+lib-bpmn-engine/message-intermediate-catch-event.bpmn": needsEquals,
	"nitram509+lib-bpmn-engine/simple-count-loop-with-message.bpmn":   needsEquals,
	"nitram509+lib-bpmn-engine/simple-link-event-broken.bpmn":         needsCatch,
}

func skipWithoutCorpus(t *testing.T) {
	t.Helper()
	if _, err := os.Stat(corpus); err != nil {
		t.Skipf("the corpus is absent: %v", err)
	}
}

// readCorpusFile returns the errors of a file, which must at least be readable.
func readCorpusFile(t *testing.T, path string) (text string, errors bpmn.Problems) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	f, problems := bpmn.Read(path, data, boundary.Check)
	if f == nil {
		t.Fatalf("unreadable: %s", problems)
	}
	if !problems.HasErrors() {
		checkWhole(t, f)
	}
	return string(data), problems.Errors()
}

func TestCleanCorpusDiagramsAreAccepted(t *testing.T) {
	skipWithoutCorpus(t)
	index, err := os.ReadFile(filepath.Join(corpus, "diagrams", "index.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	clean, refused := 0, 0
	for _, row := range strings.Split(strings.TrimSpace(string(index)), "\n")[1:] {
		columns := strings.Split(row, "\t")
		_, errors := readCorpusFile(t, filepath.Join(corpus, "diagrams", columns[0]))
		if columns[1] != "clean" {
			continue
		}
		clean++
		known, listed := refusedThoughClean[columns[0]]
		for _, p := range errors {
			if !listed || !strings.Contains(p.Message, known.message) {
				t.Error(p)
			}
		}
		if len(errors) > 0 {
			refused++
		} else if listed {
			t.Errorf("%s is accepted, although %s", columns[0], known.rule)
		}
	}
	if clean == 0 {
		t.Fatal("the index lists no clean diagram")
	}
	t.Logf("%d of %d clean diagrams are accepted", clean-refused, clean)
}

// exportReasons holds the reasons for which other modelers' exports are
// refused. A new one fails the test until somebody has made sure that it is true.
var exportReasons = []string{
	"is not executable", "is a Camunda 7 diagram", "of Camunda 7, which Belay would ignore", "has no start event", "has no condition", "which is not FEEL",
	"has no job type", "has no implementation", "has no process to call", "has no input collection", "has no timer value",
	"refers to no message", "refers to no signal", "refers to no error", "has no correlation key", "which cannot escalate",
}

func TestOtherModelersExportsAreRead(t *testing.T) {
	skipWithoutCorpus(t)
	paths, err := filepath.Glob(filepath.Join(corpus, "miwg", "*", "*.bpmn"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no exports: %v", err)
	}
	accepted := 0
	for _, path := range paths {
		text, errors := readCorpusFile(t, path)
		lines := strings.Split(text, "\n")
		for _, p := range errors {
			if !slices.ContainsFunc(exportReasons, func(reason string) bool { return strings.Contains(p.Message, reason) }) {
				t.Errorf("new reason: %s", p)
			}
			if p.Line == 0 || !strings.Contains(lines[p.Line-1], "<") {
				t.Errorf("no element on that line: %s", p)
			}
			if strings.Contains(p.Message, "is not executable") && strings.Contains(text, `isExecutable="true"`) {
				t.Errorf("untrue: %s", p)
			}
		}
		if len(errors) == 0 {
			accepted++
		}
	}
	t.Logf("%d of %d exports are accepted", accepted, len(paths))
}
