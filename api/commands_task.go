package api

import "time"

// AssignTask assigns a user task, or unassigns it if Assignee is empty.
type AssignTask struct {
	Task     Key
	Assignee string
	// Claim refuses to take the task from another assignee.
	Claim  bool
	Action string
}

// TakeOver is the Action of an assignment by which a person takes a task from another. The history says so.
const TakeOver = "take over"

// Target is the Task.
func (c AssignTask) Target() Key { return c.Task }

// UpdateTask changes a user task's attributes, other than its assignee.
type UpdateTask struct {
	Task    Key
	Changes TaskChanges
	Action  string
}

// Target is the Task.
func (c UpdateTask) Target() Key { return c.Task }

// StartTask marks an assigned user task as started.
type StartTask struct{ Task Key }

// Target is the Task.
func (c StartTask) Target() Key { return c.Task }

// CompleteTask completes a user task.
type CompleteTask struct {
	Task      Key
	Variables Variables
	Action    string
}

// Target is the Task.
func (c CompleteTask) Target() Key { return c.Task }

// TaskChanges holds new attributes for a user task; nil leaves one as it is.
// The zero time removes a date.
type TaskChanges struct {
	Assignee        *string
	CandidateUsers  *[]string
	CandidateGroups *[]string
	DueDate         *time.Time
	FollowUpDate    *time.Time
	Priority        *int
}
