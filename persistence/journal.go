package persistence

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// journal makes a SQLite commit durable with one row, however many instances it
// changed. The row is a list of entries: the root's key, its new version and
// the length of its records, each as a varint, and then the records.
type journal struct {
	isReplayed bool
	// The table holds the rows from firstID to just before nextID.
	firstID, nextID int64
	buffer          []byte
}

// maxJournaledBytes is the size from which records go straight to history, and are not written twice.
const maxJournaledBytes = 64 << 10

func (tx *Tx) writeJournal() error {
	j := &tx.store.journal
	var large []*Instance
	entries := j.buffer[:0]
	for _, in := range tx.changed {
		switch records := in.unsaved[in.journaled:]; {
		case len(records) > maxJournaledBytes:
			large = append(large, in)
		case len(records) > 0:
			entries = binary.AppendUvarint(entries, uint64(in.Key()))
			entries = binary.AppendUvarint(entries, uint64(in.version))
			entries = binary.AppendUvarint(entries, uint64(len(records)))
			entries = append(entries, records...)
			in.journaled = len(in.unsaved)
		}
	}
	if err := tx.write(large, true); err != nil || len(entries) == 0 {
		return err
	}
	if cap(entries) <= maxBacklogBytes {
		j.buffer = entries
	}
	j.nextID++
	return tx.conn.Exec(`INSERT INTO belay_journal (id, entries) VALUES (?, ?)`, j.nextID-1, entries)
}

// trimJournal deletes the rows that hold only saved records.
func (tx *Tx) trimJournal() error {
	j := &tx.store.journal
	keep := j.nextID
	if oldest := tx.store.backlog.oldest(); oldest != nil {
		keep = oldest.journalID
	}
	if keep <= j.firstID {
		return nil
	}
	j.firstID = keep
	return tx.conn.Exec(`DELETE FROM belay_journal WHERE id < ?`, keep)
}

// replayJournal brings back into memory what was committed and not yet saved.
func (tx *Tx) replayJournal() error {
	j := &tx.store.journal
	type row struct {
		id      int64
		entries []byte
	}
	var rows []row
	err := tx.conn.Query(`SELECT id, entries FROM belay_journal ORDER BY id`, nil, func(scan sqldb.Scan) error {
		rows = append(rows, row{})
		return scan(&rows[len(rows)-1].id, &rows[len(rows)-1].entries)
	})
	if err != nil {
		return err
	}
	saved := map[state.Key]int64{}
	for i, row := range rows {
		j.nextID = row.id
		if i == 0 {
			j.firstID = row.id
		}
		if err := tx.replayEntries(row.entries, saved); err != nil {
			return fmt.Errorf("journal row %d: %w", row.id, err)
		}
		j.nextID++
	}
	j.isReplayed = true
	return nil
}

// readEntries takes a row of the journal apart.
func readEntries(entries []byte, visit func(root state.Key, version int64, records []byte) error) error {
	for len(entries) > 0 {
		var head [3]uint64
		for i := range head {
			value, size := binary.Uvarint(entries)
			if size <= 0 || i == 2 && value > uint64(len(entries)-size) {
				return fmt.Errorf("an entry is damaged, %d bytes before the end", len(entries))
			}
			head[i], entries = value, entries[size:]
		}
		if err := visit(state.Key(head[0]), int64(head[1]), entries[:head[2]]); err != nil {
			return err
		}
		entries = entries[head[2]:]
	}
	return nil
}

func (tx *Tx) replayEntries(entries []byte, saved map[state.Key]int64) error {
	return readEntries(entries, func(root state.Key, version int64, records []byte) error {
		if _, known := saved[root]; !known {
			var latest int64
			if _, err := tx.conn.Row(`SELECT coalesce(max(version), 0) FROM belay_history WHERE root = ?`, sqldb.Args(root), &latest); err != nil {
				return err
			}
			saved[root] = latest
		}
		if version <= saved[root] {
			return nil
		}
		return tx.replayEntry(root, version, records)
	})
}

func (tx *Tx) replayEntry(root state.Key, version int64, records []byte) error {
	in, err := tx.Instance(root)
	var ended endedElements
	if err == nil {
		if err = in.Replay(records, func(record state.Record) { tx.store.noteWait(in, record.Entity); ended.note(record) }); err != nil {
			// Its earlier entries are in memory alone, so the replay begins again.
			tx.store.setAsideInstance(root, err)
			return errReplayAgain
		}
	}
	if errors.Is(err, ErrDamaged) {
		return tx.keepEntry(root, version, records)
	} else if err != nil {
		return err
	}
	in.version, in.Linked = version, false
	tx.store.appendStored(in, records)
	in.journaled = len(in.unsaved)
	return ended.giveOutcomes(tx.Search())
}

var errReplayAgain = errors.New("the journal holds a damaged instance")

// keepEntry saves the records of an instance that is set aside, which must not lose what the journal holds of it.
// Its row then says that all of it is to be looked at again.
func (tx *Tx) keepEntry(root state.Key, version int64, records []byte) error {
	if err := tx.conn.Exec(`INSERT INTO belay_history (root, version, records) VALUES (?, ?, ?)`, root, version, records); err != nil {
		return err
	}
	return tx.conn.Exec(`INSERT INTO belay_root (key, version, indexed, behind, snapshot, due) VALUES (?, ?, 0, 1, 0, ?)
		ON CONFLICT (key) DO UPDATE SET version = excluded.version, behind = 1, due = excluded.due`, root, version, state.Immediately)
}
