package expressions_test

import (
	"testing"

	"github.com/belay-bpmn/belay/expressions"
)

func compile(t testing.TB, source string) *expressions.Expression {
	t.Helper()
	expression, err := expressions.Compile(source)
	if err != nil {
		t.Fatalf("%.200s: %v", source, err)
	}
	return expression
}

func evaluate(t testing.TB, source string) expressions.Value {
	t.Helper()
	v, err := compile(t, source).Evaluate(expressions.Env{})
	if err != nil {
		t.Fatalf("%.200s: %v", source, err)
	}
	return v
}
