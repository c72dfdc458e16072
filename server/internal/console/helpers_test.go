package console_test

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
	"github.com/belay-bpmn/belay/server"
	"github.com/belay-bpmn/belay/server/internal/servertest"
)

// site is a real server, and somebody who visits it.
type site struct {
	*servertest.Server
	t      testing.TB
	secret string
}

func open(t testing.TB) *site { return openOn(t, engine.Config{}) }

func onEachStore(t *testing.T, test func(*testing.T, engine.Config)) {
	t.Run("SQLite", func(t *testing.T) { test(t, engine.Config{}) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, engine.Config{Database: pgtest.Database(t)}) })
}

func openOn(t testing.TB, config engine.Config) *site {
	return &site{servertest.Start(t, config, server.Config{Credentials: servertest.Credentials}), t, servertest.WorkerSecret}
}

// response is a page, after any redirects.
type response struct {
	*http.Response
	t    testing.TB
	html string
}

func (s *site) send(method, address, contentType string, body io.Reader) response {
	s.t.Helper()
	request := servertest.Must(http.NewRequestWithContext(s.t.Context(), method, s.URL()+address, body))(s.t)
	request.Header.Set("Authorization", "Bearer "+s.secret)
	request.Header.Set("Content-Type", contentType)
	answer, err := http.DefaultClient.Do(request)
	s.check(err)
	defer answer.Body.Close()
	return response{answer, s.t, string(servertest.Must(io.ReadAll(answer.Body))(s.t))}
}

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// get fetches a page that must exist.
func (s *site) get(address ...any) response {
	s.t.Helper()
	return s.send(http.MethodGet, fmt.Sprint(address...), "", nil).status(http.StatusOK)
}

// post sends a form to the address of a page. Its fields are given as names and values.
func (s *site) post(page response, fields ...any) response {
	s.t.Helper()
	values := url.Values{}
	for i := 0; i < len(fields); i += 2 {
		values.Add(fmt.Sprint(fields[i]), fmt.Sprint(fields[i+1]))
	}
	return s.send(http.MethodPost, page.Request.URL.RequestURI(), "application/x-www-form-urlencoded", strings.NewReader(values.Encode()))
}

func (s *site) upload(files ...engine.Resource) response {
	s.t.Helper()
	var body bytes.Buffer
	w := multipart.NewWriter(&body)
	s.check(w.WriteField("do", "deploy"))
	for _, file := range files {
		servertest.Must(servertest.Must(w.CreateFormFile("files", file.Name))(s.t).Write(file.Content))(s.t)
	}
	s.check(w.Close())
	return s.send(http.MethodPost, "/deploy", w.FormDataContentType(), &body)
}

func (s *site) deployExample(name string) {
	s.t.Helper()
	var files []engine.Resource
	for _, path := range servertest.Must(filepath.Glob("../../../fixtures/examples/" + name + "/*"))(s.t) {
		if engine.IsResource(path) {
			files = append(files, engine.Resource{Name: filepath.Base(path), Content: servertest.Must(os.ReadFile(path))(s.t)})
		}
	}
	s.upload(files...).status(http.StatusOK).shows("The files are deployed")
}

func (s *site) start(process, variables string) engine.Key {
	s.t.Helper()
	parsed := servertest.Must(engine.ParseVariables([]byte(variables)))(s.t)
	return servertest.Must(s.Engine.Start(s.t.Context(), engine.NewInstance{ProcessID: process, Variables: parsed}))(s.t).Key
}

// take waits for jobs of a type.
func (s *site) take(jobType string, most int) []*engine.ActivatedJob {
	s.t.Helper()
	jobs, err := s.Engine.ActivateJobs(s.t.Context(), engine.JobRequest{Type: jobType, Worker: "test", Timeout: time.Hour, Max: most}, time.Minute)
	if s.check(err); len(jobs) == 0 {
		s.t.Fatalf("no job of the type %q came", jobType)
	}
	return jobs
}

func (s *site) complete(jobTypes ...string) {
	s.t.Helper()
	for _, jobType := range jobTypes {
		s.check(s.Engine.Do(s.t.Context(), engine.CompleteJob{Job: s.take(jobType, 1)[0].Key}))
	}
}

// fail makes an incident of a job.
func (s *site) fail(jobType, message string) *engine.ActivatedJob {
	s.t.Helper()
	job := s.take(jobType, 1)[0]
	s.check(s.Engine.Do(s.t.Context(), engine.FailJob{Job: job.Key, Message: message}))
	return job
}

func (r response) status(want int) response {
	r.t.Helper()
	if r.StatusCode != want {
		r.t.Fatalf("%s: got the status %d, want %d:\n%s", r.Request.URL, r.StatusCode, want, r.text())
	}
	return r
}

var (
	tags   = regexp.MustCompile(`<[^>]*>`)
	spaces = regexp.MustCompile(`\s+`)
)

// text is about what a person reads.
func (r response) text() string {
	return html.UnescapeString(spaces.ReplaceAllString(tags.ReplaceAllString(r.html, " "), " "))
}

func (r response) shows(texts ...string) response {
	r.t.Helper()
	servertest.Contains(r.t, r.text(), texts...)
	return r
}

func (r response) lacks(texts ...string) response {
	r.t.Helper()
	for _, text := range texts {
		if strings.Contains(r.text(), text) {
			r.t.Errorf("%s shows %q", r.Request.URL, text)
		}
	}
	return r
}

func (r response) match(pattern string) string {
	r.t.Helper()
	found := regexp.MustCompile(pattern).FindStringSubmatch(r.html)
	if found == nil {
		r.t.Fatalf("%s has nothing like %s:\n%s", r.Request.URL, pattern, r.text())
	}
	return html.UnescapeString(found[1])
}

// link is the address of the first link whose text begins so.
func (r response) link(text string) string {
	r.t.Helper()
	return r.match(`href="([^"]*)"[^>]*>` + regexp.QuoteMeta(text))
}

// field is the value of the first input with a name.
func (r response) field(name string) string {
	r.t.Helper()
	return r.match(`name="` + name + `"[^>]* value="([^"]*)"`)
}
