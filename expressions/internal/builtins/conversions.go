package builtins

import (
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/expressions/internal/decimal"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

func init() {
	define1("string(from)", func(r *Run, v Value) Value { return value.OrNull(value.Text(r, v), v != nil) }).paysItself()
	define3("number(from, grouping separator?, decimal separator?)", toNumber).orElse("is not a number")
	define1("to json(value)", func(r *Run, v Value) Value {
		data, err := value.ToJSON(r, v)
		return value.OrNull(string(data), err == nil)
	}).paysItself()
	// Camunda's engine has the first name, and its manual the second.
	define1("from json(json)", fromJSON).paysItself()
	define1("from json(value)", fromJSON).paysItself()
}

func fromJSON(r *Run, text string) Value {
	r.Allocate(len(text))
	v, err := value.FromJSON(r, []byte(text))
	if err != nil {
		return r.Null("from json(%s) is not valid JSON: %v", value.Show(text), err)
	}
	return v
}

func toNumber(r *Run, text string, groupingSeparator, decimalSeparator Value) Value {
	grouping, groupingOK := optionalText(groupingSeparator)
	point, pointOK := optionalText(decimalSeparator)
	if !groupingOK || !slices.Contains([]string{"", " ", ",", "."}, grouping) ||
		!pointOK || !slices.Contains([]string{"", ",", "."}, point) || point != "" && point == grouping {
		return nil
	}
	text = strings.ReplaceAll(text, grouping, "")
	if point != "" {
		text = strings.ReplaceAll(text, point, ".")
	}
	r.Step(decimal.ParseCost(text))
	return value.OrNull(decimal.ParseWritten(text))
}
