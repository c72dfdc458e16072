package search

import (
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sqldb"
)

const (
	// maxListedOwners is how many keys are written into a statement, where no planner can misjudge their number.
	maxListedOwners = 500
	// maxLookedUp is where a value is so common that reading in order fills a page sooner.
	maxLookedUp = 50_000
)

// lookup is a test for a variable's value that an index may serve.
type lookup struct {
	// column, of the searched table, is among the owners, which is a column of the variables.
	column, owner string
	name          string
	values        []any
}

func (t test) isForValues() bool {
	return (t.operator == api.Eq || t.operator == api.OneOf) && len(t.values) > 0
}

// wantedName is the one name that a search for variables asks for, if it does.
func wantedName(s shape, tests []test) (string, bool) {
	at := slices.IndexFunc(tests, func(t test) bool { return t.name == "name" && t.operator == api.Eq })
	if at < 0 || s.table != "belay_variable" {
		return "", false
	}
	return tests[at].values[0].(string), true
}

func (t Tables) isForIndexedName(s shape, tests []test) (bool, error) {
	if name, isNamed := wantedName(s, tests); isNamed {
		return t.isIndexed(name)
	}
	return false, nil
}

func (t Tables) isIndexed(name string) (bool, error) {
	return t.conn.Row(`SELECT state FROM belay_variable_index WHERE name = ? AND state = ?`, sqldb.Args(name, ready), new(int64))
}

func lookupsIn(s shape, tests []test) (lookups []lookup) {
	name, isNamed := wantedName(s, tests)
	for _, t := range tests {
		switch {
		case !t.isForValues():
		case t.typ == variablesType:
			lookups = append(lookups, lookup{t.sql, t.owner, t.variable, t.values})
		case isNamed && t.equalBy != "":
			lookups = append(lookups, lookup{"t.key", "key", name, t.values})
		}
	}
	return lookups
}

// byValue finds the test for which an index has the fewest rows. It gives a column, and a condition on that which
// follows from the test, or nothing. The test itself must still be made, since different values may share a hash.
func (t Tables) byValue(s shape, tests []test) (column string, condition Statement, _ error) {
	fewest := maxLookedUp
	for _, l := range lookupsIn(s, tests) {
		isReady, err := t.isIndexed(l.name)
		if err != nil {
			return "", Statement{}, err
		} else if !isReady {
			continue
		}
		hashes := make([]any, len(l.values))
		for i, value := range l.values {
			hashes[i] = valueHash(l.name, value.(string))
		}
		owners := compose("SELECT "+l.owner+" FROM belay_variable WHERE %s", oneOf(plain("value_hash"), hashes))
		var count int
		if _, err := t.conn.Row("SELECT count(*) FROM ("+owners.SQL+" LIMIT ?) found", sqldb.Args(fewest), &count); err != nil {
			return "", Statement{}, err
		} else if count == fewest {
			continue
		}
		if fewest, column, condition = count, l.column, compose(l.column+" IN (%s)", owners); count <= maxListedOwners {
			keys, err := sqldb.Column[any](t.conn, owners.SQL)
			return column, oneOf(plain("%s", column), keys), err
		}
	}
	return column, condition, nil
}
