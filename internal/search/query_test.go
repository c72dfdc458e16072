package search

import (
	"errors"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sqldb"
)

// FuzzQuery checks that a body is either refused as the caller's fault or runs, and that writing it loses nothing.
func FuzzQuery(f *testing.F) {
	for _, body := range []string{
		`null`, `{"filter":{"state":{"$in":[]},"tags":["a"],"endDate":null},"sort":[{"field":"state","order":"DESC"}],"page":{"limit":1,"from":2}}`,
		`{"filter":{"$or":[{"businessId":{"$like":"a\\"}},{}],"variables":[{"name":"n","value":{"$neq":"1","$exists":false}}]}}`,
		`{"page":{"after":"WyIxIl0="}}`, `{"filter":{"state":{"$near":1}}}`, `{"filter":[]}`,
	} {
		f.Add([]byte(body))
	}
	db, err := sqldb.OpenMemory()
	must(f, err)
	createTables(f, db)
	f.Fuzz(func(t *testing.T, body []byte) {
		var q, again api.Query
		err := q.UnmarshalJSON(body)
		if err == nil {
			err = db.Read(t.Context(), func(c *sqldb.Conn) error {
				_, err := ProcessInstances.Search(On(c), q)
				return err
			})
		}
		if refusal, ok := errors.AsType[*api.Error](err); ok && refusal.Code == api.InvalidArgument {
			return
		}
		must(t, err)
		written, err := json.Marshal(q)
		must(t, err)
		must(t, again.UnmarshalJSON(written))
		rewritten, err := json.Marshal(again)
		if must(t, err); string(written) != string(rewritten) || len(again.Filter) == 0 && len(q.Filter) > 0 {
			t.Errorf("%s became %s and then %s", body, written, rewritten)
		}
	})
}
