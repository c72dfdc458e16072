package dmn_test

import (
	"fmt"
	"html"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/expressions/dmn"
)

func definitions(elements ...string) string { return definitionsIn("urn:main", elements...) }

// definitionsIn puts each element on a line of its own, from line 2 on.
func definitionsIn(namespace string, elements ...string) string {
	return `<definitions xmlns="https://www.omg.org/spec/DMN/20191111/MODEL/" id="model" name="Model" namespace="` + namespace + `">` +
		"\n" + strings.Join(elements, "\n") + "\n</definitions>"
}

func text(tag, feel string) string {
	return fmt.Sprintf("<%s><text>%s</text></%[1]s>", tag, html.EscapeString(strings.TrimSpace(feel)))
}

func literal(feel string) string { return text("literalExpression", feel) }

func decision(id string, parts ...string) string {
	return `<decision id="` + id + `">` + strings.Join(parts, "") + `</decision>`
}

func requires(kind, href string) string {
	group := "informationRequirement"
	if kind == "Knowledge" {
		group = "knowledgeRequirement"
	}
	return fmt.Sprintf(`<%s><required%s href="%s"/></%[1]s>`, group, kind, href)
}

// table takes inputs and outputs with ", " between them, and rules with "|"
// between their cells. An output may be "name: its values" or "name = its default".
func table(attributes, inputs, outputs string, rules ...string) string {
	var xml strings.Builder
	xml.WriteString("<decisionTable " + attributes + ">")
	expressions := strings.Split(inputs, ", ")
	for i, expression := range expressions {
		fmt.Fprintf(&xml, `<input id="in%d">%s</input>`, i+1, text("inputExpression", expression))
	}
	for i, output := range strings.Split(outputs, ", ") {
		output, values, _ := strings.Cut(output, ": ")
		name, fallback, _ := strings.Cut(output, " = ")
		fmt.Fprintf(&xml, `<output id="out%d" name="%s">%s%s</output>`, i+1, name, text("outputValues", values), text("defaultOutputEntry", fallback))
	}
	for i, rule := range rules {
		fmt.Fprintf(&xml, `<rule id="r%d">`, i+1)
		for column, cell := range strings.Split(rule, "|") {
			if column < len(expressions) {
				xml.WriteString(text("inputEntry", cell))
			} else {
				xml.WriteString(text("outputEntry", cell))
			}
		}
		xml.WriteString("</rule>")
	}
	return xml.String() + "</decisionTable>"
}

func read(t testing.TB, xml string, others ...dmn.File) *dmn.Model {
	t.Helper()
	model, problems := dmn.Read("main.dmn", []byte(xml), others...)
	if model == nil {
		t.Fatalf("%+v", problems)
	}
	return model
}

// variables makes an env from a FEEL context.
func variables(t testing.TB, feel string) expressions.Env {
	t.Helper()
	expression, err := expressions.Compile(feel)
	if err != nil {
		t.Fatal(err)
	}
	context, err := expression.Evaluate(expressions.Env{})
	if err != nil {
		t.Fatal(err)
	}
	return expressions.Env{Variables: context.(*expressions.Context)}
}

// outcome returns the output of the decision "d" in FEEL, or else its error.
func outcome(t *testing.T, model *dmn.Model, feel string) string {
	t.Helper()
	result, err := model.Decision("d").Evaluate(variables(t, feel))
	if err != nil {
		return err.Error()
	}
	return expressions.Format(result.Output)
}
