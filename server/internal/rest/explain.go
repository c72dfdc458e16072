package rest

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/internal/refuse"
)

// explainJSON words a decoding error by the caller's fields, not by Go's types.
func explainJSON(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return refuse.Invalid("%s is not valid JSON: %v, at byte %d", place(syntax.JSONPointer), syntax.Err, syntax.ByteOffset)
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	switch {
	case !ok:
		return refuse.Invalid("the body is not valid JSON: %v", err)
	case errors.Is(err, json.ErrUnknownName):
		return refuse.Invalid("%s is unknown%s", place(semantic.JSONPointer), choices(fieldNames(semantic.GoType)))
	case errors.Is(err, strconv.ErrRange):
		return refuse.Invalid("%s is out of range", place(semantic.JSONPointer))
	case semantic.Err != nil && !errors.Is(err, strconv.ErrSyntax):
		return refuse.Invalid("%s: %v", place(semantic.JSONPointer), semantic.Err)
	}
	return refuse.Invalid("%s must be %s", place(semantic.JSONPointer), typeInWords(semantic.GoType))
}

func place(pointer jsontext.Pointer) string {
	if pointer == "" {
		return "the body"
	}
	return fmt.Sprintf("the field %.200q", strings.ReplaceAll(string(pointer[1:]), "/", "."))
}

func fieldNames(t reflect.Type) (names []string) {
	if t == nil || t.Kind() != reflect.Struct {
		return nil
	}
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func typeInWords(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	case reflect.Slice:
		return "a list"
	case reflect.Struct, reflect.Map:
		return "an object"
	}
	return "a whole number"
}
