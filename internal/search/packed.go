package search

import (
	"fmt"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
)

// Under load most instances have ended before they are first indexed, and most take one of a few
// paths. Their plain rows of belay_element and belay_job are packed: what differs is in one row of
// belay_packed, and the rest in the steps of a path. Each element and job is either packed or in its table.
//
// So whatever reads completed elements or jobs must read both. No index serves the keys of packed
// rows, but they lie in their instance's first block, and its key leads to them.

// packedRows gives the query that stands in for a table, with its columns. Its first two numbers are times.
func packedRows(isJob int, columns string) string {
	number := func(n int) string {
		return fmt.Sprintf("CAST(substr(p.numbers, CAST((s.place + %d) * p.width + 1 AS INTEGER), CAST(p.width AS INTEGER)) AS INTEGER)", n)
	}
	columns = strings.NewReplacer("#0", number(0), "#1", number(1), "#2", number(2), "#3", number(3)).Replace(columns)
	return fmt.Sprintf("(SELECT p.key + s.step AS key, p.key AS instance, s.node, %d AS state, %s FROM belay_packed p CROSS JOIN belay_path_step s WHERE s.path = p.path AND s.is_job = %d)",
		completed, columns, isJob)
}

var (
	packedElements = packedRows(0, "p.key + s.owner AS scope, s.via, p.began + #0 AS started, p.began + #1 AS ended")
	packedJobs     = packedRows(1, `p.key + s.owner AS element, s.type, s.retries, p.began + #0 AS created, p.began + #1 AS updated,
		substr(p.workers, #2 + 1, #3) AS worker, 1 AS ended, 0 AS kind, CAST(NULL AS BIGINT) AS deadline, CAST(NULL AS BIGINT) AS denied,
		CAST(NULL AS TEXT) AS event, CAST(NULL AS TEXT) AS headers, CAST(NULL AS TEXT) AS error_code, CAST(NULL AS TEXT) AS error_message, CAST(NULL AS TEXT) AS denied_reason`)

	packedOf = map[string]string{"belay_element": packedElements, "belay_job": packedJobs}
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
	return &selection{shape: s, where: and(append(others, shown, c.all(tests))...), branches: []Statement{always}}, err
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
