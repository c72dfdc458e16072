// Package inspect describes running instances to callers. Its results share nothing with the state.
package inspect

import (
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

// Position shows up to limit active elements of a process instance.
func Position(s *state.State, instance api.Key, limit int) api.Position {
	position := api.Position{Suspended: s.Suspended()}
	if top := s.Element(instance); top != nil {
		for element := range top.Tree() {
			if position.More = len(position.Tokens) == limit; position.More {
				break
			}
			if element.Entered {
				position.Tokens = append(position.Tokens, tokenOf(element))
			}
		}
	}
	return position
}

// Remedies says what can be done to an active element.
func Remedies(s *state.State, element api.Key) (remedies api.Remedies, _ error) {
	found := s.Element(element)
	if found == nil {
		return remedies, refuse.NotFound("no active element instance has the key %d", element)
	}
	remedies.Token = tokenOf(found)
	remedies.Actions, remedies.ErrorCodes = interpreter.Remedies(s, found)
	return remedies, nil
}

// WatchTask comes before a command. The function that it returns gives the number of the
// change that the command asked of this user task, if only the history can say how it ends, or 0.
func WatchTask(s *state.State, key api.Key) func() int {
	task := state.Find[*state.UserTask](s, key)
	if task == nil {
		return func() int { return 0 }
	}
	change := task.Changes + 1
	return func() int {
		// If a listener cannot be asked, a policy may withdraw the task in the same command.
		if task.Changes >= change && (task.State == api.TaskIsCanceling || task.State == api.TaskIsCanceled) {
			return change
		}
		return PendingChange(s, key)
	}
}

// PendingChange is the number of the change that a user task's listeners are asked about, or 0.
func PendingChange(s *state.State, key api.Key) int {
	if task := state.Find[*state.UserTask](s, key); task != nil && task.Proposed != nil {
		return task.Changes
	}
	return 0
}

// TaskThatAsks is the user task whose listeners would be asked about variables that are set on an element, or 0.
func TaskThatAsks(s *state.State, element api.Key) api.Key {
	if e := s.Element(element); e != nil && interpreter.AsksListeners(e) {
		return e.Task.Key
	}
	return 0
}

// NodeOf describes an element's place in its diagram.
func NodeOf(e *state.Element) api.Node {
	return api.Node{ID: e.Node.ID, Name: e.Node.Name, Kind: e.Node.Kind, Documentation: e.Node.Documentation}
}

func tokenOf(e *state.Element) api.Token {
	token := api.Token{
		Key: e.Key, Scope: e.ScopeKey, Instance: e.Instance.Key, Definition: e.Definition, Node: NodeOf(e),
		IsWrapper: e.Role == state.Body || e.Role == state.AdHocFlow, IsBody: e.Role == state.Body, Children: e.ChildCount(),
	}
	for flow, waiting := range e.Tokens() {
		token.Joining = append(token.Joining, slices.Repeat([]string{flow}, len(waiting))...)
	}
	slices.Sort(token.Joining)
	if job := e.Job; job != nil {
		token.Job = &api.TokenJob{
			Key: job.Key, Type: job.Type, Kind: job.Kind, State: job.State, Event: job.Event,
			Retries: job.Retries, Worker: job.Worker, ReservedFor: job.ReservedFor, Until: state.TimeOf(job.Due),
		}
	}
	if task := e.Task; task != nil {
		token.Task = &api.TokenTask{Key: task.Key, State: task.State, Assignee: task.Assignee, Started: task.Started}
	}
	token.Incident = IncidentOf(e.Incident)
	for _, b := range e.Subscriptions {
		token.Waits = append(token.Waits, api.Wait{Key: b.Key, Kind: b.Kind, EventID: b.EventID, Name: b.Name, CorrelationKey: b.CorrelationKey, Due: state.TimeOf(b.Due)})
	}
	return token
}

// IncidentOf describes an incident, which may be nil.
func IncidentOf(incident *state.Incident) *api.TokenIncident {
	if incident == nil {
		return nil
	}
	return &api.TokenIncident{Key: incident.Key, Kind: incident.Kind, Type: incident.Type, Message: incident.Message, Suspends: incident.Suspends}
}

// The bounds on what one Scope shows.
const (
	maxScopeVariables = 100
	maxScopeValue     = 2000
)

// OwnVariables shows the first of an element's own variables, and reports whether it has more.
func OwnVariables(s *state.State, e *state.Element) (shown []api.Variable, more bool) {
	for v := range e.OwnVariables() {
		if len(shown) == maxScopeVariables {
			return shown, true
		}
		shown = append(shown, api.Variable{
			Key: v.Key, RootKey: s.Key(), InstanceKey: e.Instance.Key, ScopeKey: e.Key, Name: v.Name,
			Value: search.Unescaped(strings.ToValidUTF8(string(v.Prefix(maxScopeValue)), "")), IsTruncated: v.Size() > maxScopeValue, Size: v.Size(),
		})
	}
	return shown, false
}

// HeldResult shows the first variables of a result that an element has not been able to take over.
func HeldResult(e *state.Element) (shown []api.Variable) {
	for _, pair := range e.Payload[:min(len(e.Payload), maxScopeVariables)] {
		shown = append(shown, api.Variable{
			InstanceKey: e.Instance.Key, ScopeKey: e.Key, Name: pair.Name, Size: len(pair.JSON), IsTruncated: len(pair.JSON) > maxScopeValue,
			Value: strings.ToValidUTF8(string(pair.JSON[:min(len(pair.JSON), maxScopeValue)]), ""),
		})
	}
	return shown
}
