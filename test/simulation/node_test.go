package simulation

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/seam"
)

// node is a place for an engine, which is started again whenever it stops.
type node struct {
	*world
	name string
	// up is nil while no engine takes calls.
	up *process
}

// process is an engine from its start to its end.
type process struct {
	*node
	engine *engine.Engine
	// crashedAt is the turn of its crash, or 0. From then on its statements fail, and nobody hears its answers.
	crashedAt            int
	isStopping, isClosed bool
	stopped              chan struct{}
	// heard takes the hints of the other node.
	heard func(string)
	// named holds the turn in which each piece of the engine's own work began, by its context.
	named sync.Map
	saboteur
}

func (n *node) operate() {
	for !n.isOver {
		p := &process{node: n, stopped: make(chan struct{})}
		config := n.config
		config.Logger = slog.New(watchfulLog{slog.DiscardHandler, n.world})
		var err error
		if p.engine, err = engine.Open(seam.With(context.Background(), p.seams()), config); err != nil {
			n.tracef("%s does not start", n.name)
			if !isInjected(err.Error()) {
				n.problem("error: %s does not start: %v", n.name, err)
				n.isStormy, n.isOver = false, true
			}
			n.yield(n.name)
			continue
		}
		p.startHandler()
		n.up = p
		<-p.stopped
		n.yield(n.name)
		if err := p.engine.Close(); err != nil {
			n.problem("error: %s does not close: %v", n.name, err)
		}
		n.yield(n.name)
		p.isClosed = true
	}
}

// stop has the engine closed.
func (p *process) stop() {
	if !p.isStopping {
		p.isStopping, p.up = true, nil
		close(p.stopped)
	}
}

// seams draws the sizes of one process.
func (p *process) seams() seam.Set {
	// Work takes no time under synctest. A clock that moves as it is read makes slices of work end.
	tick, drift := pick(p.dice, 0, 0, 300*time.Microsecond, 2*time.Millisecond), time.Duration(0)
	set := seam.Set{
		Clock: func() time.Time {
			drift++ // no real clock stands still
			if p.isStormy {
				drift += tick
			}
			return time.Now().Add(drift)
		},
		Random: func(time.Duration) time.Duration {
			p.yield(p.name + " loop") // in place of the sleep after a conflict, which would end out of turn
			return 0
		},
		Pause: p.pause, Wall: p.wall, Statement: p.statement, Hints: p, Alerts: p,
		Sizes: seam.Sizes{
			RequestsPerRound: pick(p.dice, 1, 3, 0, 0), StepsPerCommand: pick(p.dice, 3, 20, 0), ItemsPerStep: pick(p.dice, 1, 3, 0),
			BacklogInstances: pick(p.dice, 2, 8, 0), AwayBytes: pick(p.dice, 1, 2000, 0, 0), AwaySteps: pick[int64](p.dice, 1, 30, 0, 0),
			ChangesPerPiece: pick(p.dice, 2, 6, 0, 0), AwayEntities: pick(p.dice, 1, 0), NodesPerStep: pick(p.dice, 60, 0),
			ApartBytes: pick(p.dice, 150, 0, 0), DoubtFor: pick(p.dice, -time.Second, time.Millisecond, 0),
			// Whoever holds a lock is waiting for its turn, so waiting for it is of no use.
			LockTimeout: time.Millisecond,
		},
	}
	set.Sizes.RecordsPerRound = set.Sizes.StepsPerCommand
	p.tracef("%s starts with %+v", p.name, set.Sizes)
	return set
}

func (p *process) pause(ctx context.Context, at seam.Point) {
	if c, ok := ctx.Value(clientKey{}).(*client); ok {
		p.yield(c.name)
	} else if name := seam.NameOf(ctx); name != "" {
		// An errand that tries again to bring its instance back may meet the next of its kind.
		since, _ := p.named.LoadOrStore(ctx, p.step)
		p.yield(fmt.Sprint(p.name, " ", name, " of turn ", since, " at point ", at))
	} else {
		// A handler answers with a context that never ends, which tells that from its stream.
		p.yield(fmt.Sprint(p.name, " at point ", at, " ", ctx.Done() == nil))
	}
}

// Send is part of seam.Hints.
func (p *process) Send(hint string) {
	for _, n := range p.nodes {
		switch {
		case n == p.node || n.up == nil || n.up.heard == nil || p.crashedAt > 0:
		case p.isStormy && p.oneIn(10):
			p.strike("lost hint")
		default:
			n.up.heard(hint)
		}
	}
}

// Listen is part of seam.Hints.
func (p *process) Listen(ctx context.Context, heard func(string)) {
	p.yield(p.name + " listener")
	p.heard = heard
	<-ctx.Done()
}

// watchfulLog takes each error that an engine logs as a problem, unless a fault explains it.
type watchfulLog struct {
	slog.Handler
	*world
}

func (watchfulLog) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }

func (l watchfulLog) Handle(_ context.Context, record slog.Record) error {
	text := record.Message
	record.Attrs(func(a slog.Attr) bool {
		text += " " + a.String()
		return true
	})
	if strings.Contains(text, " event=") {
		return nil // what has become of an instance
	}
	// Only the loop logs errors, so it is its turn. A stack holds addresses, which no seed fixes.
	line, _, _ := strings.Cut(text, " stack=")
	line, _, _ = strings.Cut(line, "\n")
	l.tracef("  log: %s", line)
	// A node whose turn never comes looks like one that is frozen while it holds a lock.
	if !isInjected(text) && !strings.Contains(text, "lock timeout") {
		l.problem("error: the engine logged, in turn %d: %s", l.step, text)
	}
	return nil
}
