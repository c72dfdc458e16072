package interpreter

import (
	"strconv"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// Camunda reserves these headers for telling a worker about a user task.
const (
	reservedHeader        = "io.camunda.zeebe:"
	assigneeHeader        = reservedHeader + "assignee"
	candidateUsersHeader  = reservedHeader + "candidateUsers"
	candidateGroupsHeader = reservedHeader + "candidateGroups"
	dueDateHeader         = reservedHeader + "dueDate"
	followUpDateHeader    = reservedHeader + "followUpDate"
	formKeyHeader         = reservedHeader + "formKey"
)

// headerList is the Headers of a job: names and values, alternating.
type headerList []string

func (h *headerList) add(name, value string, isSet bool) {
	if isSet {
		*h = append(*h, name, value)
	}
}

func (h *headerList) addList(name string, values []string) {
	h.add(name, string(must(json.Marshal(values))), len(values) > 0)
}

func (h *headerList) addTask(a state.TaskAttributes, form state.Key) {
	h.add(assigneeHeader, a.Assignee, a.Assignee != "")
	h.addList(candidateUsersHeader, a.CandidateUsers)
	h.addList(candidateGroupsHeader, a.CandidateGroups)
	h.add(dueDateHeader, formatTime(a.DueDate), a.DueDate != 0)
	h.add(followUpDateHeader, formatTime(a.FollowUpDate), a.FollowUpDate != 0)
	h.add(formKeyHeader, strconv.FormatInt(int64(form), 10), form != 0)
}

// taskHeaders tells the worker that manages a user task what the diagram says about it.
func taskHeaders(spec *bpmn.UserTask, task *state.UserTask) headerList {
	var headers headerList
	headers.addTask(task.TaskAttributes, task.FormKey)
	headers.add(formKeyHeader, spec.FormKey, spec.FormKey != "")
	return headers
}

// listenerHeaders tells a task listener about the change. For a client that
// does not know a job's userTask field, they are the only way to learn of it.
func listenerHeaders(task *api.ProposedTask, proposed state.TaskAttributes) headerList {
	var headers headerList
	headers.addTask(proposed, task.FormKey)
	headers.add(reservedHeader+"userTaskKey", strconv.FormatInt(int64(task.Key), 10), true)
	headers.add(reservedHeader+"priority", strconv.Itoa(task.Priority), true)
	headers.add(reservedHeader+"action", task.Action, task.Action != "")
	headers.addList(reservedHeader+"changedAttributes", task.Changed)
	return headers
}

// takeFromHeaders gives a task what taskHeaders told its worker. What the
// headers lack stays as it is.
func takeFromHeaders(task *state.UserTask, headers map[string]string) {
	if assignee := headers[assigneeHeader]; assignee != "" {
		task.Assignee = assignee
	}
	for name, list := range map[string]*[]string{candidateUsersHeader: &task.CandidateUsers, candidateGroupsHeader: &task.CandidateGroups} {
		var names []string
		if json.Unmarshal([]byte(headers[name]), &names) == nil {
			*list = names
		}
	}
	for name, millis := range map[string]*int64{dueDateHeader: &task.DueDate, followUpDateHeader: &task.FollowUpDate} {
		if date, err := boundary.ParseDate(headers[name]); err == nil {
			*millis = date.UnixMilli()
		}
	}
}
