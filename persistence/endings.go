package persistence

import (
	"cmp"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// Exports need the finished instances in an order that only ever grows at its end. Keys and
// times give none, and a sequence's numbers become visible out of order. A counter's row
// would, but every commit that ends an instance would wait for the one before.
//
// So those commits only list their instances, in one row of belay_ending. Whoever needs
// the order moves the rows that are visible by then to pages, in which the instances have
// consecutive numbers. A commit that becomes visible late simply gets later numbers.
//
// A store that has gone back in time gives the same numbers to other instances. Its new
// pages have other marks, so a number and the mark of its page stand for all up to there.

// Ending is a root instance, and when it ended.
type Ending struct {
	Root state.Key
	At   int64
}

// endings is stored as the differences from one to the next, in about three bytes for each.
type endings []Ending

func (list endings) encode() (stored []byte) {
	var before Ending
	for _, e := range list {
		stored = binary.AppendVarint(stored, int64((e.Root-before.Root)/state.BlockSize))
		stored, before = binary.AppendVarint(stored, e.At-before.At), e
	}
	return stored
}

func decodeEndings(stored []byte) (list endings, _ error) {
	for e := (Ending{}); len(stored) > 0; list = append(list, e) {
		var differences [2]int64
		for i := range differences {
			difference, size := binary.Varint(stored)
			if size <= 0 {
				return nil, errors.New("a list of finished instances is damaged")
			}
			differences[i], stored = difference, stored[size:]
		}
		e = Ending{e.Root + state.Key(differences[0])*state.BlockSize, e.At + differences[1]}
	}
	return list, nil
}

func (list endings) latest() int64 {
	return slices.MaxFunc(list, func(a, b Ending) int { return cmp.Compare(a.At, b.At) }).At
}

// row is the list as a row of belay_ending.
func (list endings) row() []any { return sqldb.Args(list.latest(), int64(list[0].Root), list.encode()) }

// add takes note of an instance that has ended, in the write that indexes it.
func (list *endings) add(in *Instance) {
	if root := in.Root(); root != nil && root.Entered {
		*list = append(*list, Ending{root.Key, root.EndedAt})
	}
}

func (list *endings) moveTo(rows *sqldb.Bulk) {
	if len(*list) > 0 {
		rows.Add(list.row()...)
		*list = (*list)[:0]
	}
}

// endingsPerPage is where a page takes no further row.
const endingsPerPage = 512

// Numbering says how far a call of NumberEndings has come.
type Numbering int

// The outcomes of NumberEndings.
const (
	AllNumbered Numbering = iota
	MoreToNumber
	// OtherNodeNumbers says to ask again shortly. Waiting for that node would hold up this one's commit.
	OtherNodeNumbers
)

// NumberEndings makes one page of the instances that had ended by a time and have no number.
func (tx *Tx) NumberEndings(by int64) (Numbering, error) {
	if isOurs, err := tx.conn.TryLock(sqldb.NumberingLock); !isOurs {
		return OtherNodeNumbers, err
	}
	var page endings
	taken := sqldb.Delete("belay_ending", integer("ended"), integer("root"))
	err := tx.conn.Query(`SELECT ended, root, roots FROM belay_ending WHERE ended <= ? ORDER BY ended, root LIMIT ?`, sqldb.Args(by, endingsPerPage), func(scan sqldb.Scan) error {
		var ended, root int64
		var stored []byte
		if err := scan(&ended, &root, &stored); err != nil || len(page) >= endingsPerPage {
			return err
		}
		list, err := decodeEndings(stored)
		page = append(page, list...)
		taken.Add(ended, root)
		return err
	})
	if err != nil || len(page) == 0 {
		return AllNumbered, err
	}
	slices.SortStableFunc(page, func(a, b Ending) int { return cmp.Compare(a.At, b.At) })
	last, err := tx.LastEnding()
	if err == nil {
		err = tx.conn.Exec(`INSERT INTO belay_ending_page (last, mark, ended, roots) VALUES (?, ?, ?, ?)`, last+int64(len(page)), rand.Int64(), page.latest(), page.encode())
	}
	if err == nil {
		err = taken.Flush(tx.conn)
	}
	if len(page) < endingsPerPage {
		return AllNumbered, err
	}
	return MoreToNumber, err
}

// LastEnding is the highest number that an instance has been given.
func (r Reader) LastEnding() (last int64, err error) {
	_, err = r.conn.Row(`SELECT coalesce(max(last), 0) FROM belay_ending_page`, nil, &last)
	return last, err
}

// EndingPage is finished instances with consecutive numbers, from First on.
type EndingPage struct {
	First, Mark int64
	Endings     []Ending
}

// Last is the number of the page's last instance.
func (p EndingPage) Last() int64 { return p.First + int64(len(p.Endings)) - 1 }

// EndingPage is the page that has a number or, if that has expired, the first. It is empty if the number is yet to come.
func (r Reader) EndingPage(number int64) (page EndingPage, err error) {
	var last int64
	var stored []byte
	if _, err = r.conn.Row(`SELECT last, mark, roots FROM belay_ending_page WHERE last >= ? ORDER BY last LIMIT 1`, sqldb.Args(number), &last, &page.Mark, &stored); err == nil {
		page.Endings, err = decodeEndings(stored)
	}
	page.First = last - int64(len(page.Endings)) + 1
	return page, err
}

// ExpiredBy is a time such that retention has deleted no instance that ended later.
func (r Reader) ExpiredBy() (at int64, err error) {
	_, err = r.conn.Row(`SELECT value FROM belay_setting WHERE name = 'expired'`, nil, &at)
	return at, err
}

// ExpireBy comes before retention deletes instances that had ended by a time.
func (tx *Tx) ExpireBy(at int64) error {
	return tx.conn.Exec(`UPDATE belay_setting SET value = ? WHERE name = 'expired' AND value < ?`, at, at)
}

// pagesPerExpiry bounds one step of ExpireEndings.
const pagesPerExpiry = 256

// ExpireEndings drops some of the first pages, once all that had ended by a time has been deleted. Such
// instances are numbered first, so that they leave a hole. The last expired page stays, since a cursor may be at its end.
func (tx *Tx) ExpireEndings(by int64) (more bool, err error) {
	numbering, err := tx.NumberEndings(by)
	if err != nil || numbering == OtherNodeNumbers {
		return false, err
	}
	expired, keep, isFresh := 0, int64(math.MinInt64), false
	err = tx.conn.Query(`SELECT last, ended FROM belay_ending_page ORDER BY last LIMIT ?`, sqldb.Args(pagesPerExpiry), func(scan sqldb.Scan) error {
		var last, ended int64
		err := scan(&last, &ended)
		if isFresh = isFresh || ended > by; !isFresh {
			expired, keep = expired+1, last
		}
		return err
	})
	if err == nil && expired > 1 {
		err = tx.conn.Exec(`DELETE FROM belay_ending_page WHERE last < ?`, keep)
	}
	return numbering == MoreToNumber || expired == pagesPerExpiry, err
}
