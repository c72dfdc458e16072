package explore

import (
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/xmldoc"
)

// demand proposes values for the variables that a decision, and those that it requires, read.
// It goes by the file's text, since a compiled model keeps no expressions.
func (d *decision) demand() *expressions.Shape {
	document, _ := xmldoc.Parse(d.file.Content) // the file has been checked
	all, variables := document.Root.SelectElements("decision"), expressions.ShapeOf()
	var own []string
	for ids := []string{d.ID}; len(ids) > 0; ids = ids[1:] {
		at := slices.IndexFunc(all, func(e *etree.Element) bool { return xmldoc.Attr(e, "id") == ids[0] })
		if at < 0 || slices.Contains(own, ids[0]) {
			continue
		}
		own = append(own, ids[0])
		for _, required := range all[at].FindElements("informationRequirement/requiredDecision") {
			ids = append(ids, strings.TrimPrefix(xmldoc.Attr(required, "href"), "#"))
		}
		for _, source := range sourcesOf(all[at]) {
			if expression, err := expressions.Compile(source); err == nil {
				variables.Add(expression.Demand(expressions.ShapeOf()))
			}
		}
		if variable := all[at].SelectElement("variable"); variable != nil && ids[0] != d.ID {
			own = append(own, xmldoc.Attr(variable, "name"))
		}
	}
	for _, name := range own[1:] {
		variables.Take(name)
	}
	return variables
}

// sourcesOf lists a decision's FEEL, with each test of a table applied to its input.
func sourcesOf(decision *etree.Element) (sources []string) {
	inputs := decision.FindElements("decisionTable/input/inputExpression")
	for _, rule := range decision.FindElements("decisionTable/rule") {
		for i, entry := range rule.SelectElements("inputEntry") {
			tests := feelIn(entry)
			if inner, isNegated := strings.CutPrefix(tests, "not("); isNegated {
				tests = strings.TrimSuffix(inner, ")")
			}
			sources = append(sources, "("+feelIn(inputs[i])+") in ("+tests+")")
		}
	}
	for _, e := range slices.Concat(decision.FindElements(".//outputEntry"), decision.FindElements(".//literalExpression")) {
		sources = append(sources, feelIn(e))
	}
	return sources
}

func feelIn(e *etree.Element) string {
	if text := e.SelectElement("text"); text != nil {
		return strings.TrimSpace(xmldoc.Text(text))
	}
	return ""
}
