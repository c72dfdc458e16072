package figures

import (
	"strings"

	"github.com/belay-bpmn/belay/internal/state"
)

// Trouble is one failure, retry, compensation or incident. These are too rare
// to be found by looking through instances, so each gets a row. So does the start
// of an instance that is migrated, which could otherwise not be found from the version that counted it.
type Trouble struct {
	Measure    Measure
	Definition state.Key
	Instance   state.Key
	ElementID  string
	At         int64
}

// Counter counts the changes of instances.
type Counter struct {
	// Book has what was counted since the last Reset.
	Book      Book
	span      int64
	onTrouble func(Trouble)
	// recent spares most changes the look-up of their sheet: one for processes, and one for jobs.
	recent [2]struct {
		owner, start int64
		sheet        Sheet
	}
	name []byte
}

// NewCounter makes a counter whose sheets have the given span.
func NewCounter(span int64, onTrouble func(Trouble)) *Counter {
	return &Counter{Book: Book{}, span: span, onTrouble: onTrouble}
}

// Reset drops what was counted.
func (c *Counter) Reset() {
	clear(c.Book)
	clear(c.recent[:])
}

func (c *Counter) sheet(owner, at int64) Sheet {
	r := &c.recent[0]
	if owner < 0 {
		r = &c.recent[1]
	}
	if r.sheet == nil || r.owner != owner || at < r.start || at >= r.start+c.span {
		r.owner, r.start = owner, Floor(at, c.span)
		r.sheet = c.Book.Sheet(Page{owner, c.span, r.start})
	}
	return r.sheet
}

func (c *Counter) of(definition state.Key, name string, at int64) *Values {
	return c.sheet(int64(definition), at).Of(name)
}

// Add counts changes. The sum is the same however an instance's changes are cut into calls.
func (c *Counter) Add(changes []state.Change) {
	for _, change := range changes {
		switch entity := change.Entity.(type) {
		case *state.Element:
			if entity.Entered && entity.Ended() {
				c.addEnd(entity)
			}
		case *state.Job:
			if change.New {
				c.ofJob(Jobs, entity.CreatedAt, entity.Type)[Started].Mark(entity.CreatedAt)
			}
			if entity.Last == state.JobCompleted {
				c.ofJob(Jobs, entity.UpdatedAt, entity.Type, entity.Worker)[Completed].Mark(entity.UpdatedAt)
			}
		case *state.Happenings:
			for i := range entity.All() {
				c.addHappening(&entity.All()[i])
			}
		}
	}
}

func (c *Counter) addEnd(e *state.Element) {
	took, hasCompleted := e.EndedAt-e.StartedAt, e.Phase == state.Completed
	switch {
	case e.Process != nil && hasCompleted:
		c.of(e.Definition, e.Process.Outcome, e.EndedAt)[Completed].Time(took)
	case e.Process != nil:
		c.of(e.Definition, e.Process.Outcome, e.EndedAt)[Terminated].Time(took)
	case e.Role == state.Plain || e.Role == state.Iteration:
		values := c.of(e.Definition, e.ID, e.EndedAt)
		if values[Passed].Time(took); !hasCompleted {
			values[Canceled].Count++
		}
	}
	if e.UndoesID != "" && hasCompleted && !e.Skipped {
		c.addTrouble(Trouble{Compensated, e.Definition, e.Instance.Key, e.UndoesID, e.EndedAt})
	}
}

var troubles = [...]Measure{state.WorkFailed: Failed, state.WorkRetried: Retried, state.IncidentRaised: Incident}

func (c *Counter) addHappening(h *state.Happening) {
	switch h.Kind {
	case state.InstanceStarted:
		c.of(h.Definition, "", h.At)[Started].Count++
	case state.JobWaited:
		c.of(h.Definition, h.ID, h.At)[Waited].Time(h.Millis)
	case state.JobWorked:
		c.of(h.Definition, h.ID, h.At)[Worked].Time(h.Millis)
	case state.InstanceMigrated:
		c.onTrouble(Trouble{Started, h.Definition, h.Instance, "", h.At})
	default:
		c.addTrouble(Trouble{troubles[h.Kind], h.Definition, h.Instance, h.ID, h.At})
	}
	if a := h.Attempt; a != nil {
		c.ofJob(Jobs, h.At, a.Type, a.Worker)[Failed].Mark(h.At)
		c.ofJob(JobErrors, h.At, a.Type, a.Worker, a.Code, a.Message)[Failed].Mark(h.At)
	}
}

func (c *Counter) addTrouble(t Trouble) {
	c.of(t.Definition, t.ElementID, t.At)[t.Measure].Count++
	c.onTrouble(t)
}

// JobName is what the figures of jobs are kept by. What does not apply, or was dropped past maxJobNames, is empty.
type JobName struct{ Type, Worker, Code, Message string }

// separator follows each part of a stored JobName. No id of an element has it.
const separator = 0

// maxPartBytes is how much is kept of each part.
const maxPartBytes = 255

func (c *Counter) ofJob(owner, at int64, parts ...string) *Values {
	c.name = c.name[:0]
	for _, part := range parts {
		if len(part) > maxPartBytes {
			part = strings.ToValidUTF8(part[:maxPartBytes], "")
		}
		c.name = append(append(c.name, strings.ReplaceAll(part, "\x00", "\uFFFD")...), separator)
	}
	return c.sheet(owner, at).ofBytes(c.name)
}

// ParseJobName reads a name on the sheets of Jobs and JobErrors.
func ParseJobName(name string) JobName {
	var parts [4]string
	copy(parts[:], strings.Split(name, "\x00"))
	return JobName{parts[0], parts[1], parts[2], parts[3]}
}
