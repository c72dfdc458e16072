package api

import "github.com/belay-bpmn/belay/bpmn"

// ResolveIncident resolves an incident and tries again.
type ResolveIncident struct {
	Incident Key
	Actor    string
}

// Target is the Incident.
func (c ResolveIncident) Target() Key { return c.Incident }

// RetryIncident writes variables from the element's scope, gives its job
// retries, and resolves the incident. Retries 0 restores the diagram's number
// if none are left. An input mapping that reads one of the variables, or one that
// was set while the incident was open, is evaluated again, unless its target is such a variable too.
type RetryIncident struct {
	Incident  Key
	Variables Variables
	Retries   int
	Actor     string
	Reason    string
}

// Target is the Incident.
func (c RetryIncident) Target() Key { return c.Incident }

// ReportFailure reports a failure against a running element; its policy answers.
type ReportFailure struct {
	Element Key
	// Kind is bpmn.FailureExternal if empty.
	Kind    bpmn.FailureKind
	Message string
	Actor   string
}

// Target is the Element.
func (c ReportFailure) Target() Key { return c.Element }

// Intervene applies an action to an element, and closes its incident.
type Intervene struct {
	Element         Key
	Action          bpmn.Action
	Variables       Variables
	Assignee        string
	CandidateGroups []string
	CandidateUsers  []string
	ErrorCode       string
	// Skipped says that completed work was not really done, so is not to be undone.
	Skipped bool
	Actor   string
	Reason  string
}

// Target is the Element.
func (c Intervene) Target() Key { return c.Element }

// InterveneInstance suspends, resumes (ActionResume), compensates or
// terminates the root of an instance.
type InterveneInstance struct {
	Instance Key
	Action   bpmn.Action
	Actor    string
	Reason   string
}

// Target is the Instance.
func (c InterveneInstance) Target() Key { return c.Instance }
