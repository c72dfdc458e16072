package persistence

import (
	"context"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/figures"
	"github.com/belay-bpmn/belay/internal/sqldb"
)

const maxFindings = 1000

// FollowUpReader checks a follow-up, and gives the start slot that it holds, if any.
type FollowUpReader func(FollowUp) (*StartSlot, error)

// Verify checks one moment of a store, which may be in use, and changes nothing.
// History is the truth: it is replayed, and all other tables must follow from it.
//
// Comparing row by row would take memory for every row, or a query for each. So
// each row that should be there adds its hash to one of a fixed number of sums,
// and each row that is there subtracts it. Only if a sum is not zero is all read
// a second time, keeping the few rows of those sums, to name the difference.
func Verify(ctx context.Context, config Config, readFollowUp FollowUpReader) (api.Verdict, error) {
	db, format, err := openExisting(ctx, config)
	if err != nil {
		return api.Verdict{}, err
	}
	defer db.Close()
	if format != Format {
		return api.Verdict{}, fmt.Errorf("the data is in storage format %d, but this version of Belay verifies format %d; use the version that last served it", format, Format)
	}
	v := &verifier{readFollowUp: readFollowUp, meter: meter{ctx: ctx}}
	err = db.Read(ctx, func(c *sqldb.Conn) error {
		v.conn = c
		return v.run()
	})
	return v.Verdict, err
}

type verifier struct {
	api.Verdict
	conn         *sqldb.Conn
	readFollowUp FollowUpReader
	journal      journaledRecords
	figures      *figures.Counter
	expiredBy    int64
	meter        meter
	// count takes a row's description, with 1 if it should be there and -1 if it is.
	count func(row string, n int)
}

func (v *verifier) find(format string, args ...any) {
	v.More = v.More || len(v.Findings) == maxFindings
	if !v.More {
		v.Findings = append(v.Findings, fmt.Sprintf(format, args...))
	}
}

func (v *verifier) run() (err error) {
	_ = v.meter.begin("Checking the tables", nil) // which counts nothing
	if err := v.checkFile(); err != nil || len(v.Findings) > 0 {
		return err
	}
	if v.expiredBy, err = (Reader{v.conn}).ExpiredBy(); err != nil {
		return err
	}
	if err := v.readJournal(); err != nil {
		return err
	}
	if err := v.checkReferences(); err != nil {
		return err
	}
	seed, sums := maphash.MakeSeed(), new([1 << 16]uint64)
	v.count = func(row string, n int) {
		hash := maphash.String(seed, row)
		sums[uint16(hash)] += hash * uint64(n)
	}
	if err := v.countRows(); err != nil {
		return err
	}
	unequal := map[uint16]bool{}
	for i, sum := range sums {
		if sum != 0 && len(unequal) <= maxFindings {
			unequal[uint16(i)] = true
		}
	}
	if len(unequal) == 0 {
		return v.checkFigures()
	}
	return v.nameRows(func(row string) bool { return unequal[uint16(maphash.String(seed, row))] })
}

func (v *verifier) nameRows(isSuspect func(row string) bool) error {
	balance := map[string]int{}
	again := *v // which keeps what it finds a second time to itself
	again.Verdict, again.count = api.Verdict{}, func(row string, n int) {
		if isSuspect(row) {
			balance[row] += n
		}
	}
	if err := again.countRows(); err != nil {
		return err
	}
	for _, row := range slices.Sorted(maps.Keys(balance)) {
		if balance[row] > 0 {
			v.find("missing: %s", row)
		} else if balance[row] < 0 {
			v.find("orphaned: %s", row)
		}
	}
	return nil
}

func (v *verifier) countRows() error {
	v.figures = v.newCounter()
	if err := v.meter.begin("Replaying history", v.conn, `SELECT count(*) FROM belay_history`); err != nil {
		return err
	}
	if err := v.expectFromHistory(); err != nil {
		return err
	}
	_ = v.meter.begin("Comparing the tables with history", nil)
	if err := v.countEndings(); err != nil {
		return err
	}
	if err := v.expectFromFollowUps(); err != nil {
		return err
	}
	return v.countStored()
}

// checkFile has SQLite check its pages and indexes, without which no query can be trusted.
func (v *verifier) checkFile() error {
	if v.conn.DB().Postgres {
		return nil
	}
	problems, err := sqldb.Column[string](v.conn, `PRAGMA integrity_check`)
	for _, problem := range problems {
		if problem != "ok" {
			v.find("damaged: %s: %s", fileName, problem)
		}
	}
	return err
}

func (v *verifier) expectFromFollowUps() error {
	return v.conn.Query(`SELECT key, work FROM belay_follow_up`, nil, func(scan sqldb.Scan) error {
		var f FollowUp
		if err := scan(&f.Key, &f.Work); err != nil {
			return err
		}
		if slot, err := v.readFollowUp(f); err != nil {
			v.find("damaged: follow-up %d: %v", f.Key, err)
		} else if slot != nil {
			v.count(startLockRows.describe(slot.args()...), 1)
		}
		return nil
	})
}
