package figures

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
)

// The spans of time that sheets are kept for, in milliseconds. They begin at whole units of UTC.
const (
	Minute int64 = 60_000
	Hour         = 60 * Minute
	Day          = 24 * Hour
)

// Spans lists them, shortest first.
var Spans = []int64{Minute, Hour, Day}

// MinutesFrom is the time from which on an owner's minutes are kept, given that of its latest figure.
// It does not depend on a clock, so those who read and those who delete always agree.
func MinutesFrom(latest int64) int64 { return Floor(latest, Hour) - 2*Day }

// Floor rounds a time down to a multiple of a span.
func Floor(at, span int64) int64 { return at - (at%span+span)%span }

// Ceil rounds a time up to a multiple of a span.
func Ceil(at, span int64) int64 { return Floor(at+span-1, span) }

// The owners of sheets, beside the key of each process definition.
const (
	Jobs      int64 = -1
	JobErrors int64 = -2
)

// Page names the sheet of an owner for the span that begins at a time.
type Page struct{ Owner, Span, Start int64 }

// Book holds sheets.
type Book map[Page]Sheet

// Sheet gives the sheet of a page, to add to.
func (b Book) Sheet(p Page) Sheet {
	sheet := b[p]
	if sheet == nil {
		sheet = Sheet{}
		b[p] = sheet
	}
	return sheet
}

// Append adds the stored form of a book of minutes: for each sheet its owner, start and length, and itself.
func (b Book) Append(stored []byte) []byte {
	var one []byte
	for page, sheet := range b {
		one = sheet.Append(one[:0])
		stored = AppendPage(stored, page, one)
	}
	return stored
}

// AppendPage adds a stored sheet to a stored book, which may have that page already.
func AppendPage(stored []byte, page Page, sheet []byte) []byte {
	return append(binary.AppendVarint(appendNumbers(stored, page.Owner, page.Start), int64(len(sheet))), sheet...)
}

// ReadBook shows visit each stored sheet of what Book.Append has written.
func ReadBook(stored []byte, visit func(Page, []byte) error) error {
	r := reader{rest: stored}
	for len(r.rest) > 0 {
		page, sheet := Page{r.number(), Minute, r.number()}, r.bytes()
		if r.err == nil {
			r.err = visit(page, sheet)
		}
		if r.err != nil {
			break
		}
	}
	return r.err
}

// Columns names the parts of a sheet's row: its Page, its Totals and its stored form.
var Columns = []string{"owner", "span", "start", "started", "completed", "terminated", "incidents", "sheet"}

// Shelf is where sheets are kept for good.
type Shelf interface {
	// Load shows visit those of the pages that it has.
	Load(pages []Page, visit func(Page, []byte)) error
	// Store adds or replaces a row, with a value for each of Columns.
	Store(row ...any) error
	DropMinutes(owner, before int64) error
}

// File adds a book of minutes to the minutes, hours and days on a shelf. Of a damaged
// sheet it keeps what can be read, since figures must not stop the work that they count.
func (b Book) File(shelf Shelf) error {
	all := Book{}
	for page, sheet := range b {
		for _, span := range Spans {
			all.Sheet(Page{page.Owner, span, Floor(page.Start, span)}).addSheet(sheet)
		}
	}
	pages := slices.SortedFunc(maps.Keys(all), func(a, b Page) int {
		return cmp.Or(cmp.Compare(a.Owner, b.Owner), cmp.Compare(a.Span, b.Span), cmp.Compare(a.Start, b.Start))
	})
	untouched := map[Page]rest{}
	err := shelf.Load(pages, func(page Page, stored []byte) { untouched[page] = all[page].takeFrom(stored) })
	for _, page := range pages {
		r, wasThere := untouched[page]
		if err == nil {
			t := all[page].addTotals(r.totals)
			err = shelf.Store(page.Owner, page.Span, page.Start, t.Started, t.Completed, t.Terminated, t.Incidents, all[page].Append(r.stored))
		}
		if err == nil && page.Span == Hour && !wasThere {
			err = shelf.DropMinutes(page.Owner, MinutesFrom(page.Start))
		}
	}
	return err
}
