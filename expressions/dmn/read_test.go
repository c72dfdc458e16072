package dmn_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/belay-bpmn/belay/expressions/dmn"
)

func problemLines(xml string, others ...dmn.File) string {
	model, problems := dmn.Read("main.dmn", []byte(xml), others...)
	lines := []string{fmt.Sprintf("accepted: %t", model != nil)}
	for _, p := range problems {
		lines = append(lines, fmt.Sprintf("%s:%d %s %s (warning: %t) %s", p.File, p.Line, p.ElementType, p.ElementID, p.Warning, p.Message))
	}
	return strings.Join(lines, "\n")
}

func TestAllProblemsAreReportedAtOnce(t *testing.T) {
	got := problemLines(definitions(
		decision("a", requires("Decision", "#b"), literal("1 +")),
		decision("b", requires("Decision", "#a"), requires("Input", "#gone"), literal("1")),
		decision("b2", table(`hitPolicy="BEST"`, "x", "y, y", "== 1 | 2 | 3", "1 | 2")),
		decision("a"),
		`<businessKnowledgeModel id="k"><encapsulatedLogic kind="Java"/></businessKnowledgeModel>`,
		decision("c", `<variable typeRef="nmber"/><literalExpression expressionLanguage="groovy"><text>x</text></literalExpression>`),
		`<itemDefinition name="loop"><typeRef>loop</typeRef></itemDefinition>`,
		`<import namespace="urn:absent"/>`,
	))
	const want = `accepted: false
main.dmn:2 decision a (warning: false) has invalid FEEL in its expression, "1 +": line 1, column 4: expected a value, but the expression ends
main.dmn:3 decision b (warning: false) refers to "#gone", which is neither in this file nor in one that it imports
main.dmn:4 decision b2 (warning: false) has invalid FEEL in rule 1 (r1), input 1, "== 1": line 1, column 1: expected a value, but found "==": compare with "="
main.dmn:4 decision b2 (warning: false) has 1 input and 1 output entries in rule 2 (r2), but 1 input and 2 output columns
main.dmn:4 decision b2 (warning: false) has the hit policy "BEST"; use one of UNIQUE, FIRST, PRIORITY, ANY, COLLECT, RULE ORDER, OUTPUT ORDER
main.dmn:4 decision b2 (warning: false) has a table with several outputs; give output 2 a name of its own
main.dmn:5 decision a (warning: false) has the id of an earlier element; give it another
main.dmn:5 decision a (warning: true) has no decision logic, so evaluating it fails; give it a table or an expression
main.dmn:6 business knowledge model k (warning: false) has a function of the kind "Java"; only FEEL functions can be evaluated
main.dmn:7 decision c (warning: true) names the unknown type "nmber", so its values are not checked
main.dmn:7 decision c (warning: false) has an expression in the language "groovy"; write it in FEEL
main.dmn:8 item definition  (warning: false) is defined as itself; base it on another type
main.dmn:9 import  (warning: false) no other file has the namespace "urn:absent"; deploy the imported model together with this one`
	if got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestRefusals(t *testing.T) {
	for xml, want := range map[string]string{
		"":                             "expected one root element",
		"<definitions>\n<a>":           "main.dmn:2   (warning: false) the file is not well-formed XML",
		`<definitions xmlns="urn:x"/>`: "the file is not DMN",
		definitions(strings.Repeat("<a>", 300) + strings.Repeat("</a>", 300)):                                       "limit of 256",
		definitions(decision("a", requires("Decision", "#b")), decision("b", requires("Decision", "#a"))):           `requires the decision "a", which in turn requires it`,
		definitions(decision("a", table(`hitPolicy="COLLECT" aggregation="SUM"`, "x", "y, z"))):                     "needs a table with one output",
		definitions(decision("a", "<conditional/>")):                                                                `has a boxed "conditional" without its "if"`,
		definitions(`<import namespace="urn:x" importType="http://www.dmg.org/PMML-4_3"/>`):                         "only DMN models can be imported",
		definitions(`<inputData id="i"/>`, `<decisionService id="s"><outputDecision href="#i"/></decisionService>`): "which is not a decision",
	} {
		if got := problemLines(xml); !strings.HasPrefix(got, "accepted: false") || !strings.Contains(got, want) {
			t.Errorf("want %s, got\n%s", want, got)
		}
	}
}

func TestImports(t *testing.T) {
	importing := func(name, namespace string) string {
		return `<import name="` + name + `" namespace="` + namespace + `"/>`
	}
	main := definitions(
		importing("Shared Rates", "urn:rates"),
		decision("d", `<variable name="d" typeRef="Shared Rates.tRate"/>`, requires("Decision", "urn:rates#rate"), requires("Knowledge", "urn:rates#double"),
			literal("Shared Rates.double(Shared Rates.Net Rate)")),
	)
	files := []dmn.File{
		{Name: "main.dmn", Data: []byte(main)},
		{Name: "form.json", Data: []byte("{}")},
		{Name: "unused.dmn", Data: []byte(definitionsIn("urn:unused", decision("x", literal("("))))},
		{Name: "rates.dmn", Data: []byte(definitionsIn("urn:rates", importing("", "urn:base"),
			`<itemDefinition name="tRate"><typeRef>number</typeRef></itemDefinition>`, knowledge("double", "x", "[x * 2]"),
			decision("rate", `<variable name="Net Rate"/>`, requires("Decision", "urn:base#base"), literal("base + n"))))},
		{Name: "base.dmn", Data: []byte(definitionsIn("urn:base", decision("base", literal("20"))))},
	}
	model := read(t, main, files...)
	if got := outcome(t, model, "{n: 1}"); got != "42" || !slices.Equal(model.Imports, []string{"base.dmn", "rates.dmn"}) {
		t.Errorf("got %s from %v", got, model.Imports)
	}
	for want, base := range map[string][]dmn.File{
		"which in turn imports this file":  {{Name: "base.dmn", Data: []byte(definitionsIn("urn:base", importing("m", "urn:main")))}},
		"several files have the namespace": {files[4], {Name: "copy.dmn", Data: files[4].Data}},
	} {
		if got := problemLines(main, append(files[:4:4], base...)...); !strings.Contains(got, want) {
			t.Errorf("want %s, got\n%s", want, got)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := definitions(`<decision id="d" name="Größe"><extensionElements><z:versionTag xmlns:z="http://camunda.org/schema/zeebe/1.0" value="v1"/></extensionElements>` +
		literal("\"grü\" +\n\"n\"") + `</decision>`)
	encode := func(e encoding.Encoding, declared string) string {
		data, err := e.NewEncoder().String(`<?xml version="1.0" encoding="` + declared + `"?>` + clean)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	prefixed := regexp.MustCompile(`<(/?)(\w+[ >])`).ReplaceAllString(clean, "<${1}dmn:$2")
	for name, xml := range map[string]string{
		"BOM":     "\uFEFF" + clean,
		"CRLF":    strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":  encode(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "UTF-16"),
		"Latin-1": encode(charmap.ISO8859_1, "ISO-8859-1"),
		"prefix":  strings.Replace(prefixed, "xmlns=", "xmlns:dmn=", 1),
		"DMN 1.2": strings.Replace(clean, "https://www.omg.org/spec/DMN/20191111", "http://www.omg.org/spec/DMN/20180521", 1),
		"DMN 1.5": strings.Replace(clean, "20191111", "20230324", 1),
	} {
		model := read(t, xml)
		if d, got := model.Decisions[0], outcome(t, model, "{}"); d.Name != "Größe" || d.VersionTag != "v1" || got != `"grün"` {
			t.Errorf("%s: %s, tagged %s, gives %s", name, d.Name, d.VersionTag, got)
		}
	}
}
