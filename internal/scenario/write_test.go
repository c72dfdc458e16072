package scenario

import (
	"testing"

	"github.com/belay-bpmn/belay/api"
)

func TestAWrittenScenarioIsReadable(t *testing.T) {
	variables, _ := api.ParseVariables([]byte(`{"total":12.50,"customer":{"name":"Ada L","tags":[]}}`))
	draft := Draft{Name: "Paid: at once", Settings: Mapping{}.With("deploy", Texts("../a.bpmn")), Steps: []Mapping{
		Step("start", "").With("variables", Variables(variables)),
		Step("complete", Text("pay")).With("variables", Variables(nil)).With("nth", Number(2)),
	}}
	const want = `scenario: "Paid: at once"
deploy: ["../a.bpmn"]
steps:
  - start:
    variables: {total: 12.50, customer: {name: Ada L, tags: []}}
  - complete: pay
    nth: 2
`
	if got := string(Write(draft, draft)); got != want+"---\n"+want {
		t.Errorf("got\n%s", got)
	}
}

func FuzzWrittenValuesAreReadBack(f *testing.F) {
	for _, text := range []string{"", "a b", "True", "null", "1e3", "007", "-", "a: b", "a #b", " a", "~", "<<", "ü\u0085\u2028\ufeff\x7f\x00\U000e0001", "\"\\\n\t", "*a", "a - b", "inf"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quoted := string(appendString(nil, string([]rune(text))))
		want := `{` + quoted + `:[` + quoted + `,null,true,-1.10e+30,123456789012345678901234567890,{},[]]}`
		written := Write(Draft{Steps: []Mapping{Step("set", JSON([]byte(want)))}})
		documents, err := readYAML(string(written))
		if err != nil {
			t.Fatalf("%v in\n%s", err, written)
		}
		if got := string(documents[0].items[1].items[0].items[0].appendJSON(nil)); got != want {
			t.Errorf("%s was read as %s from\n%s", want, got, written)
		}
	})
}
