package expressions_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/expressions/internal/builtins"
)

// example is a line "source → result", or "input ⊢ unary tests → result".
type example struct{ source, want string }

func readText(t testing.TB, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func examples(t testing.TB, path string) (found []example) {
	for line := range strings.Lines(readText(t, path)) {
		if source, want, ok := strings.Cut(line, " → "); ok {
			found = append(found, example{strings.TrimSpace(source), strings.TrimSpace(want)})
		}
	}
	if len(found) == 0 {
		t.Fatalf("%s has no examples", path)
	}
	return found
}

func (e example) result(t *testing.T) expressions.Value {
	input, source, isTest := strings.Cut(e.source, " ⊢ ")
	if !isTest {
		return evaluateIn(t, e.source, orderEnv(t))
	}
	tests, err := expressions.CompileUnaryTests(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	v, err := tests.Evaluate(evaluate(t, input), orderEnv(t))
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return v
}

func TestExamples(t *testing.T) {
	for _, path := range []string{"testdata/language.txt", "../docs/feel.md"} {
		for _, e := range examples(t, path) {
			if got := expressions.Format(e.result(t)); got != e.want {
				t.Errorf("%s: %s\ngot  %s\nwant %s", path, e.source, got, e.want)
			}
		}
	}
}

func TestEveryFunctionOfTheManualExistsAndHasAnExample(t *testing.T) {
	_, section, _ := strings.Cut(readText(t, "../docs/feel.md"), "## Functions")
	section, _, _ = strings.Cut(section, "\n```")
	tested := readText(t, "testdata/language.txt")
	names := regexp.MustCompile("`([\\w ]+)`").FindAllStringSubmatch(section, -1)
	if len(names) < 100 {
		t.Fatalf("found only %d functions", len(names))
	}
	for _, name := range names {
		if builtins.Lookup(name[1]) == nil || !strings.Contains(tested, name[1]+"(") {
			t.Errorf("%s does not exist, or has no example", name[1])
		}
	}
}
