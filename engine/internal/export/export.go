// Package export reads finished instances in the order that persistence/endings.go explains.
//
// It holds no read of the store open while it replays or while its caller writes, and
// keeps only a bounded stretch of history and the live state of one instance in memory.
package export

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/catalog"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/engine/internal/wake"
	"github.com/belay-bpmn/belay/internal/progress"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/persistence"
)

const (
	// instancesPerRead and bytesPerRead bound one read of the store.
	instancesPerRead, bytesPerRead = 256, 1 << 20
	// numberingPause is about as long as another node's commit takes.
	numberingPause = 5 * time.Millisecond
)

// Export is one call's work.
type Export struct {
	Loop     *loop.Loop
	Compiled *catalog.Compiled
	Query    api.ExportQuery
	Visit    func(*api.ExportedInstance) error
	// Compute does work on so many bytes, in its turn if they are many.
	Compute func(ctx context.Context, bytes int, work func() error) error

	// at is after all that Visit has accepted, or that was not for it.
	at cursor
	// last is the number of the last instance that had ended when the export began.
	last     int64
	exported int
}

// Run exports, and returns the cursor from which to go on, also with an error.
func (x *Export) Run(ctx context.Context) (_ string, err error) {
	if x.Query.Limit < 0 {
		return x.Query.After, refuse.Invalid("the limit of an export must not be negative")
	}
	if x.at.filter = filterOf(x.Query.ProcessID); x.Query.After != "" {
		if x.at, err = parseCursor(x.Query.After, x.Query.ProcessID); err != nil {
			return x.Query.After, err
		}
	}
	err = x.numberEndings(ctx)
	for began, isFirst := x.at.number, true; err == nil && (isFirst || !x.isDone()); isFirst = false {
		var s *stretch
		if err = x.Loop.Read(ctx, func(r persistence.Reader) (err error) { s, err = x.read(r, isFirst); return err }); err != nil {
			break
		}
		if isFirst {
			began = s.first - 1
		}
		if err = x.exportStretch(ctx, s); err == nil {
			progress.Report(ctx, api.Progress{Stage: "Exporting", Done: max(x.at.number-began, 0), Total: max(x.last, x.at.number) - began})
		}
	}
	if err != nil && x.at.number == 0 {
		return x.Query.After, err
	}
	return x.at.String(), err
}

func (x *Export) isFull() bool { return x.Query.Limit > 0 && x.exported >= x.Query.Limit }

func (x *Export) isDone() bool { return x.at.number >= x.last || x.isFull() }

// forgives is true for a reader to whom nothing is owed that has expired.
func (x *Export) forgives() bool { return x.Query.After == "" || x.Query.SkipExpired }

// numberEndings gives a number to every instance whose end has been acknowledged.
func (x *Export) numberEndings(ctx context.Context) error {
	err := x.Loop.CatchUp(ctx)
	for outcome := persistence.MoreToNumber; err == nil && outcome != persistence.AllNumbered; {
		if outcome == persistence.OtherNodeNumbers && !wake.Pause(ctx, numberingPause) {
			return refuse.Late(ctx, "the export was given up: %v", ctx.Err())
		}
		outcome, err = loop.Ask(ctx, x.Loop, loop.Request{}, func(t *execution.Tx) (persistence.Numbering, error) {
			return t.Store.NumberEndings(math.MaxInt64)
		})
	}
	return err
}

// stretch is the next few instances of one page, as one read found them.
type stretch struct {
	first, mark int64
	endings     []persistence.Ending
	expiredBy   int64
	// instances lacks those that have been deleted. histories has the beginning of each that is wanted.
	instances map[api.Key]api.ProcessInstance
	histories map[api.Key]persistence.HistoryPiece
}

func (x *Export) read(r persistence.Reader, isFirst bool) (s *stretch, err error) {
	s = &stretch{first: x.at.number + 1, instances: map[api.Key]api.ProcessInstance{}, histories: map[api.Key]persistence.HistoryPiece{}}
	if x.at.steps > 0 {
		s.first--
	}
	if s.expiredBy, err = r.ExpiredBy(); err == nil && isFirst {
		x.last, err = r.LastEnding()
		err = cmp.Or(err, x.checkProcess(r))
	}
	if err != nil {
		return nil, err
	}
	page, err := x.pageOf(r, x.at, s.expiredBy)
	if err == nil && s.first > page.Last() {
		page, err = r.EndingPage(s.first)
	}
	if err != nil || len(page.Endings) == 0 {
		x.last = x.at.number
		return s, err
	}
	s.first, s.mark = max(s.first, page.First), page.Mark
	s.endings = page.Endings[s.first-page.First:]
	s.endings = s.endings[:min(len(s.endings), instancesPerRead)]
	return s, x.readInstances(r, s)
}

// checkProcess keeps a mistyped id from passing for a process of which nothing has finished.
func (x *Export) checkProcess(r persistence.Reader) error {
	id := x.Query.ProcessID
	if id == "" {
		return nil
	}
	versions, err := search.ProcessDefinitions.Count(r.Search(), api.Filter{api.Equal("processDefinitionId", id)})
	if err == nil && versions == 0 {
		return refuse.NotFound("no process has the id %.100q", id)
	}
	return err
}

// pageOf finds the page of a cursor, or the first that is left, unless the cursor cannot be
// honoured. Every read begins with it, since the store may go back in time between any two.
func (x *Export) pageOf(r persistence.Reader, at cursor, expiredBy int64) (persistence.EndingPage, error) {
	page, err := r.EndingPage(at.number)
	switch hasExpired := page.First > max(at.number, 1); {
	case err != nil:
		return page, err
	case hasExpired && !x.forgives():
		return page, expired(expiredBy)
	case hasExpired || at.number == 0:
		return page, nil
	case len(page.Endings) == 0 || page.Mark != at.mark:
		return page, refuse.With(api.InvalidState, "the cursor is from another store, or this one has been restored to a moment before it; "+
			"export again without a cursor, and let each instance replace the one with its key")
	}
	return page, nil
}

func expired(by int64) error {
	return refuse.With(api.InvalidState, "retention has deleted instances that follow the cursor, up to those that ended at %s; "+
		"to go on without them, export with --skip-expired (skipExpired)", time.UnixMilli(by).UTC().Format(time.RFC3339))
}

// readInstances shortens the stretch where its histories have filled a read.
func (x *Export) readInstances(r persistence.Reader, s *stretch) error {
	roots := make([]api.Key, len(s.endings))
	for i, e := range s.endings {
		roots[i] = e.Root
	}
	q := api.Query{Filter: api.Filter{api.In("processInstanceKey", roots...)}}
	q.Page.Limit, q.Page.Uncounted = len(roots), true
	found, err := search.ProcessInstances.Search(r.Search(), q)
	if err != nil {
		return err
	}
	for _, instance := range found.Items {
		s.instances[instance.Key] = instance
	}
	for i, room := 0, bytesPerRead; i < len(roots) && err == nil; i++ {
		if room <= 0 {
			s.endings = s.endings[:i]
			break
		}
		if instance, isKept := s.instances[roots[i]]; isKept && x.wants(instance) {
			s.histories[roots[i]], err = r.HistoryAfter(roots[i], 0, bytesPerRead)
			room -= s.histories[roots[i]].Bytes
		}
	}
	return err
}

func (x *Export) wants(instance api.ProcessInstance) bool {
	return x.Query.ProcessID == "" || x.Query.ProcessID == instance.ProcessID
}

func (x *Export) exportStretch(ctx context.Context, s *stretch) error {
	if x.forgives() {
		x.at.forgoneBy, x.at.forgoneUpTo = s.expiredBy, x.last
	}
	for i := 0; i < len(s.endings) && !x.isFull(); i++ {
		e, next := s.endings[i], x.at
		if next.number != s.first+int64(i) {
			next.number, next.mark, next.steps = s.first+int64(i), s.mark, 0
		}
		if err := x.exportOne(ctx, s, e, next); err != nil {
			return err
		}
		next.steps = 0
		x.at = next
	}
	return nil
}

// exportOne gets the cursor of the instance, with those of its steps that have been exported before.
func (x *Export) exportOne(ctx context.Context, s *stretch, e persistence.Ending, at cursor) (err error) {
	instance, isKept := s.instances[e.Root]
	if isKept && !x.wants(instance) {
		return nil
	}
	isBegun, expiredBy := at.steps > 0, s.expiredBy
	if isKept {
		r := replay{Export: x, instance: instance, cursor: at}
		if isKept, err = r.run(ctx, s.histories[e.Root]); isKept || err != nil {
			return err
		}
		isBegun, expiredBy = r.cursor.steps > 0, r.expiredBy
	}
	switch isForgone := e.At <= at.forgoneBy && at.number <= at.forgoneUpTo; {
	case !isForgone && e.At <= expiredBy && !x.forgives():
		return expired(expiredBy)
	case !isBegun && (isForgone || x.Query.After == ""):
		return nil
	}
	at.steps = 0
	return x.hand(&api.ExportedInstance{Key: e.Root, State: api.ExportedDeleted, EndedAt: time.UnixMilli(e.At).UTC()}, at)
}

// hand gives a line to the caller, and moves the cursor past it.
func (x *Export) hand(line *api.ExportedInstance, after cursor) error {
	line.Cursor = after.String()
	if err := x.Visit(line); err != nil {
		return err
	}
	if x.at = after; !line.More {
		x.exported++
	}
	return nil
}
