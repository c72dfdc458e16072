package search

import (
	"fmt"
	"maps"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

var jobKinds = []string{api.ElementJob.String(), api.ExecutionListenerJob.String(), api.TaskListenerJob.String(), api.AdHocJob.String()}

// listenerEventName is the SQL for the APIName of a job's event.
var listenerEventName = fmt.Sprintf("CASE WHEN t.event IS NULL THEN '%s' WHEN t.event = '%s' THEN '%s' ELSE t.event END",
	bpmn.ListenerEvent("").APIName(), bpmn.OnBeforeAll, bpmn.OnBeforeAll.APIName())

func failedWithRetries(alias string) string {
	return fmt.Sprintf("%[1]s.ended = 0 AND %[1]s.retries > 0 AND %[1]s.state = 3", alias)
}

// Jobs searches for jobs.
var Jobs = Kind[api.Job]{func(v *api.Job) shape {
	var static, event string
	var computed []string
	s := located(&v.Location, "job", "belay_job",
		key("jobKey", "t.key", &v.Key),
		elementField(&v.Location).owning(),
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

// UserTasks searches for user tasks.
var UserTasks = Kind[api.UserTask]{func(v *api.UserTask) shape {
	var static string
	s := located(&v.Location, "user task", "belay_user_task",
		key("userTaskKey", "t.key", &v.Key),
		elementField(&v.Location),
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

// Incidents searches for incidents. The field enclosingKey finds those at or
// inside an element or instance, called instances included.
var Incidents = Kind[api.Incident]{func(v *api.Incident) shape {
	return located(&v.Location, "incident", "belay_incident",
		key("incidentKey", "t.key", &v.Key),
		elementField(&v.Location),
		enum("state", "t.state", &v.State, incidentStates, "MIGRATED", "PENDING", "UNKNOWN"),
		text("errorType", fmt.Sprintf("coalesce(nullif(t.type, ''), '%s')", api.UnknownError), &v.ErrorType),
		text("failureKind", "t.kind", &v.FailureKind),
		text("errorCode", "t.code", &v.ErrorCode).optional(),
		text("errorMessage", "t.message", &v.Message),
		text("cause", "t.cause", nil),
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
			UNION SELECT incident, coalesce(%[3]s, (SELECT caller FROM belay_instance WHERE key = at))
			FROM outward WHERE at > %[1]d)
		SELECT incident FROM outward WHERE at = %[1]d)`, key, key.Block(), scopeOf("at"))
}

// MessageSubscriptions searches for message subscriptions.
var MessageSubscriptions = Kind[api.MessageSubscription]{func(v *api.MessageSubscription) shape {
	return located(&v.Location, "message subscription", "belay_message_subscription",
		key("messageSubscriptionKey", "t.key", &v.Key),
		elementField(&v.Location),
		text("messageName", "t.name", &v.MessageName),
		text("correlationKey", "t.correlation_key", &v.CorrelationKey),
		enum("messageSubscriptionState", "t.state", &v.State, subscriptionStates, "MIGRATED"),
		text("messageSubscriptionType", "CAST('PROCESS_EVENT' AS TEXT)", &v.Type),
		text("processDefinitionName", "nullif(d.name, '')", &v.ProcessName).optional(),
		number("processDefinitionVersion", "d.version", &v.Version),
		date("lastUpdatedDate", "t.updated", &v.UpdatedAt),
	)
}}

// CorrelatedMessages searches for correlated message subscriptions.
var CorrelatedMessages = Kind[api.CorrelatedMessage]{func(v *api.CorrelatedMessage) shape {
	return located(&v.Location, "correlated message subscription", "belay_correlation",
		key("subscriptionKey", "t.subscription", &v.SubscriptionKey),
		key("messageKey", "t.message", &v.MessageKey),
		elementField(&v.Location),
		text("messageName", "t.name", &v.MessageName),
		text("correlationKey", "t.correlation_key", &v.CorrelationKey),
		date("correlationTime", "t.correlated", &v.CorrelatedAt),
		number("partitionId", "(0 + 1)", nil),
	)
}}
