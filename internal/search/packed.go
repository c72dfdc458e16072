package search

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Under load most instances have ended before they are first indexed, and most take one of a few
// paths. Their plain rows of belay_element, belay_job and belay_variable are packed: what differs is in one
// row of belay_packed, and the rest in the steps of a path. Each is either packed or in its table.
//
// So whatever reads completed elements or jobs, or variables, must read both. No index serves the keys of packed
// rows, but they lie in their instance's first block, and its key leads to them.

// stepKind is stored.
type stepKind int64

const (
	elementStep stepKind = iota
	jobStep
	variableStep
)

// packedRows gives the query that stands in for a table. In its columns and its condition, #0 to #3 are the step's numbers.
func packedRows(kind stepKind, columns, condition string) string {
	number := func(n int) string {
		return fmt.Sprintf("CAST(substr(p.numbers, CAST((s.place + %d) * p.width + 1 AS INTEGER), CAST(p.width AS INTEGER)) AS INTEGER)", n)
	}
	query := fmt.Sprintf("(SELECT p.key + s.step AS key, p.key AS instance, s.node, %d AS state, %s FROM belay_packed p CROSS JOIN belay_path_step s WHERE s.path = p.path AND %s)",
		completed, columns, and(plain("s.kind = %d", kind), Statement{SQL: condition}).SQL)
	return strings.NewReplacer("#0", number(0), "#1", number(1), "#2", number(2), "#3", number(3)).Replace(query)
}

var (
	packedElements = packedRows(elementStep, "p.key + s.owner AS scope, s.via, p.began + #0 AS started, p.began + #1 AS ended", "")
	packedJobs     = packedRows(jobStep, `p.key + s.owner AS element, s.name AS type, s.retries, p.began + #0 AS created, p.began + #1 AS updated,
		substr(p.workers, #2 + 1, #3) AS worker, 1 AS ended, 0 AS kind, CAST(NULL AS BIGINT) AS deadline, CAST(NULL AS BIGINT) AS denied,
		CAST(NULL AS TEXT) AS event, CAST(NULL AS TEXT) AS headers, CAST(NULL AS TEXT) AS error_code, CAST(NULL AS TEXT) AS error_message, CAST(NULL AS TEXT) AS denied_reason`, "")
	// A path has a step for each variable, so that paths do not differ by values. That of one with a row of its own has no length.
	packedVariables = packedRows(variableStep, `p.key + s.owner AS scope, s.name, substr(p.variables, #0 + 1, #1) AS value,
		nullif(substr(p.variables, #0 + #1 + 1, #2), '') AS fingerprint, CAST(NULL AS BIGINT) AS size`, "#1 > 0")

	packedOf = map[string]string{"belay_element": packedElements, "belay_job": packedJobs, "belay_variable": packedVariables}
)

// packedWithKey is the condition for the packed row, called alias, with a key.
func packedWithKey(alias, key string) string {
	return fmt.Sprintf("%[1]s.instance = %[2]s / %[3]d * %[3]d AND %[1]s.key = %[2]s", alias, key, state.BlockSize)
}

// scopeOf is the key of the scope of an element, or NULL.
func scopeOf(key string) string {
	return fmt.Sprintf("coalesce((SELECT scope FROM belay_element WHERE key = %s), (SELECT scope FROM %s e WHERE %s))", key, packedElements, packedWithKey("e", key))
}

// nearElements selects columns of the elements within a block of an instance's key. The tally has the others.
func nearElements(columns string, instance Statement) Statement {
	return compose("SELECT "+columns+" FROM belay_element t WHERE %s UNION ALL SELECT "+columns+" FROM "+packedElements+" t WHERE t.instance = %s",
		withinBlock("t", "instance", instance), instance)
}

// keysInBlock lists the SQL of the fields whose values lie in a packed row's block.
var keysInBlock = []string{"t.key", "t.scope", "t.element", "t.instance", rootOfRow}

// packedSelection is the selection among the packed rows, if the kind has any.
func (t Tables) packedSelection(s shape, filter api.Filter, shown Statement) (*selection, error) {
	if s.table = packedOf[s.table]; s.table == "" {
		return nil, nil
	}
	c := &compiler{shape: s, postgres: t.conn.DB().Postgres, isPacked: true}
	tests, others, err := c.split(filter)
	return &selection{shape: s, where: and(append(others, Statement{SQL: s.onlyPacked}, shown, c.all(tests))...), branches: []Statement{always}}, err
}

// instancesFor is a condition on the instance that follows from a test of one of keysInBlock.
func instancesFor(operator api.Operator, keys []any) Statement {
	blocks := make([]any, len(keys))
	for i, key := range keys {
		blocks[i] = int64(state.Key(key.(int64)).Block())
	}
	switch operator {
	case api.Eq, api.OneOf:
		return oneOf(plain("t.instance"), slices.Compact(blocks))
	case api.Gt, api.Gte:
		return plain("t.instance >= %d", blocks[0])
	case api.Lt, api.Lte:
		return plain("t.instance <= %d", blocks[0])
	}
	return always
}

// forPacked has a window that is in the order of keys go by the instance first, which comes to the same.
func (w window) forPacked() window {
	if len(w.order) > 1 {
		return w
	}
	operator := api.Gt
	if w.order[0].descending {
		operator = api.Lt
	}
	if w.start.SQL != "" {
		w.start = and(instancesFor(operator, w.start.Args), w.start)
	}
	w.firstBy = "t.instance " + direction(w.order[0].descending) + ", "
	return w
}

// unpack gives rows to the variables with a name, of the packed instances in a range of keys.
func (t Tables) unpack(name string, after, end int64) error {
	// The lock keeps the rows from outliving an instance that another node is deleting.
	if _, err := sqldb.Column[int64](t.conn, `SELECT key FROM belay_packed WHERE key > ? AND key <= ?`+t.conn.DB().ForUpdate(false), after, end); err != nil {
		return err
	}
	const columns = "key, instance, scope, name, value, fingerprint"
	err := t.conn.Exec(`INSERT INTO belay_variable (`+columns+`) SELECT `+columns+` FROM `+packedVariables+` t WHERE instance > ? AND instance <= ? AND name = ?`, after, end, name)
	if err != nil {
		return err
	}
	cleared := map[int64]string{}
	err = t.conn.Query(`SELECT p.key, p.numbers, p.width, s.place FROM belay_packed p CROSS JOIN belay_path_step s
		WHERE p.key > ? AND p.key <= ? AND s.path = p.path AND s.kind = ? AND s.name = ?`, sqldb.Args(after, end, variableStep, name), func(scan sqldb.Scan) error {
		var key int64
		var numbers string
		var width, place int
		if err := scan(&key, &numbers, &width, &place); err != nil {
			return err
		}
		numbers, length := cmp.Or(cleared[key], numbers), (place+1)*width // several scopes may have the name
		cleared[key] = numbers[:length] + strings.Repeat("0", width) + numbers[length+width:]
		return nil
	})
	if err != nil {
		return err
	}
	changes := sqldb.Update("belay_packed", sqldb.Field{Name: "numbers", Type: sqldb.Text}, sqldb.Field{Name: "key", Type: sqldb.Integer})
	for _, key := range slices.Sorted(maps.Keys(cleared)) {
		changes.Add(cleared[key], key)
	}
	return changes.Flush(t.conn)
}
