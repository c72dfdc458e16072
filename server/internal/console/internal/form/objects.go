package form

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/expressions"
)

// find follows a path. isBlocked says that it ran into something that is no object.
func find(from value, path ...string) (v value, found, isBlocked bool) {
	for _, step := range path {
		o, isObject := from.(*object)
		if !isObject {
			return nil, false, from != nil
		}
		if from, found = o.Get(step); !found {
			return nil, false, false
		}
	}
	return from, true, false
}

// member is the value at a path, or the zero value if that is absent or of another type.
func member[T any](from value, path ...string) T {
	v, _, _ := find(from, path...)
	typed, _ := v.(T)
	return typed
}

// put sets the value at a path, and makes the objects on the way.
func put(into *object, path []string, v value) {
	for _, step := range path[:len(path)-1] {
		next := member[*object](into, step)
		if next == nil {
			next = expressions.NewContext()
			into.Set(step, next)
		}
		into = next
	}
	into.Set(path[len(path)-1], v)
}

func deepCopy(v value) value {
	switch v := v.(type) {
	case *object:
		copied := expressions.NewContext()
		for name, item := range v.All() {
			copied.Set(name, deepCopy(item))
		}
		return copied
	case []value:
		copied := make([]value, len(v))
		for i, item := range v {
			copied[i] = deepCopy(item)
		}
		return copied
	}
	return v
}

// copyOrNew gives an object that may be changed.
func copyOrNew(v value) *object {
	if o, isObject := v.(*object); isObject {
		return deepCopy(o).(*object)
	}
	return expressions.NewContext()
}

// encode gives equal values the same text. What JSON cannot hold gives none.
func encode(v value) string {
	text, _ := expressions.ToJSON(v)
	if _, isObject := v.(*object); isObject {
		_ = (*jsontext.Value)(&text).Format(jsontext.ReorderRawObjects(true)) // it is valid, or empty
	}
	return string(text)
}

// decode gives null for text that is no JSON.
func decode(text string) value {
	v, _ := expressions.FromJSON([]byte(text))
	return v
}

// display writes a value for people.
func display(v value) string {
	if text, isText := v.(string); isText || v == nil {
		return text
	}
	if text, isTemporal := expressions.TemporalText(v); isTemporal {
		return text
	}
	return expressions.Format(v)
}

func isPlain(v value) bool {
	switch v.(type) {
	case string, bool, expressions.Number:
		return true
	}
	return false
}
