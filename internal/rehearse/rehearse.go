// Package rehearse replays recorded instances through changed diagrams and decisions, on the real interpreter.
//
// A history holds the records of each command, and not the command. So the commands are first read back from
// their records (read.go), then given to a fresh instance (replay.go), and the two courses compared (judge.go).
package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Options says what to rehearse. The zero value takes every instance that used one of the files' processes or decisions.
type Options struct {
	Since time.Time
	// Limit takes only so many of the newest.
	Limit int
	// Returns has answers for steps without a recorded one, by id, name, job type, or the name of a message
	// or signal. An instance gets each in turn, and then always the last.
	Returns map[string][]api.Variables
	// Workers is the number of cores to use; by default all.
	Workers int
	// Limits are by default those of an engine.
	Limits interpreter.Limits
	// Progress, if not nil, is told how many of about how many instances have been looked at.
	Progress func(done, total int)
}

// stage is what all replays of a rehearsal share. None of them changes it.
type stage struct {
	library *library
	change  *change
	limits  interpreter.Limits
	returns map[string][]api.Variables
	// horizon is the time up to which running instances are known.
	horizon int64
}

func newStage(ctx context.Context, source Source, firstPage api.RecordingPage, c *change, o Options) (*stage, error) {
	if firstPage.Format > persistence.Format {
		return nil, fmt.Errorf("the histories are in storage format %d, which only a later version of Belay reads", firstPage.Format)
	}
	return &stage{newLibrary(ctx, source, firstPage.Definitions), c, cmp.Or(o.Limits, engine.Limits{}.ForInterpreter()), o.Returns, firstPage.At.UnixMilli()}, nil
}

// Run rehearses files. It holds two pages of histories at a time, however many there are.
func Run(ctx context.Context, source Source, files []*project.File, o Options) (*Report, error) {
	if problems := engine.Check(project.Resources(files)...); problems.HasErrors() {
		return nil, fmt.Errorf("nothing was rehearsed:\n%s", problems.Errors())
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c := newChange(files)
	ids := slices.Concat(slices.Sorted(maps.Keys(c.processes)), slices.Sorted(maps.Keys(c.decisions)))
	if len(ids) == 0 {
		return nil, errors.New("nothing was rehearsed: the files have no process and no decision")
	}
	page, err := source.Recordings(ctx, api.RecordingQuery{Since: o.Since, Mentions: ids})
	if err != nil {
		return nil, err
	}
	s, err := newStage(ctx, source, page, c, o)
	if err != nil {
		return nil, err
	}
	report := newReport()
	for done, total, stored := 0, page.Total, page.Total; err == nil; {
		nextPage := prefetch(ctx, source, page.Next)
		for _, result := range s.rehearseAll(ctx, page.Recordings, cmp.Or(o.Workers, runtime.GOMAXPROCS(0))) {
			if result.err != nil {
				return nil, result.err
			}
			if result.process != "" && (o.Limit == 0 || report.Instances < o.Limit) {
				report.add(result)
			}
		}
		if done += page.Scanned; o.Limit > 0 && report.Instances > 0 {
			total = min(stored, done*min(o.Limit, stored)/report.Instances) // at this rate, the limit is reached there
		}
		if o.Progress != nil {
			o.Progress(done, max(done, total))
		}
		if page.Next == nil || o.Limit > 0 && report.Instances == o.Limit {
			return report.finish(ids), nil
		}
		page, err = nextPage()
	}
	return nil, err
}

// prefetch begins to read a page, and returns the function that waits for it.
func prefetch(ctx context.Context, source Source, q *api.RecordingQuery) func() (api.RecordingPage, error) {
	if q == nil {
		return nil
	}
	read := sync.OnceValues(func() (api.RecordingPage, error) { return source.Recordings(ctx, *q) })
	go read() //nolint:errcheck // the caller gets the same answer
	return read
}

// result is all that is kept of one instance.
type result struct {
	outcome
	root api.Key
	// process is the id of the root's process; empty if the change does not concern the instance.
	process   string
	isRunning bool
	obstacle  string
	err       error
}

func (s *stage) rehearseAll(ctx context.Context, recordings []api.Recording, workers int) []result {
	results := make([]result, len(recordings))
	var taken atomic.Int64
	var group sync.WaitGroup
	for range workers {
		group.Go(func() {
			for i := int(taken.Add(1)) - 1; i < len(results); i = int(taken.Add(1)) - 1 {
				results[i] = s.rehearse(ctx, recordings[i])
			}
		})
	}
	group.Wait()
	return results
}

func (s *stage) rehearse(ctx context.Context, recording api.Recording) (r result) {
	r.root = recording.Root
	// A history that makes no sense must not take a server with it.
	defer func() {
		if cause := recover(); cause != nil {
			r.process, r.outcome = cmp.Or(r.process, "?"), unknown(fmt.Errorf("Belay met a fault of its own; please report it: %v", cause)) //nolint:staticcheck // a name
		}
	}()
	p, err := readPast(s.library, recording)
	switch {
	case isSourceError(err):
		return result{err: err}
	case len(p.instances) == 0:
		return result{root: r.root, process: "?", outcome: unknown(cmp.Or(err, errDamaged))}
	case !p.meets(s.change) && !recording.IsCut && !errors.Is(err, errDamaged): // what was not read may meet it
		return result{}
	}
	if r.process = p.instances[0].element.ID; err != nil {
		r.outcome = unknown(err)
	} else {
		r.outcome, r.err = s.judge(ctx, p)
	}
	if !p.state.Ended() && len(p.endedOn) > 0 && !recording.IsCut {
		r.isRunning, r.obstacle = s.obstacle(p)
	}
	return r
}
