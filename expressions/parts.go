package expressions

import (
	"slices"

	"github.com/belay-bpmn/belay/expressions/internal/compile"
	"github.com/belay-bpmn/belay/expressions/internal/syntax"
)

// Part is one of the values that an expression joins with "+".
type Part struct {
	Value Value
	// IsWritten says that the value stands in the source. Otherwise Written holds the strings from which it is computed.
	IsWritten bool
	Written   string
	// Variable is the name of a part that is only a variable.
	Variable string
}

// Parts evaluates what an expression joins, each part by itself, which tells its own text from
// that of variables. It follows "if" and string(). Any other expression is one part.
func (e *Expression) Parts(env Env) ([]Part, error) {
	if e.program == nil {
		return []Part{{Value: e.source, IsWritten: true}}, nil
	}
	return appendParts(nil, e.tree(), env)
}

func appendParts(parts []Part, node syntax.Node, env Env) (_ []Part, err error) {
	var part Part
	switch n := node.(type) {
	case *syntax.Constant:
		return append(parts, Part{Value: n.Value, IsWritten: true}), nil
	case *syntax.Name:
		part.Variable = n.Name
	case *syntax.If:
		holds, err := compile.Evaluate(&env, compile.Expression(n.Condition).Run)
		if err != nil {
			return nil, err
		} else if holds == true {
			return appendParts(parts, n.Then, env)
		}
		return appendParts(parts, n.Else, env)
	case *syntax.Arithmetic:
		if !slices.Contains(n.Operators, "-") && n.Operators[0] == "+" {
			for i := 0; err == nil && i < len(n.Operands); i++ {
				parts, err = appendParts(parts, n.Operands[i], env)
			}
			return parts, err
		}
	case *syntax.Call:
		if callee, _ := n.Function.(*syntax.Name); callee != nil && callee.Name == "string" && len(n.Arguments) == 1 {
			inner, err := appendParts(nil, n.Arguments[0], env)
			if err != nil || !slices.ContainsFunc(inner, func(p Part) bool { _, isText := p.Value.(string); return !isText }) {
				return append(parts, inner...), err
			}
		}
	}
	part.Written = stringsIn(node)
	part.Value, err = compile.Evaluate(&env, compile.Expression(node).Run)
	return append(parts, part), err
}

// stringsIn leaves out the description in fromAi(), which is no part of any value.
func stringsIn(tree syntax.Node) (all string) {
	if len(syntax.Calls(tree, "fromAi")) > 0 {
		return ""
	}
	syntax.Visit(func(node syntax.Node) {
		if c, isConstant := node.(*syntax.Constant); isConstant {
			text, _ := c.Value.(string)
			all += text
		}
	}, tree)
	return all
}
