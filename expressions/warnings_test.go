package expressions_test

import (
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/expressions"
)

func TestWarnings(t *testing.T) {
	for source, want := range map[string]string{
		`size(xs) > size(ys)`:                   `calls the unknown function "size", which gives null; use one of FEEL's, or define it`,
		`xs[upperCase(item) = "A"]`:             `did you mean "upper case"?`,
		`x in (1, f(?))`:                        `unknown function "f"`,
		`substring("a")`:                        `write substring(string, start position) or substring(string, start position, length)`,
		`count(items: xs)`:                      `calls "count" with arguments that it does not take`,
		`camunda.vars.env.url`:                  `reads camunda.vars.env.url, which Belay does not provide`,
		`camunda.processInstance.keys`:          `reads camunda.processInstance.keys,`,
		`matches(s, "(a")`:                      `has the pattern "(a", which Belay cannot read (missing closing )), so matches() has no result`,
		`split(s, "*")`:                         `so split() has no result`,
		`extract(pattern: "\X", string: s)`:     `(\X is not supported)`,
		`replace(s, "\p{InGreek}", "")`:         `(\p{InGreek} is not supported)`,
		`matches(s, "a", "g")`:                  `("g" is none of the flags`,
		`d > @"2024-13-01"`:                     `has @"2024-13-01", which is not a date`,
		`{f: function(n) f(n) + g(n), g: f}`:    ``,
		`for f in fs return f(1)`:               ``,
		`matches(s, p) and matches(s, "\h+$")`:  ``,
		`{camunda: {a: 1}, b: camunda.a}`:       ``,
		`order.camunda.x + sum(1, 2) + now().x`: ``,
		`camunda.processInstance`:               ``,
	} {
		got := compile(t, source).Warnings()
		if len(got) != min(len(want), 1) || !strings.Contains(strings.Join(got, ""), want) {
			t.Errorf("%s:\ngot  %q\nwant %s", source, got, want)
		}
	}
	for _, name := range expressions.CamundaNames() {
		if got := compile(t, name).Warnings(); got != nil {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
