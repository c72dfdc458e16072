package api

import (
	"time"

	"github.com/belay-bpmn/belay/bpmn"
)

// Node is an element of a diagram.
type Node struct {
	ID, Name      string
	Kind          bpmn.Kind
	Documentation string
}

// Position is where a running instance stands.
type Position struct {
	// Tokens lists the active elements, each before those inside it. It is empty once the instance has ended.
	Tokens []Token
	// More is set if there are more than were asked for.
	More      bool
	Suspended bool
}

// Token is an active element and what it waits for.
type Token struct {
	Key Key
	// Scope is the element around it, and Instance its process instance.
	Scope, Instance Key
	Definition      Key
	Node            Node
	// IsWrapper is set on a multi-instance body and on a path inside an ad-hoc
	// subprocess, which share their Node with another element.
	IsWrapper bool
	// IsBody is set on the first of these.
	IsBody   bool
	Children int
	// Joining lists the flows on which tokens wait at joins in this scope, once for each.
	Joining  []string
	Job      *TokenJob
	Task     *TokenTask
	Incident *TokenIncident
	Waits    []Wait
}

// TokenJob is an element's job.
type TokenJob struct {
	Key     Key
	Type    string
	Kind    JobKind
	State   JobState
	Event   bpmn.ListenerEvent
	Retries int
	// Worker holds the job, and ReservedFor is the only one who may take it.
	Worker, ReservedFor string
	// Held says which setting of its type keeps it from being handed out now, if any.
	Held string
	// Until is the end of its lock or backoff.
	Until time.Time
}

// TokenTask is an element's user task.
type TokenTask struct {
	Key      Key
	State    TaskState
	Assignee string
	Started  bool
}

// TokenIncident is an element's open incident.
type TokenIncident struct {
	Key     Key
	Kind    bpmn.FailureKind
	Type    ErrorType
	Message string
	// Suspends is set if the failure has suspended the instance, which then resumes when the incident is resolved.
	Suspends bool
}

// Wait is a message, signal, condition, timer or time limit that an element waits for.
type Wait struct {
	// Key is that of the subscription.
	Key  Key
	Kind SubscriptionKind
	// EventID is the catch event; empty for a time limit.
	EventID              string
	Name, CorrelationKey string
	Due                  time.Time
}

// Remedies is an active element, and what can be done to it.
type Remedies struct {
	Token
	// Actions are those that Intervene would accept, given an assignee or an error code where one is needed.
	Actions []bpmn.Action
	// ErrorCodes are those that an error event would catch; "" stands for Intervene's default.
	ErrorCodes []string
}
