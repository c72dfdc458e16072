package interpreter

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/internal/text/excerpt"
)

// The functions here evaluate an expression to the type that its use needs. In
// each, what names that use for the message, as in "the job type".

func failed(kind bpmn.FailureKind, errorType api.ErrorType, format string, args ...any) *state.Failure {
	return &state.Failure{Kind: kind, Type: errorType, Message: fmt.Sprintf(format, args...)}
}

func badValue(format string, args ...any) *state.Failure {
	return failed(bpmn.FailureConstraint, api.ExtractValueError, format, args...)
}

func quote(s string) string { return strconv.Quote(s) }

// maxShownSource keeps a page of FEEL out of an incident's message.
const maxShownSource = 200

func shown(expression *expressions.Expression) string {
	if text, ok := expression.Literal(); ok {
		return quote(excerpt.Clip(maxShownSource, text))
	}
	source := []rune(strings.Join(strings.Fields(expression.Source()), " "))
	if len(source) > maxShownSource {
		source = append(source[:maxShownSource], '…')
	}
	return "`" + string(source) + "`"
}

// evaluate gives nil for a nil expression.
func (x *run) evaluate(variables expressions.Variables, expression *expressions.Expression, what string) (expressions.Value, *state.Failure) {
	if expression == nil {
		return nil, nil
	}
	x.show(variables, expression)
	env := x.feel(variables)
	value, err := expression.Evaluate(env)
	if err = x.afford(env, err); err != nil {
		return nil, badValue("%s %s failed: %v", what, shown(expression), err)
	}
	return value, nil
}

// explain says why an expression is null; "" if it is on purpose.
func (x *run) explain(variables expressions.Variables, expression *expressions.Expression) string {
	env := x.feel(variables)
	before := env.Usage.Steps
	why := expression.Explain(env)
	if env.Usage.Steps-before >= env.Limits.Steps {
		_ = x.afford(env, expressions.ErrSteps) // at its limit, the null simply goes unexplained
	}
	return why
}

// convert evaluates an expression and passes its value through read, whose
// error says what was expected and what was found.
func convert[T any](x *run, variables expressions.Variables, expression *expressions.Expression, what string,
	read func(expressions.Value) (T, error),
) (T, *state.Failure) {
	value, failure := x.evaluate(variables, expression, what)
	if failure != nil {
		var zero T
		return zero, failure
	}
	result, err := read(value)
	if err == nil {
		return result, nil
	}
	failure = badValue("%s %s: %v", what, shown(expression), err)
	if value == nil {
		if why := x.explain(variables, expression); why != "" {
			failure.Message += " (" + why + ")"
		}
	}
	return result, failure
}

func expected(wanted string, found expressions.Value) error {
	return fmt.Errorf("expected %s, but found %s", wanted, expressions.Describe(found))
}

func (x *run) boolean(variables expressions.Variables, expression *expressions.Expression, what string) (bool, *state.Failure) {
	return convert(x, variables, expression, what, func(value expressions.Value) (bool, error) {
		if b, ok := value.(bool); ok {
			return b, nil
		}
		return false, expected("true or false", value)
	})
}

// name evaluates to a string that is not empty.
func (x *run) name(variables expressions.Variables, expression *expressions.Expression, what string) (string, *state.Failure) {
	if text, ok := expression.Literal(); ok && text != "" && bpmn.CheckLabel(text) == nil {
		return text, nil
	}
	return convert(x, variables, expression, what, func(value expressions.Value) (string, error) {
		if text, ok := value.(string); ok && text != "" {
			return text, bpmn.CheckLabel(text)
		}
		return "", expected("a string that is not empty", value)
	})
}

// text evaluates to a string, which is empty for a nil expression.
func (x *run) text(variables expressions.Variables, expression *expressions.Expression, what string) (string, *state.Failure) {
	if expression == nil {
		return "", nil
	}
	return convert(x, variables, expression, what, func(value expressions.Value) (string, error) {
		if text, ok := value.(string); ok {
			return text, nil
		}
		return "", expected("a string", value)
	})
}

// texts evaluates to a list of strings, which is empty for a nil expression.
func (x *run) texts(variables expressions.Variables, expression *expressions.Expression, what string) ([]string, *state.Failure) {
	if expression == nil {
		return nil, nil
	}
	return convert(x, variables, expression, what, func(value expressions.Value) ([]string, error) {
		items, ok := value.([]expressions.Value)
		if !ok {
			return nil, expected("a list of strings", value)
		}
		var texts []string
		for _, item := range items {
			text, ok := item.(string)
			if !ok {
				return nil, expected("each item to be a string", item)
			}
			texts = append(texts, text)
		}
		return texts, nil
	})
}

// integer evaluates to a whole number from least to most, or to fallback for a nil expression.
func (x *run) integer(variables expressions.Variables, expression *expressions.Expression, what string, fallback, least, most int) (int, *state.Failure) {
	if expression == nil {
		return fallback, nil
	}
	return convert(x, variables, expression, what, func(value expressions.Value) (int, error) {
		var n int64
		ok := false
		if number, isNumber := value.(expressions.Number); isNumber {
			n, ok = number.Int64()
		} else if text, isStatic := expression.Literal(); isStatic {
			parsed, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
			n, ok = parsed, err == nil
		}
		if !ok || n < int64(least) || n > int64(most) {
			return 0, expected(fmt.Sprintf("a whole number from %d to %d", least, most), value)
		}
		return int(n), nil
	})
}

// limit evaluates a policy's time limit to milliseconds, or to 0 for a nil expression.
func (x *run) limit(e *state.Element, expression *expressions.Expression, what string) (int64, *state.Failure) {
	if expression == nil {
		return 0, nil
	}
	return convert(x, e, expression, what, func(value expressions.Value) (int64, error) {
		millis, err := boundary.ParseDuration(value, x.now)
		return max(millis, 1), err
	})
}

// demand fails unless a policy's condition, if there is one, is true.
func (x *run) demand(variables expressions.Variables, condition *expressions.Expression, what string) *state.Failure {
	if condition == nil {
		return nil
	}
	holds, failure := x.boolean(variables, condition, what)
	if failure == nil && !holds {
		return badValue("%s %s: expected true, but found false%s", what, shown(condition), valuesRead(variables, condition))
	}
	return failure
}

// valuesRead shows the variables that conditions read, for a reader who must see why they are false.
func valuesRead(variables expressions.Variables, conditions ...*expressions.Expression) string {
	const most = 5
	var parts []string
	seen := map[string]bool{}
	for _, condition := range conditions {
		for _, name := range condition.Names() {
			if !seen[name] && len(parts) < most {
				seen[name] = true
				if value, ok := withInstance(variables).Lookup(name); ok {
					parts = append(parts, name+" is "+expressions.Describe(value))
				} else {
					parts = append(parts, "there is no variable "+quote(name))
				}
			}
		}
	}
	if len(parts) == 0 {
		return ""
	}
	return " (" + strings.Join(parts, "; ") + ")"
}

func toJSON(value expressions.Value, name string) ([]byte, *state.Failure) {
	json, err := expressions.ToJSON(value)
	if err != nil {
		return nil, badValue("the value for %q cannot be stored: %v", name, err)
	}
	return json, nil
}
