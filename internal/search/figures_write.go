package search

import (
	"database/sql"
	"slices"

	"github.com/belay-bpmn/belay/internal/figures"
	"github.com/belay-bpmn/belay/internal/sqldb"
)

// Figures are counted as rows are indexed, and written in the same transaction, so each change
// counts once whatever crashes. To add to the sheets each time would cost more than the rows. So a
// flush only appends its book to belay_figures_unfiled, and now and then one files all that is there,
// or begins to if that is much.

// A writer files after this many books or bytes of its own, which bounds what a report must read.
const maxUnfiledBooks, maxUnfiledBytes = 128, 256 << 10

// So many owners, or bytes of sheets, are filed in about 10 ms.
const ownersPerFiling, bytesPerFiling = 32, 48 << 10

// figuresWriter is the part of a Writer that keeps the figures.
type figuresWriter struct {
	*figures.Counter
	// booksLeft and bytesLeft count down to the next filing. They begin at 0, so that short runs file too.
	booksLeft, bytesLeft int
	stored               []byte
	books                *sqldb.Bulk
	// parts holds the books into which a large filing was split. Each flush files as much of them as it has added, and at least one.
	parts [][]byte
}

var (
	troubleMeasures = []figures.Measure{figures.Failed, figures.Retried, figures.Compensated, figures.Incident}
	troubleKinds    = []string{"FAILURE", "RETRY", "COMPENSATION", "INCIDENT"}
)

// TroubleKind is the stored kind of a trouble, and -1 for the start of a migrated instance.
func TroubleKind(t figures.Trouble) int64 { return int64(slices.Index(troubleMeasures, t.Measure)) }

func newFiguresWriter(troubles *target) *figuresWriter {
	var r row
	books := sqldb.Insert("belay_figures_unfiled", sqldb.Field{Name: "book", Type: sqldb.Blob})
	return &figuresWriter{books: books, Counter: figures.NewCounter(figures.Minute, func(t figures.Trouble) {
		r.key("instance", t.Instance).text("element", t.ElementID).number("kind", TroubleKind(t)).number("happened", t.At).key("definition", t.Definition).addTo(troubles)
	})}
}

// flush writes the book as a bulk, which on PostgreSQL shares its statement with the rows.
func (w *figuresWriter) flush(c *sqldb.Conn) error {
	if len(w.Book) == 0 {
		return nil
	}
	w.stored = w.Book.Append(w.stored[:0])
	w.Reset()
	w.books.Add(w.stored)
	if err := w.books.Flush(c); err != nil {
		return err
	}
	if w.booksLeft, w.bytesLeft = w.booksLeft-1, w.bytesLeft-len(w.stored); w.booksLeft <= 0 || w.bytesLeft <= 0 {
		w.booksLeft, w.bytesLeft, w.stored = maxUnfiledBooks, maxUnfiledBytes, nil
		return w.beginFiling(c)
	}
	var books [][]byte
	for owed := len(w.stored); owed > 0 && len(w.parts) > 0; w.parts = w.parts[1:] {
		taken, err := takeBooks(c, ` WHERE book = ?`, w.parts[0])
		if err != nil {
			return err
		}
		books, owed = append(books, taken...), owed-len(w.parts[0])
	}
	return fileBooks(c, books)
}

// beginFiling files a part of the books, and puts the rest back in further parts.
func (w *figuresWriter) beginFiling(c *sqldb.Conn) error {
	books, err := takeBooks(c, "")
	if len(books) == 0 || err != nil {
		return err
	}
	// As many more are filed now as the last filing has not reached, or the books might grow for ever.
	parts := split(books)
	now := min(1+len(w.parts), len(parts))
	w.parts = parts[now:]
	for _, part := range w.parts {
		w.books.Add(part)
	}
	if err := w.books.Flush(c); err != nil {
		return err
	}
	return fileBooks(c, parts[:now])
}

// split keeps an owner's sheets together, so that its rows are rewritten seldom, and the owners in the order in which they first appear.
func split(books [][]byte) (parts [][]byte) {
	var owners []int64
	pagesOf := map[int64][][]byte{}
	readBooks(books, func(page figures.Page, sheet []byte) error {
		if pagesOf[page.Owner] == nil {
			owners = append(owners, page.Owner)
		}
		pagesOf[page.Owner] = append(pagesOf[page.Owner], figures.AppendPage(nil, page, sheet))
		return nil
	})
	for some := range slices.Chunk(owners, ownersPerFiling) {
		var part []byte
		for _, owner := range some {
			for _, page := range pagesOf[owner] {
				if len(part) > 0 && len(part)+len(page) > bytesPerFiling {
					parts, part = append(parts, part), nil
				}
				part = append(part, page...)
			}
		}
		parts = append(parts, part)
	}
	return parts
}

// takeBooks deletes unfiled books and gives them, unless another node is filing.
func takeBooks(c *sqldb.Conn, where string, args ...any) ([][]byte, error) {
	if isOurs, err := c.TryLock(sqldb.FilingLock); !isOurs {
		return nil, err
	}
	return sqldb.Column[[]byte](c, `DELETE FROM belay_figures_unfiled`+where+` RETURNING book`, args...)
}

// readBooks passes over damage, which must not stop the work that is being committed. Verify tells what is missing.
func readBooks(books [][]byte, visit func(figures.Page, []byte) error) {
	for _, book := range books {
		_ = figures.ReadBook(book, visit)
	}
}

// fileFigures moves all unfiled books into the sheets, unless another node is doing that.
func fileFigures(c *sqldb.Conn) error {
	books, err := takeBooks(c, "")
	if err != nil {
		return err
	}
	return fileBooks(c, books)
}

func fileBooks(c *sqldb.Conn, books [][]byte) error {
	if len(books) == 0 {
		return nil
	}
	book := figures.Book{}
	readBooks(books, func(page figures.Page, sheet []byte) error {
		_ = figures.ReadSheet(sheet, book.Sheet(page).Add) // one damaged sheet must not cost the others
		return nil
	})
	var fields []sqldb.Field
	for _, name := range figures.Columns {
		fields = append(fields, sqldb.Field{Name: name, Type: sqldb.Integer})
	}
	fields[len(fields)-1].Type = sqldb.Blob
	s := shelf{c, sqldb.Upsert("belay_figures", 3, fields...)}
	if err := book.File(s); err != nil {
		return err
	}
	return s.sheets.Flush(c)
}

// ExpireJobErrors drops the errors of jobs of the days that had ended by a time. Their messages may
// tell of people, and so must not outlast retention as the counts do. Whole days go, so that minutes, hours and days agree.
func (t Tables) ExpireJobErrors(by int64) error {
	// Verify expects all figures until something has been deleted.
	if hasDeleted, err := t.HasDeleted(); !hasDeleted {
		return err
	}
	if isOurs, err := t.conn.TryLock(sqldb.FilingLock); !isOurs {
		return err
	}
	err := fileFigures(t.conn)
	for _, span := range figures.Spans {
		if err == nil {
			err = dropSheets(t.conn, figures.JobErrors, span, figures.Floor(by, figures.Day))
		}
	}
	return err
}

func dropSheets(c *sqldb.Conn, owner, span, before int64) error {
	return c.Exec(`DELETE FROM belay_figures WHERE owner = ? AND span = ? AND start < ?`, owner, span, before)
}

// shelf is belay_figures as a figures.Shelf. What is stored is written once sheets is flushed.
type shelf struct {
	conn   *sqldb.Conn
	sheets *sqldb.Bulk
}

func (s shelf) Load(pages []figures.Page, visit func(figures.Page, []byte)) error {
	var args []any
	for _, p := range pages {
		args = append(args, p.Owner, p.Span, p.Start)
	}
	return s.conn.QueryEach(selectSheets+` WHERE owner = ? AND span = ? AND start = ?`, args, scanSheet(func(p figures.Page, sheet []byte) error {
		visit(p, sheet)
		return nil
	}))
}

func (s shelf) Store(row ...any) error {
	s.sheets.Add(row...)
	return nil
}

func (s shelf) DropMinutes(owner, before int64) error {
	return dropSheets(s.conn, owner, figures.Minute, before)
}

const selectSheets = `SELECT owner, span, start, sheet FROM belay_figures`

func scanSheet(visit func(figures.Page, []byte) error) func(sqldb.Scan) error {
	return func(scan sqldb.Scan) error {
		var p figures.Page
		var sheet sql.RawBytes
		if err := scan(&p.Owner, &p.Span, &p.Start, &sheet); err != nil {
			return err
		}
		return visit(p, sheet)
	}
}
