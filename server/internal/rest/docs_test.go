package rest

import (
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const manual = "../../../docs/rest-api.md"

func TestTheManualListsTheRoutes(t *testing.T) {
	page := readFile(t, manual)
	var listed []string
	for _, row := range regexp.MustCompile("(?m)^\\| `(/[a-z-]+)` \\|(.*)").FindAllStringSubmatch(page, -1) {
		for _, o := range regexp.MustCompile("`([A-Z]+) ?(.*?)`").FindAllStringSubmatch(row[2], -1) {
			listed = append(listed, o[1]+" /v2"+row[1]+o[2])
		}
	}
	for _, row := range regexp.MustCompile("(?m)^\\| `(GET|POST|PUT|DELETE) (.*?)` \\|").FindAllStringSubmatch(page, -1) {
		listed = append(listed, row[1]+" /belay/v1"+row[2])
	}
	served := convert(slices.Concat(camundaRoutes, belayRoutes), func(r route) string {
		return r.method + " " + regexp.MustCompile(`:(\w+)`).ReplaceAllString(r.path, "{$1}")
	})
	slices.Sort(listed)
	slices.Sort(served)
	if !slices.Equal(listed, served) {
		t.Errorf("listed:\n%q\nserved:\n%q", listed, served)
	}

	all := len(camundaOperations())
	if working := all - len(lackingRoutes()); working != len(camundaRoutes) {
		t.Errorf("only %d of the %d routes under /v2 are Camunda's", working, len(camundaRoutes))
	}
	if count := fmt.Sprintf("%d of the %d operations work", len(camundaRoutes), all); !strings.Contains(page, count) {
		t.Errorf("the page does not say that %s", count)
	}
}

func TestTheManualsExamples(t *testing.T) {
	for _, program := range []string{"sh", "curl"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
	s := newServer(t)
	blocks := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(readFile(t, manual), -1)
	results := []string{`"variables":{"city":"Oslo"}`, `"totalItems":1,`, `"total":1,`}
	if len(blocks) != len(results) {
		t.Fatalf("the page has %d examples, and the test %d results", len(blocks), len(results))
	}
	for i, block := range blocks {
		shell := exec.CommandContext(t.Context(), "sh", "-ec", strings.ReplaceAll(block[1], "localhost:8080", s.URL))
		shell.Dir, shell.Env = "../../..", append(shell.Environ(), "no_proxy=*")
		if output, err := shell.CombinedOutput(); err != nil || !strings.Contains(string(output), results[i]) {
			t.Errorf("%s\ngave the error %v and\n%s\nwant %s", block[1], err, output, results[i])
		}
	}
}
