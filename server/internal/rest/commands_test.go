package rest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/engine"
)

func TestDeploymentsListEveryProblemAndWarning(t *testing.T) {
	s := newServer(t)
	work := readFile(t, "testdata/work.bpmn")
	noType := strings.Replace(work, `type="work"`, "", 1)
	s.upload([3]string{"resources", "a.bpmn", noType}, [3]string{"resources", "b.dmn", "not XML"}).
		wantProblem(400, "INVALID_ARGUMENT", "a.bpmn", "task", "b.dmn").
		want("problems.#", "2", "problems.0.elementId", "task", "problems.1.file", "b.dmn")

	unreachable := strings.Replace(work, "<endEvent", `<task id="lost"/><endEvent`, 1)
	s.upload([3]string{"resources", "models/work.bpmn", unreachable}, [3]string{"tenantId", "", "<default>"}).succeeded().
		want("warnings.0.elementId", "lost", "deployments.0.processDefinition.resourceName", "models/work.bpmn", "deployments.0.form", "null")

	s.upload().wantProblem(400, "INVALID_ARGUMENT")
	s.upload([3]string{"file", "work.bpmn", work}).wantProblem(400, "INVALID_ARGUMENT", `"file"`)
	s.upload([3]string{"resources", "", work}).wantProblem(400, "INVALID_ARGUMENT", "no file name")
	s.upload([3]string{"resources", "work.bpmn", work}, [3]string{"tenantId", "", "acme"}).wantProblem(400, "INVALID_ARGUMENT", `"acme"`)
	s.call("POST /v2/process-definitions/search", "").want("page.totalItems", "1")
}

func TestADeploymentThatIsCutShortIsRefused(t *testing.T) {
	s := newServer(t)
	request := s.request("POST /v2/deployments", "--b\r\nContent-Disposition: form-data; name=resources; filename=work.bpmn\r\n\r\n"+readFile(t, "testdata/work.bpmn"))
	request.Header.Set("Content-Type", "multipart/form-data; boundary=b")
	s.send(request).wantProblem(400, "INVALID_ARGUMENT", "cannot be read")
}

func TestFilesComeBackUnchangedAndInert(t *testing.T) {
	s := newServer(t)
	definition := s.deploy("testdata/work.bpmn").at("deployments.0.processDefinition.processDefinitionKey")
	got := s.call("GET /v2/process-definitions/"+definition+"/xml", "")
	if string(got.body) != readFile(t, "testdata/work.bpmn") || !strings.Contains(got.header.Get("Content-Security-Policy"), "sandbox") {
		t.Errorf("got %v\n%s", got.header, got.body)
	}
	if status := s.call("GET /v2/process-definitions/"+definition+"/form", "").status; status != http.StatusNoContent {
		t.Errorf("a process without a form gave %d", status)
	}
}

func TestVariablesPassThroughExactly(t *testing.T) {
	s := newServer(t)
	s.deploy("testdata/work.bpmn")
	const exact = `[9007199254740993,0.10,1e400,"<é>"]`
	instance := s.start("work", `{"a":`+exact+`}`)
	got := s.activate("work", -1).want("jobs.0.variables.a", exact, "jobs.0.customHeaders", "{}", "jobs.0.tags", "[]", "jobs.0.userTask", "null")
	if got.header.Get("Content-Length") != strconv.Itoa(len(got.body)) {
		t.Errorf("the length is not given: %v", got.header)
	}
	s.search("variables", instance).want("items.0.value", exact)
}

func TestLongValuesAreTruncatedUnlessAskedFor(t *testing.T) {
	s := newServer(t)
	s.deploy("testdata/work.bpmn")
	long := strconv.Quote(strings.Repeat("é", 10_000))
	found := s.search("variables", s.start("work", `{"a":`+long+`}`)).want("items.0.isTruncated", "true")
	s.call("POST /v2/variables/search?truncateValues=false", "").want("items.0.isTruncated", "false", "items.0.value", long)
	s.call("GET /v2/variables/"+found.at("items.0.variableKey"), "").want("value", long)
}

func TestAwaitingAnInstance(t *testing.T) {
	s := newServer(t)
	s.deploy("testdata/work.bpmn")
	create := func(timeoutMillis int64) answer {
		request := s.request("POST /v2/process-instances", fmt.Sprintf(
			`{"processDefinitionId":"work","variables":{"a":1},"awaitCompletion":true,"fetchVariables":["b"],"requestTimeout":%d}`, timeoutMillis))
		request.Header.Set("Idempotency-Key", "order-7")
		return s.send(request)
	}
	instance := create(200).wantProblem(504, "DEADLINE_EXCEEDED").at("processInstanceKey")
	s.try("GET /belay/v1/process-instances/"+instance+"/result?requestTimeout=1", "").wantProblem(504, "DEADLINE_EXCEEDED")

	s.call("POST /v2/jobs/"+s.take("work")+"/completion", `{"variables":{"b":2}}`)
	create(math.MaxInt64).succeeded().want("processInstanceKey", instance, "variables", `{"b":2}`)
	s.call("GET /belay/v1/process-instances/"+instance+"/result", "").want("variables.a", "1", "variables.b", "2")
	s.call("POST /v2/process-instances/search", "").want("page.totalItems", "1")
}

func TestTheLargestDurationsMeanALongTime(t *testing.T) {
	s := newServer(t)
	s.deployClaims()
	const most = "9223372036854775807"
	s.call("POST /v2/messages/publication", `{"name":"payment","correlationKey":"7","messageId":"m","timeToLive":`+most+`}`)
	s.start("claim", "{}")
	job := s.call("POST /v2/jobs/activation", `{"type":"check","maxJobsToActivate":`+most+`,"timeout":`+most+`,"requestTimeout":`+most+`}`).at("jobs.0.jobKey")
	afterYears := func(years int) {
		s.call("PUT /v2/clock", fmt.Sprintf(`{"timestamp":%d}`, time.Now().AddDate(years, 0, 0).UnixMilli()))
		s.activate("check", -1).want("jobs", "[]")
	}
	afterYears(10)
	s.call("PATCH /v2/jobs/"+job, `{"changeset":{"timeout":1.7e308}}`)
	afterYears(20)
	s.call("POST /v2/jobs/"+job+"/failure", `{"retries":1,"retryBackOff":`+most+`}`)
	afterYears(30)
	s.try("POST /v2/messages/publication", `{"name":"payment","correlationKey":"7","messageId":"m"}`).wantProblem(409, "ALREADY_EXISTS")
}

func TestADurationMayHaveAFraction(t *testing.T) {
	s := newServer(t)
	s.deploy("testdata/work.bpmn")
	s.call("PUT /v2/clock", `{"timestamp":1000}`)
	s.start("work", "{}")
	s.call("POST /v2/jobs/activation", `{"type":"work","maxJobsToActivate":1,"timeout":234.56}`).want("jobs.0.deadline", "1234")
}

func TestTheClockIsControlledOnlyOnRequest(t *testing.T) {
	newServerWith(t, engine.Config{}).try("PUT /v2/clock", `{"timestamp":1}`).wantProblem(409, "INVALID_STATE", "--controlled-clock")
}

func TestLongPolling(t *testing.T) {
	s := newServer(t)
	s.deploy("testdata/work.bpmn")
	s.activate("work", -1).want("jobs", "[]")
	began := time.Now()
	s.activate("work", 50).want("jobs", "[]")
	if time.Since(began) < 50*time.Millisecond {
		t.Error("the poll ended early")
	}

	// A timeout of 0 is the default wait, not none.
	time.AfterFunc(50*time.Millisecond, func() { _, _ = s.engine.Start(t.Context(), engine.NewInstance{ProcessID: "work"}) })
	s.activate("work", 0).want("jobs.#", "1")

	time.AfterFunc(50*time.Millisecond, s.engine.Drain)
	s.activate("work", 3_600_000).want("jobs", "[]")
}

const pollForAnHour = `{"type":"work","timeout":3600000,"maxJobsToActivate":1,"requestTimeout":3600000}`

func TestAnAbandonedPollGetsNoJob(t *testing.T) {
	s := newServer(t)
	s.deploy("testdata/work.bpmn")
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if response, err := s.Client().Do(s.request("POST /v2/jobs/activation", pollForAnHour).WithContext(ctx)); err == nil {
		response.Body.Close()
		t.Fatal("the poll did not wait")
	}
	// Close returns once the handler has, so only if the server has noticed.
	s.Close()
	if _, err := s.engine.Start(t.Context(), engine.NewInstance{ProcessID: "work"}); err != nil {
		t.Fatal(err)
	}
	if jobs, err := s.engine.ActivateJobs(t.Context(), engine.JobRequest{Type: "work", Timeout: time.Minute, Max: 1}, 0); len(jobs) != 1 {
		t.Errorf("got %d jobs and the error %v", len(jobs), err)
	}
}

// brokenConnection takes a response into its buffer, and then cannot send it.
type brokenConnection struct{ *httptest.ResponseRecorder }

func (brokenConnection) FlushError() error { return errors.New("broken pipe") }

func TestJobsThatCannotBeSentAreOfferedAgain(t *testing.T) {
	s := newServer(t)
	s.deploy("testdata/work.bpmn")
	s.start("work", "{}")
	lost := brokenConnection{httptest.NewRecorder()}
	s.Config.Handler.(*echo.Echo).ServeHTTP(lost, s.request("POST /v2/jobs/activation", pollForAnHour))
	s.activate("work", 5000).want("jobs.0.jobKey", answer{t: t, body: lost.Body.Bytes()}.at("jobs.0.jobKey"), "jobs.0.retries", "3")
}

func TestAUserTasksDateIsRemovedByAnEmptyString(t *testing.T) {
	s := newServer(t)
	s.deployClaims()
	task := "/v2/user-tasks/" + s.search("user-tasks", s.start("appeal", "{}")).at("items.0.userTaskKey")
	s.call("PATCH "+task, `{"changeset":{"dueDate":"2030-01-01T10:00:00+02:00","followUpDate":"2030-01-02T00:00:00Z"}}`)
	s.call("PATCH "+task, `{"changeset":{"dueDate":null,"followUpDate":""}}`)
	s.call("GET "+task, "").want("dueDate", "2030-01-01T08:00:00.000Z", "followUpDate", "null")
}
