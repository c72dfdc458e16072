package rest

import (
	"fmt"
	"strings"
	"testing"
)

// The tests cannot run Camunda's Java, Python and C# clients. This file keeps what
// their source says that they send and require.

func TestFiltersAsTheJavaClientWritesThem(t *testing.T) {
	s := newServer(t)
	s.deploy("testdata/work.bpmn")
	first, second := s.start("work", `{"n":1}`), s.start("work", `{}`)
	const unused = `"variables":[],"tags":[],"$or":[]`
	for _, test := range []struct{ kind, filter, total string }{
		{"process-instances", unused, "2"},
		{"process-instances", `"state":{"$eq":"ACTIVE","$in":[]},` + unused, "2"},
		{"process-instances", `"processInstanceKey":{"$eq":"` + first + `","$in":[],"$notIn":[]},` + unused, "1"},
		{"process-instances", `"processInstanceKey":{"$in":[],"$notIn":["` + first + `"]}`, "1"},
		{"process-instances", `"processInstanceKey":{"$in":["` + first + `"],"$notIn":[]}`, "1"},
		{"process-instances", `"$or":[{"processDefinitionId":{"$like":"wo*","$in":[],"$notIn":[]},"variables":[],"tags":[]}]`, "2"},
		{"process-instances", `"variables":[{"name":"n","value":{"$eq":"1","$in":[],"$notIn":[]}}]`, "1"},
		{"process-instances", `"variables":[{"name":"n","value":{"$exists":false,"$in":[],"$notIn":[]}}]`, "1"},
		{"process-instances", `"startDate":{"$gt":"2020-01-01T00:00Z","$lt":"2999-01-01T00:00+01:00","$in":[]}`, "2"},
		{"process-instances", `"startDate":{"$lt":"2020-01-01T00:00Z","$in":[]}`, "0"},
		{"jobs", `"type":{"$eq":"work","$in":[],"$notIn":[]},"retries":{"$gte":1,"$in":[]}`, "2"},
		{"element-instances", `"state":{"$eq":"ACTIVE","$in":[]},"$or":[]`, "2"},
		{"user-tasks", `"processInstanceVariables":[],"localVariables":[],"tags":[]`, "0"},
		// The caller's own list is empty.
		{"process-instances", `"processInstanceKey":{"$in":[]}`, "0"},
		{"process-instances", `"processInstanceKey":{"$in":[],"$notIn":[]}`, "0"},
		{"process-instances", `"processInstanceKey":{"$eq":null,"$in":[]}`, "0"},
	} {
		if got := s.call("POST /v2/"+test.kind+"/search", `{"filter":{`+test.filter+`},"sort":[]}`).at("page.totalItems"); got != test.total {
			t.Errorf("%s with %s: got %s, want %s", test.kind, test.filter, got, test.total)
		}
	}
	definition := s.call("GET /v2/process-instances/"+first, "").at("processDefinitionKey")
	s.call("POST /v2/process-definitions/"+definition+"/statistics/element-instances", `{"filter":{`+unused+`}}`).want("items.#", "2")

	const cancel = "POST /v2/process-instances/cancellation"
	s.try(cancel, `{"filter":{`+unused+`}}`).wantProblem(400, "INVALID_ARGUMENT", "the filter is empty")
	s.call(cancel, `{"filter":{"processInstanceKey":{"$in":[],"$notIn":[]},`+unused+`}}`)
	s.call(cancel, `{"filter":{"processInstanceKey":{"$eq":"`+first+`","$in":[],"$notIn":[]},`+unused+`}}`)
	if err := s.engine.Settle(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.call("GET /v2/process-instances/"+first, "").want("state", "TERMINATED")
	s.call("GET /v2/process-instances/"+second, "").want("state", "ACTIVE")
}

func TestDatesAsEachClientWritesThem(t *testing.T) {
	s := newServer(t)
	s.deployClaims()
	task := s.search("user-tasks", s.start("appeal", "{}")).at("items.0.userTaskKey")
	for _, written := range []string{
		"2030-01-01T00:00Z", "2030-01-01T01:00+01:00", "2030-01-01T01:00+01:00[Europe/Berlin]", // Java
		"2030-01-01T00:00:00.000100+00:00",  // Python
		"2030-01-01T01:00:00.0001000+01:00", // C#
	} {
		s.call("PATCH /v2/user-tasks/"+task, `{"changeset":{"dueDate":"","followUpDate":""}}`)
		s.call("PATCH /v2/user-tasks/"+task, fmt.Sprintf(`{"changeset":{"dueDate":%q,"followUpDate":%[1]q}}`, written))
		s.call("POST /v2/user-tasks/search", fmt.Sprintf(`{"filter":{"dueDate":%q}}`, written)).
			want("items.0.dueDate", "2030-01-01T00:00:00.000Z", "items.0.followUpDate", "2030-01-01T00:00:00.000Z")
	}
}

func TestEscapedTextIsShownPlainly(t *testing.T) {
	s := newServer(t)
	s.deploy("testdata/work.bpmn")
	// Python escapes all but ASCII, and C# also what HTML would notice.
	long := strings.Repeat(`\u00fc`, 2000)
	instance := s.start("work", `{"a":"M\u00fcller","b":"R\u0026D \u002B \u003C","c":1.50,"long":"`+long+`"}`)
	s.activate("work", -1).want("jobs.0.variables", `{"a":"Müller","b":"R&D + <","c":1.50,"long":"`+strings.Repeat("ü", 2000)+`"}`)
	s.search("variables", instance).want("items.0.value", `"Müller"`, "items.2.value", "1.50", "items.3.isTruncated", "false")
	s.call("POST /v2/variables/search", `{"filter":{"value":"\u0022M\\u00FCller\u0022"}}`).want("items.0.name", "a")
}

func TestHalfAnEmojiLosesNothing(t *testing.T) {
	s := newServer(t)
	s.deploy("testdata/work.bpmn")
	instance := s.start("work", `{}`)
	s.call("POST /v2/jobs/"+s.take("work")+"/failure", `{"errorMessage":"cut \ud83d","variables":{"said":"\ude00 \ud83d\ude00 \ud83d"}}`)
	s.call("POST /v2/incidents/search", `{"filter":{"errorMessage":"cut \ud83d"}}`).want("items.0.errorMessage", "cut \uFFFD")
	s.search("variables", instance).want("items.0.value", "\"\uFFFD 😀 \uFFFD\"")
	s.call("POST /belay/v1/batches", `{"filter":{"errorMessage":"cut \ud83d"},"action":"retry","reason":"\ud83d"}`).want("total", "1")
	s.try("POST /v2/process-instances", "{\"variables\":{\"latin\":\"M\xfcller\"}}").wantProblem(400, "INVALID_ARGUMENT", "UTF-8")
}

func TestNewerFieldsMayHaveOnlyTheirDefaults(t *testing.T) {
	s := newServer(t)
	definition := s.deploy("testdata/work.bpmn").at("deployments.0.processDefinition.processDefinitionKey")
	s.call("POST /v2/process-instances", `{"processDefinitionKey":"`+definition+`","processDefinitionVersion":-1,"tenantId":"<default>",
		"startInstructions":[],"runtimeInstructions":[],"awaitCompletion":false,"fetchVariables":[],"requestTimeout":0,"tags":[]}`)
	const activation = `{"type":"work","timeout":60000,"maxJobsToActivate":1,"fetchVariable":[],"tenantIds":["<default>"],"tenantFilter":"PROVIDED","withLease":%t}`
	s.try("POST /v2/jobs/activation", fmt.Sprintf(activation, true)).wantProblem(400, "INVALID_ARGUMENT", `"withLease"`, "does not have")
	job := "/v2/jobs/" + s.call("POST /v2/jobs/activation", fmt.Sprintf(activation, false)).at("jobs.0.jobKey")
	s.call("PATCH "+job, `{"changeset":{"retries":2,"timeout":null,"priority":null},"jobLeaseToken":null}`)
	s.try("PATCH "+job, `{"changeset":{"priority":5}}`).wantProblem(400, "INVALID_ARGUMENT", `"changeset.priority"`)
	s.call("POST "+job+"/failure", `{"retries":1,"errorMessage":"","retryBackOff":0,"leaseToken":null}`)
	s.try("POST "+job+"/error", `{"errorCode":"a","leaseToken":"b"}`).wantProblem(400, "INVALID_ARGUMENT", `"leaseToken"`)
	s.call("POST "+job+"/completion", `{"variables":null,"result":null,"leaseToken":null,"jobLeaseToken":null}`)
}

// has checks that the object at a path has each of some fields.
func (a answer) has(path, fields string) answer {
	a.t.Helper()
	for field := range strings.FieldsSeq(fields) {
		a.at(path + field)
	}
	return a
}

func TestAnswersHaveWhatClientsOf810Require(t *testing.T) {
	s := newServer(t)
	s.deployClaims()
	const place = "processInstanceKey rootProcessInstanceKey processDefinitionKey processDefinitionId elementId elementInstanceKey tenantId "
	s.call("GET /v2/topology", "").want("brokers.0.brokerId", "0", "brokers.0.partitions.0.state", "active")
	s.call("POST /v2/expression/evaluation", `{"expression":"=1"}`).want("referencedSecrets", "[]")
	instance := s.call("POST /v2/process-instances", `{"processDefinitionId":"claim","businessId":"b-1","variables":{"amount":5,"claimId":"c"}}`).at("processInstanceKey")
	job := s.activate("check", -1).
		has("jobs.0.", place+"jobKey type processDefinitionVersion customHeaders worker retries deadline variables kind listenerEventType userTask tags").
		want("jobs.0.physicalTenantId", "default", "jobs.0.businessId", "b-1", "jobs.0.priority", "0", "jobs.0.leaseToken", "null", "jobs.0.jobLeaseToken", "null")
	s.call("POST /v2/jobs/"+job.at("jobs.0.jobKey")+"/completion", "")
	s.call("POST /v2/user-tasks/"+s.search("user-tasks", instance).at("items.0.userTaskKey")+"/completion", "")

	s.call("GET /v2/process-instances/"+instance, "").want("suspendedDate", "null")
	s.call("PUT /v2/clock", `{"timestamp":1893456000000}`)
	s.call("POST /belay/v1/process-instances/"+instance+"/intervention", `{"action":"suspend"}`)
	s.call("GET /v2/process-instances/"+instance, "").want("suspendedDate", "2030-01-01T00:00:00.000Z")
	s.call("POST /belay/v1/process-instances/"+instance+"/intervention", `{"action":"resume"}`)
	s.call("GET /v2/process-instances/"+instance, "").want("suspendedDate", "null")

	s.call("POST /v2/messages/correlation", `{"name":"payment","correlationKey":"c"}`)
	for kind, fields := range map[string]string{
		"jobs":                             place + "priority creationTime lastUpdateTime endTime deadline isDenied deniedReason errorCode errorMessage",
		"user-tasks":                       place + "name processName priority formKey externalFormReference tags completionDate",
		"message-subscriptions":            place + "processDefinitionName processDefinitionVersion toolName toolProperties inboundConnectorType",
		"correlated-message-subscriptions": place + "subscriptionKey messageKey partitionId correlationTime",
		"decision-instances":               "decisionEvaluationInstanceKey rootDecisionDefinitionKey evaluationFailure",
	} {
		s.call("POST /v2/"+kind+"/search", `{"filter":{"businessId":"b-1"}}`).has("items.0.", fields).want("items.0.businessId", "b-1")
	}
	s.search("message-subscriptions", instance).want("items.0.messageSubscriptionType", "PROCESS_EVENT", "items.0.processDefinitionName", "Claim")
}

// The connector runtime is ready while these searches work. It reads each until a page is empty.
func TestWhatTheConnectorRuntimePolls(t *testing.T) {
	s := newServer(t)
	s.deployClaims()
	const statistics = "POST /v2/process-definitions/statistics/message-subscriptions"
	const open = `{"filter":{"messageSubscriptionState":{"$eq":"CREATED","$in":[]}},"page":{"limit":200%s}}`
	s.call(statistics, fmt.Sprintf(open, "")).want("items", "[]", "page.endCursor", "null")

	s.call("POST /v2/process-instances", `{"processDefinitionId":"claim","variables":{"claimId":"c"},"startInstructions":[{"elementId":"paid"},{"elementId":"paid"}]}`)
	page := s.call(statistics, fmt.Sprintf(open, "")).want("items.#", "1", "items.0.processDefinitionId", "claim",
		"items.0.activeSubscriptions", "2", "items.0.processInstancesWithActiveSubscriptions", "1", "items.0.tenantId", "<default>")
	s.call(statistics, fmt.Sprintf(open, `,"after":"`+page.at("page.endCursor")+`"`)).want("items", "[]")
	s.call("POST /v2/process-definitions/search", `{"filter":{"isLatestVersion":true,"state":"ACTIVE"},"page":{"limit":200}}`).
		want("items.0.processDefinitionKey", page.at("items.0.processDefinitionKey"), "items.0.isDeleted", "false")
	s.try(statistics, `{"page":{"after":"x"}}`).wantProblem(400, "INVALID_ARGUMENT", "cursor")
}
