package handlers

import (
	standard "encoding/json"
	"errors"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
)

// ValueOptions keeps what users know from encoding/json: omitempty and Number.
var ValueOptions = json.JoinOptions(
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

// HoldsVariables reports whether the members of a type can be variables.
func HoldsVariables(t reflect.Type) bool {
	kind := pointee(t).Kind()
	return kind == reflect.Struct || kind == reflect.Map || kind == reflect.Interface || decodesItself(t)
}

func decodesItself(t reflect.Type) bool {
	t = reflect.PointerTo(pointee(t))
	return t.Implements(reflect.TypeFor[json.Unmarshaler]()) || t.Implements(reflect.TypeFor[json.UnmarshalerFrom]())
}

// VariablesToFetch names the variables that a type can take, or none if it can take any.
func VariablesToFetch(t reflect.Type) []string {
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
