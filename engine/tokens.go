package engine

import (
	"context"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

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
	Node            *bpmn.Node
	// IsWrapper is set on a multi-instance body and on a path inside an ad-hoc
	// subprocess, which share their Node with another element.
	IsWrapper bool
	Children  int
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
	Kind    state.JobKind
	State   state.JobState
	Event   bpmn.ListenerEvent
	Retries int
	// Worker holds the job, and ReservedFor is the only one who may take it.
	Worker, ReservedFor string
	// Until is the end of its lock or backoff.
	Until time.Time
}

// TokenTask is an element's user task.
type TokenTask struct {
	Key      Key
	State    state.TaskState
	Assignee string
	Started  bool
}

// TokenIncident is an element's open incident.
type TokenIncident struct {
	Key     Key
	Kind    FailureKind
	Type    state.ErrorType
	Message string
}

// Wait is a message, signal, condition, timer or time limit that an element waits for.
type Wait struct {
	Kind state.SubscriptionKind
	// EventID is the catch event; empty for a time limit.
	EventID              string
	Name, CorrelationKey string
	Due                  time.Time
}

// Position shows up to limit active elements of a process instance, with those of the instances that it called.
func (e *Engine) Position(ctx context.Context, instance Key, limit int) (Position, error) {
	var position Position
	err := e.inspect(ctx, instance, func(s *state.State) error {
		position = Position{Suspended: s.Suspended()}
		if top := s.Element(instance); top != nil {
			for element := range top.Tree() {
				position.More = len(position.Tokens) == limit
				if position.More {
					break
				}
				if element.Entered {
					position.Tokens = append(position.Tokens, tokenOf(element))
				}
			}
		}
		return nil
	})
	if err != nil {
		return Position{}, err
	}
	return position, nil
}

func tokenOf(e *state.Element) Token {
	token := Token{
		Key: e.Key, Scope: e.ScopeKey, Instance: e.Instance.Key, Definition: e.Definition, Node: e.Node,
		IsWrapper: e.Role == state.Body || e.Role == state.AdHocFlow, Children: e.ChildCount(),
	}
	for flow, waiting := range e.Tokens() {
		token.Joining = append(token.Joining, slices.Repeat([]string{flow}, len(waiting))...)
	}
	slices.Sort(token.Joining)
	if job := e.Job; job != nil {
		token.Job = &TokenJob{job.Key, job.Type, job.Kind, job.State, job.Event, job.Retries, job.Worker, job.ReservedFor, timeOf(job.Due)}
	}
	if task := e.Task; task != nil {
		token.Task = &TokenTask{task.Key, task.State, task.Assignee, task.Started}
	}
	if incident := e.Incident; incident != nil {
		token.Incident = &TokenIncident{incident.Key, incident.Kind, incident.Type, incident.Message}
	}
	for _, b := range e.Subscriptions {
		token.Waits = append(token.Waits, Wait{b.Kind, b.EventID, b.Name, b.CorrelationKey, timeOf(b.Due)})
	}
	return token
}
