package api

import (
	"crypto/sha256"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"
)

// Premise is what somebody saw when they decided on a command; see engine.Engine.DoIf.
// The zero Premise always holds.
type Premise struct {
	// Element is the active element from which they looked.
	Element Key
	// Standing, unless it is empty, is the element's Token.Standing.
	Standing string
	// Variables has the Digest of each variable that must be unchanged, by name, or "" for one that must not exist.
	Variables map[string]string
	// Local looks only at the element's own variables, and not at those around it.
	Local bool
}

// Digest stands for a JSON value, however it is spaced and escaped.
func Digest(json []byte) string {
	value := jsontext.Value(json).Clone()
	_ = value.Format(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) // what is not JSON stays as it is
	sum := sha256.Sum256(value)
	return fmt.Sprintf("%x", sum[:12])
}

// Standing says who has the element's work. It changes with each incident, and whenever the work changes hands.
func (t Token) Standing() string {
	switch {
	case t.Incident != nil:
		return fmt.Sprintf("has the incident %d", t.Incident.Key)
	case t.Job != nil && t.Job.State == JobLocked:
		return fmt.Sprintf("has its job %d with the worker %q", t.Job.Key, t.Job.Worker)
	case t.Job != nil:
		return fmt.Sprintf("waits for a worker to take its job %d", t.Job.Key)
	case t.Task != nil && t.Task.Started:
		return fmt.Sprintf("has its task %d started by %q", t.Task.Key, t.Task.Assignee)
	case t.Task != nil && t.Task.Assignee != "":
		return fmt.Sprintf("has its task %d assigned to %q", t.Task.Key, t.Task.Assignee)
	case t.Task != nil:
		return fmt.Sprintf("waits for somebody to claim its task %d", t.Task.Key)
	}
	return "is running"
}

// Outcome is what came of a command that was applied.
type Outcome struct {
	// FailedAgain is the new incident of a step that the command tried again, if that failed at once,
	// as an expression or a decision can. A job fails only later, when its worker says so.
	FailedAgain *TokenIncident
}
