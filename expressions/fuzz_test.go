package expressions_test

import (
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/expressions"
)

// FuzzEvaluate checks that any text is refused as a syntax error, stopped by a
// limit or an assertion, or gives a value that can be explained and stored.
func FuzzEvaluate(f *testing.F) {
	for _, example := range examples(f, "testdata/language.txt") {
		f.Add(example.source)
	}
	env := orderEnv(f)
	env.Limits = expressions.Limits{Steps: 20_000, Bytes: 1 << 20}
	check := func(t *testing.T, v expressions.Value, err error) {
		if err != nil {
			if text := err.Error(); !strings.Contains(text, "limit") && !strings.HasPrefix(text, "an assertion failed") {
				t.Fatal(err)
			}
			return
		}
		data, err := expressions.ToJSON(v)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := expressions.FromJSON(data); err != nil {
			t.Fatalf("%s: %v", data, err)
		}
	}
	f.Fuzz(func(t *testing.T, source string) {
		if expression, err := expressions.Compile(source); err == nil {
			v, err := expression.Evaluate(env)
			check(t, v, err)
			expression.Explain(env)
			expression.AIParameters()
		}
		if tests, err := expressions.CompileUnaryTests(source); err == nil {
			v, err := tests.Evaluate(expressions.Int(5), env)
			check(t, v, err)
		}
	})
}
