// Package demand works out which values of its variables make an expression
// give each of its results. It only proposes values; evaluation judges them.
package demand

import (
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/expressions/internal/decimal"
	"github.com/belay-bpmn/belay/expressions/internal/value"
)

// Shape says which values are worth trying in one place. The zero value asks for any one value.
type Shape struct {
	values []value.Value
	// named has the constants that the place is compared with for equality, and
	// isOrdered says that it is compared by size too.
	named     []value.Value
	isOrdered bool
	names     []string
	fields    map[string]*Shape
	// item is set for a list. lengths has those that matter beside 0, 1 and 2.
	item    *Shape
	lengths []int
}

// The texts that stand for any text, and for one that no expression names.
const (
	AnyText   = "example"
	OtherText = "something else"
)

// These keep a shape small, also where a variable is made from a part of itself.
const (
	maxDepth    = 6
	maxSize     = 2000
	maxProduct  = 32
	maxListSize = 12
)

// Of asks for these values.
func Of(values ...value.Value) *Shape { return &Shape{values: values} }

// ListOf asks for lists of such items.
func ListOf(item *Shape) *Shape { return &Shape{item: item} }

// Names lists the fields, in order of first use.
func (s *Shape) Names() []string { return s.names }

// Find gives the shape at a path, or nil if nothing is asked of it.
func (s *Shape) Find(path ...string) *Shape {
	for _, name := range path {
		if s = s.fields[name]; s == nil {
			return nil
		}
	}
	return s
}

// Item is the shape of a list's items, or nil.
func (s *Shape) Item() *Shape { return s.item }

func (s *Shape) field(name string) *Shape {
	if s.fields[name] == nil {
		if s.fields == nil {
			s.fields = map[string]*Shape{}
		}
		s.names, s.fields[name] = append(s.names, name), &Shape{}
	}
	return s.fields[name]
}

// Size grows whenever more is asked.
func (s *Shape) Size() int {
	size := 1 + len(s.values)
	for _, field := range s.fields {
		size += field.Size()
	}
	if s.item != nil {
		size += s.item.Size()
	}
	return size
}

// Add asks for all that another shape does, which must not be a part of this one.
func (s *Shape) Add(other *Shape) { s.add(other, maxDepth) }

func (s *Shape) add(other *Shape, depth int) {
	s.values, s.named, s.isOrdered = union(s.values, other.values), union(s.named, other.named), s.isOrdered || other.isOrdered
	s.lengths = slices.Compact(slices.Sorted(slices.Values(append(s.lengths, other.lengths...))))
	if depth == 0 || depth < maxDepth && s.Size() > maxSize {
		return
	}
	for _, name := range other.names {
		s.field(name).add(other.fields[name], depth-1)
	}
	if other.item != nil {
		if s.item == nil {
			s.item = &Shape{}
		}
		s.item.add(other.item, depth-1)
	}
}

func union(values, more []value.Value) []value.Value {
	for _, v := range more {
		if !has(values, v) {
			values = append(slices.Clip(values), v)
		}
	}
	return values
}

// has is for nil, booleans, texts and numbers, which are all that a shape holds.
func has(values []value.Value, v value.Value) bool {
	return slices.ContainsFunc(values, func(known value.Value) bool {
		a, isNumber := known.(decimal.Number)
		b, bothAre := v.(decimal.Number)
		return isNumber && bothAre && a.Cmp(b) == 0 || !isNumber && known == v
	})
}

// Examples gives the values to try, the most ordinary first. There is at least one.
func (s *Shape) Examples() []value.Value {
	var examples []value.Value
	if len(s.names) > 0 {
		examples = s.objects()
	}
	if s.item != nil {
		examples = append(examples, s.lists()...)
	}
	examples = append(examples, slices.DeleteFunc(slices.Clone(s.values), func(v value.Value) bool { return v == nil })...)
	if len(examples) == 0 {
		examples = append(examples, AnyText)
	}
	if has(s.values, nil) {
		examples = append(examples, nil)
	}
	return examples
}

// objects has every combination of the fields' values while there are few, and then each further value once.
func (s *Shape) objects() []value.Value {
	objects := []value.Value{value.NewContext(len(s.names))}
	for _, name := range s.names {
		examples, before := s.fields[name].Examples(), objects
		for _, object := range before {
			object.(*value.Context).Set(name, examples[0])
		}
		if len(before)*len(examples) > maxProduct {
			before = before[:1]
		}
		for _, example := range examples[1:] {
			for _, object := range before {
				varied := object.(*value.Context).Clone()
				varied.Set(name, example)
				objects = append(objects, varied)
			}
		}
	}
	return objects
}

func (s *Shape) lists() (lists []value.Value) {
	items := s.item.Examples()
	for _, item := range items {
		lists = append(lists, []value.Value{item})
	}
	if len(s.item.values) == 0 && items[0] == AnyText {
		items = append(items, "another "+AnyText)
	}
	for _, length := range append([]int{0, 2}, s.lengths...) {
		list := make([]value.Value, length)
		for i := range list {
			list[i] = items[i%len(items)]
		}
		lists = append(lists, list)
	}
	return lists
}

// Lacks reports whether a part of a value that is asked about is null or missing.
func (s *Shape) Lacks(v value.Value) bool {
	return s.anyPart(v, func(_ *Shape, part value.Value) bool { return part == nil })
}

// IsUnlisted reports whether a part of a value is compared with several
// constants, for equality alone, and is none of them.
func (s *Shape) IsUnlisted(v value.Value) bool {
	return s.anyPart(v, func(s *Shape, part value.Value) bool { return len(s.named) > 1 && !s.isOrdered && !has(s.named, part) })
}

// IsMadeUp reports whether a part of a value is a text that Examples has made up.
func (s *Shape) IsMadeUp(v value.Value) bool {
	return s.anyPart(v, func(_ *Shape, part value.Value) bool {
		text, _ := part.(string)
		return strings.EqualFold(text, OtherText) || strings.EqualFold(text, AnyText)
	})
}

func (s *Shape) anyPart(v value.Value, test func(*Shape, value.Value) bool) bool {
	object, isObject := v.(*value.Context)
	return test(s, v) || isObject && slices.ContainsFunc(s.names, func(name string) bool {
		part, _ := object.Get(name)
		return s.fields[name].anyPart(part, test)
	})
}
