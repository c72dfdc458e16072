package persistence

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// A page of recordings is one short read, so that a rehearsal keeps no moment of the database open.
const (
	rootsPerPage = 256
	bytesPerPage = 2 << 20
	// maxRecordingBytes is where a history is cut.
	maxRecordingBytes = 16 << 20
)

// Archive reads the histories in a store of any format, which may be in use. It changes nothing.
type Archive struct {
	db     *sqldb.DB
	format int64
	// journal is as it was on opening. Whatever has left it since is in the history.
	journal journaledRecords
}

// OpenArchive opens a store that exists.
func OpenArchive(ctx context.Context, config Config) (*Archive, error) {
	db, format, err := openExisting(ctx, config)
	if err != nil {
		return nil, err
	}
	a := &Archive{db: db, format: format, journal: journaledRecords{}}
	if format > Format {
		err = errors.New("the data is in a storage format that only a later version of Belay reads")
	} else {
		err = a.read(ctx, recordings.readJournal)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return a, nil
}

// Close closes the store.
func (a *Archive) Close() error { return a.db.Close() }

func (a *Archive) read(ctx context.Context, read func(recordings) error) error {
	return a.db.Read(ctx, func(c *sqldb.Conn) error { return read(recordings{c, a.format, a.journal}) })
}

// Recordings reads a page of histories.
func (a *Archive) Recordings(ctx context.Context, q api.RecordingQuery) (page api.RecordingPage, err error) {
	err = a.read(ctx, func(r recordings) (err error) {
		page, err = r.page(q)
		return err
	})
	page.At = time.Now()
	return page, err
}

// RecordedFile is the content of a deployed file.
func (a *Archive) RecordedFile(ctx context.Context, key state.Key) (content []byte, err error) {
	err = a.read(ctx, func(r recordings) (err error) {
		if r.format == 1 { // which has no pieces
			_, err = r.conn.Row(r.sql(`SELECT content FROM belay_file WHERE key = ?`), sqldb.Args(key), &content)
		} else {
			content, err = Reader{conn: r.conn}.File(key)
		}
		return err
	})
	return content, err
}

// Recordings reads a page of saved histories.
func (r Reader) Recordings(q api.RecordingQuery) (api.RecordingPage, error) {
	if err := r.conn.Enter(sqldb.Replaying); err != nil {
		return api.RecordingPage{}, err
	}
	return recordings{conn: r.conn, format: Format}.page(q)
}

type recordings struct {
	conn    *sqldb.Conn
	format  int64
	journal journaledRecords
}

// sql fits a statement to format 1, whose tables have no prefix.
func (r recordings) sql(statement string) string {
	if r.format == 1 {
		return strings.ReplaceAll(statement, "belay_", "")
	}
	return statement
}

func (r recordings) readJournal() error {
	return r.conn.Query(r.sql(`SELECT entries FROM belay_journal ORDER BY id`), nil, func(scan sqldb.Scan) error {
		var entries []byte
		if err := scan(&entries); err != nil {
			return err
		}
		return readEntries(entries, func(root state.Key, version int64, records []byte) error {
			r.journal[root] = append(r.journal[root], versionedRecords{version, records})
			return nil
		})
	})
}

func (r recordings) page(q api.RecordingQuery) (page api.RecordingPage, err error) {
	page.Format = int(r.format)
	if q.Below == 0 {
		if page.Definitions, err = r.definitions(); err != nil {
			return page, err
		}
		if page.Total, err = r.bound(&q); err != nil {
			return page, err
		}
	}
	roots, err := r.roots(q)
	if err != nil {
		return page, err
	}
	for size := 0; page.Scanned < len(roots) && size < bytesPerPage; page.Scanned++ {
		recording, err := r.recording(roots[page.Scanned])
		if err != nil {
			return page, err
		}
		if size += len(recording.Records); isWanted(q, recording.Records) {
			page.Recordings = append(page.Recordings, recording)
		}
	}
	if page.Scanned < len(roots) || len(roots) == rootsPerPage {
		q.Below, page.Next = roots[page.Scanned-1], &q
	}
	return page, nil
}

func isWanted(q api.RecordingQuery, records []byte) bool {
	mentions := func(text string) bool { return bytes.Contains(records, []byte(text)) }
	return len(records) > 0 && state.StartOf(records) >= q.Since.UnixMilli() && (len(q.Mentions) == 0 || slices.ContainsFunc(q.Mentions, mentions))
}

// bound sets the range of keys in which the instances of a first query lie, and counts them roughly.
func (r recordings) bound(q *api.RecordingQuery) (total int, err error) {
	if q.Instance != 0 {
		q.From = q.Instance.Block()
		_, err = r.conn.Row(r.sql(`SELECT root FROM belay_key_block WHERE block = ?`), sqldb.Args(q.From), &q.From)
		q.Below = q.From + 1
		return 1, err
	}
	q.Below = math.MaxInt64
	// The search tables lack only instances that are behind or in the journal.
	var indexed, behind sql.NullInt64
	_, err = r.conn.Row(r.sql(`SELECT count(*), min(key), (SELECT min(key) FROM belay_root WHERE behind = 1) FROM belay_instance WHERE started >= ? AND parent IS NULL`),
		sqldb.Args(q.Since.UnixMilli()), &total, &indexed, &behind)
	if q.From = 0; indexed.Valid && !q.Since.IsZero() {
		if q.From = state.Key(indexed.Int64); behind.Valid {
			q.From = min(q.From, state.Key(behind.Int64))
		}
		for root := range r.journal {
			q.From = min(q.From, root)
		}
	}
	return total, err
}

func (r recordings) roots(q api.RecordingQuery) ([]state.Key, error) {
	roots, err := sqldb.Column[state.Key](r.conn, r.sql(`SELECT DISTINCT root FROM belay_history WHERE root >= ? AND root < ? ORDER BY root DESC LIMIT ?`),
		q.From, q.Below, rootsPerPage)
	for root := range r.journal {
		if root >= q.From && root < q.Below {
			roots = append(roots, root)
		}
	}
	slices.Sort(roots)
	slices.Reverse(roots)
	roots = slices.Compact(roots)
	return roots[:min(len(roots), rootsPerPage)], err
}

func (r recordings) recording(root state.Key) (api.Recording, error) {
	recording, version := api.Recording{Root: root}, int64(0)
	column, where, args := storedRecords, `root = ? AND `+notDeleted, sqldb.Args(root, root)
	if r.format == 1 {
		column, where, args = "records", `root = ?`, sqldb.Args(root)
	}
	err := r.conn.Query(r.sql(`SELECT version, `+column+` FROM belay_history WHERE `+where+` ORDER BY version`), args, func(scan sqldb.Scan) error {
		if recording.IsCut = len(recording.Records) > maxRecordingBytes; recording.IsCut {
			return errEnough
		}
		var records sql.RawBytes
		err := scan(&version, &records)
		recording.Records = append(recording.Records, records...)
		return err
	})
	if recording.IsCut {
		return recording, nil
	}
	for _, entry := range r.journal[root] {
		if entry.version > version {
			recording.Records = append(recording.Records, entry.records...)
		}
	}
	return recording, err
}

func (r recordings) definitions() (all []api.RecordedDefinition, err error) {
	err = r.conn.Query(r.sql(`SELECT key, kind, id, version, version_tag, deployment, file, file_name, deleted FROM belay_definition ORDER BY version, key`), nil, func(scan sqldb.Scan) error {
		var d api.RecordedDefinition
		err := scan(&d.Key, &d.Kind, &d.ID, &d.Version, &d.VersionTag, &d.Deployment, &d.File, &d.FileName, &d.Deleted)
		all = append(all, d)
		return err
	})
	return all, err
}
