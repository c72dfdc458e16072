package state

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Pair is a name and its value, as compact JSON.
type Pair struct {
	Name string
	JSON []byte
}

// Variables is a JSON object, split into its members. Names are unique.
type Variables []Pair

// Get is the value of that name, or nil.
func (vs Variables) Get(name string) []byte {
	for _, pair := range vs {
		if pair.Name == name {
			return pair.JSON
		}
	}
	return nil
}

// Size is about the length of JSON; it ignores escapes in names.
func (vs Variables) Size() int {
	size := len("{}")
	for _, pair := range vs {
		size += len(pair.Name) + len(pair.JSON) + len(`"":,`)
	}
	return size
}

// JSON is the object; {} when it is empty.
func (vs Variables) JSON() []byte {
	text := append(make([]byte, 0, vs.Size()), '{')
	for i, pair := range vs {
		if i > 0 {
			text = append(text, ',')
		}
		// Invalid UTF-8 is replaced, which is all that the error would say.
		text, _ = jsontext.AppendQuote(text, pair.Name)
		text = append(append(text, ':'), pair.JSON...)
	}
	return append(text, '}')
}

// MarshalJSON writes the object.
func (vs Variables) MarshalJSON() ([]byte, error) { return vs.JSON(), nil }

// UnmarshalJSON is ParseVariables.
func (vs *Variables) UnmarshalJSON(json []byte) (err error) {
	*vs, err = ParseVariables(json)
	return err
}

// MaxNesting bounds the depth of a variable's value.
const MaxNesting = 256

// ParseVariables checks and splits a JSON object. Nothing and null count as an
// empty one. The result does not refer to json.
func ParseVariables(json []byte) (Variables, error) {
	json = bytes.TrimSpace(json)
	if len(json) == 0 || string(json) == "null" || string(json) == "{}" {
		return nil, nil
	}
	compact := jsontext.Value(bytes.Clone(json))
	if err := compact.Compact(jsontext.AllowDuplicateNames(false), jsontext.AllowInvalidUTF8(false)); err != nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			err = fmt.Errorf("%w, at byte %d", syntax.Err, syntax.ByteOffset) // without the library's name
		}
		return nil, fmt.Errorf("variables are not valid JSON: %w", err)
	}
	if compact.Kind() != '{' {
		return nil, fmt.Errorf("variables must be a JSON object, but they are %.40s", compact)
	}
	var variables Variables
	err := members(compact, func(name string, value []byte) error {
		if name == "" {
			return errors.New("a variable's name must not be empty")
		}
		if tooDeep(value) {
			return fmt.Errorf("variable %q is nested deeper than the limit of %d (MaxNesting)", name, MaxNesting)
		}
		variables = append(variables, Pair{name, value})
		return nil
	})
	return variables, err
}

func splitList(json []byte) ([][]byte, bool) {
	if len(json) == 0 || json[0] != '[' {
		return nil, false
	}
	var items [][]byte
	err := members(json, func(_ string, value []byte) error {
		items = append(items, value)
		return nil
	})
	return items, err == nil
}

// reader is pooled because a decoder is costly next to a small payload.
type reader struct {
	jsontext.Decoder
	buffer bytes.Buffer
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func read(json []byte) *reader {
	r := readers.Get().(*reader)
	r.buffer = *bytes.NewBuffer(json)
	r.Reset(&r.buffer, jsontext.AllowDuplicateNames(true))
	return r
}

// members visits the members of a compact object or list. The values are parts of json.
func members(json []byte, visit func(name string, value []byte) error) error {
	r := read(json)
	defer readers.Put(r)
	if _, err := r.ReadToken(); err != nil {
		return err
	}
	for r.PeekKind() != '}' && r.PeekKind() != ']' {
		name := ""
		if json[0] == '{' {
			token, err := r.ReadToken()
			if err != nil {
				return err
			}
			name = token.String()
		}
		value, err := r.ReadValue()
		if err != nil {
			return err
		}
		end := int(r.InputOffset())
		if err := visit(name, json[end-len(value):end:end]); err != nil {
			return err
		}
	}
	return nil
}

func tooDeep(json []byte) bool {
	if len(json) <= 2*MaxNesting || bytes.Count(json, []byte("["))+bytes.Count(json, []byte("{")) <= MaxNesting {
		return false
	}
	r := read(json)
	defer readers.Put(r)
	for r.StackDepth() <= MaxNesting {
		if _, err := r.ReadToken(); err != nil {
			return false
		}
	}
	return true
}
