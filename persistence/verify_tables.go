package persistence

import (
	"fmt"
	"hash/crc32"
	"strings"

	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// derivedRows is a table that follows from history. format describes a row of the query.
type derivedRows struct{ query, format string }

var (
	rootRows         = derivedRows{`SELECT key, version FROM belay_root`, "root row of instance %d at version %d"}
	snapshotRows     = derivedRows{`SELECT root, ` + storedRecords + ` FROM belay_snapshot`, "snapshot of instance %d with checksum %08x"}
	offerRows        = derivedRows{`SELECT key, type, worker FROM belay_offer`, "offer of job %d with type %q for worker %q"}
	subscriptionRows = derivedRows{`SELECT key, topic, process FROM belay_subscription`, "subscription %d to topic %q for process %q"}
	startLockRows    = derivedRows{`SELECT process, correlation_key FROM belay_start_lock`, "start lock of process %q for correlation key %q"}
)

func (d derivedRows) describe(values ...any) string {
	for i, value := range values {
		if blob, ok := value.([]byte); ok {
			values[i] = crc32.ChecksumIEEE(blob)
		}
	}
	return fmt.Sprintf(d.format, values...)
}

func describeOutline(row search.Outline) string {
	return fmt.Sprintf("search row %s %d of instance %d with state %d", row.Table, row.Key, row.Instance, row.Value)
}

func (v *verifier) countStored() error {
	for _, table := range []derivedRows{rootRows, snapshotRows, offerRows, subscriptionRows, startLockRows} {
		values := make([]any, strings.Count(table.format, "%"))
		targets := pointersTo(values)
		var records []byte
		if table == snapshotRows {
			targets[1] = &records
		}
		err := v.conn.Query(table.query, nil, func(scan sqldb.Scan) error {
			if err := scan(targets...); err != nil {
				return err
			}
			if table == snapshotRows {
				root, _ := values[0].(int64)
				values[1] = inPresentFormat(state.Key(root), records)
			}
			v.count(table.describe(values...), -1)
			return nil
		})
		if err != nil {
			return err
		}
	}
	return search.On(v.conn).Outlines(func(row search.Outline) { v.count(describeOutline(row), -1) })
}

// inPresentFormat rewrites a snapshot, since an earlier format says the same in other bytes. One that cannot be read stays as it is.
func inPresentFormat(root state.Key, snapshot []byte) []byte {
	s := state.New(root)
	if s.Replay(snapshot, nil) != nil {
		return snapshot
	}
	return s.Snapshot()
}

// pointersTo lets a row of any types be scanned into values.
func pointersTo(values []any) []any {
	pointers := make([]any, len(values))
	for i := range values {
		pointers[i] = &values[i]
	}
	return pointers
}

// brokenReferences lists queries for the keys of rows that lack what they rely on.
var brokenReferences = []struct{ finding, query string }{
	{"orphaned: key blocks of instance %d", lacking("root", "belay_key_block", "belay_history", "root = t.root") + " AND t.root NOT IN (SELECT root FROM belay_deletion)"},
	{"missing: follow-up that deletes instance %d", lacking("root", "belay_deletion", "belay_follow_up", "key = t.root")},
	{"orphaned: idempotency key of instance %d", lacking("root", "belay_created", "belay_history", "root = t.root")},
	{"orphaned: items of follow-up %d", lacking("follow_up", "belay_follow_up_item", "belay_follow_up", "key = t.follow_up")},
	{"orphaned: variables of follow-up %d", lacking("follow_up", "belay_follow_up_payload", "belay_follow_up", "key = t.follow_up")},
	{"orphaned: items of batch %d", lacking("batch", "belay_batch_item", "belay_batch", "key = t.batch")},
	{"missing: follow-up of batch %d", lacking("key", "belay_batch", "belay_follow_up", "key = t.key") + fmt.Sprintf(" AND state = %d", search.BatchActive)},
	{"missing: items of batch %d", fmt.Sprintf(`SELECT key FROM belay_batch t WHERE ended IS NULL AND state <> %d
		AND total <> (SELECT count(*) FROM belay_batch_item WHERE key >= t.first_item AND key < t.first_item + t.total)`, search.BatchLoading)},
	{"orphaned: place in line for a start lock, of the message at position %d",
		lacking("position", "belay_start_line", "belay_start_lock", "process = t.process AND correlation_key = t.correlation_key")},
	{"orphaned: blocked elements of incident %d", lacking("incident", "belay_blocked", "belay_incident", "key = t.incident AND state = 0")},
	{"missing: blocked element of incident %d", lacking("key", "belay_incident", "belay_blocked", "element = t.element AND incident = t.key") + " AND state = 0"},
	{"missing: definition %d, which has instances", lacking("definition", "belay_instance", "belay_definition", "key = t.definition")},
	{"missing: definition %d, which has start events", lacking("definition", "belay_start_event", "belay_definition", "key = t.definition AND deleted = 0")},
	{"orphaned: content of document %d", lacking("document", "belay_document_piece", "belay_document", "key = t.document")},
	{"missing: content of document %d", `SELECT key FROM belay_document t WHERE pieces <> (SELECT count(*) FROM belay_document_piece WHERE document = t.key)`},
	{"missing: document with records of instance %d", `SELECT root FROM (SELECT root, apart FROM belay_history UNION ALL SELECT root, apart FROM belay_snapshot) t
		WHERE apart IS NOT NULL AND NOT EXISTS (SELECT 1 FROM belay_document WHERE key = t.apart AND expires IS NULL) AND root NOT IN (SELECT root FROM belay_deletion)`},
	{"orphaned: document %d, which nothing names", `SELECT key FROM belay_document WHERE id IS NULL AND expires IS NULL
		EXCEPT SELECT apart FROM belay_history WHERE apart IS NOT NULL EXCEPT SELECT apart FROM belay_snapshot`},
	{"missing: the piece of a file after %d", `SELECT key FROM belay_file t WHERE next IS NOT NULL AND NOT EXISTS (SELECT 1 FROM belay_file WHERE key = t.next)
		AND NOT EXISTS (SELECT 1 FROM belay_staged)`},
	{"missing: file of definition %d", lacking("key", "belay_definition", "belay_file", "key = t.file")},
}

func lacking(column, table, other, match string) string {
	return fmt.Sprintf(`SELECT DISTINCT t.%s FROM %s t WHERE NOT EXISTS (SELECT 1 FROM %s WHERE %s)`, column, table, other, match)
}

func (v *verifier) checkReferences() error {
	for _, check := range brokenReferences {
		err := v.conn.Query(check.query, nil, func(scan sqldb.Scan) error {
			var key state.Key
			err := scan(&key)
			// A young instance has its history in the journal alone.
			if err == nil && v.journal[key] == nil {
				v.find(check.finding, key)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
