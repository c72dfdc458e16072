package builtins

import (
	"math"
	"math/bits"
	"slices"

	"github.com/belay-bpmn/belay/expressions/internal/value"
)

func init() {
	const needsOrder = "needs at least one item, and items that compare"
	defineOverList("min", func(r *Run, list []Value) Value { return extreme(r, list, -1) }, needsOrder)
	defineOverList("max", func(r *Run, list []Value) Value { return extreme(r, list, 1) }, needsOrder)

	defineOverNumbers("sum", sum)
	defineOverNumbers("product", func(r *Run, list []Number) Value { return reduce(r, list, value.Multiply) })
	defineOverNumbers("mean", mean)
	defineOverNumbers("median", median)
	defineOverNumbers("stddev", stddev)
	defineOverList("mode", mode)
}

// defineOverList defines a function that takes a list, or the items themselves.
func defineOverList(name string, f func(*Run, []Value) Value, complaint ...string) {
	s := define1(name+"(list...)", f)
	if complaint != nil {
		s.orElse(complaint[0])
	}
}

func defineOverNumbers(name string, f func(*Run, []Number) Value) {
	defineOverList(name, func(r *Run, list []Value) Value {
		numbers, ok := listOf[Number](list)
		if !ok || len(numbers) == 0 {
			return nil
		}
		return f(r, numbers)
	}, "needs at least one number, and nothing but numbers")
}

func extreme(r *Run, list []Value, direction int) Value {
	if len(list) == 0 {
		return nil
	}
	best := list[0]
	for _, item := range list {
		order, ok := value.Compare(r, item, best)
		if !ok {
			return nil
		}
		if order == direction {
			best = item
		}
	}
	return best
}

func reduce(r *Run, list []Number, operator value.Operator) Value {
	result := Value(list[0])
	for _, n := range list[1:] {
		result = operator(r, result, n)
	}
	return result
}

func sum(r *Run, list []Number) Value { return reduce(r, list, value.Add) }

func mean(r *Run, list []Number) Value { return value.Divide(r, sum(r, list), value.Int(len(list))) }

func sortNumbers(r *Run, list []Number) {
	steps := 0
	for _, n := range list {
		steps += 1 + n.Width()/4
	}
	r.Step(steps * bits.Len(uint(len(list))) / 2)
	slices.SortFunc(list, Number.Cmp)
}

func median(r *Run, list []Number) Value {
	sortNumbers(r, list)
	return mean(r, list[(len(list)-1)/2:len(list)/2+1])
}

func stddev(r *Run, list []Number) Value {
	const stepsPerItem = 3
	r.Step(stepsPerItem * len(list))
	average, squares := mean(r, list), Value(Number{})
	for _, n := range list {
		deviation := value.Subtract(r, n, average)
		squares = value.Add(r, squares, value.Multiply(r, deviation, deviation))
	}
	variance, ok := value.Divide(r, squares, value.Int(len(list)-1)).(Number)
	if !ok {
		return nil
	}
	return inFloat(math.Sqrt)(r, variance)
}

func mode(r *Run, list []Value) Value {
	numbers, ok := listOf[Number](list)
	if !ok {
		return nil
	}
	sortNumbers(r, numbers)
	modes, most, run := []Value{}, 0, 0
	for i, n := range numbers {
		run++
		if i > 0 && n.Cmp(numbers[i-1]) != 0 {
			run = 1
		}
		if run > most {
			modes, most = modes[:0], run
		}
		if run == most {
			modes = append(modes, n)
		}
	}
	return modes
}
