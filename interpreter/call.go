package interpreter

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

// maxBusinessID is Camunda's limit on the characters of a business id.
const maxBusinessID = 256

func (x *run) startCall(e *state.Element) *state.Failure {
	call := e.Node.Call
	id, binding, failure := x.reference(e, call.ProcessID, call.Binding, "the called process id")
	if failure != nil {
		return failure
	}
	called := find(x, func(c Catalog) (*Definition, error) { return c.FindProcess(id, binding, x.definition(e)) })
	depth := e.Instance.Process.Depth + 1
	switch {
	case called == nil:
		return missing(api.CalledElementError, "process", id, binding)
	case called.Process.Root.Start == nil:
		return failed(bpmn.FailureUnavailable, api.CalledElementError,
			"expected the called process %q to have a none start event, but version %d has none", id, called.Version)
	case depth > x.Limits.MaxCallDepth:
		return failed(bpmn.FailureConstraint, api.CalledElementError,
			"calling %q would nest calls deeper than the limit of %d (MaxCallDepth); check for endless recursion", id, x.Limits.MaxCallDepth)
	}
	businessID, failure := x.calledBusinessID(e)
	if failure != nil {
		return failure
	}
	var copied state.Variables
	switch {
	case call.AllParentVariables:
		x.affordWriting(e.CountVisible())
		copied = e.Fetch(nil)
	case len(e.Node.Inputs) > 0 || len(e.Node.Listeners[bpmn.OnStart]) > 0:
		copied = e.Locals()
	}
	if failure := x.checkRoomForNew(copied.Size(), len(copied)); failure != nil && len(copied) > 0 {
		return failure
	}
	child := x.newElement(e, called.Process.Root)
	child.Definition = called.Key
	child.Process = &state.Process{Depth: depth, BusinessID: businessID}
	x.enter(child)
	x.setLocals(child, copied)
	return nil
}

// calledBusinessID takes a null that is meant, and not one that comes of a mistake, for no business id.
func (x *run) calledBusinessID(e *state.Element) (string, *state.Failure) {
	setting := e.Node.Call.BusinessID
	if setting == nil {
		return e.Instance.Process.BusinessID, nil
	}
	return convert(x, e, setting, "the business id", func(value expressions.Value) (string, error) {
		text, isText := value.(string)
		if isText && utf8.RuneCountInString(text) <= maxBusinessID || value == nil && (leadsToValue(e, setting) || x.explain(e, setting) == "") {
			return text, nil
		}
		return "", expected(fmt.Sprintf("a string of at most %d characters", maxBusinessID), value)
	})
}

// leadsToValue reports whether an expression is a variable, or a path into one, that exists.
func leadsToValue(e *state.Element, expression *expressions.Expression) bool {
	root, isPath := expression.RootName()
	value, exists := visible{e}.Lookup(root)
	for _, field := range strings.Split(expression.Source(), ".")[1:] {
		object, isObject := value.(*expressions.Context)
		if !isObject {
			return false
		}
		value, exists = object.Get(strings.TrimSpace(field))
	}
	return isPath && exists
}

func (x *run) callEnded(e, child *state.Element) {
	switch {
	case child.Phase == state.Terminated:
		e.Failed = true
		x.terminate(e)
	case e.Node.Call.AllChildVariables || len(e.Node.Outputs) > 0 || len(e.Node.Listeners[bpmn.OnEnd]) > 0:
		x.finishWork(e, child.Locals())
	default:
		x.finishWork(e, nil)
	}
}
