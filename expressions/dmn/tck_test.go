package dmn_test

import (
	"cmp"
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/expressions/dmn"
	"github.com/belay-bpmn/belay/expressions/internal/decimal"
	"github.com/belay-bpmn/belay/expressions/internal/temporal"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

func corpusFiles(t *testing.T, pattern string) []string {
	files, _ := filepath.Glob("../../../shared/corpus/" + pattern)
	if len(files) == 0 {
		t.Skip("the corpus is not at ../shared/corpus")
	}
	return files
}

func readFile(t *testing.T, path string) dmn.File {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return dmn.File{Name: filepath.Base(path), Data: data}
}

// tckSuite is a file of the DMN Technology Compatibility Kit.
type tckSuite struct {
	Model string    `xml:"modelName"`
	Cases []tckCase `xml:"testCase"`
}

type tckCase struct {
	ID      string     `xml:"id,attr"`
	Service string     `xml:"invocableName,attr"`
	Inputs  []tckValue `xml:"inputNode"`
	Results []struct {
		Name     string   `xml:"name,attr"`
		Error    bool     `xml:"errorResult,attr"`
		Expected tckValue `xml:"expected"`
	} `xml:"resultNode"`
}

type tckValue struct {
	Name   string `xml:"name,attr"`
	Simple *struct {
		Type string `xml:"type,attr"`
		Nil  bool   `xml:"nil,attr"`
		Text string `xml:",chardata"`
	} `xml:"value"`
	List *struct {
		Nil   bool       `xml:"nil,attr"`
		Items []tckValue `xml:"item"`
	} `xml:"list"`
	Components []tckValue `xml:"component"`
}

func (v tckValue) value(t *testing.T) expressions.Value {
	switch {
	case v.List != nil && !v.List.Nil:
		items := []expressions.Value{}
		for _, item := range v.List.Items {
			items = append(items, item.value(t))
		}
		return items
	case v.Components != nil:
		return tckContext(t, v.Components)
	case v.Simple == nil || v.Simple.Nil:
		return nil
	}
	text := strings.TrimSpace(v.Simple.Text)
	var parsed expressions.Value
	switch v.Simple.Type {
	case "xsd:string", "":
		return v.Simple.Text
	case "xsd:boolean":
		return text == "true"
	case "xsd:decimal", "xsd:double":
		parsed = value.OrNull(decimal.Parse(text))
	default:
		parsed = value.OrNull(temporal.Parse(text))
	}
	if parsed == nil {
		t.Fatalf("cannot read %q as %s", text, v.Simple.Type)
	}
	return parsed
}

func tckContext(t *testing.T, entries []tckValue) *expressions.Context {
	context := expressions.NewContext()
	for _, entry := range entries {
		context.Set(entry.Name, entry.value(t))
	}
	return context
}

// agrees compares numbers to eight decimal places, since the kit writes no more.
func agrees(got, want expressions.Value) bool {
	switch want := want.(type) {
	case expressions.Number:
		difference, ok := value.Subtract(nil, got, want).(expressions.Number)
		return ok && difference.Abs().Cmp(decimal.Scaled(1, 8)) < 0
	case []expressions.Value:
		got, ok := got.([]expressions.Value)
		return ok && slices.EqualFunc(got, want, agrees)
	case *expressions.Context:
		got, ok := got.(*expressions.Context)
		return ok && got.Len() == want.Len() && !slices.ContainsFunc(want.Keys(), func(key string) bool {
			gotEntry, found := got.Get(key)
			wantEntry, _ := want.Get(key)
			return !found || !agrees(gotEntry, wantEntry)
		})
	}
	return value.Same(nil, got, want)
}

// output evaluates the named decision, by itself or through the case's service.
func (c tckCase) output(model *dmn.Model, name string, env expressions.Env) (expressions.Value, error) {
	for _, service := range model.Services {
		if service.Name == c.Service {
			result, err := service.Evaluate(env)
			if outputs, ok := result.Output.(*expressions.Context); ok && len(c.Results) > 1 {
				result.Output, _ = outputs.Get(name)
			}
			return result.Output, err
		}
	}
	for _, decision := range model.Decisions {
		if decision.Name == name {
			result, err := decision.Evaluate(env)
			return result.Output, err
		}
	}
	return "no such decision", nil
}

// failure returns "" if the case passes. The kit writes an error as null.
func (c tckCase) failure(t *testing.T, model *dmn.Model) string {
	if model == nil {
		return "the model is refused"
	}
	env := expressions.Env{Variables: tckContext(t, c.Inputs)}
	for _, result := range c.Results {
		got, err := c.output(model, result.Name, env)
		if want := result.Expected.value(t); !agrees(got, want) {
			return fmt.Sprintf("%s: got %s, %v; want %s", result.Name, expressions.Format(got), err, expressions.Format(want))
		}
	}
	return ""
}

func runSuite(t *testing.T, path string) (cases, failures int) {
	var suite tckSuite
	if err := xml.Unmarshal(readFile(t, path).Data, &suite); err != nil {
		t.Fatal(err)
	}
	folder := filepath.Dir(path)
	var files []dmn.File
	models, _ := filepath.Glob(folder + "/*.dmn")
	for _, model := range models {
		files = append(files, readFile(t, model))
	}
	main := readFile(t, filepath.Join(folder, cmp.Or(suite.Model, filepath.Base(folder)+".dmn")))
	model, problems := dmn.Read(main.Name, main.Data, files...)
	for _, c := range suite.Cases {
		failure := c.failure(t, model)
		if failure != "" {
			failures++
		}
		if listed := isDifference(filepath.Base(folder), c.ID); listed != (failure != "") {
			t.Errorf("%s %s (listed as a difference: %t): %s", filepath.Base(folder), c.ID, listed, failure)
		}
	}
	if model == nil && !isDifference(filepath.Base(folder), "") {
		t.Errorf("%s: %+v", path, problems)
	}
	return len(suite.Cases), failures
}

func TestCompatibilityKit(t *testing.T) {
	for _, level := range []struct {
		pattern    string
		minPercent int
	}{{"compliance-level-2", 100}, {"*", 95}} {
		total, failed := 0, 0
		for _, path := range corpusFiles(t, "dmn-tck/"+level.pattern+"/*/*.xml") {
			cases, failures := runSuite(t, path)
			total, failed = total+cases, failed+failures
		}
		t.Logf("%s: %d of %d cases pass", level.pattern, total-failed, total)
		if 100*(total-failed) < level.minPercent*total {
			t.Errorf("%s: fewer than %d%% pass", level.pattern, level.minPercent)
		}
	}
}

func TestDecisionsOfRealProjectsRead(t *testing.T) {
	for _, path := range corpusFiles(t, "diagrams/*/*.dmn") {
		file := readFile(t, path)
		model, problems := dmn.Read(file.Name, file.Data)
		// This one, a test of Modeler's editor, has four outputs and no names for them.
		if invalid := file.Name == "complex.dmn"; invalid != (model == nil) {
			t.Errorf("%s: %+v", path, problems)
		}
		if model == nil {
			continue
		}
		for _, decision := range model.Decisions {
			if result, err := decision.Evaluate(expressions.Env{}); len(result.Decisions) == 0 {
				t.Errorf("%s: %s left no record: %v", path, decision.ID, err)
			}
		}
	}
}
