package form

import (
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/testkit/nodetest"
)

// trial is a form with what a person does in it, and what Belay makes of that.
type trial struct {
	Schema, Variables jsontext.Value
	Steps             []step
	name              string
	own               outcome
}

// step enters texts in a field. In a list it adds a row, or removes the one with a number.
type step struct {
	Path   string
	Texts  []string
	Remove int
}

type outcome struct {
	// Fields has the label of each field that shows, and Errors its errors.
	Fields  map[string]string
	Errors  map[string][]string
	Texts   []string
	Data    map[string]any
	Refusal string
}

func TestOwnFormsAgreeWithFormJS(t *testing.T) {
	var trials []trial
	for _, name := range []string{"order", "rules"} {
		schema, variables := must(os.ReadFile("testdata/"+name+".form")), must(os.ReadFile("testdata/"+name+".json"))
		trials = append(trials, makeTrials(t, name, schema, variables, 5)...)
	}
	compare(t, trials)
}

func TestCorpusFormsAgreeWithFormJS(t *testing.T) {
	const variables = `{"employees": ["Kim", {"label": "Lee", "value": 2}], "creditScore": 640, "investigationDetails": "Plain words", "someVariable": "A value"}`
	var trials []trial
	forms := corpusForms(t)
	for _, name := range slices.Sorted(maps.Keys(forms)) {
		if string(forms[name]) != "{}" { // form-js refuses this, and Belay shows a form without fields
			trials = append(trials, makeTrials(t, name, forms[name], []byte(variables), 3)...)
		}
	}
	t.Logf("%d forms", len(forms))
	compare(t, trials)
}

// corpusForms finds the files of forms, and the forms that diagrams hold for their user tasks.
func corpusForms(t *testing.T) map[string][]byte {
	forms := map[string][]byte{}
	err := filepath.WalkDir(nodetest.Shared(t, "corpus/diagrams"), func(path string, _ fs.DirEntry, err error) error {
		if filepath.Ext(path) == ".form" {
			forms[path], err = os.ReadFile(path)
		} else if filepath.Ext(path) == ".bpmn" && strings.Contains(string(must(os.ReadFile(path))), "userTaskForm") {
			file, _ := bpmn.Read(path, must(os.ReadFile(path))) // its other problems do not matter here
			for i := 0; file != nil && i < len(file.Processes); i++ {
				for _, node := range file.Processes[i].Nodes {
					if node.UserTask != nil && file.Processes[i].EmbeddedForm(node.UserTask.FormKey) != "" {
						forms[path+" "+node.UserTask.FormKey] = []byte(file.Processes[i].EmbeddedForm(node.UserTask.FormKey))
					}
				}
			}
		}
		return err
	})
	if err != nil || len(forms) < 50 {
		t.Fatalf("found %d forms: %v", len(forms), err)
	}
	return forms
}

// makeTrials leaves the form untouched in the first, and then fills in every field, by turns with likely values and with any.
func makeTrials(t *testing.T, name string, schema, variables []byte, count int) (trials []trial) {
	f, err := Read(schema)
	if !jsontext.Value(schema).IsValid() {
		if err == nil {
			t.Errorf("%s is no JSON, but was read", name)
		}
		return nil
	} else if err != nil {
		return []trial{{Schema: schema, Variables: variables, name: name, own: outcome{Refusal: err.Error()}}}
	}
	for seed := range count {
		b, random := show(t, f, string(variables), time.Now().In(newYork)), rand.New(rand.NewPCG(uint64(seed), 0))
		tr := trial{Schema: schema, Variables: variables, name: fmt.Sprint(name, " with the seed ", seed)}
		for done := map[string]bool{}; seed > 0 && len(tr.Steps) < 40; {
			open := slices.DeleteFunc(b.openParts(), func(p *part) bool { return done[p.name] })
			if len(open) == 0 {
				break
			}
			p, choose := open[random.IntN(len(open))], random.IntN
			if done[p.name] = true; seed%2 == 1 {
				choose = func(n int) int { return random.IntN(min(n, 2)) }
			}
			tr.Steps = append(tr.Steps, b.act(p, choose))
		}
		tr.own = b.outcome()
		trials = append(trials, tr)
	}
	return trials
}

func (b *browser) openParts() (open []*part) {
	walk(b.sheet.top.parts, func(p *part) {
		isEmpty := (p.Type.takesOne() || p.Type.takesMany()) && len(p.options) == 0
		if !p.isHidden && !p.isLocked && !isEmpty && (p.Type.isField() && p.Type != computed && p.Type != filePicker || p.isList() && isOn(p.CanAdd)) {
			open = append(open, p)
		}
	})
	return open
}

// samples are what is typed. The first two of each suit the tests' own forms.
var samples = map[string][]string{
	"textfield": {"12345", "54321", "", "!!", "00012", " ab ", "a longer text, with Größe"},
	"email":     {"kim@example.com", "a.b+c@d", "Kim <kim@example.com>", "kim@", "kim"},
	"phone":     {"+441632960123", "004930123456", "0163 2960123", "+44"},
	"textarea":  {"One\nand two", "In a hurry", "", "abc", "a text that is longer than the limit"},
	"number":    {"12", "3", ".5", "-1", "2.25", "1,5", "0", "1000.125", ""},
	"date":      {"2099-01-31", "2099-07-04"},
	"time":      {"14:30", "23:45", "00:00"},
}

// act does something to a part. choose gives a number below its argument.
func (b *browser) act(p *part, choose func(int) int) step {
	s := step{Path: p.place()}
	pick := func(kind string) { s.Texts = append(s.Texts, samples[kind][choose(len(samples[kind]))]) }
	switch {
	case p.isList() && len(p.rows) > 1 && choose(2) == 0:
		s.Remove = 1 + choose(len(p.rows))
		b.press("remove " + p.name + " " + p.rows[s.Remove-1].id)
		return s
	case p.isList():
		b.press("add " + p.name)
		return s
	case p.Type == checkbox && choose(3) < 2:
		s.Texts = []string{"true"}
	case p.Type.takesOne():
		s.Texts = []string{p.options[choose(len(p.options))].code}
	case p.Type.takesMany():
		for _, o := range p.options[choose(len(p.options)):] {
			s.Texts = append(s.Texts, o.code)
		}
	case p.Type == dateTime:
		if p.hasDate() {
			pick("date")
		}
		if p.hasTime() {
			pick("time")
		}
	case samples[p.Validate.Kind] != nil:
		pick(p.Validate.Kind)
	case p.Type != checkbox:
		pick(string(p.Type))
	}
	b.enter(p.name, s.Texts...)
	return s
}

// place is a part's name with the positions of its rows, as form-js has it.
func (p *part) place() string {
	path := strings.Join(p.path, ".")
	for sc := p.scope; sc.parent != nil; sc = sc.parent {
		walk(sc.parent.parts, func(list *part) {
			if i := slices.Index(list.rows, sc); i >= 0 {
				path = fmt.Sprint(strings.Join(list.path, "."), ".", i, ".", path)
			}
		})
	}
	return path
}

func (b *browser) outcome() outcome {
	o := outcome{Fields: map[string]string{}, Errors: map[string][]string{}}
	for node := range b.root.Descendants() {
		if class, _ := attribute(node, "class"); strings.HasPrefix(class, "markup ") {
			o.Texts = append(o.Texts, textOf(node))
		}
	}
	b.submit()
	b.sheet.ctx = b.t.Context()
	walk(b.sheet.top.parts, func(p *part) {
		if p.isHidden || !p.Type.isField() {
			return
		}
		if o.Fields[p.place()] = b.sheet.line(p.Label, p.scope); p.Type == dateTime {
			o.Fields[p.place()] = strings.Join(b.sheet.timeLabels(p), " ")
		} else if p.Type == computed {
			o.Fields[p.place()] = ""
		}
		for _, e := range p.errors {
			o.Errors[p.place()] = append(o.Errors[p.place()], e.Rule)
		}
	})
	// form-js gives its variables even with errors, so they are compared then too.
	o.Data = decodeAll(b.input.Variables.JSON())
	maps.Copy(o.Data, decodeAll(must(b.sheet.changes()).JSON()))
	return o
}

func decodeAll(text []byte) (all map[string]any) {
	must(0, json.Unmarshal(text, &all))
	return all
}

func compare(t *testing.T, trials []trial) {
	chromium := nodetest.Chromium(t)
	in, out := filepath.Join(t.TempDir(), "trials.json"), filepath.Join(t.TempDir(), "results.json")
	must(0, os.WriteFile(in, must(json.Marshal(trials)), 0o600))
	nodetest.Run(t, "testdata/reference.mjs", chromium, newYork.String(), in, out)
	var results []outcome
	must(0, json.Unmarshal(must(os.ReadFile(out)), &results))
	for i, tr := range trials {
		own, theirs := tr.own, results[i]
		if own.Refusal != "" || theirs.Refusal != "" {
			if own.Refusal == "" || theirs.Refusal == "" {
				t.Errorf("%s: Belay refuses with %q, and form-js with %q", tr.name, own.Refusal, theirs.Refusal)
			}
			continue
		}
		same := func(what string, got, want any) {
			if difference := cmp.Diff(want, got); difference != "" {
				t.Errorf("%s: the %s differ (-form-js +Belay):\n%s", tr.name, what, difference)
			}
		}
		same("fields", own.Fields, theirs.Fields)
		same("errors", ruleNames(own.Errors), ruleNames(theirs.Errors))
		same("texts", letters(own.Texts), letters(theirs.Texts))
		same("variables", own.Data, overlay(decodeAll(tr.Variables), theirs.Data))
	}
}

// overlay writes an object member by member, as Belay does. form-js sends only the members that it has fields for.
func overlay(base, over map[string]any) map[string]any {
	for name, v := range over {
		below, wasObject := base[name].(map[string]any)
		if above, isObject := v.(map[string]any); wasObject && isObject {
			v = overlay(below, above)
		}
		base[name] = v
	}
	return base
}

func letters(texts []string) string {
	return strings.Join(strings.Fields(strings.Join(texts, "|")), "")
}

// theirWords tell which rule a message of form-js is about.
var theirWords = map[string]string{
	"is required": "required", "minimum value": "min", "maximum value": "max", "minimum length": "minLength", "maximum length": "maxLength",
	"match pattern": "pattern", "do not deliver": "pattern", "valid email": "email", "phone number": "phone",
	"an integer": "decimals", "decimal digit": "decimals", "nearest valid": "increment",
}

func ruleNames(errors map[string][]string) (names []string) {
	for path, texts := range errors {
		for _, rule := range texts {
			for words, name := range theirWords {
				if strings.Contains(rule, words) {
					rule = name
				}
			}
			names = append(names, path+" "+rule)
		}
	}
	slices.Sort(names)
	return names
}
