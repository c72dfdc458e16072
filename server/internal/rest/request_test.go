package rest

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/belay-bpmn/belay/engine"
)

func TestBadRequestsAreRefusedByName(t *testing.T) {
	s := newServer(t)
	const create, activate = "POST /v2/process-instances", "POST /v2/jobs/activation"
	for _, test := range []struct{ line, body, phrase string }{
		{create, `{"processDefinitionId":"p",}`, "the body is not valid JSON"},
		{create, `{"variables":{"a":tru}}`, `"variables.a" is not valid JSON`},
		{create, `{"tags":[],"tags":[]}`, `"tags" is not valid JSON: duplicate`},
		{create, `{} {}`, "not valid JSON"},
		{create, `[]`, "the body must be an object"},
		{create, `{"bpmnProcessId":"p"}`, `"bpmnProcessId" is unknown; expected one of operationReference, processDefinitionKey, processDefinitionId`},
		{create, `{"startInstructions":[{"id":"a"}]}`, `"startInstructions.0.id" is unknown; expected one of elementId`},
		{create, `{"processDefinitionId":7}`, `"processDefinitionId" must be a string`},
		{create, `{"processDefinitionVersion":1.5}`, `"processDefinitionVersion" must be a whole number`},
		{create, `{"awaitCompletion":"yes"}`, `"awaitCompletion" must be true or false`},
		{create, `{"tags":"a"}`, `"tags" must be a list`},
		{create, `{"processDefinitionKey":"order"}`, `"processDefinitionKey": expected a key, which is a whole number, but found "order"`},
		{create, `{"processDefinitionKey":{}}`, `"processDefinitionKey": expected a key`},
		{create, `{"variables":[1]}`, `"variables": variables must be a JSON object`},
		{create, `{"variables":{"a":` + strings.Repeat("[", 300) + strings.Repeat("]", 300) + `}}`, "MaxNesting"},
		{create, `{"tenantId":"acme"}`, `"acme"`},
		{create, `{"runtimeInstructions":[{"type":"PAUSE"}]}`, `"PAUSE" is unknown`},
		{create, ``, "process id"},
		{create + "?wait=true", `{}`, `unknown query parameter "wait"`},
		{activate, `{"type":"a","timeout":1,"maxJobsToActivate":1,"tenantIds":["<default>","acme"]}`, `"tenantIds.1"`},
		{activate, `{"tenantFilter":"ALL"}`, `"tenantFilter" is "ALL"`},
		{activate, `{"maxJobsToActivate":99999999999999999999}`, `"maxJobsToActivate" is out of range`},
		{activate, `{"timeout":"PT5M"}`, `"timeout": expected a number of milliseconds, but found "PT5M"`},
		{activate, `{"type":" ","timeout":1,"maxJobsToActivate":1}`, "blank"},
		{activate, `{"type":"a","timeout":1}`, "at least 1"},
		{"POST /v2/jobs/abc/completion", ``, `found "abc"`},
		{"POST /v2/jobs/1/completion", `{"result":{"type":"other"}}`, `"result.type" is "other"`},
		{"POST /v2/jobs/1/error", `{}`, `"errorCode" is required`},
		{"PATCH /v2/jobs/1", `{"changeset":{}}`, `"changeset"`},
		{"PUT /v2/element-instances/1/variables", `{"local":true}`, `"variables" is required`},
		{"PATCH /v2/user-tasks/1", `{"changeset":{"dueDate":"tomorrow"}}`, `"changeset.dueDate": expected a time`},
		{"PATCH /v2/user-tasks/1", `{"changeset":{"dueDate":5}}`, `"changeset.dueDate" must be a string`},
		{"POST /v2/user-tasks/1/assignment", `{}`, `"assignee" is required`},
		{"PUT /v2/clock", `{}`, `"timestamp" is required`},
		{"POST /v2/process-instances/1/migration", `{}`, `"targetProcessDefinitionKey" is required`},
		{"POST /v2/process-instances/1/migration", `{"targetProcessDefinitionKey":"1","mappingInstructions":[{"sourceElementId":"a"},{"sourceElementId":"a"}]}`, `"a" twice`},
		{"POST /v2/process-instances/1/modification", `{"moveInstructions":[{"sourceElementInstruction":{"sourceType":"byName"}}]}`, `"byName"`},
		{"POST /v2/process-instances/search", `{"filter":{"colour":"red"}}`, `"colour"`},
		{"POST /v2/process-instances/search", `{"sort":[{"field":"colour"}]}`, `"colour"`},
		{"POST /v2/process-instances/search", `{"query":{}}`, `"query"`},
		{"POST /v2/variables/search?truncateValues=maybe", ``, `"maybe"`},
		{"POST /v2/jobs/statistics/by-types", `{"filter":{"from":"yesterday"}}`, `"yesterday"`},
		{"POST /v2/jobs/statistics/by-types", `{"filter":{"errorCode":"x"}}`, `"errorCode"`},
		{"POST /v2/jobs/statistics/time-series", `{"filter":{"resolution":"PT0S"}}`, "resolution"},
		{"POST /v2/process-definitions/statistics/process-instances", `{"sort":[{"field":"colour"}]}`, `"colour"`},
		{"POST /v2/incidents/statistics/process-instances-by-definition", `{}`, "errorHashCode"},
		{"GET /belay/v1/report", ``, "processDefinitionId"},
		{"POST /v2/expression/evaluation", `{"expression":"1 +"}`, "FEEL"},
		{"POST /v2/deployments", `{}`, "curl -F resources="},
		{"POST /belay/v1/element-instances/1/failure", `{}`, `"message" is required`},
		{"GET /belay/v1/process-instances/1/history?after=-1", ``, "after must be"},
		{"GET /belay/v1/process-instances/1/position?limit=10001", ``, "at most 10000"},
		{"POST /belay/v1/batches", `{"filter":{"jobType":"a"}}`, `"action" is required`},
		{"POST /belay/v1/batches", `{"filter":{},"action":"terminate"}`, "the filter is empty"},
		{"POST /belay/v1/batches", `{"filter":{"process":"a"},"action":"terminate"}`, `"filter.process" is unknown`},
		{"POST /belay/v1/batches", `{"filter":{"jobType":"a"},"action":"terminate","retries":1}`, `"retries" is unknown`},
		{"POST /belay/v1/batches", `{"filter":{"jobType":"a"},"action":"explode"}`, "explode"},
		{"POST /v2/process-instances/cancellation", ``, "the filter is empty"},
		{"POST /v2/process-instances/cancellation", `{"filter":{"$or":[{"processDefinitionId":"a"},{}]}}`, "the filter is empty"},
		{"POST /v2/process-instances/deletion", `{"filter":{"$or":[{"processDefinitionId":null}]}}`, "the filter is empty"},
		{"POST /v2/process-instances/cancellation", `{"filter":{"processInstanceKey":{"$notIn":[]}}}`, "the filter is empty"},
		{"POST /v2/process-instances/deletion", `{"filter":{"colour":"red"}}`, `"colour"`},
		{"POST /v2/process-instances/modification", `{"filter":{"state":"ACTIVE"}}`, `"moveInstructions" is required`},
		{"GET /belay/v1/events?after=x", ``, `"x"`},
	} {
		path, _, _ := strings.Cut(strings.Fields(test.line)[1], "?")
		s.try(test.line, test.body).wantProblem(400, "INVALID_ARGUMENT", test.phrase).want("instance", path)
	}
}

func TestUnknownPathsAndLackingOperations(t *testing.T) {
	s := newServer(t)
	for _, line := range []string{"GET /v2/nothing", "GET /v1/topology", "GET /v2/variables/1/more", "GET /v2/documents/1/more"} {
		s.try(line, "").wantProblem(404, "NOT_FOUND", "there is no operation "+line)
	}
	s.try("DELETE /v2/topology", "").wantProblem(405, "METHOD_NOT_ALLOWED")
	for _, o := range camundaOperations() {
		if !o.works() {
			s.try(o.method+" "+strings.ReplaceAll(o.path, ":key", "7")+"?storeId=a", "").wantProblem(501, "UNIMPLEMENTED", o.name)
		}
	}
}

func TestEveryKeyThatNamesNothingIsNotFound(t *testing.T) {
	s := newServer(t)
	bodies := map[string]string{
		"/v2/jobs/:key":                                 `{"changeset":{"retries":1}}`,
		"/v2/jobs/:key/error":                           `{"errorCode":"a"}`,
		"/v2/element-instances/:key/variables":          `{"variables":{}}`,
		"/v2/user-tasks/:key/assignment":                `{"assignee":"a"}`,
		"/v2/process-instances/:key/migration":          `{"targetProcessDefinitionKey":"1"}`,
		"/belay/v1/element-instances/:key/failure":      `{"message":"a"}`,
		"/belay/v1/element-instances/:key/intervention": `{"action":"complete"}`,
		"/belay/v1/process-instances/:key/intervention": `{"action":"suspend"}`,
	}
	for _, r := range allRoutes()[:len(camundaRoutes)+len(belayRoutes)] {
		for _, absent := range []string{"0", "-1", "123000", "9223372036854775807"} {
			if path := strings.Replace(r.path, ":key", absent, 1); path != r.path {
				s.try(r.method+" "+path, bodies[r.path]).wantProblem(404, "NOT_FOUND")
			}
		}
	}
}

func TestBodiesAsEditorsSaveThem(t *testing.T) {
	s := newServer(t)
	s.deploy("testdata/work.bpmn")
	const body = `{"processDefinitionId":"work","variables":{"name":"Zoë"}}`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(body)
	for _, saved := range []string{"\ufeff" + body, "\r\n" + body + "\r\n", wide} {
		s.call("POST /v2/process-instances", saved)
		s.activate("work", -1).want("jobs.0.variables.name", "Zoë")
	}
}

func TestAnOptionalBodyMayBeAbsentNullOrEmpty(t *testing.T) {
	s := newServer(t)
	s.deploy("testdata/work.bpmn")
	for _, body := range []string{"", " ", "null", "{}", `{"variables":null,"result":null}`} {
		instance := s.start("work", "null")
		s.call("POST /v2/jobs/"+s.take("work")+"/completion", body)
		s.call("GET /v2/process-instances/"+instance, "").want("state", "COMPLETED")
	}
	for _, body := range []string{"", "null", "{}"} {
		s.call("POST /v2/process-instances/search", body).want("page.totalItems", "5")
	}
}

func TestLargeRequestsAreRefused(t *testing.T) {
	s := newServerWith(t, engine.Config{Limits: engine.Limits{MaxRequestBytes: 2000}})
	large := `{"variables":{"a":"` + strings.Repeat("x", 2000) + `"}}`
	s.upload([3]string{"resources", "a.bpmn", large}).wantProblem(400, "INVALID_ARGUMENT", "2000", "MaxRequestBytes")

	chunked := s.request("POST /v2/process-instances", "")
	chunked.Body, chunked.ContentLength = io.NopCloser(strings.NewReader(large)), -1
	s.send(chunked).wantProblem(400, "INVALID_ARGUMENT", "2000", "MaxRequestBytes")

	// The refusal must not wait for a body that never comes.
	connection, err := net.Dial("tcp", s.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer connection.Close()
	_ = connection.SetDeadline(time.Now().Add(10 * time.Second))
	fmt.Fprint(connection, "POST /v2/process-instances HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000000000\r\n\r\n")
	response, err := http.ReadResponse(bufio.NewReader(connection), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	answer{t, response.StatusCode, response.Header, body}.wantProblem(400, "INVALID_ARGUMENT", "MaxRequestBytes")
}

func TestAClosedEngineIsUnavailable(t *testing.T) {
	s := newServer(t)
	s.call("GET /v2/status", "")
	s.engine.Close()
	s.try("GET /v2/status", "").wantProblem(503, "UNAVAILABLE")
	s.try("POST /v2/process-instances", `{"processDefinitionId":"work"}`).wantProblem(503, "UNAVAILABLE")
	s.call("GET /v2/topology", "").want("brokers.0.partitions.0.health", "unhealthy")
}

func TestReads(t *testing.T) {
	for _, r := range allRoutes()[:len(camundaRoutes)+len(belayRoutes)] {
		want := r.method == http.MethodGet || strings.HasSuffix(r.path, "/search") || strings.Contains(r.path, "/statistics/") ||
			r.path == "/v2/expression/evaluation" || r.path == "/v2/decision-definitions/evaluation" || r.path == "/belay/v1/migrations/preview"
		if got := r.effect == reads; got != want {
			t.Errorf("%s %s reads: %v", r.method, r.path, got)
		}
	}
}
