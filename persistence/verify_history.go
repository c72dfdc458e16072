package persistence

import (
	"database/sql"

	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// journaledRecords is the journal by root instance, which the backlog's bounds keep small.
type journaledRecords map[state.Key][]versionedRecords

type versionedRecords struct {
	version int64
	records []byte
}

func (v *verifier) readJournal() error {
	v.journal = journaledRecords{}
	return v.conn.Query(`SELECT id, entries FROM belay_journal ORDER BY id`, nil, func(scan sqldb.Scan) error {
		var id int64
		var entries []byte
		if err := scan(&id, &entries); err != nil {
			return err
		}
		err := readEntries(entries, func(root state.Key, version int64, records []byte) error {
			v.journal[root] = append(v.journal[root], versionedRecords{version, records})
			return nil
		})
		if err != nil {
			v.find("damaged: journal row %d: %v", id, err)
		}
		return nil
	})
}

// audit is one root instance while its history is replayed.
type audit struct {
	*verifier
	*state.State
	// row is as stored; its version is 0 if there is none.
	row       rootRow
	isBehind  bool
	keyBlocks int
	// version is how far the replay has come.
	version   int64
	isDamaged bool
	// outlines holds the latest search row of each entity, and waits the jobs and subscriptions that are listed.
	outlines map[state.Key]search.Outline
	waits    map[state.Entity]bool
}

func (v *verifier) newAudit(root state.Key) *audit {
	return &audit{verifier: v, State: state.New(root), outlines: map[state.Key]search.Outline{}, waits: map[state.Entity]bool{}}
}

// expectFromHistory replays one root instance after another, and counts the rows that each should have.
func (v *verifier) expectFromHistory() error {
	var a *audit
	isSaved := map[state.Key]bool{}
	err := v.conn.Query(`SELECT h.root, h.version, `+storedRecords+`, coalesce(h.indexed_to, 0), coalesce(r.version, 0), coalesce(r.indexed, 0), coalesce(r.behind, 0), coalesce(r.snapshot, 0), r.due,
			CASE WHEN h.version = r.version THEN (SELECT count(*) FROM belay_key_block k WHERE k.root = h.root) ELSE 0 END
		FROM belay_history h LEFT JOIN belay_root r ON r.key = h.root
		WHERE NOT EXISTS (SELECT 1 FROM belay_deletion d WHERE d.root = h.root) ORDER BY h.root, h.version`, nil, func(scan sqldb.Scan) error {
		var row rootRow
		var version int64
		var indexedTo state.Key
		var behind, keyBlocks int
		var records sql.RawBytes
		if err := scan(&row.key, &version, &records, &indexedTo, &row.version, &row.indexed, &behind, &row.snapshot, &row.due, &keyBlocks); err != nil {
			return err
		}
		if a == nil || a.Key() != row.key {
			if a != nil {
				a.finish()
			}
			a = v.newAudit(row.key)
			if v.journal[row.key] != nil {
				isSaved[row.key] = true
			}
		}
		a.row, a.isBehind, a.keyBlocks = row, behind == 1, keyBlocks
		a.applySaved(version, records, indexedTo)
		v.meter.count()
		return nil
	})
	if err != nil {
		return err
	}
	if a != nil {
		a.finish()
	}
	for root := range v.journal {
		if !isSaved[root] {
			v.newAudit(root).finish()
		}
	}
	return nil
}

func (a *audit) apply(version int64, records []byte) {
	if a.isDamaged {
		return
	}
	a.version = version
	err := a.Replay(records, func(record state.Record) {
		if _, isListed := listing(record.Entity); isListed {
			a.waits[record.Entity] = true
		} else {
			delete(a.waits, record.Entity)
		}
	})
	a.isDamaged = err != nil
	if a.isDamaged {
		a.find("damaged: history at version %d: %v", version, err)
	}
}

func (a *audit) applySaved(version int64, records []byte, indexedTo state.Key) {
	a.apply(version, records)
	if a.isDamaged {
		return
	}
	// An instance loses its root row, as it ends, in the commit that indexes it.
	var indexed []state.Change
	if a.row.version == 0 || version <= a.row.indexed {
		indexed = a.TakeChanges()
	} else if indexedTo != 0 {
		indexed = a.TakeChangesUpTo(indexedTo)
	}
	a.figures.Add(indexed)
	for _, change := range indexed {
		row, hasRow := search.OutlineOf(change.Entity)
		if _, repeats := change.Entity.(*state.Correlation); repeats {
			a.count(describeOutline(row), 1)
		} else if hasRow {
			a.outlines[row.Key] = row
		}
	}
	if version == a.row.snapshot {
		a.count(snapshotRows.describe(a.Key(), a.Snapshot()), 1)
	}
}

func (a *audit) finish() {
	a.Instances++
	a.expectEnding()
	for _, row := range a.outlines {
		a.count(describeOutline(row), 1)
	}
	if !a.isDamaged && !a.Ended() {
		a.count(rootRows.describe(a.Key(), a.version), 1)
		a.expectWaits()
		a.checkRootRow()
	}
	// Start locks are written in the commit itself, so they also reflect the journal.
	for _, entry := range a.journal[a.Key()] {
		if entry.version > a.version {
			a.apply(entry.version, entry.records)
		}
	}
	if a.isDamaged || a.Ended() {
		return
	}
	a.Running++
	if p := a.Root().Process; p.StartKey != "" {
		a.count(startLockRows.describe(StartSlot{p.StartedAs, p.StartKey}.args()...), 1)
	}
}

func (a *audit) expectWaits() {
	for entity := range a.waits {
		switch e := entity.(type) {
		case *state.Job:
			a.count(offerRows.describe(e.Key, sqldb.Indexable(laneOf(e)), sqldb.Indexable(e.ReservedFor)), 1)
		case *state.Subscription:
			a.count(subscriptionRows.describe(e.Key, TopicOf(e), e.ProcessID), 1)
		}
	}
}

func (a *audit) checkRootRow() {
	row := a.row
	if row.version != a.version {
		return // which the comparison of rows reports
	}
	if due, ok := a.Due(); ok && (!row.due.Valid || row.due.Int64 > due) {
		a.find("missing: due time of instance %d, which has work at %d ms and would not be woken for it", a.Key(), due)
	}
	if row.snapshot > row.indexed || row.indexed > row.version || a.isBehind != (row.indexed < row.version) {
		a.find("damaged: root row of instance %d: version %d, indexed %d, behind %t and snapshot %d do not agree", a.Key(), row.version, row.indexed, a.isBehind, row.snapshot)
	}
	blocks := map[state.Key]bool{a.Key(): true}
	for key := range a.outlines {
		blocks[key.Block()] = true
	}
	if a.keyBlocks < len(blocks)-1 {
		a.find("missing: key blocks of instance %d, which has %d and uses %d", a.Key(), a.keyBlocks, len(blocks)-1)
	}
}
