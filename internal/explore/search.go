package explore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/sandbox"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

// The bounds of a search, beside Options.MaxStates.
const (
	// maxPasses bounds how often one path passes an element, and maxTwins the tokens at one.
	maxPasses = 30
	maxTwins  = 3
	// playsPerState is how many moves may be tried for each state that is allowed.
	playsPerState = 10
)

// explorer searches the states of one process, breadth first, so that what it finds first is shortest.
type explorer struct {
	*model
	ctx         context.Context
	interpreter *interpreter.Interpreter
	// playing is the move that the interpreter is making.
	playing   *play
	maxStates int
	// isCalled says that some diagram calls the process, and may catch its errors.
	isCalled bool
	// isFickle lets each step change any variable. Otherwise one keeps its value outside of loops.
	isFickle bool
	// isCoarse has keys leave out all variables, in order to get far once a search is too large to finish.
	isCoarse bool
	// hasReduced says that orders were left out, and isShortening that they are now being tried.
	hasReduced, isShortening bool

	states, plays int
	// cuts says why paths were not followed, and notes what else the reader should know.
	cuts, notes []string
	err         error

	// first has the first point at which each node and flow was reached, and steady those that were before isFickle.
	first    map[any]*point
	steady   map[any]*point
	findings []finding
	failures []*failure
}

func newExplorer(ctx context.Context, m *model, maxStates int) *explorer {
	nextBlock := func(_, after state.Key) (state.Key, error) { return after + 1, nil }
	x := &explorer{model: m, ctx: ctx, maxStates: maxStates, first: map[any]*point{}}
	x.interpreter = interpreter.New(interpreter.Env{Catalog: x, NextBlock: nextBlock, Limits: limits})
	return x
}

func addOnce[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(slices.Clip(list), item)
}

func (x *explorer) cut(format string, args ...any) {
	x.cuts = addOnce(x.cuts, fmt.Sprintf(format, args...))
}

// explore searches with steady variables, since a diagram may rely on two gateways
// seeing the same value. Only if that leaves something unreached does it search again without.
func (x *explorer) explore() {
	x.search()
	x.shorten()
	if len(x.unreached()) > 0 && len(x.steering) > 0 {
		x.isFickle, x.steady = true, maps.Clone(x.first)
		x.search()
	}
}

func (x *explorer) search() {
	seen, lastPlay := map[key]bool{}, x.plays+x.maxStates*playsPerState
	defer func() { x.states += len(seen) }()
	for queue := []*point{beginning()}; len(queue) > 0 && x.err == nil; queue = queue[1:] {
		if len(seen) > x.maxStates || x.plays > lastPlay {
			x.cut("there is more to try than --max-states %d allows", x.maxStates)
			x.isCoarse = true
			return
		}
		if x.isFickle && len(x.unreached()) == 0 {
			return
		}
		for _, a := range x.successors(queue[0], anyMove, x.observe) {
			if !a.isLast() && !seen[a.key] && x.isInBounds(a) {
				seen[a.key], queue = true, append(queue, a)
			}
		}
		x.findEndlessWait(queue[0])
	}
}

func (x *explorer) isInBounds(p *point) bool {
	for _, node := range p.entered {
		if p.depth > maxPasses && x.isInLoop(node) && p.passes(node) > maxPasses {
			x.cut("a loop was left after %d passes, as its variables were still changing", maxPasses)
			return false
		}
	}
	return true
}

// successors makes the wanted moves from a point, shows each result to observe, and gives those that are worth going on from.
func (x *explorer) successors(from *point, wanted func(*move) bool, observe func(*play)) []*point {
	if x.err = cmp.Or(x.err, x.ctx.Err()); x.err != nil {
		return nil
	}
	s, moves := x.load(from), x.starts()
	if from.parent != nil {
		moves = x.moves(s)
	}
	moves = slices.DeleteFunc(moves, func(m move) bool { return !wanted(&m) })
	return x.inSomeOrder(from, s, moves, func(m move) (arrivals []*point) {
		x.vary(from, m, func(p *play) {
			a := p.to
			if !a.isLast() {
				a.key, a.snapshot = p.key(), p.state.Snapshot()
			}
			from.canMove = from.canMove || !m.repeats() || a.disturbs || a.ended != ""
			if observe(p); !x.isCrowded(p) {
				arrivals = append(arrivals, a)
			}
		})
		return arrivals
	})
}

// isCrowded reports whether tokens pile up, so that going on would never end.
func (x *explorer) isCrowded(p *play) bool {
	if p.to.isLast() {
		return false
	}
	for e := range p.state.Root().Tree() {
		n := twins(e)
		for _, tokens := range e.Tokens() {
			n = max(n, len(tokens))
		}
		if n > maxTwins {
			if !x.repeated[e.Node] && !x.hasFinding(RunsTwice) {
				x.cut("more than %d tokens pile up at %q", maxTwins, label(e.Node))
			}
			return true
		}
	}
	return false
}

// maxShortening bounds the moves that shorten tries.
const maxShortening = 3000

// shorten looks for a shorter way to each finding, among the orders that the search has left out.
func (x *explorer) shorten() {
	if len(x.findings) == 0 || !x.hasReduced {
		return
	}
	defer func(cuts []string) { x.cuts, x.isShortening = cuts, false }(x.cuts)
	x.isShortening = true
	seen, lastPlay := map[key]bool{}, x.plays+maxShortening
	for queue := []*point{beginning()}; len(queue) > 0 && x.plays < lastPlay; queue = queue[1:] {
		if !slices.ContainsFunc(x.findings, func(f finding) bool { return f.at.depth > queue[0].depth }) {
			return
		}
		for _, p := range x.successors(queue[0], anyMove, x.findFaults) {
			if !p.isLast() && !seen[p.key] {
				seen[p.key], queue = true, append(queue, p)
			}
		}
		x.findEndlessWait(queue[0])
	}
}

func beginning() *point { return &point{now: sandbox.Epoch.UnixMilli()} }

func anyMove(*move) bool { return true }

// observe is shown every result of a move, also one that leads to a known state.
func (x *explorer) observe(p *play) {
	for _, part := range p.to.reached() {
		if x.first[part] == nil {
			x.first[part] = p.to
		}
	}
	x.findFaults(p)
	x.noteFailure(p)
	for _, incident := range p.to.incidents {
		if isMissing(incident) {
			x.notes = addOnce(x.notes, fmt.Sprintf("%q is completed by an operator, since what it needs is not among the files", label(incident.Element.Node)))
		}
	}
}

// reached lists the nodes and flows that a point's move has reached.
func (p *point) reached() (parts []any) {
	for _, flow := range p.flows {
		parts = append(parts, flow)
	}
	for _, node := range p.entered {
		parts = append(parts, node)
	}
	for _, node := range p.undone {
		for _, event := range node.Boundaries {
			if event.Event.Type == bpmn.CompensationEvent {
				parts = append(parts, event) // no token enters it; it stands for its handler
			}
		}
	}
	return parts
}

// unreached lists the process's nodes and flows that no path has reached.
func (x *explorer) unreached() (ids []string) {
	for node := range x.process.All() {
		if node.Parent != nil && x.first[node] == nil {
			ids = append(ids, node.ID)
		}
		for _, flow := range node.Outgoing {
			if x.first[flow] == nil {
				ids = append(ids, flow.ID)
			}
		}
	}
	return ids
}
