package syntax

import "github.com/belay-bpmn/belay/expressions/internal/value"

// parser is a recursive descent that never backtracks over a subexpression, so
// its time is linear. From loose to tight, the operators are: or; and;
// comparisons, between, in, instance of; + -; * /; **; negation; . [] ().
type parser struct {
	scanner
	vocabulary *Vocabulary
	depth      int
	operands   int
	usesInput  bool // "?" was seen in the current unary test
	inCell     bool // the whole text is unary tests
	testsAt    int  // the position of a "(" that may open a list of tests
	inRangeEnd bool // a "[" may close an interval
}

// maxOperands bounds the memory that compiling one expression takes.
const maxOperands = 250_000

// Parse reads an expression. The vocabulary may be nil. An error is an *Error.
func Parse(source string, vocabulary *Vocabulary) (Node, error) {
	return parse(source, vocabulary, (*parser).expression)
}

// ParseTests reads unary tests. An empty text is the same as "-".
func ParseTests(source string, vocabulary *Vocabulary) (*Tests, error) {
	return parse(source, vocabulary, (*parser).allTests)
}

// ParseType reads a type, such as "list<number>".
func ParseType(source string, vocabulary *Vocabulary) (*value.Type, error) {
	return parse(source, vocabulary, (*parser).declaredType)
}

func parse[T any](source string, vocabulary *Vocabulary, rule func(*parser) T) (result T, err error) {
	defer func() {
		switch failure := recover().(type) {
		case nil:
		case *Error:
			err = failure
		default:
			panic(failure)
		}
	}()
	p := parser{scanner: scanner{source: source}, vocabulary: vocabulary, testsAt: -1}
	p.advance(0)
	parsed := rule(&p)
	if !p.atEnd() {
		p.expected("an operator or the end of the expression")
	}
	return parsed, nil
}

// nest counts one level of the tree. Its caller restores the depth.
func (p *parser) nest() {
	p.depth++
	if p.depth > value.MaxNesting {
		p.failAt(p.pos, "the expression is nested deeper than the limit of %d levels", value.MaxNesting)
	}
}

func (p *parser) restoreDepth(depth int) { p.depth = depth }

func (p *parser) expression() Node {
	defer p.restoreDepth(p.depth)
	p.nest()
	return p.logic("or", func() Node { return p.logic("and", p.comparison) })
}

func (p *parser) logic(keyword string, operand func() Node) Node {
	first := operand()
	if p.peekWord() != keyword {
		return first
	}
	run := &Logic{And: keyword == "and", Operands: []Node{first}}
	for p.acceptWords(keyword) {
		run.Operands = append(run.Operands, operand())
	}
	return run
}

func (p *parser) comparator() value.Comparison {
	if p.at("==") {
		return ""
	}
	return value.Comparison(p.acceptAny("<=", ">=", "!=", "<", ">", "="))
}

func (p *parser) comparison() Node { return p.comparisonsOf(p.sum()) }

func (p *parser) comparisonsOf(left Node) Node {
	defer p.restoreDepth(p.depth)
	for ; ; p.nest() {
		switch operator := p.comparator(); {
		case operator != "":
			left = &Comparison{Operator: operator, Left: left, Right: p.sum()}
		case p.acceptWords("between"):
			bounds := &Range{Start: p.sum(), StartIncluded: true, EndIncluded: true}
			p.expectWord("and")
			bounds.End = p.sum()
			left = &In{Value: left, Tests: &Tests{Items: []Test{{Node: bounds}}}}
		case p.acceptWords("in"):
			left = &In{Value: left, Tests: p.testsAfterIn()}
		case p.acceptWords("instance of"):
			left = &InstanceOf{Value: left, Type: p.typeOrElse(&value.Type{Kind: value.NullKind})}
		default:
			return left
		}
	}
}

func (p *parser) sum() Node     { return p.arithmetic(p.product, "+", "-") }
func (p *parser) product() Node { return p.arithmetic(p.power, "*", "/") }
func (p *parser) power() Node   { return p.arithmetic(p.negation, "**") }

func (p *parser) arithmetic(operand func() Node, operators ...string) Node {
	first := operand()
	operator := p.acceptAny(operators...)
	if operator == "" {
		return first
	}
	run := &Arithmetic{Operands: []Node{first}}
	for ; operator != ""; operator = p.acceptAny(operators...) {
		run.Operators = append(run.Operators, operator)
		run.Operands = append(run.Operands, operand())
	}
	return run
}

func (p *parser) negation() Node {
	if !p.accept("-") {
		return p.postfix()
	}
	defer p.restoreDepth(p.depth)
	p.nest()
	operand := p.negation()
	if constant, ok := operand.(*Constant); ok {
		if negated := value.Negate(nil, constant.Value); negated != nil {
			return &Constant{negated}
		}
	}
	return &Negation{operand}
}

func (p *parser) postfix() Node {
	defer p.restoreDepth(p.depth)
	start := p.pos
	for node := p.primary(); ; p.nest() {
		p.operands++
		if p.operands > maxOperands {
			p.failAt(p.pos, "the expression is longer than the limit of %d operands", maxOperands)
		}
		switch text := p.source[start:p.end]; {
		case !p.at("..") && p.accept("."):
			node = &Path{Target: node, Name: p.property(), TargetText: text}
		case !p.closesRange() && p.accept("["):
			node = &Filter{Target: node, Condition: p.expression(), TargetText: text}
			p.expect("]")
		case p.accept("("):
			node = p.call(node)
		default:
			return node
		}
	}
}

func (p *parser) call(function Node) Node {
	call := &Call{Function: function}
	p.separated(")", func() {
		start := p.pos
		name, named := p.label("")
		if len(call.Arguments) > 0 && named != (call.Names != nil) {
			p.failAt(start, "a call names either all of its arguments or none")
		}
		if named {
			call.Names = append(call.Names, name)
		}
		call.Arguments = append(call.Arguments, p.expression())
	})
	return call
}

// separated reads items with commas between them, and the closing symbol.
func (p *parser) separated(closer string, item func()) {
	if !p.accept(closer) {
		item()
		p.moreSeparated(closer, item)
	}
}

func (p *parser) moreSeparated(closer string, item func()) {
	for p.accept(",") {
		item()
	}
	if !p.accept(closer) {
		p.expected(`"," or "` + closer + `"`)
	}
}
