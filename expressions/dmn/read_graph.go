package dmn

import (
	"cmp"
	"slices"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/expressions/internal/compile"
	"github.com/belay-bpmn/belay/expressions/internal/syntax"
	"github.com/belay-bpmn/belay/expressions/internal/value"
	"github.com/belay-bpmn/belay/internal/xmldoc"
)

var decisionTypes = map[string]Type{
	"decisionTable": DecisionTable, "literalExpression": LiteralExpression,
	"context": Context, "invocation": Invocation, "list": List, "relation": Relation,
}

// readGraph makes every element before it fills any, since each may refer to a later one.
func (r *reader) readGraph() {
	var fills []func()
	places := map[*Decision]*etree.Element{}
	for e := range r.document.Root.ChildElementsSeq() {
		if e.Space != r.document.Root.Space {
			continue
		}
		switch e.Tag {
		case "decision":
			decision := &Decision{Name: attr(e, "name"), Model: r.model}
			decision.ID, places[decision] = r.register(e, decision), e
			r.model.Decisions = append(r.model.Decisions, decision)
			fills = append(fills, func() { r.readDecision(e, decision) })
		case "decisionService":
			service := &Service{Name: attr(e, "name")}
			service.ID = r.register(e, service)
			r.model.Services = append(r.model.Services, service)
			fills = append(fills, func() { r.readService(e, service) })
		case "businessKnowledgeModel":
			function := &knowledge{isBlank: r.child(e, "encapsulatedLogic") == nil}
			r.register(e, function)
			fills = append(fills, func() { r.readKnowledge(e, function) })
		case "inputData":
			r.register(e, &inputData{})
		}
	}
	for _, fill := range fills {
		fill()
	}
	r.checkCycles(places)
}

// register reads an element's variable and returns its id. The standard makes
// the id optional; the name stands in for it.
func (r *reader) register(e *etree.Element, el element) string {
	id, declaration := cmp.Or(attr(e, "id"), attr(e, "name")), r.child(e, "variable")
	switch {
	case id == "":
		r.errorAt(e, "has no id")
	case r.elements[id] != nil:
		r.errorAt(e, "has the id of an earlier element; give it another")
	}
	r.elements[id] = el
	name := attr(e, "name")
	if e.Tag == "decision" {
		name = "" // the name of a table in Modeler is only a label
	}
	*el.declared() = variable{cmp.Or(attr(declaration, "name"), name, id), r.typeOf(declaration), attr(declaration, "typeRef")}
	return id
}

func (r *reader) readDecision(e *etree.Element, d *Decision) {
	d.VersionTag = attr(xmldoc.Child(r.child(e, "extensionElements"), xmldoc.Zeebe, "versionTag"), "value")
	d.requirements, d.Type = r.requirements(e), Unknown
	r.enter(e, d.requirements)
	logic := r.logicIn(e)
	if logic == nil {
		r.warnAt(e, "has no decision logic, so evaluating it fails; give it a table or an expression")
		return
	}
	d.Type = cmp.Or(decisionTypes[logic.Tag], Unknown)
	if d.Type == DecisionTable {
		d.table = r.table(logic)
		return
	}
	tree := r.expression(logic)
	d.program, d.reads = compile.Expression(tree), syntax.FreeNames(tree)
}

func (r *reader) readKnowledge(e *etree.Element, k *knowledge) {
	k.requirements = r.requirements(e)
	if k.isBlank {
		r.warnAt(e, "has no logic, so it is ignored; give it a table or an expression")
		return
	}
	r.enter(e, k.requirements)
	r.visible[k.name] = true
	function := r.function(r.child(e, "encapsulatedLogic"))
	k.parameters, k.body = function.Parameters, compile.Expression(typed(function.Body, r.resultTypes[k.typ]))
}

func (r *reader) readService(e *etree.Element, s *Service) {
	s.resultType = r.resultTypes[s.typ]
	for _, tag := range []string{"inputData", "inputDecision"} {
		for reference := range r.children(e, tag) {
			if input, _ := r.reference(reference); input != nil {
				s.inputs = append(s.inputs, input)
			}
		}
	}
	for reference := range r.children(e, "outputDecision") {
		switch output, _ := r.reference(reference); output := output.(type) {
		case *Decision:
			s.outputs = append(s.outputs, output)
		case nil:
		default:
			r.errorAt(reference, "has the output %s, which is not a decision", value.Brief(output.declared().name))
		}
	}
}

func (r *reader) requirements(e *etree.Element) (requirements []requirement) {
	for _, tag := range []string{"informationRequirement", "knowledgeRequirement"} {
		for group := range r.children(e, tag) {
			reference := cmp.Or(r.child(group, "requiredDecision"), r.child(group, "requiredInput"), r.child(group, "requiredKnowledge"))
			if reference == nil {
				continue
			}
			target, importName := r.reference(reference)
			if k, isKnowledge := target.(*knowledge); target != nil && (!isKnowledge || !k.isBlank) {
				requirements = append(requirements, requirement{target, aliasOf(target), importName})
			}
		}
	}
	// An input's name is often a mere label; it must not hide a decision's result.
	slices.SortStableFunc(requirements, func(a, b requirement) int {
		return cmp.Compare(precedence(a.element), precedence(b.element))
	})
	return requirements
}

func precedence(el element) int {
	if _, isInput := el.(*inputData); isInput {
		return 0
	}
	return 1
}

// aliasOf lets a decision be known by its id even if its variable has another name.
func aliasOf(el element) string {
	if decision, ok := el.(*Decision); ok && decision.ID != decision.name {
		return decision.ID
	}
	return ""
}

// checkCycles refuses decisions that require themselves. Imported ones have
// been checked, and cannot require any of these.
func (r *reader) checkCycles(places map[*Decision]*etree.Element) {
	const visiting, visited = 1, 2
	state := map[*Decision]int{}
	var visit func(*Decision)
	visit = func(d *Decision) {
		state[d] = visiting
		for _, required := range d.requirements {
			next, _ := required.element.(*Decision)
			switch {
			case places[next] == nil || state[next] == visited:
			case state[next] == visiting:
				r.errorAt(places[d], "requires the decision %s, which in turn requires it; remove one of the requirements", next.label())
			default:
				visit(next)
			}
		}
		state[d] = visited
	}
	for _, d := range r.model.Decisions {
		if state[d] == 0 {
			visit(d)
		}
	}
}
