package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

var exploreExample = regexp.MustCompile("(?s)```console\n\\$ (?:go run ./cmd/)?belay (explore .*?)\n(.*?)```")

// A line "..." in an example stands for any lines.
func TestTheManualsExamplesOfExplore(t *testing.T) {
	t.Chdir("../..")
	for _, page := range []string{"README.md", "docs/exploring.md"} {
		examples := exploreExample.FindAllStringSubmatch(readPage(t, page), -1)
		if len(examples) == 0 {
			t.Errorf("%s has no example", page)
		}
		for _, example := range examples {
			output, status := runOnFiles(t, shellWords(example[1])...)
			want := regexp.MustCompile(`(?s)^` + strings.ReplaceAll(regexp.QuoteMeta(example[2]), `\.\.\.`+"\n", ".*") + `$`)
			if !want.MatchString(output) || (status == 0) != strings.HasSuffix(output, " 0 findings\n") {
				t.Errorf("%s: belay %s gave status %d and:\n%s", page, example[1], status, output)
			}
		}
	}
}

func TestExploreWritesWhatTestReplays(t *testing.T) {
	folder := t.TempDir()
	diagram := copyEdited(t, "order-fulfilment/order-fulfilment.bpmn", folder)
	page, tests := filepath.Join(folder, "page.html"), filepath.Join(folder, "new", "tests")
	if output, status := runOnFiles(t, "explore", diagram, "--html", page, "--write", tests); status != 0 || !strings.Contains(output, "reaching 34 of 34") {
		t.Fatalf("status %d:\n%s", status, output)
	}
	if output, status := runOnFiles(t, "test", tests); status != 0 || strings.Contains(output, "no scenario reaches") {
		t.Errorf("status %d:\n%s", status, output)
	}
	if content := readPage(t, page); !strings.Contains(content, "runs out of retries") {
		t.Errorf("the page has no failures:\n%s", content)
	}
}

func TestExploresJSONHasAScenarioForEachFinding(t *testing.T) {
	output, status := runOnFiles(t, "explore", "testdata/dead-join.bpmn", "--json")
	var report struct {
		Complete bool `json:"complete"`
		Findings []struct {
			Kind     string `json:"kind"`
			Scenario string `json:"scenario"`
		} `json:"findings"`
	}
	if err := json.Unmarshal([]byte(output), &report); err != nil || status != 1 || !report.Complete || len(report.Findings) != 1 || report.Findings[0].Kind != "dead-join" {
		t.Fatalf("status %d, %v:\n%s", status, err, output)
	}
	path := filepath.Join(t.TempDir(), "found.scenario.yaml")
	if err := os.WriteFile(path, []byte(report.Findings[0].Scenario), 0o600); err != nil {
		t.Fatal(err)
	}
	if output, status := runOnFiles(t, "test", path); status != 0 {
		t.Errorf("status %d:\n%s", status, output)
	}
}

func TestExploreSaysWhatItCannotDo(t *testing.T) {
	broken := copyEdited(t, "trip-booking/trip-booking.bpmn", t.TempDir(), `type="charge-card"`, "")
	upperCase := filepath.Join(t.TempDir(), "EMPTY.BPMN")
	if err := os.WriteFile(upperCase, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string][]string{
		"charge-card":           {broken},
		"EMPTY.BPMN":            {upperCase},
		"no executable process": {examplesFolder + "loan-approval/loan-risk.dmn"},
		"at least 1":            {broken, "--max-states", "0"},
	} {
		if output, status := runOnFiles(t, append([]string{"explore"}, args...)...); status != 1 || !strings.Contains(output, want) {
			t.Errorf("%v: status %d:\n%s", args, status, output)
		}
	}
	if output, status := runOnFiles(t, "explore", examplesFolder+"trip-booking", "--max-states", "2"); status != 0 || !strings.Contains(output, "Stopped at a bound") {
		t.Errorf("status %d:\n%s", status, output)
	}
}
