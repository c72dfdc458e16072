package interpreter

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

// reference evaluates which deployed thing an element means, and which version of it.
func (x *run) reference(e *state.Element, id *expressions.Expression, binding bpmn.Binding, what string) (string, bpmn.Binding, *state.Failure) {
	x.show(e, id)
	name, failure := x.name(e, id, what)
	if failure == nil {
		binding, failure = x.bind(e, binding)
	}
	return name, binding, failure
}

// bind gives a binding that the Catalog can use: one whose version tag is text.
func (x *run) bind(e *state.Element, binding bpmn.Binding) (bpmn.Binding, *state.Failure) {
	if binding.TagExpression == nil {
		return binding, nil
	}
	tag, failure := x.name(e, binding.TagExpression, "the version tag")
	return bpmn.Binding{Type: binding.Type, VersionTag: tag}, failure
}

// missing is the failure for something that a binding does not find.
func missing(errorType api.ErrorType, what, id string, binding bpmn.Binding) *state.Failure {
	where := "deployed"
	switch binding.Type {
	case bpmn.BindDeployment:
		where = "deployed together with this process"
	case bpmn.BindVersionTag:
		where = "deployed with the version tag " + quote(binding.VersionTag)
	}
	return failed(bpmn.FailureUnavailable, errorType, "expected a %s with the id %q to be %s, but found none", what, id, where)
}
