package rest

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
)

// failedClaim starts a claim whose check has an incident.
func (s *testServer) failedClaim(message string) (instance, element, incident string) {
	s.t.Helper()
	instance = s.start("claim", `{"amount":1,"claimId":"c"}`)
	s.call("POST /v2/jobs/"+s.take("check")+"/failure", fmt.Sprintf(`{"errorMessage":%q}`, message))
	found := s.search("incidents", instance)
	return instance, found.at("items.0.elementInstanceKey"), found.at("items.0.incidentKey")
}

func TestEveryRouteOfBelaysOwn(t *testing.T) {
	s := newSteerableServer(t)
	steerJobTypes(s)
	s.deployClaims()
	repairByHand(s)
	followEvents(s)
	repairInBatches(s)
	cancelBatch(s)
	readRecordings(s)
	s.call("GET /belay/v1/report?processDefinitionId=claim", "").want("processDefinitionName", "Claim")
	migrateByPlan(s)
	chooseAndRemoveAnIndex(s)
	s.call("GET /belay/v1/export", "")
	if got := s.call("GET /belay/v1/openapi.yaml", "").body; string(got) != readFile(t, "openapi.yaml") {
		t.Errorf("got the description %.100s", got)
	}
	s.wantAllCalled(belayRoutes)
}

func repairByHand(s *testServer) {
	instance, element, incident := s.failedClaim("no answer")
	ofInstance := "/belay/v1/process-instances/" + instance
	position := func() answer { return s.call("GET "+ofInstance+"/position", "") }
	position().want("tokens.#", "2", "tokens.1.elementId", "check", "tokens.1.job.state", "blocked", "tokens.1.incident.failureKind", "abort")
	s.call("GET "+ofInstance+"/position?limit=1", "").want("tokens.#", "1", "more", "true")
	s.call("GET /belay/v1/incidents/groups?processDefinitionId=claim&failureKind=abort", "").
		want("items.#", "1", "items.0.count", "1", "items.0.errorMessage", "no answer", "items.0.firstIncidentKey", incident)
	s.call("GET /belay/v1/incidents/groups?jobType=other", "").want("items", "[]")

	s.call("POST /belay/v1/incidents/"+incident+"/retry", `{"variables":{"amount":2},"retries":5,"reason":"it is back"}`)
	s.activate("check", 5000).want("jobs.0.retries", "5", "jobs.0.variables.amount", "2")
	s.call("POST /belay/v1/element-instances/"+element+"/failure", `{"message":"wrong file"}`)
	position().want("tokens.1.incident.failureKind", "external")
	s.try("POST /belay/v1/element-instances/"+element+"/intervention", `{"action":"complet"}`).wantProblem(400, "INVALID_ARGUMENT", "complete")
	s.call("POST /belay/v1/element-instances/"+element+"/intervention", `{"action":"complete","variables":{"checked":false},"skipped":true,"reason":"by phone"}`)

	task := position().at("tokens.1.userTask.userTaskKey")
	s.try("POST /belay/v1/user-tasks/"+task+"/start", "").wantProblem(409, "INVALID_STATE")
	s.call("POST /v2/user-tasks/"+task+"/assignment", `{"assignee":"bo"}`)
	s.call("POST /belay/v1/user-tasks/"+task+"/start", "")
	position().want("tokens.1.userTask.started", "true")
	s.call("POST /v2/user-tasks/"+task+"/completion", "")

	s.call("POST "+ofInstance+"/intervention", `{"action":"suspend"}`)
	position().want("suspended", "true", "tokens.1.waits.0.kind", "message", "tokens.1.waits.0.correlationKey", "c")
	s.call("POST "+ofInstance+"/intervention", `{"action":"resume"}`)
	s.call("POST /v2/messages/correlation", `{"name":"payment","correlationKey":"c"}`)
	s.call("GET "+ofInstance+"/result", "").want("variables.checked", "false", "variables.risk", "low")
	position().want("tokens", "[]")

	if whole := s.call("GET "+ofInstance+"/history", "").want("more", "false").body; !strings.Contains(string(whole), `"action":"complete","actor":"ann","reason":"by phone"`) {
		s.t.Errorf("the history does not say who completed the check: %s", whole)
	}
	s.call("GET "+ofInstance+"/history?after=2&limit=3", "").want("entries.#", "3", "entries.0.number", "3", "more", "true")
}

// eventStream reads server-sent events.
type eventStream struct {
	t     testing.TB
	lines *bufio.Reader
	// id is what a browser would send as Last-Event-ID.
	id string
}

func (s *testServer) follow(query, lastID string) *eventStream {
	s.t.Helper()
	request := s.request("GET /belay/v1/events"+query, "")
	request.Header.Set("Last-Event-ID", lastID)
	response, err := s.Client().Do(request)
	if err != nil || response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != "text/event-stream" {
		s.t.Fatal(response, err)
	}
	s.t.Cleanup(func() { response.Body.Close() })
	return &eventStream{t: s.t, lines: bufio.NewReader(response.Body)}
}

// next skips to the next event of a type.
func (e *eventStream) next(eventType string) answer {
	e.t.Helper()
	for {
		line, err := e.lines.ReadString('\n')
		if err != nil {
			e.t.Fatal(err)
		}
		field, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		event := answer{t: e.t, body: []byte(value)}
		if field == "id" {
			e.id = value
		} else if field == "data" && event.at("type") == eventType {
			return event.want("number", e.id)
		}
	}
}

func followEvents(s *testServer) {
	live := s.follow("", "")
	const twoLines = "first\n\ndata: forged"
	s.failedClaim(twoLines)
	live.next("incident created").want("failure.message", twoLines)

	s.failedClaim("second")
	s.follow("?after=0", live.id).next("incident created").want("failure.message", "second")
	s.follow("?after=0", "").next("incident created").want("failure.message", "no answer")
}

func TestEventStreamsEndWhenTheEngineDrains(t *testing.T) {
	s := newServer(t)
	stream := s.follow("", "")
	s.engine.Drain()
	if rest, err := io.ReadAll(stream.lines); string(rest) != "id: 0\n\n" || err != nil {
		t.Errorf("got %q and the error %v", rest, err)
	}
}

func TestTheResultOfATerminatedInstanceIsARefusal(t *testing.T) {
	s := newServer(t)
	s.deployClaims()
	instance, _, _ := s.failedClaim("no answer")
	s.call("POST /belay/v1/process-instances/"+instance+"/intervention", `{"action":"terminate","reason":"duplicate"}`)
	s.try("GET /belay/v1/process-instances/"+instance+"/result", "").wantProblem(409, "INVALID_STATE", "terminated")
}
