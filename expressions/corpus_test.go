package expressions_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// corpusCase is a line of the corpus. Its values are FEEL literals.
type corpusCase struct {
	ID, Kind, Expression, Expected, Input, Context string
}

func readCorpus(t *testing.T, name string) (cases []corpusCase) {
	data, err := os.ReadFile("../../shared/corpus/feel/" + name)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the corpus is not at ../shared/corpus")
	} else if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(data) {
		var c corpusCase
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, c)
	}
	return cases
}

func (c corpusCase) evaluate(t *testing.T) (expressions.Value, error) {
	var env expressions.Env
	if c.Context != "" {
		env.Variables = evaluate(t, c.Context).(*expressions.Context)
	}
	if c.Kind == "unary-tests" {
		tests, err := expressions.CompileUnaryTests(c.Expression)
		if err != nil {
			return nil, err
		}
		return tests.Evaluate(evaluate(t, cmp.Or(c.Input, "null")), env)
	}
	expression, err := expressions.Compile(c.Expression)
	if err != nil {
		return nil, err
	}
	return expression.Evaluate(env)
}

// Every case of Camunda's own engine passes; there is no list of exceptions.
func TestCamundasCases(t *testing.T) {
	cases := readCorpus(t, "cases.jsonl")
	for _, c := range cases {
		got, err := c.evaluate(t)
		want := evaluate(t, c.Expected)
		if want == nil && c.Expected != "null" {
			t.Fatalf("%s: the expected value %s reads as null", c.ID, c.Expected)
		}
		if err != nil || !value.Same(nil, got, want) {
			t.Errorf("%s: %s\ngot %s, %v; want %s", c.ID, c.Expression, expressions.Format(got), err, c.Expected)
		}
	}
	t.Logf("ran %d cases", len(cases))
}

// The expressions in real diagrams that are not FEEL, and why.
var invalidInDiagrams = map[string]string{
	"expr-0188": "a string in single quotes",
	"expr-0203": "three dots, broken on purpose",
	"expr-0266": "prose without quotes",
	"expr-0454": "an entry without braces",
	"expr-0782": "entries without a comma",
}

func TestExpressionsOfRealDiagramsParse(t *testing.T) {
	for _, c := range readCorpus(t, "diagram-expressions.jsonl") {
		_, err := c.evaluate(t)
		if _, invalid := invalidInDiagrams[c.ID]; (err != nil) != invalid {
			t.Errorf("%s (listed as invalid: %t): %s\ngot the error %v", c.ID, invalid, c.Expression, err)
		}
	}
}
