package expressions_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/expressions"
)

// Which matcher a pattern gets must not show. A lookahead that always holds forces the other one.
func TestBothMatchersAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	some := func(parts string, most int) (text string) {
		choices := strings.Split(parts, " ")
		for range random.IntN(most + 1) {
			text += choices[random.IntN(len(choices))]
		}
		return text
	}
	const uses = `[matches(s, p), split(s, p), extract(s, p), replace(s, p, "<$0>", "mi")]`
	expression := compile(t, `for p in [given, "(?!\z.)(?:" + given + ")"] return `+uses)
	for range 600 {
		variables := expressions.NewContext()
		variables.Set("given", some(`a b é a* b+? . ^ $ | (a|b) [^a] \h \S \R? \Z [\w&&[^b]] \p{Lower}{1,2}`, 4))
		variables.Set("s", some("a b A é \t \n \r", 6))
		v, err := expression.Evaluate(expressions.Env{Variables: variables})
		if err != nil {
			t.Fatal(err)
		}
		both := v.([]expressions.Value)
		if one, other := expressions.Format(both[0]), expressions.Format(both[1]); one != other || strings.Contains(one, "null") {
			t.Fatalf("%s:\n%s\n%s", expressions.Format(variables), one, other)
		}
	}
}

// A check of a pattern takes short cuts, but must not pass one that cannot be used.
func TestAPatternWithoutAWarningCanBeUsed(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	parts := strings.Fields(`[ ] [^ && - ^ $ ( ) (? (?x) (?i: (?<= \\ \\Q \\E \\p \\P{L} \\H \\c \\x \\0 \\1 { } 2 a z é * + ? # : |`)
	for range 3000 {
		pattern := ""
		for range 1 + random.IntN(6) {
			pattern += parts[random.IntN(len(parts))]
		}
		source := `matches("a", "` + pattern + `")`
		if warnings := compile(t, source).Warnings(); evaluate(t, source) == nil && warnings == nil {
			t.Errorf("%s is null, without a warning", source)
		}
	}
}
