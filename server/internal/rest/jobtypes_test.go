package rest

import (
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func steerJobTypes(s *testServer) {
	s.upload([3]string{"resources", "p.bpmn", string(et.Process("p", et.Task("charge")).Content)}).succeeded()
	instance := s.start("p", "{}")
	s.call("PUT /belay/v1/job-types/charge", `{"paused": true, "breakAfter": 5}`)
	s.call("GET /belay/v1/job-types/charge", "").want("paused", "true", "breakFor", "30000", "backlog", "1", "breaker", "closed")
	s.call("GET /belay/v1/process-instances/"+instance+"/position", "").want("tokens.1.job.held", `the job type "charge" is paused`)
	s.call("PUT /belay/v1/job-types/a%2Fb%20100%25", `{"maxActive": 2}`)
	s.call("PUT /belay/v1/job-types/io.camunda:http-json:1?host=API.example.com", `{"perSecond": 3}`)
	s.call("GET /belay/v1/job-types", "").want("items.0.type", "a/b 100%", "items.1.type", "charge", "items.3.host", "api.example.com", "items.3.perSecond", "3")

	s.try("PUT /belay/v1/job-types/charge", `{"breakAfter": 1}`).wantProblem(http.StatusBadRequest, "INVALID_ARGUMENT", "one bad job")
	s.try("PUT /belay/v1/job-types/charge", `{"pause": true}`).wantProblem(http.StatusBadRequest, "INVALID_ARGUMENT", "pause")
	s.try("PUT /belay/v1/job-types/charge?host=a.example", `{}`).wantProblem(http.StatusBadRequest, "INVALID_ARGUMENT", "by host")
	s.call("PUT /belay/v1/job-types/charge", `{}`)
	s.take("charge")
}

func TestTheOutagePagesExample(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("curl is not installed")
	}
	s := newServer(t)
	block := regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(readFile(t, "../../../docs/outages.md"))[1]
	shell := exec.CommandContext(t.Context(), "sh", "-ec", strings.ReplaceAll(block, "localhost:8080", s.URL))
	shell.Env = append(shell.Environ(), "no_proxy=*")
	if output, err := shell.CombinedOutput(); err != nil || !strings.Contains(string(output), `"maxActive":20,`) {
		t.Errorf("%s\ngave the error %v and\n%s", block, err, output)
	}
}
