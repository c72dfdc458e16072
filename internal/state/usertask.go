package state

import "github.com/belay-bpmn/belay/api"

// TaskAttributes holds what people and listeners can change about a user task.
// A date is in Unix milliseconds, or 0.
type TaskAttributes struct {
	Assignee        string
	CandidateUsers  []string
	CandidateGroups []string
	DueDate         int64
	FollowUpDate    int64
	Priority        int
}

// UserTask is a task that the engine manages for people.
type UserTask struct {
	header
	owned
	Key   Key
	State api.TaskState
	TaskAttributes
	// Started is set once the assignee has begun the work.
	Started bool
	// Proposed is what the attributes become unless a listener denies the change.
	Proposed *TaskAttributes
	// Changes counts the changes that have been proposed.
	Changes int
	// Action is the caller's name for the change under way, and Actor who asked for it.
	Action, Actor string
	// SetsLocals says that the variables of the update under way, which wait in
	// the element's Payload, are to stay in the task's scope.
	SetsLocals   bool
	FormKey      Key
	ExternalForm string
	CreatedAt    int64
	EndedAt      int64
	// PickupMillis is the policy's limit for having no assignee, or 0.
	PickupMillis int64
}

// Ended reports whether the task was completed or canceled.
func (t *UserTask) Ended() bool {
	return t.State == api.TaskIsCompleted || t.State == api.TaskIsCanceled
}

func (t *UserTask) key() Key { return t.Key }

func (t *UserTask) fields(c *codec) {
	t.TaskAttributes.fields(c)
	c.key(10, &t.Key)
	c.key(11, &t.ElementKey)
	text(c, 12, &t.State)
	c.flag(13, &t.Started)
	nested(c, 14, &t.Proposed)
	text(c, 15, &t.Action)
	number(c, 16, &t.FormKey)
	text(c, 17, &t.ExternalForm)
	c.time(18, &t.CreatedAt)
	c.time(19, &t.EndedAt)
	number(c, 20, &t.PickupMillis)
	number(c, 21, &t.Changes)
	c.flag(22, &t.SetsLocals)
	text(c, 23, &t.Actor)
}

func (a *TaskAttributes) fields(c *codec) {
	text(c, 1, &a.Assignee)
	c.texts(2, &a.CandidateUsers)
	c.texts(3, &a.CandidateGroups)
	c.time(4, &a.DueDate)
	c.time(5, &a.FollowUpDate)
	number(c, 6, &a.Priority)
}

func (t *UserTask) apply(s *State, _ bool) bool {
	if !t.link(s) || t.Element.Task != nil && t.Element.Task != t {
		return false
	}
	t.Element.Task = t
	t.bulk.weigh(&s.settingBytes, t.Bytes()+t.Proposed.Bytes()+len(t.ExternalForm)+len(t.Action), !t.Ended())
	if t.Ended() {
		t.Element.Task = nil
		delete(s.entities, t.Key)
	}
	return true
}
