package state

import (
	"testing"

	"github.com/belay-bpmn/belay/expressions"
)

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
