package syntax

import (
	"strings"

	"github.com/belay-bpmn/belay/expressions/internal/temporal"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// keySymbols may stand in a context's key without quotes.
const keySymbols = "./-+*'’?"

func (p *parser) primary() Node {
	mayListTests := p.pos == p.testsAt
	switch {
	case p.atNumber():
		return &Constant{p.number()}
	case p.at(`"`):
		return &Constant{p.stringLiteral()}
	case p.accept("@"):
		return p.temporalLiteral()
	case p.accept(Input):
		p.usesInput = true
		return &Name{Name: Input}
	case p.accept("("):
		return p.parenthesized(mayListTests)
	case p.accept("["):
		return p.bracketed()
	case p.accept("]"):
		start := p.expression()
		p.expect("..")
		return p.rangeFrom(start, false)
	case p.accept("{"):
		return p.context()
	}
	return p.worded()
}

func (p *parser) temporalLiteral() Node {
	if !p.at(`"`) {
		p.expected(`a string after "@"`)
	}
	text := p.stringLiteral()
	if parsed, ok := temporal.Parse(text); ok {
		return &Constant{parsed}
	}
	// As in Camunda it is null, not a syntax error. The call explains why.
	return &Call{Function: &Name{Name: "@"}, Arguments: []Node{&Constant{text}}}
}

// worded reads whatever begins with a word.
func (p *parser) worded() Node {
	if name := p.keywordFunction(); name != "" {
		return &Name{Name: name}
	}
	if node := p.keyworded(); node != nil {
		return node
	}
	start, quoted := p.pos, p.at("`")
	node := &Name{Name: p.name(true)}
	if p.pos == start {
		p.expected("a value")
	}
	if p.inCell && node.Name == CellInput {
		p.usesInput, node.Name = true, Input
	}
	if parts := strings.Split(node.Name, "."); len(parts) > 1 && !quoted {
		node.Otherwise = &Name{Name: parts[0]}
		for _, part := range parts[1:] {
			node.Otherwise = &Path{Target: node.Otherwise, Name: part}
		}
	}
	return node
}

// keyworded reads what a keyword introduces, or returns nil.
func (p *parser) keyworded() Node {
	word, start := p.peekWord(), p.scanner
	if word == "" {
		return nil
	}
	if p.vocabulary != nil {
		if declared, _ := p.vocabulary.longest(p.rest(), true); declared != "" {
			return nil
		}
	}
	p.advance(len(word))
	switch word {
	case "true", "false":
		return &Constant{word == "true"}
	case "null":
		return &Constant{nil}
	case "if":
		return p.conditional()
	case "for", "some", "every":
		if next := p.peekWord(); p.at("`") || next != "" && !keywords[next] {
			return p.loop(word)
		}
	case "function":
		if p.accept("(") {
			return p.function()
		}
	}
	p.scanner = start
	return nil
}

func (p *parser) conditional() Node {
	node := &If{Condition: p.expression()}
	p.expectWord("then")
	node.Then = p.expression()
	p.expectWord("else")
	node.Else = p.expression()
	return node
}

func (p *parser) loop(keyword string) Node {
	defer p.restoreDepth(p.depth)
	loop := &Loop{Keyword: keyword}
	for {
		iterator := Iterator{Name: p.declaration()}
		p.expectWord("in")
		iterator.Source = p.expression()
		if p.accept("..") {
			iterator.End = p.expression()
		}
		loop.Iterators = append(loop.Iterators, iterator)
		if !p.accept(",") {
			break
		}
		p.nest()
	}
	if keyword == "for" {
		p.expectWord("return")
	} else {
		p.expectWord("satisfies")
	}
	loop.Body = p.expression()
	return loop
}

func (p *parser) function() Node {
	function := &Function{}
	p.separated(")", func() {
		parameter := value.Field{Name: p.declaration()}
		if p.accept(":") {
			parameter.Type = p.declaredType()
		}
		function.Parameters = append(function.Parameters, parameter)
	})
	if ahead := p.scanner; ahead.acceptWords("external") && ahead.at("{") {
		p.failAt(p.pos, "external functions (Java, PMML) are not supported")
	}
	function.Body = p.expression()
	return function
}

func (p *parser) context() Node {
	context := &Context{}
	p.separated("}", func() {
		var key string
		if p.at(`"`) {
			key = p.stringLiteral()
			p.expect(":")
		} else if name, ok := p.label(keySymbols); ok {
			key = name
		} else if p.words() != "" {
			p.expected(`":"`)
		} else {
			p.expected("a key")
		}
		context.Keys = append(context.Keys, key)
		context.Values = append(context.Values, p.expression())
	})
	return context
}

// parenthesized reads what follows "(": an expression, an interval or, after
// "in", a list of tests.
func (p *parser) parenthesized(mayListTests bool) Node {
	usedBefore := p.usesInput
	first := p.test(p.expression)
	p.usesInput = usedBefore || first.UsesInput
	switch {
	case p.accept(".."):
		return p.rangeFrom(first.Node, false)
	case mayListTests && p.at(","):
		tests := &Tests{Items: []Test{first}}
		p.moreSeparated(")", func() { tests.Items = append(tests.Items, p.test(p.expression)) })
		if !p.atOperandEnd() {
			p.expected("the end of the tests")
		}
		return tests
	}
	p.expect(")")
	return first.Node
}

// bracketed reads what follows "[": a list or an interval.
func (p *parser) bracketed() Node {
	// In "[]1..2]]" the first "]" opens an interval.
	if ahead := p.scanner; ahead.accept("]") && (ahead.at(".") || !ahead.atNumber()) {
		p.scanner = ahead
		return &List{}
	}
	first := p.comparisonOr(p.expression)
	if p.accept("..") {
		return p.rangeFrom(first, true)
	}
	list := &List{Items: []Node{first}}
	p.moreSeparated("]", func() { list.Items = append(list.Items, p.comparisonOr(p.expression)) })
	return list
}

// rangeFrom reads the rest of an interval, after "..".
func (p *parser) rangeFrom(start Node, startIncluded bool) Node {
	outer := p.inRangeEnd
	p.inRangeEnd = true
	end := p.expression()
	p.inRangeEnd = outer
	closer := p.acceptAny("]", ")", "[")
	if closer == "" {
		p.expected(`"]" or ")"`)
	}
	return &Range{Start: start, End: end, StartIncluded: startIncluded, EndIncluded: closer == "]"}
}

// closesRange tells the last "[" of "[1..5[" from the start of a filter: no
// expression can follow it.
func (p *parser) closesRange() bool {
	ahead := p.scanner
	if !p.inRangeEnd || !ahead.accept("[") {
		return false
	}
	return ahead.atOperandEnd() || ahead.at(".") && !ahead.atNumber()
}

// atOperandEnd reports whether what comes next can neither begin nor continue a sum.
func (s *scanner) atOperandEnd() bool {
	return s.atEnd() || keywords[s.peekWord()] || strings.ContainsAny(s.rest()[:1], ",)]}=!")
}
