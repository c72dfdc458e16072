package engine

import (
	standard "encoding/json"
	"errors"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// VariablesOf makes variables from a struct or a map, by its JSON form. Nil gives none.
func VariablesOf(value any) (Variables, error) {
	text, err := json.Marshal(value, valueOptions)
	if err != nil {
		return nil, refuse(InvalidArgument, "the value cannot be made into variables: %v", err)
	}
	return ParseVariables(text)
}

// DecodeVariables fills the struct or map that into points to. Names match
// exactly. A number that goes into an interface is a json.Number, with all its digits.
func DecodeVariables(variables Variables, into any) error {
	if err := json.Unmarshal(variables.JSON(), into, valueOptions); err != nil {
		return refuse(InvalidArgument, "the variables do not fit the Go type: %v", err)
	}
	return nil
}

// Decode is DecodeVariables for the result's variables.
func (r Result) Decode(into any) error { return DecodeVariables(r.Variables, into) }

// valueOptions keeps what users know from encoding/json: omitempty and Number.
var valueOptions = json.JoinOptions(
	json.Deterministic(true),
	jsonv1.OmitEmptyWithLegacySemantics(true),
	json.WithMarshalers(json.MarshalFunc(func(n standard.Number) ([]byte, error) { return standard.Marshal(n) })),
	json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFunc(func(text []byte, n *standard.Number) error { return standard.Unmarshal(text, n) }),
		json.UnmarshalFromFunc(keepDigits),
	)),
)

func keepDigits(decoder *jsontext.Decoder, into *any) error {
	if decoder.PeekKind() != '0' {
		return errors.ErrUnsupported // decode it as usual
	}
	digits, err := decoder.ReadValue()
	*into = standard.Number(digits)
	return err
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func holdsVariables(t reflect.Type) bool {
	kind := pointee(t).Kind()
	return kind == reflect.Struct || kind == reflect.Map || kind == reflect.Interface || decodesItself(t)
}

func decodesItself(t reflect.Type) bool {
	t = reflect.PointerTo(pointee(t))
	return t.Implements(reflect.TypeFor[json.Unmarshaler]()) || t.Implements(reflect.TypeFor[json.UnmarshalerFrom]())
}

// variablesToFetch names the variables that a type can take, or none if it can take any.
func variablesToFetch(t reflect.Type) []string {
	if pointee(t).Kind() != reflect.Struct || decodesItself(t) {
		return nil
	}
	// No variable has the empty name, so a struct without fields gets none rather than all.
	names := []string{""}
	for _, field := range reflect.VisibleFields(pointee(t)) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case strings.Contains(options, "embed") || strings.Contains(options, "case:ignore"):
			return nil
		case name != "" && name != "-":
			names = append(names, name)
		case name == "" && field.IsExported():
			names = append(names, field.Name)
		}
	}
	return names
}
