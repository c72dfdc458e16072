package persistence

import (
	"database/sql"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// File is the content of a deployed file, or a piece of it.
type File struct {
	Key     state.Key
	Content []byte
	// Next is the key of the following piece, or 0.
	Next state.Key
}

// Cut gives files in pieces of at most so many bytes. The first of each keeps its key.
func (tx *Tx) Cut(files []File, bytes int) (pieces []File, _ error) {
	for _, file := range files {
		for len(file.Content) > bytes {
			next, err := tx.NextKey()
			if err != nil {
				return nil, err
			}
			pieces, file = append(pieces, File{file.Key, file.Content[:bytes], next}), File{next, file.Content[bytes:], 0}
		}
		pieces = append(pieces, file)
	}
	return pieces, nil
}

func (tx *Tx) addFiles(files []File) error {
	rows := sqldb.Insert("belay_file", integer("key"), blob("content"), integer("next"))
	for _, file := range files {
		next, _ := sql.NullInt64{Int64: int64(file.Next), Valid: file.Next != 0}.Value() // which never fails
		rows.Add(int64(file.Key), file.Content, next)
	}
	return rows.Flush(tx.conn)
}

// RestoreFile gives a deployed file its content back.
func (tx *Tx) RestoreFile(file File) error {
	return tx.conn.Exec(`INSERT INTO belay_file (key, content) VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET content = excluded.content, next = NULL`, int64(file.Key), file.Content)
}

// File is the content of a deployed file.
func (r Reader) File(key state.Key) (content []byte, err error) {
	for isRead := map[state.Key]bool{0: true}; !isRead[key] && err == nil; { // damage may have made a circle
		var piece []byte
		isRead[key] = true
		_, err = r.conn.Row(`SELECT content, coalesce(next, 0) FROM belay_file WHERE key = ?`, sqldb.Args(key), &piece, &key)
		content = append(content, piece...)
	}
	return content, err
}

// FileSize is the length of File.
func (r Reader) FileSize(key state.Key) (size int, err error) {
	_, err = r.conn.Row(`WITH RECURSIVE piece(bytes, next) AS (
			SELECT length(content), next FROM belay_file WHERE key = ?
			UNION SELECT length(f.content), f.next FROM piece JOIN belay_file f ON f.key = piece.next
		) SELECT coalesce(sum(bytes), 0) FROM piece`, sqldb.Args(key), &size)
	return size, err
}
