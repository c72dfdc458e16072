package search

import (
	"fmt"
	"maps"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// Job is work for a worker, done or not.
type Job struct {
	Key state.Key
	Location
	Type string
	// State is CREATED, COMPLETED, CANCELED, FAILED, ERROR_THROWN, TIMED_OUT or
	// RETRIES_UPDATED: the latest thing that happened to the job.
	State string
	// Kind is BPMN_ELEMENT, EXECUTION_LISTENER, TASK_LISTENER or AD_HOC_SUB_PROCESS.
	Kind string
	// ListenerEvent is UNSPECIFIED unless the job is a listener's.
	ListenerEvent            string
	Worker                   string
	Retries                  int
	HasFailedWithRetriesLeft bool
	Headers                  map[string]string
	ErrorCode, ErrorMessage  string
	// IsDenied and DeniedReason are a task listener's answer.
	IsDenied     bool
	DeniedReason string
	// Deadline is set while a worker holds the job.
	Deadline                      time.Time
	CreatedAt, UpdatedAt, EndedAt time.Time
}

var jobKinds = []string{api.ElementJob.String(), api.ExecutionListenerJob.String(), api.TaskListenerJob.String(), api.AdHocJob.String()}

// listenerEventName is the SQL for the APIName of a job's event.
var listenerEventName = fmt.Sprintf("CASE WHEN t.event IS NULL THEN '%s' WHEN t.event = '%s' THEN '%s' ELSE t.event END",
	bpmn.ListenerEvent("").APIName(), bpmn.OnBeforeAll, bpmn.OnBeforeAll.APIName())

func failedWithRetries(alias string) string {
	return fmt.Sprintf("%[1]s.ended = 0 AND %[1]s.retries > 0 AND %[1]s.state = 3", alias)
}

// Jobs searches for jobs.
var Jobs = Kind[Job]{func(v *Job) shape {
	var static, event string
	var computed []string
	s := v.shape("job", "belay_job",
		key("jobKey", "t.key", &v.Key),
		v.element().owning(),
		text("type", "t.type", &v.Type),
		enum("state", "t.state", &v.State, jobStates, "MIGRATED"),
		enum("kind", "t.kind", &v.Kind, jobKinds),
		text("listenerEventType", listenerEventName, &v.ListenerEvent),
		number("priority", "(0 + 0)", nil),
		text("worker", "t.worker", &v.Worker),
		number("retries", "t.retries", &v.Retries),
		flag("hasFailedWithRetriesLeft", is(failedWithRetries("t")), &v.HasFailedWithRetriesLeft).narrowed(ifTrue("t.state <> 1")),
		text("errorCode", "t.error_code", &v.ErrorCode).optional(),
		text("errorMessage", "t.error_message", &v.ErrorMessage).optional(),
		flag("isDenied", "t.denied", &v.IsDenied).optional(),
		text("deniedReason", "t.denied_reason", &v.DeniedReason).optional(),
		date("deadline", "t.deadline", &v.Deadline).optional(),
		date("creationTime", "t.created", &v.CreatedAt),
		date("lastUpdateTime", "t.updated", &v.UpdatedAt),
		date("endTime", "CASE WHEN t.ended = 1 THEN t.updated END", &v.EndedAt).optional(),
		text("", "n.headers", &static), text("", "t.event", &event), list("", "t.headers", &computed),
	)
	s.finish = func() {
		v.Headers = staticHeaders(static, event, v.Type)
		for i := 0; i+1 < len(computed); i += 2 {
			v.Headers[computed[i]] = computed[i+1]
		}
		maps.DeleteFunc(v.Headers, func(_, value string) bool { return value == "" })
	}
	return s
}}

// staticHeaders picks from what headersOf wrote.
func staticHeaders(stored, event, jobType string) map[string]string {
	all, name, headers := decode[map[string]map[string]string](stored), "", map[string]string{}
	if event != "" {
		if name = listenerName(event, jobType); all[name] == nil {
			name = listenerName(event, "")
		}
	}
	maps.Copy(headers, all[name])
	return headers
}

// UserTask is a task that the engine manages for people. Its name is ElementName.
type UserTask struct {
	Key state.Key
	Location
	ProcessName string
	Version     int
	// State is CREATED, COMPLETED or CANCELED or, while listeners run, CREATING,
	// ASSIGNING, UPDATING, COMPLETING or CANCELING.
	State string
	// Started is set once the assignee has begun the work.
	Started                         bool
	Assignee                        string
	CandidateUsers, CandidateGroups []string
	Priority                        int
	DueDate, FollowUpDate           time.Time
	FormKey                         state.Key
	ExternalForm                    string
	Headers                         map[string]string
	// Tags are those of the process instance.
	Tags               []string
	CreatedAt, EndedAt time.Time
}

// UserTasks searches for user tasks.
var UserTasks = Kind[UserTask]{func(v *UserTask) shape {
	var static string
	s := v.shape("user task", "belay_user_task",
		key("userTaskKey", "t.key", &v.Key),
		v.element(),
		text("name", "nullif(n.name, '')", nil).optional(),
		text("processName", "nullif(d.name, '')", &v.ProcessName).optional(),
		number("processDefinitionVersion", "d.version", &v.Version),
		enum("state", "t.state", &v.State, taskStates, "FAILED"),
		flag("isStarted", "t.started", &v.Started),
		text("assignee", "t.assignee", &v.Assignee).optional(),
		list("candidateUser", "t.candidate_users", &v.CandidateUsers),
		list("candidateGroup", "t.candidate_groups", &v.CandidateGroups),
		number("priority", "t.priority", &v.Priority),
		date("dueDate", "t.due", &v.DueDate).optional(),
		date("followUpDate", "t.follow_up", &v.FollowUpDate).optional(),
		key("formKey", "t.form", &v.FormKey).optional(),
		text("externalFormReference", "t.external_form", &v.ExternalForm).optional(),
		list("tags", "i.tags", &v.Tags),
		date("creationDate", "t.created", &v.CreatedAt),
		date("completionDate", "t.ended", &v.EndedAt).optional(),
		variables("processInstanceVariables", "scope", "t.instance"),
		variables("localVariables", "scope", "t.element"),
		text("", "n.headers", &static),
	)
	s.finish = func() { v.Headers = staticHeaders(static, "", "") }
	return s
}}

// Incident is a failure that waits, or waited, for a person.
type Incident struct {
	Key state.Key
	Location
	// State is ACTIVE or RESOLVED.
	State string
	// ErrorType is Camunda's classification, and FailureKind is Belay's.
	ErrorType, FailureKind string
	// ErrorCode is set for a BPMN error.
	ErrorCode, Message    string
	JobKey                state.Key
	JobType               string
	CreatedAt, ResolvedAt time.Time
}

// Incidents searches for incidents. The field enclosingKey finds those at or
// inside an element or instance, called instances included.
var Incidents = Kind[Incident]{func(v *Incident) shape {
	return v.shape("incident", "belay_incident",
		key("incidentKey", "t.key", &v.Key),
		v.element(),
		enum("state", "t.state", &v.State, incidentStates, "MIGRATED", "PENDING", "UNKNOWN"),
		text("errorType", fmt.Sprintf("coalesce(nullif(t.type, ''), '%s')", api.UnknownError), &v.ErrorType),
		text("failureKind", "t.kind", &v.FailureKind),
		text("errorCode", "t.code", &v.ErrorCode).optional(),
		text("errorMessage", "t.message", &v.Message),
		key("jobKey", "t.job", &v.JobKey).optional(),
		text("jobType", "t.job_type", &v.JobType).optional(),
		date("creationTime", "t.created", &v.CreatedAt),
		date("resolutionTime", "t.resolved", &v.ResolvedAt).optional(),
		field{name: "enclosingKey", typ: keyType, narrow: enclosedBy, isOnlyNarrow: true},
	)
}}

// enclosedBy walks outward from each incident of the same root, as far as the given key.
func enclosedBy(value any) string {
	key := state.Key(value.(int64))
	return fmt.Sprintf(`t.key IN (WITH RECURSIVE
		tree (root) AS (SELECT coalesce((SELECT root FROM belay_key_block WHERE block = %[2]d), %[2]d)),
		found AS (SELECT key, element, instance FROM belay_incident WHERE instance IN (
			SELECT root FROM tree UNION ALL SELECT key FROM belay_instance WHERE root = (SELECT root FROM tree))),
		outward (incident, at) AS (SELECT key, element FROM found UNION SELECT key, instance FROM found
			UNION SELECT incident, coalesce((SELECT scope FROM belay_element WHERE key = at), (SELECT caller FROM belay_instance WHERE key = at))
			FROM outward WHERE at > %[1]d)
		SELECT incident FROM outward WHERE at = %[1]d)`, key, key.Block())
}

// MessageSubscription is an element's wait for a message. ElementID is that of the event.
type MessageSubscription struct {
	Key state.Key
	Location
	ProcessName                 string
	Version                     int
	MessageName, CorrelationKey string
	// Type is PROCESS_EVENT, since searches do not show the subscriptions of start events.
	Type string
	// State is CREATED while it is open, and then CORRELATED or DELETED.
	State     string
	UpdatedAt time.Time
}

// MessageSubscriptions searches for message subscriptions.
var MessageSubscriptions = Kind[MessageSubscription]{func(v *MessageSubscription) shape {
	return v.shape("message subscription", "belay_message_subscription",
		key("messageSubscriptionKey", "t.key", &v.Key),
		v.element(),
		text("messageName", "t.name", &v.MessageName),
		text("correlationKey", "t.correlation_key", &v.CorrelationKey),
		enum("messageSubscriptionState", "t.state", &v.State, subscriptionStates, "MIGRATED"),
		text("messageSubscriptionType", "CAST('PROCESS_EVENT' AS TEXT)", &v.Type),
		text("processDefinitionName", "nullif(d.name, '')", &v.ProcessName).optional(),
		number("processDefinitionVersion", "d.version", &v.Version),
		date("lastUpdatedDate", "t.updated", &v.UpdatedAt),
	)
}}

// CorrelatedMessage is one message that reached one subscription.
type CorrelatedMessage struct {
	SubscriptionKey, MessageKey state.Key
	Location
	MessageName, CorrelationKey string
	CorrelatedAt                time.Time
}

// CorrelatedMessages searches for correlated message subscriptions.
var CorrelatedMessages = Kind[CorrelatedMessage]{func(v *CorrelatedMessage) shape {
	return v.shape("correlated message subscription", "belay_correlation",
		key("subscriptionKey", "t.subscription", &v.SubscriptionKey),
		key("messageKey", "t.message", &v.MessageKey),
		v.element(),
		text("messageName", "t.name", &v.MessageName),
		text("correlationKey", "t.correlation_key", &v.CorrelationKey),
		date("correlationTime", "t.correlated", &v.CorrelatedAt),
		number("partitionId", "(0 + 1)", nil),
	)
}}
