package demand

import (
	"strings"

	"github.com/belay-bpmn/belay/expressions/internal/decimal"
	"github.com/belay-bpmn/belay/expressions/internal/syntax"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// conversions has texts for the functions that read one: far apart, to lie on both sides of most constants.
var conversions = map[string][]value.Value{
	"date":          {"2100-01-01", "2000-01-01"},
	"date and time": {"2100-01-01T00:00:00Z", "2000-01-01T00:00:00Z"},
	"time":          {"23:59:00", "00:00:00"},
	"duration":      {"PT1M", "P1000D"},
}

func (s *Shape) askCall(call *syntax.Call, result *Shape) {
	name := strings.Join(syntax.PathOf(call.Function), ".")
	if len(call.Arguments) == 0 {
		return
	}
	first, rest := call.Arguments[0], call.Arguments[1:]
	switch name {
	case "not":
		s.ask(first, booleans())
	case "is defined":
		s.ask(first, Of(nil))
	case "is blank":
		s.ask(first, Of(AnyText, ""))
	case "string length":
		s.ask(first, Of(AnyText, "", strings.Repeat("long ", 60)))
	case "get or else":
		s.askEach(call.Arguments, result)
		s.ask(first, Of(nil))
	case "count", "is empty":
		s.ask(first, &Shape{item: &Shape{}, lengths: lengths(result)})
	case "sum", "min", "max", "mean", "median", "product", "all", "any":
		if len(rest) == 0 {
			result = ListOf(result)
		}
		s.askEach(call.Arguments, result)
	case "contains", "starts with", "ends with", "matches", "list contains":
		s.askSearch(call, name == "list contains")
	case "number":
		s.ask(first, asTexts(result))
	case "string", "trim", "upper case", "lower case", "abs", "floor", "ceiling", "decimal", "fromAi", "assert",
		"distinct values", "flatten", "reverse", "sort", "sublist", "append", "remove", "context put":
		s.ask(first, result)
	case "concatenate", "union":
		s.askEach(call.Arguments, result)
	default:
		s.askEach(call.Arguments, Of(conversions[name]...))
	}
}

// askSearch is for a function that looks for its second argument in its first.
func (s *Shape) askSearch(call *syntax.Call, inList bool) {
	within, sought := call.Arguments[0], call.Arguments[len(call.Arguments)-1]
	asked := Of(AnyText, OtherText)
	if c, ok := constant(sought); ok {
		asked = around(c, false)
		asked.named = nil // finding a part is no test for equality
	} else if c, ok := constant(within); ok && inList {
		s.ask(sought, orAny(around(c, false).item))
	} else {
		s.ask(sought, Of())
	}
	if inList {
		asked = ListOf(asked)
	}
	s.ask(within, asked)
}

func lengths(count *Shape) (lengths []int) {
	for _, v := range count.values {
		number, _ := v.(decimal.Number)
		if n, _ := number.Int64(); n > 2 && n <= maxListSize {
			lengths = append(lengths, int(n))
		}
	}
	return lengths
}

func asTexts(numbers *Shape) *Shape {
	texts := Of()
	for _, v := range numbers.values {
		if number, ok := v.(decimal.Number); ok {
			texts.values = append(texts.values, number.String())
		}
	}
	texts.values = union(texts.values, []value.Value{"1"})
	return texts
}
