package dmn_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/expressions/dmn"
)

func TestHitPolicies(t *testing.T) {
	rules := []string{"> 0 | 10", "> 5 | 30", "> 8 | 10"}
	for _, c := range []struct{ policy, output, n, want string }{
		{`hitPolicy="UNIQUE"`, "out", "1", "10"},
		{``, "out", "0", "null"},
		{``, "out = n - 1", "0", "-1"},
		{``, "out", "6", `the decision "d" failed: the hit policy UNIQUE allows only one rule to match; these rules match: 1 (r1), 2 (r2); its inputs were "n" = 6`},
		{`hitPolicy="FIRST"`, "out", "9", "10"},
		{`hitPolicy="FIRST"`, "out", `"text"`, "null"},
		{`hitPolicy="ANY"`, "out", "1", "10"},
		{`hitPolicy="ANY"`, "out", "6", `the decision "d" failed: the hit policy ANY needs all matching rules to have the same output; these rules match: 1 (r1), 2 (r2); its inputs were "n" = 6`},
		{`hitPolicy="PRIORITY"`, "out: 30,10", "9", "30"},
		{`hitPolicy="OUTPUT ORDER"`, "out: 30,10", "9", "[30, 10, 10]"},
		{`hitPolicy="RULE ORDER"`, "out: 30,10", "9", "[10, 30, 10]"},
		{`hitPolicy="COLLECT"`, "out", "9", "[10, 30, 10]"},
		{`hitPolicy="COLLECT"`, "out", "0", "null"},
		{`hitPolicy="COLLECT" aggregation="SUM"`, "out", "9", "50"},
		{`hitPolicy="COLLECT" aggregation="MIN"`, "out", "9", "10"},
		{`hitPolicy="COLLECT" aggregation="MAX"`, "out", "9", "30"},
		{`hitPolicy="COLLECT" aggregation="COUNT"`, "out", "9", "3"},
	} {
		model := read(t, definitions(decision("d", table(c.policy, "n", c.output, rules...))))
		if got := outcome(t, model, "{n: "+c.n+"}"); got != c.want {
			t.Errorf("%s with n = %s:\ngot  %s\nwant %s", c.policy, c.n, got, c.want)
		}
	}
}

func entry(name, logic string) string {
	if name != "" {
		name = `<variable name="` + name + `"/>`
	}
	return "<contextEntry>" + name + logic + "</contextEntry>"
}

func box(tag, feel string) string { return "<" + tag + ">" + literal(feel) + "</" + tag + ">" }

func TestLogic(t *testing.T) {
	for _, c := range []struct{ name, logic, want string }{
		{"several outputs", table("", "n", "a, b", `- | 1 | `), "{a: 1, b: null}"},
		{"an empty cell passes null", table("", "missing", "a", ` | 1`), "1"},
		{"cells see the input and the variables", table("", "n", "a", `? = xs[2] | n * 2`), "4"},
		{"a dotted output hides no path", table("", "o.k", "o.k", `5 | o.k`), "5"},
		{"context", "<context>" + entry("net price", literal("n")) + entry("in all", literal("net price + 1")) + "</context>", `{"net price": 2, "in all": 3}`},
		{"context with a result", "<context>" + entry("a-b", literal("7")) + entry("", table("", "a-b", "x", "7 | a-b + n")) + "</context>", "9"},
		{"list", "<list>" + literal("1") + literal("n") + "</list>", "[1, 2]"},
		{"relation", `<relation><column name="n"/><column name="m"/><row>` + literal("9") + literal("n") + "</row></relation>", "[{n: 9, m: 2}]"},
		{"conditional", "<conditional>" + box("if", "n > 1") + box("then", "n") + box("else", "0") + "</conditional>", "2"},
		{"conditional without a boolean", "<conditional>" + box("if", "n") + box("then", "1") + box("else", "0") + "</conditional>", "null"},
		{"filter", "<filter>" + box("in", "xs") + box("match", "item > 1") + "</filter>", "[2, 3]"},
		{"for", `<for iteratorVariable="x">` + box("in", "xs") + box("return", "x * n") + "</for>", "[2, 4, 6]"},
		{"some", `<some iteratorVariable="x">` + box("in", "xs") + box("satisfies", "x > n") + "</some>", "true"},
		{"every", `<every iteratorVariable="x">` + box("in", "xs") + box("satisfies", "x > n") + "</every>", "false"},
		{"function and invocation", "<context>" +
			entry("half of", `<functionDefinition><formalParameter name="the whole" typeRef="number"/>`+literal("the whole / 2")+"</functionDefinition>") +
			entry("", "<invocation>"+literal("half of")+`<binding><parameter name="the whole"/>`+literal("[n]")+"</binding></invocation>") + "</context>", "1"},
		{"no logic", "", `the decision "d" failed: it has no decision logic`},
	} {
		if got := outcome(t, read(t, definitions(decision("d", c.logic))), "{n: 2, xs: [1, 2, 3], o: {k: 5}}"); got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", c.name, got, c.want)
		}
	}
}

func describe(result dmn.Result) string {
	var lines []string
	cells := func(cells []dmn.Cell) (text string) {
		for _, cell := range cells {
			text += fmt.Sprintf(" %s/%s=%s", cell.ID, cell.Name, expressions.Format(cell.Value))
		}
		return text
	}
	for _, d := range result.Decisions {
		line := fmt.Sprintf("%s %s %s%s", d.Decision.ID, d.Decision.Type, expressions.Format(d.Output), cells(d.Inputs))
		for _, rule := range d.Rules {
			line += fmt.Sprintf(" #%d/%s%s", rule.Index, rule.ID, cells(rule.Outputs))
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

var diamond = definitions(
	decision("d", requires("Decision", "#left"), requires("Decision", "#right"), literal("left + right")),
	decision("left", requires("Decision", "#base"), literal("base + 1")),
	decision("right", requires("Decision", "#base"), table("", "Base Rate", "out", "< 0 | 0", `>= 0 | assert(Base Rate, n < 9, "too high")`)),
	decision("base", `<variable name="Base Rate"/>`, literal("n * 2")),
)

func TestRequiredDecisionsAreEvaluatedOnceAndKnownByIDAndName(t *testing.T) {
	d, env := read(t, diamond).Decision("d"), variables(t, "{n: 3}")
	const want = `base LITERAL_EXPRESSION 6
left LITERAL_EXPRESSION 7
right DECISION_TABLE 6 in1/Base Rate=6 #2/r2 out1/out=6
d LITERAL_EXPRESSION 13`
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if result, err := d.Evaluate(env); err != nil || describe(result) != want {
				t.Errorf("got %v and\n%s", err, describe(result))
			}
		})
	}
	group.Wait()
}

func TestFailureNamesDecisionRuleAndInputs(t *testing.T) {
	result, err := read(t, diamond).Decision("d").Evaluate(variables(t, "{n: 10}"))
	var failure *dmn.Error
	if !errors.As(err, &failure) || failure.Decision.ID != "right" || failure.RuleID != "r2" ||
		err.Error() != `the decision "right" failed in rule 2 (r2): an assertion failed: too high; its inputs were "Base Rate" = 20` {
		t.Errorf("got the error %v", err)
	}
	if got := describe(result); !strings.HasSuffix(got, "left LITERAL_EXPRESSION 21\nright DECISION_TABLE null in1/Base Rate=20") {
		t.Errorf("got\n%s", got)
	}
}

func knowledge(id, parameter, feel string) string {
	return fmt.Sprintf(`<businessKnowledgeModel id="%s" name="%[1]s"><encapsulatedLogic><formalParameter name="%s"/>%s</encapsulatedLogic></businessKnowledgeModel>`,
		id, parameter, literal(feel))
}

func TestKnowledgeRecursesWithinTheLimits(t *testing.T) {
	model := read(t, definitions(
		decision("d", requires("Knowledge", "#factorial"), literal("factorial(n)")),
		knowledge("factorial", "k", "if k = 0 then 1 else k * factorial(k - 1)"),
	))
	if got := outcome(t, model, "{n: 5}"); got != "120" {
		t.Errorf("got %s", got)
	}
	const want = `the decision "d" failed: the expression exceeds the limit of 5000 levels of recursion; its inputs were "n" = -1`
	if got := outcome(t, model, "{n: -1}"); got != want {
		t.Errorf("got %s", got)
	}
}

func TestServices(t *testing.T) {
	model := read(t, definitions(
		decision("d", requires("Knowledge", "#s"), requires("Decision", "#sum"), literal("[Totals(10, 20), sum]")),
		`<decisionService id="s" name="Totals"><outputDecision href="#sum"/><outputDecision href="#twice"/><inputDecision href="#b"/><inputData href="#a"/></decisionService>`,
		`<inputData id="a" name="a"/>`,
		decision("b", literal("2")),
		decision("sum", requires("Input", "#a"), requires("Decision", "#b"), literal("a + b")),
		decision("twice", requires("Decision", "#sum"), literal("sum * 2")),
	))
	if got := outcome(t, model, "{a: 1}"); got != "[{sum: 30, twice: 60}, 3]" {
		t.Errorf("called from a decision: got %s", got)
	}
	result, err := model.Services[0].Evaluate(variables(t, "{a: 1, b: 4}"))
	if got := expressions.Format(result.Output); err != nil || got != "{sum: 5, twice: 10}" {
		t.Errorf("called directly: got %s, %v", got, err)
	}
}

func TestTypes(t *testing.T) {
	model := read(t, definitions(
		`<itemDefinition name="tPeople" isCollection="true"><typeRef>tPerson</typeRef></itemDefinition>`,
		`<itemDefinition name="tPerson"><itemComponent name="born on"><typeRef>date</typeRef></itemComponent>`+
			`<itemComponent name="size"><typeRef>string</typeRef>`+text("allowedValues", `"S", "L"`)+`</itemComponent></itemDefinition>`,
		`<inputData id="in" name="people"><variable name="people" typeRef="tPeople"/></inputData>`,
		decision("d", `<variable name="d" typeRef="integer"/>`, requires("Input", "#in"), literal("people.born on.year")),
	))
	const person = `{"born on": "1990-05-01", size: "S"}`
	for input, want := range map[string]string{
		"[" + person + "]":                  "1990",
		"null":                              "null",
		"[" + person + ", " + person + "]":  `its result must be a value of the type "integer", but is a list of 2 items`,
		`[{"born on": null, size: "huge"}]`: `the input "people" must be a value of the type "tPeople", but is a list of 1 item`,
	} {
		if got := outcome(t, model, "{people: "+input+"}"); got != want && !strings.Contains(got, "failed: "+want) {
			t.Errorf("%s:\ngot  %s\nwant %s", input, got, want)
		}
	}
}
