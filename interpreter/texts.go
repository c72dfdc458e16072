package interpreter

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/internal/text/excerpt"
)

// An instance may keep a text for each of very many jobs, tasks or incidents. So names are refused if they are long, and messages are cut.

// maxMessageLength keeps a worker's stack trace from being stored many times over at full length.
const maxMessageLength = 10_000

func clipped(message string) string { return excerpt.Clip(maxMessageLength, message) }

// kept is clipped for a message that stays with a job or an incident.
func (x *run) kept(message string) string {
	if x.state.MessageBytes() > x.Limits.MaxVariableBytes/4 {
		return excerpt.Brief(message)
	}
	return clipped(message)
}

// needLabel is bpmn.CheckLabel for a command.
func needLabel(what, text string) *Rejection {
	if err := bpmn.CheckLabel(text); err != nil {
		return reject(api.InvalidArgument, "%s is too long: %v", what, err)
	}
	return nil
}

// needRoomForPeople is for those that a command gives to a task or a job.
func (x *run) needRoomForPeople(people state.TaskAttributes) *Rejection {
	if failure := x.checkSettings(people.Bytes()); failure != nil && state.BulkOf(people.Bytes()) > 0 {
		return reject(api.InvalidArgument, "%s", failure.Message)
	}
	return needLabel("the assignee", people.Assignee)
}
