package explore

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/scenario"
	"github.com/belay-bpmn/belay/internal/state"
)

// ledger sums up a path's work that may need undoing. Points share its lists, so they are never changed in place.
type ledger struct {
	done, undone []*bpmn.Node
	// wentOn says that more such work began after something was undone, so that the undoing was not meant to be whole.
	wentOn bool
}

func (l ledger) appendTo(b []byte) []byte {
	for _, nodes := range [][]*bpmn.Node{l.done, l.undone} {
		var ids []string
		for _, node := range nodes {
			ids = append(ids, node.ID)
		}
		slices.Sort(ids)
		b = append(appendText(b, ids...), '|')
	}
	return appendFlags(b, l.wentOn)
}

// bindingVerbs begin the names of steps that commit somebody to something.
var bindingVerbs = []string{"reserve", "book", "charge", "debit", "withdraw", "allocate", "lock", "hold", "buy", "purchase", "provision"}

func verbOf(node *bpmn.Node) string {
	words := strings.FieldsFunc(strings.ToLower(label(node)), func(r rune) bool { return !unicode.IsLetter(r) })
	return append(words, "")[0]
}

// needsUndoing reports whether a step has a handler, or is named like those that have or need one.
func (m *model) needsUndoing(step *bpmn.Node) bool {
	if step.Handler != nil || step.Job == nil || step.Kind != bpmn.ServiceTask || step.Name == "" {
		return step.Handler != nil
	}
	verb := verbOf(step)
	return slices.Contains(bindingVerbs, verb) || len(verb) > 3 && verb != "task" && slices.ContainsFunc(m.nodes, func(other *bpmn.Node) bool {
		return other.Handler != nil && other.Parent == step.Parent && verbOf(other) == verb
	})
}

func isUndoing(e *state.Element) bool {
	for e != nil && e.Undoes == 0 {
		e = e.Scope
	}
	return e != nil
}

// isOwnWork reports whether an element's work needs undoing, and no handler around it stands for that.
func (m *model) isOwnWork(e *state.Element) bool {
	if !m.undoes || !m.needsUndoing(e.Node) || isUndoing(e) {
		return false
	}
	for scope := e.Scope; scope != nil; scope = scope.Scope {
		if scope.Node.Handler != nil {
			return false
		}
	}
	return true
}

func (p *play) noteBegun(e *state.Element) {
	if l := &p.to.ledger; len(l.undone) > 0 && p.isOwnWork(e) {
		l.wentOn = true
	}
}

func (p *play) noteDone(e *state.Element) {
	l := &p.to.ledger
	if e.Undoes != 0 {
		undone := e.Node.Process.Nodes[e.UndoesID]
		l.done, l.undone = slices.DeleteFunc(slices.Clone(l.done), func(node *bpmn.Node) bool { return node == undone }), addOnce(l.undone, undone)
	} else if e.Worked && p.isOwnWork(e) {
		l.done = addOnce(l.done, e.Node)
	}
}

func (x *explorer) findWorkLeft(p *point) {
	l := p.ledger
	if p.ended == "" || len(l.undone) == 0 || l.wentOn {
		return
	}
	for _, step := range l.done {
		why := "it has no compensation handler"
		if step.Handler != nil {
			why = "its handler is not run"
		}
		message := fmt.Sprintf("%q stays done on a path that undoes %s: %s.", label(step), quoted(l.undone), why)
		x.report(finding{NotUndone, step, message, p, scenario.Step("completed", scenario.Text(step.ID))})
	}
}
