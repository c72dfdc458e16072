package spans

import (
	"cmp"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine/internal/catalog"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/internal/text/excerpt"
	"github.com/belay-bpmn/belay/internal/tracecontext"
	"github.com/belay-bpmn/belay/interpreter"
)

// These bound the text that callers choose, and with it the memory of spans that wait.
const maxName, maxMessage = 128, 512

// Command describes what one command has done.
type Command struct {
	Trace
	Compiled *catalog.Compiled
	Now      int64
	// Sender is the stored form of the span that has sent the command's message, if any.
	Sender string
}

// Spans lists the spans that the command has ended.
func (c Command) Spans(result interpreter.Result) (ended []api.Span) {
	for _, attempt := range result.Attempts {
		ended = append(ended, c.attempt(attempt))
	}
	for _, record := range result.Records {
		switch record.Intent {
		case state.ElementCompleted, state.ElementTerminated:
			ended = append(ended, c.element(record.Entity.(*state.Element)))
		case state.IncidentCreated:
			ended = append(ended, c.incident(record.Entity.(*state.Incident)))
		case state.Noted:
			if note := record.Entity.(*state.Note); note.Action != bpmn.ActionIncident { // which has a span of its own
				ended = append(ended, c.action(note))
			}
		case state.SubscriptionTriggered:
			if b := record.Entity.(*state.Subscription); b.Kind == api.ForMessage && c.Sender != "" {
				ended = append(ended, c.message(b))
			}
		}
	}
	return ended
}

// inside is a span below an element that takes no time.
func (c Command) inside(e *state.Element, kind api.SpanKind, name string, key api.Key, attempt int) api.Span {
	s := api.Span{
		Kind: kind, Name: excerpt.Clip(maxName, name), Context: c.span(key, attempt), Parent: c.span(e.Key, 0), Start: state.TimeOf(c.Now), End: state.TimeOf(c.Now),
		ProcessID: e.Node.Process.ID, Instance: e.Instance.Key, Element: e.Key, ElementID: e.ID, ElementType: e.Node.Kind.APIName(),
	}
	// The command has just run this definition. If it has left memory even so, the span does without its version.
	if definition := c.Compiled.Cached(e.Definition); definition != nil {
		s.Version = definition.Version
	}
	return s
}

func (c Command) element(e *state.Element) api.Span {
	s := c.inside(e, api.ElementSpan, cmp.Or(e.Node.Name, e.ID), e.Key, 0)
	s.Parent, s.Start, s.Outcome = c.above, state.TimeOf(e.StartedAt), "completed"
	if e.ScopeKey != 0 {
		s.Parent = c.span(e.ScopeKey, 0)
	}
	if e.Role == state.Body {
		s.ElementType = "MULTI_INSTANCE_BODY"
	}
	if e.Phase == state.Terminated {
		s.Outcome = "terminated"
		if e.Failed {
			s.Outcome, s.ErrorType = "failed", "failed"
		}
	}
	if e.Process != nil {
		s.Kind, s.Name = api.InstanceSpan, e.ID
		if e.Process.Cause != nil {
			s.Outcome = "failed"
			setFailure(&s, e.Process.Cause)
		}
	}
	return s
}

func setFailure(s *api.Span, failure *state.Failure) {
	s.ErrorType, s.ErrorCode = cmp.Or(string(failure.Type), string(failure.Kind)), excerpt.Clip(maxName, failure.Code)
}

func (c Command) attempt(a interpreter.Attempt) api.Span {
	job := a.Job
	s := c.inside(job.Element, api.AttemptSpan, "job "+job.Type, job.Key, job.Attempts)
	s.Start, s.Job, s.Attempt = state.TimeOf(a.TakenAt), job.Key, job.Attempts
	s.JobType, s.Worker = excerpt.Clip(maxName, job.Type), excerpt.Clip(maxName, job.Worker)
	switch a.How {
	case state.JobCompleted:
		s.Outcome = "completed"
	case state.JobErrorThrown:
		s.Outcome, s.ErrorCode = "error thrown", excerpt.Clip(maxName, job.ErrorCode)
	case state.JobFailed:
		s.Outcome, s.ErrorType, s.ErrorMessage = "failed", "failed", workersWords(job)
	case state.JobTimedOut:
		s.Outcome, s.ErrorType = "timed out", "timeout"
	default:
		s.Outcome = "canceled"
	}
	return s
}

// workersWords is the message of a failed attempt, less what Belay has written itself, which may quote variables.
func workersWords(job *state.Job) string {
	if job.Type == bpmn.RESTConnector || job.Type == bpmn.MessageConnector {
		return ""
	}
	return excerpt.Clip(maxMessage, tracecontext.Public(job.ErrorMessage))
}

func (c Command) incident(i *state.Incident) api.Span {
	s := c.inside(i.Element, api.IncidentSpan, "incident", i.Key, 0)
	s.Incident = i.Key
	setFailure(&s, &i.Failure)
	return s
}

func (c Command) action(n *state.Note) api.Span {
	s := c.inside(n.Element, api.ActionSpan, "action "+string(n.Action), n.Key, 0)
	// A BPMN error that is caught is an outcome that the diagram expects.
	if n.Failure != nil && n.Action != api.ActionCatch {
		setFailure(&s, n.Failure)
	}
	return s
}

func (c Command) message(b *state.Subscription) api.Span {
	// A subscription may take many messages, and a message may reach many instances.
	s := c.inside(b.Element, api.MessageSpan, "message "+b.Name, b.Key, int(b.MessageKey))
	s.Link = tracecontext.Read(c.Sender)
	return s
}
