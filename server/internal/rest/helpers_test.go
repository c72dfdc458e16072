package rest

import (
	"bytes"
	"fmt"
	"io"
	"log/slog"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/room"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/server/internal/access"
)

// testServer is the API on a real engine, with a caller named "ann".
type testServer struct {
	*httptest.Server
	t      testing.TB
	engine *engine.Engine
	// succeeded holds "METHOD route" for each route that has answered without an error.
	succeeded sync.Map
}

func newServer(t testing.TB) *testServer {
	return newServerWith(t, engine.Config{ControlledClock: true})
}

func newServerWith(t testing.TB, config engine.Config) *testServer {
	return newHeldServer(t, config, nil)
}

// heldItems is the size of the batches that newSteerableServer stops after their first few items.
const heldItems = 40

func newSteerableServer(t testing.TB) *testServer {
	return newHeldServer(t, engine.Config{ControlledClock: true}, et.HoldBatches(heldItems))
}

func newHeldServer(t testing.TB, config engine.Config, hold et.Hold) *testServer {
	t.Helper()
	s, e := &testServer{t: t}, echo.New()
	config.Logger = slog.New(slog.DiscardHandler)
	eng, err := et.OpenHeld(t.Context(), config, hold)
	if err != nil {
		t.Fatal(err)
	}
	s.engine = eng
	e.Use(func(next echo.HandlerFunc) echo.HandlerFunc {
		return func(c echo.Context) error {
			c.SetRequest(c.Request().WithContext(access.WithCaller(c.Request().Context(), &access.Caller{Name: "ann", Roles: access.Write})))
			c.Response().Before(func() {
				if c.Response().Status < http.StatusMultipleChoices {
					s.succeeded.Store(c.Request().Method+" "+c.Path(), true)
				}
			})
			return next(c)
		}
	})
	Mount(e, eng, room.New(eng.Limits().MemoryBytes, time.Minute), slog.New(slog.DiscardHandler))
	s.Server = httptest.NewServer(e)
	t.Cleanup(func() {
		eng.Drain()
		s.Close()
		eng.Close()
	})
	return s
}

func (s *testServer) wantAllCalled(routes []route) {
	s.t.Helper()
	for _, r := range routes {
		if _, ok := s.succeeded.Load(r.method + " " + r.path); !ok {
			s.t.Errorf("%s %s was never called with success", r.method, r.path)
		}
	}
}

type answer struct {
	t      testing.TB
	status int
	header http.Header
	body   []byte
}

// request makes a request from a line such as "POST /v2/clock/reset".
func (s *testServer) request(line, body string) *http.Request {
	s.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL+path, strings.NewReader(body))
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	return request
}

func (s *testServer) send(request *http.Request) answer {
	s.t.Helper()
	response, err := s.Client().Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	result := answer{s.t, response.StatusCode, response.Header, body}
	checkAgainstDescription(request, result)
	return result
}

func (s *testServer) try(line, body string) answer {
	s.t.Helper()
	return s.send(s.request(line, body))
}

// call is try for a request that must succeed.
func (s *testServer) call(line, body string) answer {
	s.t.Helper()
	return s.try(line, body).succeeded()
}

func (a answer) succeeded() answer {
	a.t.Helper()
	if a.status >= http.StatusMultipleChoices {
		a.t.Fatalf("got status %d: %s", a.status, a.body)
	}
	return a
}

// upload posts a deployment. A part is its name, a file name or "", and its content.
func (s *testServer) upload(parts ...[3]string) answer {
	s.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, part := range parts {
		w, _ := form.CreateFormFile(part[0], part[1])
		_, _ = io.WriteString(w, part[2])
	}
	form.Close()
	request := s.request("POST /v2/deployments", body.String())
	request.Header.Set("Content-Type", form.FormDataContentType())
	return s.send(request)
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func (s *testServer) deploy(paths ...string) answer {
	s.t.Helper()
	return s.upload(convert(paths, func(path string) [3]string {
		return [3]string{"resources", filepath.Base(path), readFile(s.t, path)}
	})...).succeeded()
}

// settle waits for the work that goes on in the background.
func (s *testServer) settle() {
	s.t.Helper()
	if err := s.engine.Settle(s.t.Context()); err != nil {
		s.t.Fatal(err)
	}
}

func (s *testServer) deployClaims() {
	s.t.Helper()
	s.deploy("testdata/claims.bpmn", "testdata/risk.dmn", "testdata/review.form")
}

// start creates an instance and returns its key.
func (s *testServer) start(process, variables string) string {
	s.t.Helper()
	return s.call("POST /v2/process-instances", fmt.Sprintf(`{"processDefinitionId":%q,"variables":%s}`, process, variables)).at("processInstanceKey")
}

// take activates one job, and returns its key.
func (s *testServer) take(jobType string) string {
	s.t.Helper()
	return s.activate(jobType, 5000).at("jobs.0.jobKey")
}

func (s *testServer) activate(jobType string, waitMillis int) answer {
	s.t.Helper()
	return s.call("POST /v2/jobs/activation", fmt.Sprintf(`{"type":%q,"timeout":60000,"maxJobsToActivate":1,"requestTimeout":%d}`, jobType, waitMillis))
}

func (s *testServer) search(kind, instance string) answer {
	s.t.Helper()
	return s.call("POST /v2/"+kind+"/search", `{"filter":{"processInstanceKey":"`+instance+`"}}`)
}

// at is the value at a path such as "items.0.state": the text of a string, and
// the JSON of anything else. "#" is the length of a list.
func (a answer) at(path string) string {
	a.t.Helper()
	value := jsontext.Value(a.body)
	for step := range strings.SplitSeq(path, ".") {
		var members map[string]jsontext.Value
		var list []jsontext.Value
		if json.Unmarshal(value, &list) == nil {
			members = map[string]jsontext.Value{"#": jsontext.Value(strconv.Itoa(len(list)))}
			for i, item := range list {
				members[strconv.Itoa(i)] = item
			}
		} else {
			_ = json.Unmarshal(value, &members)
		}
		if value = members[step]; value == nil {
			a.t.Fatalf("there is no %s in %s", path, a.body)
		}
	}
	text := string(value)
	if value.Kind() == '"' {
		_ = json.Unmarshal(value, &text)
	}
	return text
}

// want takes paths and their values, alternating.
func (a answer) want(pairs ...string) answer {
	a.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := a.at(pairs[i]); got != pairs[i+1] {
			a.t.Errorf("%s is %s, want %s, in %s", pairs[i], got, pairs[i+1], a.body)
		}
	}
	return a
}

func (a answer) wantProblem(status int, title string, phrases ...string) answer {
	a.t.Helper()
	if a.status != status || a.header.Get("Content-Type") != "application/problem+json" {
		a.t.Errorf("got %d %s %s, want a problem with status %d", a.status, a.header.Get("Content-Type"), a.body, status)
		return a
	}
	for _, phrase := range phrases {
		if !strings.Contains(a.at("detail"), phrase) {
			a.t.Errorf("the detail %q lacks %q", a.at("detail"), phrase)
		}
	}
	return a.want("type", "about:blank", "title", title, "status", strconv.Itoa(status))
}
