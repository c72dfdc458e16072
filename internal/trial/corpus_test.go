package trial_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/trial"
)

var corpus = filepath.Join("..", "..", "..", "shared", "corpus", "diagrams")

// undeployable lists the clean diagrams that can be read but not deployed, with
// the rule by which Zeebe refuses each too, and how Belay says so.
var undeployable = map[string]struct{ rule, message string }{
	"bpmn-io+variable-resolver/used-variables.feel-fields.message.bpmn": {
		"the name of a message that starts a process must evaluate without variables", "evaluated at deployment, without variables",
	},
	"camunda-community-hub+bpmn-driven-testing/callActivityBindingDeployment.bpmn": {
		"a process that is bound to the deployment must be in it, and the corpus lacks this one", "from the same deployment",
	},
}

// isRefused fails the test if a diagram is refused for a reason that no test names.
func isRefused(t *testing.T, path string, file *project.File, errors bpmn.Problems) bool {
	if _, problems := bpmn.Read(path, file.Content, boundary.Check); problems.HasErrors() {
		return true // package bpmn's tests name these
	}
	known, listed := undeployable[path]
	for _, problem := range errors {
		if !listed || !strings.Contains(problem.Message, known.message) {
			t.Error(problem)
		}
	}
	if listed && len(errors) == 0 {
		t.Errorf("%s is accepted, although %s", path, known.rule)
	}
	return len(errors) > 0
}

func TestCleanCorpusDiagramsRun(t *testing.T) {
	index, err := os.ReadFile(filepath.Join(corpus, "index.tsv"))
	if err != nil {
		t.Skipf("the corpus is absent: %v", err)
	}
	var loader project.Loader
	counts := map[string]int{}
	for line := range strings.Lines(string(index)) {
		path, rest, _ := strings.Cut(line, "\t")
		if !strings.HasPrefix(rest, "clean\t") {
			continue
		}
		files, err := loader.Files(filepath.Join(corpus, path))
		if err != nil {
			t.Fatal(err)
		}
		if isRefused(t, path, files[0], loader.Check(files[0], nil).Errors()) {
			counts["refused"]++
			continue
		}
		if needed := loader.WithNeeded(files); !engine.Check(project.Resources(needed)...).HasErrors() {
			files = needed
		}
		counts[runCorpusDiagram(t, path, files)]++
	}
	t.Log(counts)
	if counts[string(trial.Completed)] < 200 {
		t.Errorf("expected most diagrams to complete, found %v", counts)
	}
}

func runCorpusDiagram(t *testing.T, path string, files []*project.File) string {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	result, err := trial.Run(ctx, files, trial.Options{MaxSteps: 300})
	if err != nil {
		t.Errorf("%s: %v", path, err)
		return "error"
	}
	summary := strings.Join(result.Summary, "\n")
	for _, incident := range result.Incidents {
		// A constraint is about data, and what is unavailable is a file that the corpus lacks.
		if incident.Kind != bpmn.FailureConstraint && incident.Kind != bpmn.FailureUnavailable {
			t.Errorf("%s: missing data does not explain this: %s", path, summary)
		}
	}
	if result.Outcome == trial.Waiting {
		t.Errorf("%s: %s", path, summary)
	}
	return string(result.Outcome)
}
