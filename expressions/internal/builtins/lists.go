package builtins

import (
	"slices"

	"github.com/belay-bpmn/belay/expressions/internal/value"
)

func init() {
	const noPosition = "names a position that the list does not have"

	define1("count(list)", func(_ *Run, list []Value) Value { return value.Int(len(list)) }).paysItself()
	define1("is empty(list)", func(_ *Run, list []Value) Value { return len(list) == 0 }).paysItself()
	define2("list contains(list, element)", func(r *Run, list []Value, element Value) Value {
		return slices.ContainsFunc(list, func(item Value) bool { return value.Same(r, item, element) })
	}).paysItself()
	define2("index of(list, match)", indexOf).paysItself()

	for _, start := range []string{"start position", "start"} { // the standard's name, and Camunda's
		define2("sublist(list, "+start+")", func(r *Run, list []Value, start Number) Value {
			return sublist(r, list, start, value.Int(len(list)))
		}).paysItself().orElse(noPosition)
		define3("sublist(list, "+start+", length)", sublist).paysItself().orElse(noPosition)
	}
	define2("partition(list, size)", partition)

	define2("append(list, items...)", func(r *Run, list, items []Value) Value { return r.Append(list, items...) }).paysItself()
	define1("concatenate(lists...)", func(r *Run, lists []Value) Value { return concatenate(r, lists) }).paysItself()
	define3("insert before(list, position, newItem)", insertBefore).orElse(noPosition)
	define2("remove(list, position)", func(_ *Run, list []Value, position Number) Value {
		return splice(list, position)
	}).orElse(noPosition)
	define3("list replace(list, position, newItem)", func(_ *Run, list []Value, position Number, item Value) Value {
		return splice(list, position, item)
	}).orElse(noPosition)
	define3("list replace(list, match, newItem)", replaceMatching)

	define1("reverse(list)", func(_ *Run, list []Value) Value {
		reversed := slices.Clone(list)
		slices.Reverse(reversed)
		return reversed
	})
	define1("flatten(list)", func(r *Run, list []Value) Value { return flatten(r, []Value{}, list) }).paysItself()
	define2("sort(list, precedes)", sortList).orElse("needs a function that returns a boolean")

	define1("union(lists...)", func(r *Run, lists []Value) Value { return occurring(r, concatenate(r, lists), 1) })
	define1("distinct values(list)", func(r *Run, list []Value) Value { return occurring(r, list, 1) })
	define1("duplicate values(list)", func(r *Run, list []Value) Value { return occurring(r, list, 2) })
}

func indexOf(r *Run, list []Value, match Value) Value {
	positions := []Value{}
	for i, item := range list {
		if value.Same(r, item, match) {
			r.Allocate(value.ItemBytes)
			positions = append(positions, value.Int(i+1))
		}
	}
	return positions
}

// window returns the indexes of so many items from a position on, cut to a
// sequence of the given size. Position 0 is not one.
func window(size int, position, length Number) (from, to int, ok bool) {
	start, startOK := whole(position)
	count, countOK := whole(length)
	from = start - 1
	if start < 0 {
		from = size + start
	}
	from = min(max(from, 0), size)
	return from, from + min(max(count, 0), size-from), startOK && countOK && start != 0
}

func sublist(_ *Run, list []Value, start, length Number) Value {
	from, to, ok := window(len(list), start, length)
	return value.OrNull(list[from:to:to], ok)
}

func partition(_ *Run, list []Value, size Number) Value {
	length, ok := whole(size)
	if !ok || length < 1 {
		return nil
	}
	parts := []Value{}
	for part := range slices.Chunk(list, length) {
		parts = append(parts, part)
	}
	return parts
}

// concatenate takes an argument that is not a list as one item, as Camunda does.
func concatenate(r *Run, lists []Value) []Value {
	r.Step(len(lists))
	joined := []Value{}
	for i, argument := range lists {
		switch list, ok := argument.([]Value); {
		case !ok:
			joined = r.Append(joined, argument)
		case i == 0:
			joined = list
		default:
			joined = r.Append(joined, list...)
		}
	}
	return joined
}

func insertBefore(_ *Run, list []Value, position Number, item Value) Value {
	at, _, ok := window(len(list), position, Number{})
	return value.OrNull(slices.Concat(list[:at], []Value{item}, list[at:]), ok)
}

// splice returns the list with the item at a position replaced by others.
func splice(list []Value, position Number, items ...Value) Value {
	at, ok := value.Offset(position, len(list))
	if !ok {
		return nil
	}
	return slices.Replace(slices.Clone(list), at, at+1, items...)
}

func replaceMatching(r *Run, list []Value, match *value.Function, newItem Value) Value {
	replaced := slices.Clone(list)
	for i, item := range list {
		matches, ok := match.Call(r, nil, []Value{item, newItem}).(bool)
		if !ok {
			return nil
		}
		if matches {
			replaced[i] = newItem
		}
	}
	return replaced
}

func flatten(r *Run, flat, list []Value) []Value {
	r.Step(len(list))
	r.Descend()
	defer r.Ascend()
	for _, item := range list {
		if inner, ok := item.([]Value); ok {
			flat = flatten(r, flat, inner)
		} else {
			r.Allocate(value.ItemBytes)
			flat = append(flat, item)
		}
	}
	return flat
}

// sortList is a merge sort: it is stable, and calls the function least.
func sortList(r *Run, list []Value, precedes *value.Function) Value {
	sorted, room, pair := slices.Clone(list), make([]Value, len(list)/2), make([]Value, 2)
	var sort func(part []Value) bool
	sort = func(part []Value) bool {
		half := len(part) / 2
		if half == 0 {
			return true
		}
		if !sort(part[:half]) || !sort(part[half:]) {
			return false
		}
		// What is left of right in the end is in its place already.
		left, right, merged := append(room[:0], part[:half]...), part[half:], part[:0]
		for len(left) > 0 && len(right) > 0 {
			pair[0], pair[1] = right[0], left[0]
			switch precedes.Call(r, nil, pair) {
			case true:
				merged, right = append(merged, right[0]), right[1:]
			case false:
				merged, left = append(merged, left[0]), left[1:]
			default:
				return false
			}
		}
		copy(part[len(merged):], left)
		return true
	}
	return value.OrNull(sorted, sort(sorted))
}

// occurring returns, once each and in the order of their first appearance, the
// values that occur at least so many times.
func occurring(r *Run, list []Value, times int) []Value {
	const stepsPerEntry = 3
	r.Step(stepsPerEntry * len(list))
	values, counts, byHash := make([]Value, 0, len(list)), make([]int, 0, len(list)), make(map[uint64]int, len(list))
	for _, item := range list {
		// Different values with one hash take the next free number.
		hash := value.Hash(r, item)
		i, seen := byHash[hash]
		for ; seen && !value.Same(r, values[i], item); i, seen = byHash[hash] {
			hash++
		}
		if !seen {
			i, byHash[hash] = len(values), len(values)
			values, counts = append(values, item), append(counts, 0)
		}
		counts[i]++
	}
	result := values[:0]
	for i, item := range values {
		if counts[i] >= times {
			result = append(result, item)
		}
	}
	return slices.Clone(result) // so that a short result does not hold the room for a long one
}
