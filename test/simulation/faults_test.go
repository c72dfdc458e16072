package simulation

import (
	"database/sql"
	"errors"
	"strings"
	"sync"

	"github.com/belay-bpmn/belay/internal/seam"
)

var errInjected = errors.New("injected fault")

// diskFull is SQLite's own error, which the engine tells from others.
var diskFull = sync.OnceValue(func() error {
	db, err := sql.Open("sqlite", ":memory:")
	if err != nil {
		panic(err)
	}
	defer db.Close()
	_, err = db.Exec(`PRAGMA max_page_count = 1; CREATE TABLE t (c)`)
	return errors.Join(errInjected, err)
})

func isInjected(text string) bool { return strings.Contains(text, errInjected.Error()) }

// fault is something that goes wrong at a statement of the loop.
type fault struct {
	name   string
	weight int
	// fits says at which statements it can happen.
	fits   func(seam.Statement) bool
	happen func(*process) error
}

var faults = []fault{
	{"error", 12, func(s seam.Statement) bool { return s.SQL != "COMMIT" }, fail},
	{"full disk", 4, writes, func(p *process) error {
		p.fullFor = p.IntN(3)
		return diskFull()
	}},
	{"commit lost", 4, func(s seam.Statement) bool { return s.SQL == "COMMIT" && !s.IsDone }, fail},
	{"commit applied, answer lost", 4, func(s seam.Statement) bool { return s.IsDone }, fail},
	{"panic", 4, func(seam.Statement) bool { return true }, func(*process) error { panic(errInjected) }},
	{"crash", 1, func(seam.Statement) bool { return true }, func(p *process) error {
		p.crashedAt = p.step
		p.stop()
		return errInjected
	}},
}

func fail(*process) error { return errInjected }

func begins(s seam.Statement) bool { return strings.HasPrefix(s.SQL, "BEGIN") }

func writes(s seam.Statement) bool {
	return !s.IsDone && !begins(s) && s.SQL != "ROLLBACK" && !strings.HasPrefix(s.SQL, "SELECT")
}

// saboteur is the state of a process's faults.
type saboteur struct {
	// armed strikes at the first statement that it fits, once fuse statements have passed.
	armed *fault
	fuse  int
	// fullFor is the number of further writes that find the disk full.
	fullFor int
}

func (w *world) strike(kind string) {
	w.faults[kind]++
	w.tracef("fault: %s", kind)
}

// statement is the seam at each SQL statement.
func (p *process) statement(s seam.Statement) error {
	switch {
	// PostgreSQL ends the transaction of a closed connection in its own time, which no seed fixes.
	case s.SQL == "ROLLBACK" && (!s.IsWriter || p.config.Database != ""):
		return nil
	case p.crashedAt > 0:
		return errInjected
	case !p.isStormy:
		return nil
	case !s.IsWriter:
		return p.readerStatement()
	}
	if p.oneIn(25) {
		p.yield(p.name + " loop") // others act in the middle of the transaction
	}
	if p.fullFor > 0 && writes(s) {
		p.fullFor--
		return diskFull()
	}
	// Faults go by transactions, so that a long one, such as the replay of a journal, still has a chance to end.
	if p.armed == nil && begins(s) && p.oneIn(p.faultEvery) {
		p.armed, p.fuse = new(pickWeighted(p.dice, faults, func(f fault) int { return f.weight })), p.IntN(pick(p.dice, 3, 8, 24))
	}
	if p.fuse--; p.armed == nil || p.fuse >= 0 || !p.armed.fits(s) {
		return nil
	}
	f := p.armed
	p.armed = nil
	p.strike(f.name)
	p.tracef("  on %s at %.70q", p.name, s.SQL)
	return f.happen(p)
}

func (p *process) readerStatement() error {
	if !p.oneIn(30) {
		return nil
	}
	p.strike("failed read")
	return errInjected
}
