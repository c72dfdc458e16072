package explore

import (
	"iter"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// point is an instance at rest, with the move that has led there.
type point struct {
	parent *point
	move   move
	depth  int

	// key and snapshot are zero if the path ends here.
	key      key
	snapshot []byte
	now      int64
	// ended is "completed" or "terminated" once the instance is.
	ended string
	// incidents has those that are open, and isBlocked says that one of them ends the path.
	incidents []*state.Incident
	isBlocked bool
	// canMove is set once a move has been found that goes on from here.
	canMove bool

	// These say what the move did. entered and finished have no wrappers.
	entered, finished, undone []*bpmn.Node
	flows                     []*bpmn.Flow
	failure                   *state.Failure
	// raised has its incidents, and asked is the first user task that it created.
	raised []*state.Incident
	asked  *bpmn.Node
	// hasFired says that it triggered an event, and disturbs that it triggered or stopped another element than its own.
	hasFired, disturbs bool
	// doubled is a step that it entered after a merge had let a second token through.
	doubled *doubling

	// script is the move as steps of a scenario, once it has been needed.
	script *script

	// These sum up the path, as far as findings need that.
	ledger ledger
	merges []merge
}

func (p *point) isLast() bool { return p.ended != "" || p.isBlocked }

// path yields the points from the first move to this one.
func (p *point) path() iter.Seq[*point] {
	var points []*point
	for ; p.parent != nil; p = p.parent {
		points = append(points, p)
	}
	slices.Reverse(points)
	return slices.Values(points)
}

// passes counts how often the path has entered a node.
func (p *point) passes(node *bpmn.Node) (n int) {
	for ; p != nil; p = p.parent {
		for _, entered := range p.entered {
			if entered == node {
				n++
			}
		}
	}
	return n
}

// isShown reports whether an element is one that the diagram shows.
func isShown(e *state.Element) bool {
	return e.Process == nil && (e.Role == state.Plain || e.Role == state.Iteration)
}

func (p *play) note(record state.Record) {
	to := p.to
	switch entity := record.Entity.(type) {
	case *state.Element:
		p.noteElement(record.Intent, entity)
	case *state.Token:
		if record.Intent == state.TokenArrived {
			to.flows = append(to.flows, entity.Element.Node.Process.Flows[entity.FlowID])
		}
	case *state.Subscription:
		if record.Intent == state.SubscriptionTriggered {
			to.hasFired, to.disturbs = true, to.disturbs || entity.ElementKey != p.move.element
		}
	case *state.UserTask:
		if record.Intent == state.TaskCreated && to.asked == nil {
			to.asked = entity.Element.Node // also when a policy hands it out again
		}
	case *state.Note:
		if to.failure == nil {
			to.failure = entity.Failure
		}
	case *state.Incident:
		if record.Intent == state.IncidentCreated {
			to.raised = append(to.raised, entity)
		}
	}
}

func (p *play) noteElement(intent state.Intent, e *state.Element) {
	to := p.to
	switch intent {
	case state.ElementActivated:
		if e.Via != "" {
			to.flows = append(to.flows, e.Node.Process.Flows[e.Via])
		}
		if isShown(e) || e.Role == state.Body {
			p.noteMerge(e)
			p.noteBegun(e)
		}
		if isShown(e) {
			to.entered = append(to.entered, e.Node)
		}
		if e.Node.UserTask != nil && to.asked == nil {
			to.asked = e.Node
		}
	case state.ElementCompleted:
		if e.Undoes != 0 {
			to.undone = append(to.undone, e.Node.Process.Nodes[e.UndoesID])
		} else if isShown(e) && !e.Skipped && !isUndoing(e) {
			to.finished = append(to.finished, e.Node)
		}
		p.noteDone(e)
	case state.ElementTerminated:
		to.disturbs = to.disturbs || e.Key != p.move.element
	}
}

// accept completes the point that a play has led to, and reports whether there is one.
func (x *explorer) accept(p *play) bool {
	to, s := p.to, p.state
	switch code := api.CodeOf(p.err); {
	case p.err == errEndless: //nolint:errorlint // it is never wrapped
		x.cut("%v", p.err)
	case code == api.Internal:
		x.err = p.err
	}
	if p.err != nil {
		return false
	}
	if s.Ended() {
		to.ended = map[state.Phase]string{state.Completed: "completed", state.Terminated: "terminated"}[s.Root().Phase]
		return true
	}
	for e := range s.Root().Tree() {
		incident := e.Incident
		switch {
		case incident == nil:
		case strings.Contains(incident.Message, "(Max"): // such a message names its limit
			x.cut("a loop, a collection or a chain of calls at %q is too long to follow", label(e.Node))
			return false
		default:
			to.incidents, to.isBlocked = append(to.incidents, incident), to.isBlocked || !isMissing(incident) || s.Suspended()
		}
	}
	p.forgetMerges()
	return true
}
