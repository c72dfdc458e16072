package state

import (
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/expressions"
)

func nestedLists(depth int) string {
	return `{"a":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}"
}

func TestParseVariables(t *testing.T) {
	brackets := `{"a":"` + strings.Repeat("[", 3*MaxNesting) + `"}`
	for json, want := range map[string]string{
		"": "{}", " null ": "{}", "{ }": "{}",
		`{ "b" : [1, {"c": null}], "a": "x y" }`: `{"b":[1,{"c":null}],"a":"x y"}`,
		`{"n":9007199254740993,"f":0.10}`:        `{"n":9007199254740993,"f":0.10}`,
		`{"\u00e9\"":1}`:                         `{"é\"":1}`,
		nestedLists(MaxNesting):                  nestedLists(MaxNesting),
		brackets:                                 brackets,
	} {
		input := []byte(json)
		variables, err := ParseVariables(input)
		clear(input) // the result must not refer to it
		if got := string(variables.JSON()); err != nil || got != want {
			t.Errorf("%.60s: got %.60s, %v; want %.60s", json, got, err, want)
		}
	}
}

func TestParseVariablesRefuses(t *testing.T) {
	for json, want := range map[string]string{
		"[1]": "must be a JSON object", `"a"`: "must be a JSON object", `{"":1}`: "must not be empty",
		`{"a":`: "not valid JSON", `{"a":1} x`: "not valid JSON", `{"a":1,"a":2}`: "not valid JSON", "{\"a\":\"\xff\"}": "not valid JSON",
		nestedLists(MaxNesting + 1): "MaxNesting",
	} {
		if _, err := ParseVariables([]byte(json)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s: got %v, want %q", json, err, want)
		}
	}
}

func TestItemKeepsEveryViewOfAListInStep(t *testing.T) {
	s, root, list := New(testRoot), newRoot(), &Variable{Name: "list"}
	var w Writer
	w.Begin(s, 1)
	w.Record(ElementActivated, root)
	list.Key = w.NextKey(nil)
	list.Own(root)
	list.Set([]byte("[]"))
	w.Record(VariableSet, list)
	for _, step := range []struct {
		index      int
		item, want string
	}{{0, "null", "[null]"}, {1, `"a,b"`, `[null,"a,b"]`}, {0, `{"x":[1]}`, `[{"x":[1]},"a,b"]`}, {1, "2", `[{"x":[1]},2]`}} {
		list.Value()
		w.Record(ItemSet, &Item{owned: list.owned, Name: "list", Index: step.index, JSON: []byte(step.item)})
		_, stored := w.End()
		replayed := New(testRoot)
		if err := replayed.Replay(stored, nil); err != nil {
			t.Fatal(err)
		}
		if got := string(list.Prefix(4)); got != step.want[:4] {
			t.Errorf("the prefix of %s is %s", step.want, got)
		}
		decoded, _ := expressions.ToJSON(list.Value())
		for view, got := range map[string][]byte{"JSON": list.JSON(), "value": decoded, "stored form": replayed.Root().Local("list").JSON()} {
			if string(got) != step.want {
				t.Errorf("the %s is %s, want %s", view, got, step.want)
			}
		}
		if size := len(step.want); list.Size() != size || s.VariableBytes() != size {
			t.Errorf("%s is counted as %d and %d bytes", step.want, list.Size(), s.VariableBytes())
		}
	}
	if (&Item{owned: list.owned, Name: "list", Index: 3, JSON: []byte("1")}).apply(s, true) {
		t.Error("an item past the end was accepted")
	}
}
