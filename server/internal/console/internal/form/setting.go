package form

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/belay-bpmn/belay/expressions"
)

// setting is a constant or, if it is a text that begins with "=", an expression.
type setting struct {
	constant expressions.Value
	formula  *formula
}

func (s *setting) UnmarshalJSON(data []byte) (err error) {
	s.constant, err = expressions.FromJSON(data)
	if text, _ := s.constant.(string); strings.HasPrefix(text, "=") {
		s.formula = compile(text[1:])
	}
	return err
}

// condition is a switch or an expression. As in Modeler's preview, an expression holds if it is true
// or null, and a not() around the whole of it gives the opposite.
type condition struct {
	setting
	isNegated bool
}

var negation = regexp.MustCompile(`(?s)^\s*not\s*\((.*)\)\s*$`)

func (c *condition) UnmarshalJSON(data []byte) error {
	if err := c.setting.UnmarshalJSON(data); err != nil || c.formula == nil {
		return err
	}
	if found := negation.FindStringSubmatch(c.formula.source); found != nil && compile(found[1]).err == nil {
		c.formula, c.isNegated = compile(found[1]), true
	} else if strings.TrimSpace(c.formula.source) == "" {
		c.formula = nil
	}
	return nil
}

// formula is an expression. One that does not compile is reported where it is used, so that the rest of the form works.
type formula struct {
	source     string
	expression *expressions.Expression
	err        error
}

func compile(source string) *formula {
	f := &formula{source: source}
	f.expression, f.err = expressions.Compile(cmp.Or(strings.TrimSpace(source), "null"))
	return f
}
