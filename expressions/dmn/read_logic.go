package dmn

import (
	"cmp"
	"slices"
	"strings"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/expressions/internal/compile"
	"github.com/belay-bpmn/belay/expressions/internal/syntax"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

var logicTags = []string{
	"literalExpression", "decisionTable", "context", "invocation", "list", "relation",
	"functionDefinition", "conditional", "filter", "for", "some", "every",
}

// null stands for logic that is left empty, or that has an error.
var null = &syntax.Constant{}

func (r *reader) allLogicIn(e *etree.Element) []*etree.Element {
	if e == nil {
		return nil
	}
	return slices.DeleteFunc(e.ChildElements(), func(child *etree.Element) bool {
		return child.Space != e.Space || !slices.Contains(logicTags, child.Tag)
	})
}

func (r *reader) logicIn(e *etree.Element) *etree.Element { return cmp.Or(r.allLogicIn(e)...) }

// part reads the expression within the named child of a boxed expression.
func (r *reader) part(e *etree.Element, tag string) syntax.Node {
	logic := r.logicIn(r.child(e, tag))
	if logic == nil {
		r.errorAt(e, "has a boxed %q without its %q", e.Tag, tag)
	}
	return r.expression(logic)
}

// expression turns a boxed expression into the FEEL that means the same.
func (r *reader) expression(e *etree.Element) syntax.Node {
	if e == nil {
		return null
	}
	var node syntax.Node
	switch e.Tag {
	case "decisionTable":
		t := r.table(e)
		return &syntax.Native{Evaluate: func(scope value.Variables) value.Value {
			return t.evaluate(scope.(*compile.Scope), &Evaluated{})
		}}
	case "functionDefinition":
		return r.function(e)
	case "literalExpression":
		node = r.literal(e, "its expression")
	case "context":
		node = r.context(e)
	case "invocation":
		node = r.invocation(e)
	case "list":
		node = &syntax.List{Items: r.expressionsIn(e)}
	case "relation":
		node = r.relation(e)
	case "conditional":
		node = r.conditional(e)
	case "filter":
		node = &syntax.Filter{Target: r.part(e, "in"), Condition: r.part(e, "match")}
	case "for":
		node = r.loop(e, "return")
	default:
		node = r.loop(e, "satisfies")
	}
	return typed(node, r.typeOf(e))
}

func (r *reader) expressionsIn(e *etree.Element) (nodes []syntax.Node) {
	for _, logic := range r.allLogicIn(e) {
		nodes = append(nodes, r.expression(logic))
	}
	return nodes
}

// literal parses the text within e. Place says where that is, for a message.
func (r *reader) literal(e *etree.Element, place string) syntax.Node {
	text := r.text(e)
	if text == "" || !r.isFEEL(e) {
		return null
	}
	node, err := syntax.Parse(text, r.vocabulary)
	if err != nil {
		r.invalid(e, place, err)
		return null
	}
	r.advise(e, place, node)
	return node
}

// tests parses the unary tests within e. It returns nil if anything passes them.
func (r *reader) tests(e *etree.Element, place string) *compile.Tests {
	if e == nil || !r.isFEEL(e) {
		return nil
	}
	tests, err := syntax.ParseTests(r.text(e), r.vocabulary)
	if err != nil {
		r.invalid(e, place, err)
	}
	if err != nil || len(tests.Items) == 0 {
		return nil
	}
	for _, test := range tests.Items {
		r.advise(e, place, test.Node)
	}
	return compile.UnaryTests(tests)
}

func (r *reader) invalid(e *etree.Element, place string, err error) {
	r.errorAt(e, "has invalid FEEL in %s, %s: %v", place, value.Brief(r.text(e)), err)
}

func (r *reader) isFEEL(e *etree.Element) bool {
	language := cmp.Or(attr(e, "expressionLanguage"), attr(r.document.Root, "expressionLanguage"), "feel")
	ok := strings.Contains(strings.ToLower(language), "feel")
	if !ok {
		r.errorAt(e, "has an expression in the language %s; write it in FEEL", value.Brief(language))
	}
	return ok
}

// apply calls a Go function with the values of the nodes, as the given parameters.
func apply(parameters []value.Field, body func(*value.Run, []value.Value) value.Value, nodes ...syntax.Node) syntax.Node {
	return &syntax.Call{Function: &syntax.Constant{Value: &value.Function{Parameters: parameters, Body: body}}, Arguments: nodes}
}

// typed converts a node's value to a type. One that does not convert is null.
func typed(node syntax.Node, t *value.Type) syntax.Node {
	if t == nil {
		return node
	}
	return apply([]value.Field{{Type: t}}, func(_ *value.Run, arguments []value.Value) value.Value { return arguments[0] }, node)
}

// context reads the entry without a name, if there is one, as the result.
func (r *reader) context(e *etree.Element) syntax.Node {
	context := &syntax.Context{}
	for entry := range r.children(e, "contextEntry") {
		declaration := r.child(entry, "variable")
		context.Keys = append(context.Keys, attr(declaration, "name"))
		context.Values = append(context.Values, typed(r.expression(r.logicIn(entry)), r.typeOf(declaration)))
	}
	if slices.Contains(context.Keys, "") {
		return &syntax.Path{Target: context, Name: ""}
	}
	return context
}

func (r *reader) invocation(e *etree.Element) syntax.Node {
	call := &syntax.Call{Function: r.expression(r.logicIn(e)), Names: []string{}}
	if call.Function == null {
		r.errorAt(e, "has an invocation that names no function")
	}
	for binding := range r.children(e, "binding") {
		call.Names = append(call.Names, attr(r.child(binding, "parameter"), "name"))
		call.Arguments = append(call.Arguments, r.expression(r.logicIn(binding)))
	}
	if callee, byName := call.Function.(*syntax.Name); byName {
		// The arguments have had their advice.
		r.advise(e, "an invocation", &syntax.Call{Function: callee, Names: call.Names, Arguments: make([]syntax.Node, len(call.Names))})
	}
	return call
}

func (r *reader) relation(e *etree.Element) syntax.Node {
	columns := r.fields(e, "column")
	// Not a context literal, in which a column would hide a variable from later cells.
	newRow := func(run *value.Run, cells []value.Value) value.Value {
		run.Allocate(len(cells) * value.EntryBytes)
		row := value.NewContext(len(cells))
		for i, cell := range cells {
			row.Set(columns[i].Name, cell)
		}
		return row
	}
	rows := &syntax.List{}
	for row := range r.children(e, "row") {
		cells := r.expressionsIn(row)
		if len(cells) != len(columns) {
			r.errorAt(row, "has a relation of %d columns with a row of %d cells", len(columns), len(cells))
		}
		rows.Items = append(rows.Items, apply(columns, newRow, cells...))
	}
	return rows
}

func (r *reader) fields(e *etree.Element, tag string) (fields []value.Field) {
	for field := range r.children(e, tag) {
		fields = append(fields, value.Field{Name: attr(field, "name"), Type: r.typeOf(field)})
	}
	return fields
}

func (r *reader) function(e *etree.Element) *syntax.Function {
	if kind := attr(e, "kind"); kind != "" && kind != "FEEL" {
		r.errorAt(e, "has a function of the kind %s; only FEEL functions can be evaluated", value.Brief(kind))
	}
	return &syntax.Function{Parameters: r.fields(e, "formalParameter"), Body: r.expression(r.logicIn(e))}
}

// conditional differs from FEEL's "if": a condition of another type gives null.
func (r *reader) conditional(e *etree.Element) syntax.Node {
	const condition = "`" // a name that no expression can write
	choose := &syntax.Function{
		Parameters: []value.Field{{Name: condition, Type: &value.Type{Kind: value.BooleanKind}}},
		Body:       &syntax.If{Condition: &syntax.Name{Name: condition}, Then: r.part(e, "then"), Else: r.part(e, "else")},
	}
	return &syntax.Call{Function: choose, Arguments: []syntax.Node{r.part(e, "if")}}
}

func (r *reader) loop(e *etree.Element, bodyTag string) syntax.Node {
	iterator := syntax.Iterator{Name: attr(e, "iteratorVariable"), Source: r.part(e, "in")}
	return &syntax.Loop{Keyword: e.Tag, Iterators: []syntax.Iterator{iterator}, Body: r.part(e, bodyTag)}
}
