package form

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/expressions"
)

// FEEL reads 1.50 as 1.5. So the variables that a form writes are built from a second tree,
// whose leaves are the JSON that they came as, and what nobody touched keeps its digits.

func readExact(json []byte) (value, error) {
	return readExactFrom(jsontext.NewDecoder(bytes.NewBuffer(json), jsontext.AllowDuplicateNames(true)))
}

func readExactFrom(in *jsontext.Decoder) (value, error) {
	kind := in.PeekKind()
	if kind != '{' && kind != '[' {
		leaf, err := in.ReadValue()
		return leaf.Clone(), err
	}
	members, items := expressions.NewContext(), []value{}
	_, err := in.ReadToken()
	for err == nil && in.PeekKind() != '}' && in.PeekKind() != ']' {
		name := ""
		if kind == '{' {
			token, _ := in.ReadToken() // the next read gives the same error
			name = token.String()
		}
		var item value
		if item, err = readExactFrom(in); kind == '{' {
			members.Set(name, item)
		} else {
			items = append(items, item)
		}
	}
	if err == nil {
		_, err = in.ReadToken()
	}
	if kind == '{' {
		return members, err
	}
	return items, err
}

// appendExact also takes FEEL's values as leaves.
func appendExact(json []byte, v value) []byte {
	switch v := v.(type) {
	case jsontext.Value:
		return append(json, v...)
	case *object:
		json = append(json, '{')
		for name, item := range v.All() {
			json = append(appendExact(append(appendExact(json, name), ':'), item), ',')
		}
		return append(bytes.TrimSuffix(json, []byte{','}), '}')
	case []value:
		json = append(json, '[')
		for _, item := range v {
			json = append(appendExact(json, item), ',')
		}
		return append(bytes.TrimSuffix(json, []byte{','}), ']')
	}
	return append(json, encode(v)...)
}
