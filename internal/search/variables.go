package search

import (
	"fmt"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Variables searches for variables.
var Variables = Kind[api.Variable]{func(v *api.Variable) shape {
	return shape{
		singular: "variable", plural: "variables", table: "belay_variable", joins: instanceJoin,
		fields: append([]field{
			key("variableKey", "t.key", &v.Key),
			key("scopeKey", "t.scope", &v.ScopeKey).owning(),
			text("name", "t.name", &v.Name),
			jsonValue("value", "t", &v.Value),
			flag("isTruncated", is("t.size IS NOT NULL"), &v.IsTruncated),
			number("", "t.size", &v.Size),
		}, instanceFields("belay_variable", &v.RootKey, &v.InstanceKey)...),
		finish: func() { v.Size = max(v.Size, len(v.Value)) },
	}
}}

// VariablesAround is the variables of an element or instance and of the scopes
// around it. With visible set, one that an inner scope hides is left out.
func (t Tables) VariablesAround(element state.Key, visible bool) (Kind[api.Variable], error) {
	scopes, err := t.scopes(element)
	if err != nil {
		return Variables, err
	}
	inRows := "t.key IN (" + ownedKeys("belay_variable", "scope", "VALUES ("+numbers(scopes, "), (")+")") + ")"
	inPacked := fmt.Sprintf("t.instance = %d AND t.scope IN (%s)", scopes[len(scopes)-1], numbers(scopes, ", "))
	if visible {
		// An inner scope has the higher key.
		inRows = fmt.Sprintf(`t.key IN (SELECT key FROM (SELECT key, rank() OVER (PARTITION BY name ORDER BY scope DESC) AS depth FROM (
			SELECT key, name, scope FROM belay_variable t WHERE %s UNION ALL SELECT key, name, scope FROM %s t WHERE %s) around) ranked WHERE depth = 1)`,
			inRows, packedVariables, inPacked)
		inPacked += " AND " + inRows
	}
	return Kind[api.Variable]{func(v *api.Variable) shape {
		s := Variables.describe(v)
		s.only, s.onlyPacked = inRows, inPacked
		return s
	}}, nil
}

// scopes lists an element and all around it, up to its process instance.
func (t Tables) scopes(element state.Key) ([]any, error) {
	scopes := []any{int64(element)}
	for at := element; ; scopes = append(scopes, int64(at)) {
		found, err := t.conn.Row(`SELECT scope FROM (SELECT `+scopeOf("at")+` AS scope FROM (SELECT CAST(? AS BIGINT) AS at) given) found WHERE scope IS NOT NULL`, sqldb.Args(at), &at)
		if err != nil {
			return nil, err
		}
		if !found {
			return scopes, t.require("belay_instance", at, "element instance")
		}
	}
}

// require returns a NOT_FOUND error unless a table has a row with the key.
func (t Tables) require(table string, key state.Key, what string) error {
	query := `SELECT key FROM ` + table + ` t WHERE key = ?`
	if table == "belay_instance" {
		query += ` AND NOT EXISTS (SELECT 1 FROM belay_deletion d WHERE d.root = coalesce(t.root, t.key))`
	}
	found, err := t.conn.Row(query, sqldb.Args(key), new(int64))
	if err == nil && !found {
		return notFound(what, key)
	}
	return err
}
