package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Remedies is an active element, and what can be done to it.
type Remedies struct {
	Token
	// Actions are those that Intervene would accept, given an assignee or an error code where one is needed.
	Actions []Action
	// ErrorCodes are those that an error event would catch; "" stands for Intervene's default.
	ErrorCodes []string
}

// Remedies says what can be done to an active element or process instance.
func (e *Engine) Remedies(ctx context.Context, element Key) (Remedies, error) {
	var remedies Remedies
	err := e.inspect(ctx, element, func(s *state.State) error {
		found := s.Element(element)
		if found == nil {
			return refuse(NotFound, "no active element instance has the key %d", element)
		}
		remedies.Token = tokenOf(found)
		remedies.Actions, remedies.ErrorCodes = interpreter.Remedies(s, found)
		return nil
	})
	if err != nil {
		return Remedies{}, err
	}
	return remedies, nil
}

// Scope is an active element and its own variables.
type Scope struct {
	Key  Key
	Node *bpmn.Node
	// Iteration counts from 1.
	Iteration int
	Variables []Variable
	// More is set if it has more variables than are shown.
	More bool
}

// The bounds on what one Scope shows.
const (
	maxScopeVariables = 100
	maxScopeValue     = 2000
)

// Scopes shows active elements of one root instance, each after the scopes
// around it in its process. Those that have ended are left out.
func (e *Engine) Scopes(ctx context.Context, element Key, others ...Key) ([]Scope, error) {
	var scopes []Scope
	err := e.inspect(ctx, element, func(s *state.State) error {
		scopes = nil
		seen := map[Key]bool{}
		for _, key := range append([]Key{element}, others...) {
			at := len(scopes)
			for scope := s.Element(key); scope != nil && !seen[scope.Key]; scope = scope.FlowScope() {
				seen[scope.Key], scopes = true, slices.Insert(scopes, at, scopeOf(s, scope))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return scopes, nil
}

func scopeOf(s *state.State, e *state.Element) Scope {
	scope := Scope{Key: e.Key, Node: e.Node, Iteration: e.Index}
	for v := range e.OwnVariables() {
		scope.More = len(scope.Variables) == maxScopeVariables
		if scope.More {
			break
		}
		scope.Variables = append(scope.Variables, Variable{
			Key: v.Key, RootKey: s.Key(), InstanceKey: e.Instance.Key, ScopeKey: e.Key, Name: v.Name,
			Value: strings.ToValidUTF8(string(v.Prefix(maxScopeValue)), ""), IsTruncated: v.Size() > maxScopeValue, Size: v.Size(),
		})
	}
	return scope
}

// longHistoryBytes is about what a hundred tasks record.
const longHistoryBytes = 64 << 10

// HasLongHistory reports whether History would take noticeably long for the
// instances of a root, since it reads from the root's start. Searches do not.
func (e *Engine) HasLongHistory(ctx context.Context, root Key) (isLong bool, err error) {
	err = e.query(ctx, func(r persistence.Reader) (err error) {
		isLong, err = r.HistoryExceeds(root, longHistoryBytes)
		return err
	})
	return isLong, err
}
