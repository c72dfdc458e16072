package search

import (
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
)

// Tenant is the one tenant, by the name that Camunda's clients know.
const Tenant = "<default>"

type valueType uint8

const (
	keyType valueType = iota
	numberType
	timeType
	flagType
	textType
	// enumType is stored as an index into field.names.
	enumType
	// listType is a JSON list of text. A test holds if it holds for any item.
	listType
	// variablesType tests the variables that field.sql owns.
	variablesType
)

func (t valueType) operators() []api.Operator {
	switch t {
	case keyType, numberType, timeType:
		return []api.Operator{api.Eq, api.Neq, api.Exists, api.OneOf, api.NoneOf, api.Gt, api.Gte, api.Lt, api.Lte}
	case flagType:
		return []api.Operator{api.Eq, api.Neq, api.Exists}
	case listType:
		return []api.Operator{api.Eq, api.Neq, api.Exists, api.OneOf, api.NoneOf, api.Like, api.HasAll}
	}
	return []api.Operator{api.Eq, api.Neq, api.Exists, api.OneOf, api.NoneOf, api.Like}
}

// field is something that a search can show, test or sort by. Its SQL calls the searched table t.
type field struct {
	// name is empty for a field that is only shown, and into is nil for one that is not.
	name, sql string
	into      sql.Scanner
	typ       valueType
	nullable  bool
	// names lists the values of an enum. Those in never are Camunda's and do not occur in Belay.
	names, never []string
	// owner is the column of t by which withinBlock and beyondBlock find rows; for
	// variablesType, that of the variables.
	owner string
	// narrow gives a condition that follows from the field being equal to a
	// value, and that an index can serve. It may be empty.
	narrow func(value any) string
	// isOnlyNarrow is set if narrow is the whole test, and there is no sql.
	isOnlyNarrow bool
	// of is set for a field of other rows, any of which may pass the test.
	of *relation
	// equalBy is set for a variable's JSON. It is the SQL of its fingerprint, by which it is equal to another.
	equalBy string
	// ofDefinition is set if the value depends only on the row of definition, d.
	ofDefinition bool
}

// relation is the rows, called r, that belong to the searched one.
type relation struct {
	from string
	// isBusy is set if withinBlock and beyondBlock find them, as they have no index by instance.
	isBusy bool
	// packed is from for those of them that are packed, if any can be.
	packed string
	// isRare is set if they are better searched first, as most instances have none.
	isRare bool
}

type scanner func(value any) error

func (s scanner) Scan(value any) error { return s(value) }

// convert reads a column through a function, which gets the zero value for NULL.
func convert[S, T any](into *T, to func(S) T) sql.Scanner {
	if into == nil {
		return nil
	}
	return scanner(func(value any) error {
		var stored sql.Null[S]
		err := stored.Scan(value)
		*into = to(stored.V)
		return err
	})
}

func key(name, sql string, into *state.Key) field {
	return field{name: name, sql: sql, typ: keyType, into: convert(into, func(n int64) state.Key { return state.Key(n) })}
}

func number(name, sql string, into *int) field {
	return field{name: name, sql: sql, typ: numberType, into: convert(into, func(n int64) int { return int(n) })}
}

func date(name, sql string, into *time.Time) field {
	return field{name: name, sql: sql, typ: timeType, into: timeScanner(into)}
}

func timeScanner(into *time.Time) sql.Scanner {
	if into == nil {
		return nil
	}
	return scanner(func(value any) error {
		if millis, ok := value.(int64); ok {
			*into = time.UnixMilli(millis).UTC()
		} else {
			*into = time.Time{}
		}
		return nil
	})
}

func flag(name, sql string, into *bool) field {
	return field{name: name, sql: sql, typ: flagType, into: convert(into, func(n int64) bool { return n != 0 })}
}

// is turns a condition into a flag.
func is(condition string) string { return "CASE WHEN " + condition + " THEN 1 ELSE 0 END" }

func text(name, sql string, into *string) field {
	return field{name: name, sql: sql, typ: textType, into: convert(into, func(s string) string { return s })}
}

func enum(name, sql string, into *string, names []string, never ...string) field {
	return field{name: name, sql: sql, typ: enumType, names: names, never: never, into: convert(into, func(n int64) string { return names[n] })}
}

func list(name, sql string, into *[]string) field {
	return field{name: name, sql: sql, typ: listType, nullable: true, into: convert(into, decode[[]string])}
}

// decode reads what encode wrote.
func decode[T any](text string) (value T) {
	if text != "" {
		_ = json.Unmarshal([]byte(text), &value, jsontext.AllowDuplicateNames(true))
	}
	return value
}

func variables(name, ownerColumn, owner string) field {
	return field{name: name, sql: owner, typ: variablesType, owner: ownerColumn}
}

func jsonValue(name, alias string, into *string) field {
	f := text(name, alias+".value", into)
	f.equalBy = fmt.Sprintf("coalesce(%[1]s.fingerprint, %[1]s.value)", alias)
	return f
}

func tenant() field { return text("tenantId", "CAST('"+Tenant+"' AS TEXT)", nil) }

func (f field) optional() field {
	f.nullable = true
	return f
}

func (f field) owning() field {
	f.owner = strings.TrimPrefix(f.sql, "t.")
	return f
}

func (f field) narrowed(narrow func(value any) string) field {
	f.narrow = narrow
	return f
}

func (f field) in(r *relation) field {
	f.of = r
	return f
}

// named is the SQL of an enum's name.
func (f field) named() string {
	sql := "CASE " + f.sql
	for i, name := range f.names {
		sql += fmt.Sprintf(" WHEN %d THEN '%s'", i, name)
	}
	return sql + " END"
}

// maxNumber keeps sums with a caller's numbers from overflowing. No stored number is near it.
const maxNumber = 1 << 62

// parse turns a value of a condition into an int64 or a string.
func (f field) parse(value jsontext.Value, operator api.Operator) (any, error) {
	given := string(value)
	if value.Kind() == '"' {
		unquoted, _ := jsontext.AppendUnquote(nil, value) // it was checked when it was read
		given = string(unquoted)
	}
	var expected string
	isJSON := f.equalBy != "" || f.typ == variablesType
	switch {
	case isJSON && operator == api.Like:
		return Unescaped(given), nil
	case isJSON && operator != api.Exists:
		return comparedValue(given)
	case operator == api.Like:
		return given, nil
	case operator == api.Exists || f.typ == flagType:
		expected = "true or false"
		if given == "true" || given == "false" {
			return int64(slices.Index([]string{"false", "true"}, given)), nil
		}
	case f.typ == keyType || f.typ == numberType:
		n, err := strconv.ParseInt(given, 10, 64)
		expected = "a whole number"
		if err == nil {
			return min(max(n, -maxNumber), maxNumber), nil
		}
	case f.typ == timeType:
		at, err := boundary.ParseDate(given)
		expected = "a time such as 2025-01-31T12:00:00Z"
		if err == nil {
			return at.UnixMilli(), nil
		}
	case f.typ == enumType:
		at := slices.Index(slices.Concat(f.names, f.never), given)
		expected = "one of " + strings.Join(f.names, ", ")
		if at >= 0 {
			return int64(at), nil
		}
	default:
		return given, nil
	}
	return nil, refuse.Invalid("the value for %s must be %s, but it is %.60q", f.name, expected, given)
}
