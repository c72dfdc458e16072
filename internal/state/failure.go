package state

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
)

// Failure is something that went wrong at an element.
type Failure struct {
	Kind bpmn.FailureKind
	Type api.ErrorType
	// Code is set for a BPMN error.
	Code     string
	Message  string
	Attempts int
	// Running is set when the work could still go on.
	Running bool
	// Origin, ElementID and Definition say where it happened, and At when.
	Origin     Key
	ElementID  string
	Definition Key
	Instance   Key
	At         int64
	// Reporter is who reported the failure from outside.
	Reporter string
}

func (f *Failure) fields(c *codec) {
	text(c, 1, &f.Kind)
	text(c, 2, &f.Type)
	text(c, 3, &f.Code)
	text(c, 4, &f.Message)
	number(c, 5, &f.Attempts)
	c.flag(6, &f.Running)
	c.key(7, &f.Origin)
	text(c, 8, &f.ElementID)
	number(c, 9, &f.Definition)
	c.key(10, &f.Instance)
	c.time(11, &f.At)
	text(c, 12, &f.Reporter)
}

// Incident blocks an element until a person acts. An element has at most one at a time.
type Incident struct {
	header
	owned
	Key Key
	// JobKey and JobType are set when the incident blocks a job.
	JobKey  Key
	JobType string
	// Suspends is set when resolving the incident also resumes the instance.
	Suspends   bool
	Resolved   bool
	CreatedAt  int64
	ResolvedAt int64
	Failure
}

func (i *Incident) key() Key { return i.Key }

func (i *Incident) fields(c *codec) {
	i.Failure.fields(c)
	c.key(20, &i.Key)
	c.key(21, &i.ElementKey)
	c.key(22, &i.JobKey)
	text(c, 23, &i.JobType)
	c.flag(24, &i.Suspends)
	c.flag(25, &i.Resolved)
	c.time(26, &i.ResolvedAt)
	c.time(27, &i.CreatedAt)
}

func (i *Incident) apply(s *State, _ bool) bool {
	if !i.link(s) || i.Element.Incident != nil && i.Element.Incident != i {
		return false
	}
	i.Element.Incident = i
	i.message.weigh(&s.messageBytes, len(i.Message)+len(i.Code), !i.Resolved)
	if i.Resolved {
		i.Element.Incident = nil
		delete(s.entities, i.Key)
	}
	return true
}

// Note is history alone: a failure, or a decision about one. It changes no state.
type Note struct {
	header
	owned
	Key Key
	// Failure is nil for an intervention on an element that had not failed.
	Failure *Failure
	// Action is one of bpmn.Actions or one of the constants below.
	Action bpmn.Action
	// Policy and PolicyElement name the property that chose the action. Actor
	// names the person who did. With neither, the action is the default.
	Policy        string
	PolicyElement string
	Actor         string
	// Reason is the person's reason, or why the policy's action did not apply.
	Reason string
	// Target is the catch event, the new assignee or the handler process.
	Target string
	At     int64
}

func (n *Note) key() Key { return n.Key }

func (n *Note) fields(c *codec) {
	c.key(1, &n.Key)
	c.key(2, &n.ElementKey)
	nested(c, 3, &n.Failure)
	text(c, 4, &n.Action)
	text(c, 5, &n.Policy)
	text(c, 6, &n.PolicyElement)
	text(c, 7, &n.Actor)
	text(c, 8, &n.Reason)
	text(c, 9, &n.Target)
	c.time(10, &n.At)
}

func (n *Note) apply(s *State, _ bool) bool {
	return n.link(s)
}

// Evaluation is history alone: a decision that a business rule task evaluated.
type Evaluation struct {
	header
	owned
	Key         Key
	DecisionKey Key
	DecisionID  string
	// Result is the JSON of the output, the evaluated decisions and their matched rules.
	Result []byte
	// Error is set when the evaluation failed.
	Error string
	At    int64
}

func (v *Evaluation) key() Key { return v.Key }

func (v *Evaluation) fields(c *codec) {
	c.key(1, &v.Key)
	c.key(2, &v.ElementKey)
	number(c, 3, &v.DecisionKey)
	text(c, 4, &v.DecisionID)
	c.bytes(5, &v.Result)
	text(c, 6, &v.Error)
	c.time(7, &v.At)
}

func (v *Evaluation) apply(s *State, _ bool) bool {
	return v.link(s)
}
