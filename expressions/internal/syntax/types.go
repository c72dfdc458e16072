package syntax

import "github.com/belay-bpmn/belay/expressions/internal/value"

// declaredType reads the type of a parameter or variable. An unknown one is Any.
func (p *parser) declaredType() *value.Type { return p.typeOrElse(nil) }

// typeOrElse reads a type, and returns unknown for a name that means none.
func (p *parser) typeOrElse(unknown *value.Type) *value.Type {
	defer p.restoreDepth(p.depth)
	p.nest()
	start := p.scanner
	name := p.name(true)
	for name != "" && !p.at("..") && p.accept(".") {
		p.nest()
		name += "." + p.property()
	}
	if p.vocabulary != nil && p.vocabulary.Types[name] != nil {
		return p.vocabulary.Types[name]
	}
	for _, kind := range value.Kinds {
		if ahead := start; ahead.acceptWords(string(kind)) && ahead.pos >= p.pos {
			p.scanner = ahead
			return p.typeParameters(&value.Type{Kind: kind}, unknown)
		}
	}
	if name == "" {
		p.expected("a type")
	}
	return unknown
}

func (p *parser) typeParameters(t, unknown *value.Type) *value.Type {
	switch t.Kind {
	case value.ListKind, value.RangeKind:
		if p.accept("<") {
			t.Element = p.typeOrElse(unknown)
			p.expect(">")
		}
	case value.ContextKind:
		if p.accept("<") {
			p.separated(">", func() {
				name := p.declaration()
				p.expect(":")
				t.Fields = append(t.Fields, value.Field{Name: name, Type: p.typeOrElse(unknown)})
			})
		}
	case value.FunctionKind:
		// Functions do not declare their results, so any function will do.
		if p.accept("<") {
			p.separated(">", func() { p.declaredType() })
			p.expect("->")
			p.declaredType()
		}
	}
	return t
}
