package execution

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/gates"
)

// storedFields lists the JSON names below a type, each with the kind of its value.
func storedFields(path string, t reflect.Type) (lines []string) {
	switch {
	case t == reflect.TypeFor[api.Variables]():
		return []string{path + " variables"}
	case t.Kind() == reflect.Pointer:
		return storedFields(path, t.Elem())
	case t.Kind() == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return storedFields(path+"[]", t.Elem())
	case t.Kind() != reflect.Struct || t.PkgPath() == "time":
		return []string{fmt.Sprint(path, " ", t.Kind())}
	}
	for _, field := range reflect.VisibleFields(t) {
		if !field.IsExported() {
			continue
		}
		name := field.Tag.Get("json")
		if name == "" {
			name = field.Name
		}
		lines = append(lines, storedFields(path+"."+strings.Replace(name, ",omitzero", "", 1), field.Type)...)
	}
	return lines
}

// Some of these names are those of Go fields. To rename such a field, give it a
// JSON tag with its old name. A new field only needs its line in the file.
func TestStoredJSONKeepsItsNames(t *testing.T) {
	var lines []string
	for _, stored := range []reflect.Type{
		reflect.TypeFor[BatchWork](), reflect.TypeFor[followUp](), reflect.TypeFor[api.Entry](), reflect.TypeFor[api.DecisionReport](),
		reflect.TypeFor[InboxCommand](), reflect.TypeFor[api.JobSettings](), reflect.TypeFor[gates.Memory](),
	} {
		lines = append(lines, storedFields(stored.Name(), stored)...)
	}
	want, err := os.ReadFile("testdata/stored-json.txt")
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(lines, "\n") + "\n"; got != string(want) {
		t.Errorf("the stored JSON differs from testdata/stored-json.txt; it is now:\n%s", got)
	}
}
