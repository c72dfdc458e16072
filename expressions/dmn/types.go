package dmn

import (
	"cmp"

	"github.com/beevik/etree"

	"github.com/belay-bpmn/belay/expressions/internal/compile"
	"github.com/belay-bpmn/belay/expressions/internal/syntax"
	"github.com/belay-bpmn/belay/expressions/internal/temporal"
	"github.com/belay-bpmn/belay/expressions/internal/value"
	"github.com/belay-bpmn/belay/internal/xmldoc"
)

// typeAliases are the names that Camunda Modeler and XML Schema have for FEEL's types.
var typeAliases = map[string]value.Kind{
	"integer": value.NumberKind, "long": value.NumberKind, "double": value.NumberKind,
	"dateTime": value.DateTimeKind, "dayTimeDuration": value.DurationKind, "yearMonthDuration": value.MonthsKind,
}

// readTypes makes every item definition before it fills any, since they may
// refer to later ones and to themselves.
func (r *reader) readTypes() {
	for e := range r.children(r.document.Root, "itemDefinition") {
		r.vocabulary.Types[attr(e, "name")] = &value.Type{}
	}
	for e := range r.children(r.document.Root, "itemDefinition") {
		r.fillType(e, r.vocabulary.Types[attr(e, "name")])
	}
	for e := range r.children(r.document.Root, "itemDefinition") {
		t := r.vocabulary.Types[attr(e, "name")]
		for depth := 0; t != nil && depth < value.MaxNesting; depth++ {
			t = t.Base
		}
		if t != nil {
			r.errorAt(e, "is defined as itself; base it on another type")
		}
	}
}

func (r *reader) fillType(e *etree.Element, t *value.Type) {
	item := t
	if xmldoc.Flag(e, "isCollection", false) {
		item = &value.Type{}
		t.Kind, t.Element = value.ListKind, item
	}
	reference := r.child(e, "typeRef")
	item.Kind, item.Base = value.AnyKind, r.typeNamed(reference, xmldoc.Text(reference))
	for component := range r.children(e, "itemComponent") {
		field := value.Field{Name: attr(component, "name"), Type: &value.Type{}}
		r.fillType(component, field.Type)
		item.Kind, item.Fields = value.ContextKind, append(item.Fields, field)
	}
	if function := r.child(e, "functionItem"); function != nil {
		item.Kind, r.resultTypes[item] = value.FunctionKind, r.typeNamed(function, attr(function, "outputTypeRef"))
	}
	constrain(item, r.tests(r.child(e, "allowedValues"), "its allowed values"))
	constrain(t, r.tests(r.child(e, "typeConstraint"), "its type constraint"))
}

func constrain(t *value.Type, tests *compile.Tests) {
	if tests == nil {
		return
	}
	earlier := t.Allows
	t.Allows = func(r *value.Run, v value.Value) bool {
		return (earlier == nil || earlier(r, v)) && tests.Apply(compile.Root(r), v) == true
	}
}

func (r *reader) typeOf(e *etree.Element) *value.Type { return r.typeNamed(e, attr(e, "typeRef")) }

// typeNamed returns nil for a type that holds anything.
func (r *reader) typeNamed(e *etree.Element, name string) *value.Type {
	local := xmldoc.LocalName(name) // DMN 1.1 writes "feel:string"
	if t := cmp.Or(r.vocabulary.Types[name], r.vocabulary.Types[local]); t != nil || name == "" || local == string(value.AnyKind) {
		return t
	}
	if kind, ok := typeAliases[local]; ok {
		return &value.Type{Kind: kind}
	}
	for _, text := range []string{name, local} {
		if t, _ := syntax.ParseType(text, r.vocabulary); t != nil {
			return t
		}
	}
	r.warnAt(e, "names the unknown type %s, so its values are not checked", value.Brief(name))
	return nil
}

// parseSteps is about what it costs to read a temporal value from text.
const parseSteps = 20

// reviveTemporals reads the strings in v that the type says are dates, times
// or durations: a process's variables are JSON, which has none of those.
func reviveTemporals(r *value.Run, v value.Value, t *value.Type) value.Value {
	if t == nil {
		return v
	}
	r.Step(1)
	r.Descend()
	defer r.Ascend()
	switch v := reviveTemporals(r, v, t.Base).(type) {
	case string:
		switch t.Kind {
		case value.DateTimeKind:
			r.Step(parseSteps)
			if parsed, ok := temporal.ParseDateTime(v); ok { // which also takes a date alone
				return parsed
			}
		case value.DateKind, value.TimeKind, value.DurationKind, value.MonthsKind:
			r.Step(parseSteps)
			if parsed, ok := temporal.Parse(v); ok {
				return parsed
			}
		}
		return v
	case []value.Value:
		if t.Element == nil {
			return v
		}
		r.Step(len(v))
		items := make([]value.Value, len(v))
		for i, item := range v {
			items[i] = reviveTemporals(r, item, t.Element)
		}
		return items
	case *value.Context:
		if t.Fields == nil {
			return v
		}
		r.Step(v.Len() + len(t.Fields))
		entries := v.Clone()
		for _, field := range t.Fields {
			if entry, ok := v.Get(field.Name); ok {
				entries.Set(field.Name, reviveTemporals(r, entry, field.Type))
			}
		}
		return entries
	default:
		return v
	}
}
