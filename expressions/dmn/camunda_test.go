package dmn_test

import (
	"strings"
	"testing"
)

func TestKnowledgeWithoutLogicIsIgnored(t *testing.T) {
	xml := definitions(`<businessKnowledgeModel id="k" name="rate"/>`, decision("d", requires("Knowledge", "#k"), literal("rate * 2")))
	if got := outcome(t, read(t, xml), "{rate: 4}"); got != "8" {
		t.Errorf("got %s", got)
	}
	if got := problemLines(xml); !strings.Contains(got, "(warning: true) has no logic, so it is ignored") {
		t.Errorf("got %s", got)
	}
}

func TestCellInputNamesTheInputOfItsOwnColumn(t *testing.T) {
	model := read(t, definitions(decision("d", table(`hitPolicy="COLLECT"`, "name, n", "out",
		`starts with(cellInput, "a") | cellInput > 1 | 1`, `not(ends with(cellInput, "z")) | - | cellInput`, `- | odd(cellInput), 7 | 3`))))
	if got := outcome(t, model, `{name: "ab", n: 2, cellInput: "mine"}`); got != `[1, "mine"]` {
		t.Errorf("got %s", got)
	}
}

func TestTheIDOfARequiredDecisionHidesNothing(t *testing.T) {
	model := read(t, definitions(
		decision("price", `<variable name="gross"/>`, literal("100")),
		decision("tax", `<variable name="vat"/>`, literal("19")),
		decision("other", `<variable name="tax"/>`, literal("7")),
		decision("d", requires("Decision", "#other"), requires("Decision", "#tax"), requires("Decision", "#price"), literal("[price, gross, tax, vat]")),
	))
	for given, want := range map[string]string{"{price: 1}": "[1, 100, 7, 19]", "{price: null}": "[null, 100, 7, 19]", "{}": "[100, 100, 7, 19]"} {
		if got := outcome(t, model, given); got != want {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}

func TestTypedInputDataMayBeConvertedAgain(t *testing.T) {
	for _, c := range []struct{ typ, given, feel, want string }{
		{"dayTimeDuration", "PT90M", "duration(x)", `@"PT1H30M"`},
		{"yearMonthDuration", "P14M", "duration(x)", `@"P1Y2M"`},
		{"date", "2024-03-01", "date(x)", `@"2024-03-01"`},
		{"date", "2024-03-01", "date and time(x)", `@"2024-03-01T00:00:00"`},
		{"time", "08:30", "time(x)", `@"08:30:00"`},
		{"dateTime", "2024-03-01T08:00:00Z", "date and time(x)", `@"2024-03-01T08:00:00Z"`},
		{"dateTime", "2024-03-01", "date and time(x)", `@"2024-03-01T00:00:00"`},
	} {
		model := read(t, definitions(`<inputData id="in" name="x"><variable name="x" typeRef="`+c.typ+`"/></inputData>`,
			decision("d", requires("Input", "#in"), literal(c.feel))))
		if got := outcome(t, model, `{x: "`+c.given+`"}`); got != c.want {
			t.Errorf("%s of the %s %s: got %s", c.feel, c.typ, c.given, got)
		}
	}
}

func TestWhatBelayDoesNotKnowIsWarnedOf(t *testing.T) {
	cells := table("", "n", "out", `twice(?) > 1 | twice(n)`)
	aliased := strings.Replace(table("", "a.b", "out", "> 1 | 1", "v > 2 | 2"), `<input `, `<input xmlns:c="http://camunda.org/schema/1.0/dmn" c:inputVariable="v" `, 1)
	got := problemLines(definitions(
		knowledge("twice", "x", "if x > 9 then x else twice(2 * x)"),
		decision("sound", requires("Knowledge", "#twice"), cells),
		decision("unrequired", cells),
		decision("boxed", "<context>"+entry("f", literal("function() 1"))+entry("", literal("f() + camunda.vars.rate"))+"</context>"),
		decision("invoked", "<invocation>"+literal("gone")+"</invocation>"),
		decision("pattern", table("", `matches(s,"[a")`, "out", "- | 1")),
		decision("aliased", aliased),
	))
	want := []string{
		"accepted: true",
		`decision unrequired (warning: true) has FEEL in rule 1 (r1), input 1 that calls the unknown function "twice"`,
		`decision unrequired (warning: true) has FEEL in rule 1 (r1), output 1 that calls the unknown function "twice"`,
		`decision boxed (warning: true) has FEEL in its expression that reads camunda.vars.rate`,
		`decision invoked (warning: true) has FEEL in an invocation that calls the unknown function "gone"`,
		`decision pattern (warning: true) has FEEL in the expression of input 1 that has the pattern "[a"`,
		`decision aliased (warning: true) reads the camunda:inputVariable of input 1`,
	}
	lines := strings.Split(got, "\n")
	for i := range want {
		if len(lines) != len(want) || !strings.Contains(lines[i], want[i]) {
			t.Fatalf("want %s in\n%s", want[i], got)
		}
	}
}
