package api

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/internal/jsonparts"
)

// Pair is a name and its value, as compact JSON.
type Pair struct {
	Name string
	JSON []byte
}

// Variables is a JSON object, split into its members. It reads and writes itself
// as JSON, and keeps numbers exactly as they were written. The engine refuses
// one that ParseVariables would not have made.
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
// empty one. Text loses the escapes that JSON does not need, and half a surrogate
// pair becomes U+FFFD. The result does not refer to json.
func ParseVariables(json []byte) (Variables, error) {
	json = bytes.TrimSpace(json)
	if len(json) == 0 || string(json) == "null" || string(json) == "{}" {
		return nil, nil
	}
	compact, err := appendCompact(make([]byte, 0, len(json)), json)
	if err != nil {
		return nil, fmt.Errorf("variables are not valid JSON: %w", err)
	}
	if compact[0] != '{' {
		return nil, fmt.Errorf("variables must be a JSON object, but they are %.40s", compact)
	}
	var variables Variables
	err = jsonparts.Members(compact, func(name string, value []byte) error {
		variables = append(variables, Pair{name, value})
		return checkPair(name, value)
	})
	return variables, err
}

// Checked gives a compact copy, or the reason why ParseVariables would not have made these variables.
func (vs Variables) Checked() (Variables, error) {
	checked, all := make(Variables, len(vs)), make([]byte, 0, vs.Size())
	seen := make(map[string]bool)
	for i, pair := range vs {
		from := len(all)
		var err error
		if all, err = appendCompact(all, pair.JSON); err != nil {
			return nil, fmt.Errorf("variable %.100q is not valid JSON: %w", pair.Name, err)
		}
		checked[i] = Pair{pair.Name, slices.Clip(all[from:])}
		if err := checkPair(pair.Name, checked[i].JSON); err != nil {
			return nil, err
		}
		if seen[pair.Name] {
			return nil, fmt.Errorf("variable %.100q is given twice", pair.Name)
		}
		seen[pair.Name] = true
	}
	return checked, nil
}

func appendCompact(to, json []byte) ([]byte, error) {
	if jsonparts.IsPlain(json) {
		return append(to, json...), nil
	}
	// In valid UTF-8, all that AllowInvalidUTF8 lets pass is the escape for half a surrogate pair.
	to, err := jsontext.AppendFormat(to, json, jsontext.AllowInvalidUTF8(utf8.Valid(json)))
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		err = fmt.Errorf("%w, at byte %d", syntax.Err, syntax.ByteOffset) // without the library's name
	}
	return to, err
}

func checkPair(name string, value []byte) error {
	switch {
	case name == "":
		return errors.New("a variable's name must not be empty")
	case !utf8.ValidString(name):
		return fmt.Errorf("the name of variable %.100q is not valid UTF-8", name)
	case jsonparts.DeeperThan(value, MaxNesting):
		return fmt.Errorf("variable %q is nested deeper than the limit of %d (MaxNesting)", name, MaxNesting)
	}
	return nil
}
