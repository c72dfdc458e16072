package syntax

// allTests reads a whole text of unary tests.
func (p *parser) allTests() *Tests {
	p.inCell = true
	start := p.scanner
	p.accept("-")
	if p.atEnd() {
		return &Tests{Negated: true}
	}
	p.scanner = start
	if p.acceptWords("not") && p.accept("(") {
		tests := p.testList()
		p.expect(")")
		if p.atEnd() {
			tests.Negated = true
			return tests
		}
	}
	// It was the function not(), as in "not(a) or b", or there was none.
	p.scanner = start
	return p.testList()
}

func (p *parser) testList() *Tests {
	tests := &Tests{Items: []Test{p.test(p.expression)}}
	for p.accept(",") {
		tests.Items = append(tests.Items, p.test(p.expression))
	}
	return tests
}

func (p *parser) test(expression func() Node) Test {
	p.usesInput = false
	node := p.comparisonOr(expression)
	return Test{Node: node, UsesInput: p.usesInput}
}

// comparisonOr reads a comparison without its left side, such as "< 5", or
// else an expression.
func (p *parser) comparisonOr(expression func() Node) Node {
	operator := p.comparator()
	if operator == "" {
		return expression()
	}
	defer p.restoreDepth(p.depth)
	p.nest()
	return &Range{
		Operator:      operator,
		Start:         p.sum(),
		StartIncluded: operator == ">=" || operator == "=",
		EndIncluded:   operator == "<=" || operator == "=",
	}
}

// testsAfterIn reads one test, or several in parentheses. Their "?" is their own.
func (p *parser) testsAfterIn() *Tests {
	defer func(outer bool) { p.usesInput = outer }(p.usesInput)
	defer p.restoreDepth(p.depth)
	p.nest()
	p.testsAt = p.pos
	test := p.test(func() Node {
		node := p.sum()
		if _, isList := node.(*Tests); p.usesInput && !isList {
			return p.comparisonsOf(node) // as in "x in ? < 10"
		}
		return node
	})
	if tests, ok := test.Node.(*Tests); ok {
		return tests
	}
	return &Tests{Items: []Test{test}}
}
