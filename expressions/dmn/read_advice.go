package dmn

import (
	"slices"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/expressions/internal/advice"
	"github.com/belay-bpmn/belay/expressions/internal/syntax"
	"github.com/belay-bpmn/belay/internal/xmldoc"
)

const camunda7 = "http://camunda.org/schema/1.0/dmn"

// enter notes the names that the logic of a top-level element can call: what it
// requires, and what it declares anywhere within.
func (r *reader) enter(e *etree.Element, requirements []requirement) {
	r.visible = map[string]bool{}
	// A cell that is sound in one element may call what another lacks.
	clear(r.testCells)
	clear(r.outputCells)
	for _, required := range requirements {
		r.visible[required.element.declared().name], r.visible[required.alias] = true, true
	}
	xmldoc.Walk(e, func(e *etree.Element) bool {
		switch e.Tag {
		case "variable", "formalParameter", "column", "businessKnowledgeModel":
			r.visible[attr(e, "name")] = true
		case "for", "some", "every":
			r.visible[attr(e, "iteratorVariable")] = true
		}
		return e.Tag != "rule"
	})
}

// advise warns of what the FEEL in e asks for and will not get.
func (r *reader) advise(e *etree.Element, place string, tree syntax.Node) {
	for _, warning := range advice.Warnings(r.visible, tree) {
		r.warnAt(e, "has FEEL in %s that %s", place, warning)
	}
}

// adviseInputVariable warns if a column's cells use the name that Camunda 7 gave their input.
func (r *reader) adviseInputVariable(table, input *etree.Element, column int) {
	name := xmldoc.AttrIn(input, camunda7, "inputVariable")
	if name == "" || name == r.text(r.child(input, "inputExpression")) {
		return
	}
	readsName := func(test syntax.Test) bool { return slices.Contains(syntax.FreeNames(test.Node), name) }
	for rule := range r.children(table, "rule") {
		cells := slices.Collect(r.children(rule, "inputEntry"))
		if column >= len(cells) {
			continue
		}
		if tests, err := syntax.ParseTests(r.text(cells[column]), r.vocabulary); err == nil && slices.ContainsFunc(tests.Items, readsName) {
			r.warnAt(cells[column], "reads the camunda:inputVariable of input %d, which only Camunda 7 sets; write ? for the input", column+1)
			return
		}
	}
}
