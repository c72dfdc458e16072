package builtins

import (
	"github.com/belay-bpmn/belay/expressions/internal/temporal"
)

// cycle is Zeebe's own addition to FEEL. It writes the value of a timer cycle.
func init() {
	const complaint = "needs a duration, after an optional number of repetitions"
	define1("cycle(interval)", func(r *Run, interval Value) Value { return cycle(r, nil, interval) }).orElse(complaint)
	define2("cycle(repetitions, interval)", cycle).orElse(complaint)
}

func cycle(_ *Run, repetitions, interval Value) Value {
	text := "R"
	if count, isNumber := repetitions.(Number); isNumber {
		text += count.Truncate().String()
	} else if repetitions != nil {
		return nil
	}
	switch interval := interval.(type) {
	case temporal.Duration:
		return text + "/" + interval.String()
	case temporal.Months:
		return text + "/" + interval.String()
	}
	return nil
}
