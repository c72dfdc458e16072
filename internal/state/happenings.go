package state

import (
	"cmp"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
)

// HappeningKind says what a Happening was.
type HappeningKind uint8

// The kinds of happening.
const (
	InstanceStarted HappeningKind = iota
	// JobWaited is a job's time on offer, and JobWorked the time from then until its worker answered.
	JobWaited
	JobWorked
	// WorkFailed is a failed attempt at a job, or any other failure that arose at the element.
	WorkFailed
	// WorkRetried is a job that is offered again after a failure, or work that an action has handed out again.
	WorkRetried
	IncidentRaised
	// InstanceMigrated has the definition that the instance left, and the time of its start.
	InstanceMigrated
)

// Happening is something that the statistics count, and that the later value of its entity would not show.
// It follows from the records alone, so it is the same whenever and wherever they are applied.
type Happening struct {
	Kind HappeningKind
	Place
	Instance Key
	// At is when it happened or, if it took Millis, ended.
	At, Millis int64
	// Attempt is set if a job has failed.
	Attempt *FailedAttempt
}

// FailedAttempt is what a job said of itself as an attempt failed.
type FailedAttempt struct{ Type, Worker, Code, Message string }

// Happenings is the entity of a Change that holds a few of them: those of a short instance take one allocation.
type Happenings struct {
	header
	count int
	root  Key
	room  [8]Happening
}

// All lists them, oldest first.
func (h *Happenings) All() []Happening { return h.room[:h.count] }

// No record holds Happenings. Their key is the lowest, so every piece takes all that there are.
func (h *Happenings) key() Key              { return h.root }
func (*Happenings) fields(*codec)           {}
func (*Happenings) apply(*State, bool) bool { return false }

func (s *State) happen(kind HappeningKind, e *Element, at, millis int64) *Happening {
	h := s.happenings
	if h == nil || h.count == len(h.room) {
		h = &Happenings{root: s.key}
		s.happenings = h
		s.touch(h, true)
	}
	h.room[h.count] = Happening{Kind: kind, Place: Place{e.Definition, e.ID}, Instance: e.Instance.Key, At: at, Millis: millis}
	h.count++
	return &h.room[h.count-1]
}

// observe notes the happenings of a record that has been applied.
func (s *State) observe(intent Intent, entity Entity, isNew bool) {
	switch entity := entity.(type) {
	case *Element:
		if entity.Process != nil {
			s.observeInstance(intent, entity)
		}
	case *Job:
		s.observeJob(intent, entity, isNew)
	case *Incident:
		if isNew {
			s.happen(IncidentRaised, entity.Element, entity.CreatedAt, 0)
		}
	case *Note:
		if entity.tellsOfNewFailure() {
			s.happen(WorkFailed, entity.Element, entity.Failure.At, 0)
		}
		if a := entity.Action; a == bpmn.ActionRestart || a == bpmn.ActionReoffer || a == bpmn.ActionReallocate {
			s.happen(WorkRetried, entity.Element, entity.At, 0)
		}
	}
}

func (s *State) observeInstance(intent Intent, e *Element) {
	switch intent {
	case ElementActivated:
		s.happen(InstanceStarted, e, e.StartedAt, 0)
	case ElementMigrated:
		s.happen(InstanceMigrated, e, e.StartedAt, 0).Definition = e.Process.observedIn
	}
	e.Process.observedIn = e.Definition
}

func (i Intent) endsFailedAttempt() bool {
	return i == JobFailed || i == JobTimedOut || i == JobErrorThrown
}

// tellsOfNewFailure is false for a person's answer to a failure, for one that came from inside the element,
// for an error that is caught, and for the last attempt at a job: each of those has been counted, or is no failure.
func (n *Note) tellsOfNewFailure() bool {
	f, job := n.Failure, n.Element.Job
	if f == nil || n.Actor != "" || f.Origin != n.ElementKey || n.Action == api.ActionCatch {
		return false
	}
	return job == nil || job.State != api.JobBlocked || !job.Last.endsFailedAttempt() || job.UpdatedAt != f.At
}

// stay is a job's state, and when it entered it.
type stay struct {
	state api.JobState
	since int64
}

// Stamp readies a job for a record.
func (j *Job) Stamp(intent Intent, now int64) {
	j.Last, j.UpdatedAt, j.Since = intent, now, 0
	if j.State == j.stay.state {
		j.Since = j.stay.since
	}
}

func (s *State) observeJob(intent Intent, j *Job, isNew bool) {
	was, e, now := j.stay, j.Element, j.UpdatedAt
	if isNew || j.State != was.state {
		j.stay = stay{j.State, cmp.Or(j.Since, now)}
	}
	switch {
	case isNew:
		return
	case j.Event != "": // a listener's time would blur that of the work itself
	case intent == JobActivated:
		s.happen(JobWaited, e, now, now-was.since)
	case was.state == api.JobLocked && (intent == JobCompleted || intent == JobFailed || intent == JobErrorThrown):
		s.happen(JobWorked, e, now, now-was.since)
	}
	hasFailed := intent.endsFailedAttempt()
	if hasFailed {
		attempt := &FailedAttempt{j.Type, j.Worker, j.ErrorCode, j.ErrorMessage}
		if intent == JobTimedOut {
			attempt.Code, attempt.Message = "", "the job timed out"
		}
		s.happen(WorkFailed, e, now, 0).Attempt = attempt
	}
	isOffered := j.State == api.JobReady || j.State == api.JobPaused
	if isOffered && (hasFailed || was.state == api.JobBackingOff || was.state == api.JobBlocked) {
		s.happen(WorkRetried, e, now, 0)
	}
}
