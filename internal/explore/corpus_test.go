package explore_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/internal/explore"
)

const corpus = "../../../shared/corpus/diagrams/"

// The labels of findings. Each is a true fault: its scenario shows it on the engine.
const (
	toChange   = "its author would want to change it"
	inAFixture = "in a test's diagram, whose author may not care"
	onPurpose  = "drawn on purpose, to test that an engine does this"
)

// corpusFindings has every finding on the corpus, with a label that a model gave it after reading the diagram.
var corpusFindings = map[string]string{
	"dmncredit.bpmn: no-way-out at Gateway_CreditApproved":              toChange,   // no rule matches an income of exactly 2000, among others
	"simpleOutboundConnector.bpmn: uncaught-error at outboundConnector": inAFixture, // the connector throws 400, and there is no catcher

	"exclusive-gateway-multiple-tasks-no-default.bpmn: no-way-out at Gateway_01wr5g0": onPurpose,
	"fork-controlled-exclusive-join.bpmn: runs-twice at id-b-1":                       onPurpose,
	"fork-uncontrolled-join.bpmn: runs-twice at id-b-1":                               onPurpose,
	"subprocess-fork-controlled-exclusive-join.bpmn: runs-twice at Sub-A-Task-B1":     onPurpose,
	"subprocess-fork-controlled-exclusive-join.bpmn: runs-twice at Task-C":            onPurpose,
}

func TestTheCorpus(t *testing.T) {
	paths, _ := filepath.Glob(corpus + "*/*.bpmn")
	if len(paths) == 0 {
		t.Skip("the corpus is absent")
	}
	var found []string
	var processes, complete, elements, reached int
	for _, path := range paths {
		report, err := explore.Files(t.Context(), []string{path}, explore.Options{Cover: true, MaxStates: 2000})
		if err != nil && !strings.Contains(err.Error(), "no executable process") {
			t.Fatal(err)
		}
		if err != nil {
			continue
		}
		for _, f := range report.Findings {
			found = append(found, fmt.Sprintf("%s: %s at %s", filepath.Base(f.Element.File), f.Kind, f.Element.ID))
		}
		for _, p := range report.Processes {
			if processes++; p.Complete {
				complete++
			}
		}
		for _, c := range replay(t, report, false) {
			if filepath.Base(c.File) == filepath.Base(path) {
				elements, reached = elements+c.Elements.Total, reached+c.Elements.Reached
			}
		}
	}
	t.Logf("%d of %d processes are explored to the end; their scenarios reach %d of %d elements", complete, processes, reached, elements)
	if complete*100 < processes*97 || reached*100 < elements*90 {
		t.Error("expected 97% of the processes and 90% of the elements")
	}
	for _, finding := range found {
		if corpusFindings[finding] == "" {
			t.Errorf("read and label this finding: %s", finding)
		}
	}
	for finding := range corpusFindings {
		if !slices.Contains(found, finding) {
			t.Errorf("no longer found: %s", finding)
		}
	}
}
