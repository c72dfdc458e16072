package neighbours

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sync/errgroup"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/client"
	"github.com/belay-bpmn/belay/internal/wire"
)

var timeCap = flag.Duration("time-cap", 3*time.Minute, "the time after which a case counts as hung")

const jsonType = "application/json"

// trial is one case on its servers. Methods that return no error fail the case, so only its own
// goroutine may call them. Requests are plain text, which spares the servers' cores the encoding.
type trial struct {
	testing.TB
	ctx    context.Context
	fail   context.CancelCauseFunc
	http   *http.Client
	nodes  []*node
	probes *probes
	turn   atomic.Int64
	// more is that of the figures.
	more map[string]float64
}

func newTrial(tb testing.TB, flags []string, twoNodes bool) *trial {
	must(belay())(tb)
	timed, cancel := context.WithTimeout(tb.Context(), *timeCap)
	tb.Cleanup(cancel)
	t := &trial{TB: tb, more: map[string]float64{}, http: newCaller()}
	t.ctx, t.fail = context.WithCancelCause(timed)
	for len(t.nodes) == 0 || twoNodes && len(t.nodes) == 1 {
		n := &node{t: tb, flags: flags, fail: t.fail}
		n.start()
		tb.Cleanup(n.kill)
		t.nodes = append(t.nodes, n)
	}
	return t
}

func newCaller() *http.Client {
	return &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 512, DialContext: dial}}
}

// dial keeps send buffers small. Hundreds of callers would otherwise hold both cores for a second to fill theirs.
func dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return conn, conn.(*net.TCPConn).SetWriteBuffer(128 << 10)
}

// restart has the server forget all that it keeps in memory.
func (t *trial) restart() {
	t.probes.stop()
	t.http.CloseIdleConnections()
	t.nodes[0].stop()
	t.nodes[0].start()
	t.probes.start()
}

// crash is restart for a server that dies.
func (t *trial) crash() {
	t.probes.stop()
	t.nodes[0].isDoomed.Store(true)
	t.nodes[0].kill()
	t.nodes[0].start()
	t.probes.start()
}

// check fails the case on an error, or if it has been ended.
func (t *trial) check(err error) {
	t.Helper()
	if err := cmp.Or(context.Cause(t.ctx), err); err != nil {
		t.Fatal(err)
	}
}

func (t *trial) equal(what string, got, want any) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %.300s, want %.300s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func exchange(ctx context.Context, caller *http.Client, method, url, contentType, body string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	response, err := caller.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err = cmp.Or(err, client.ReadAnswer(response.StatusCode, answer, nil)); err != nil {
		return nil, fmt.Errorf("%s %s: %w", method, request.URL.Path, err)
	}
	return answer, nil
}

// call goes to the nodes by turns. Like Camunda's clients, it tries again if it is told to.
func (t *trial) call(method, path, contentType, body string) ([]byte, error) {
	for {
		answer, err := exchange(t.ctx, t.http, method, t.nodes[int(t.turn.Add(1))%len(t.nodes)].url+path, contentType, body)
		if t.ctx.Err() != nil || client.Status(err) != http.StatusServiceUnavailable || !strings.Contains(err.Error(), "try again shortly") {
			return answer, err
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func (t *trial) tryPost(path, body string) error {
	_, err := t.call(http.MethodPost, path, jsonType, body)
	return err
}

func (t *trial) post(path, body string) []byte {
	t.Helper()
	answer, err := t.call(http.MethodPost, path, jsonType, body)
	t.check(err)
	return answer
}

func (t *trial) get(path string) []byte {
	t.Helper()
	answer, err := t.call(http.MethodGet, path, "", "")
	t.check(err)
	return answer
}

func decode[T any](t *trial, answer []byte) (value T) {
	t.Helper()
	t.check(json.Unmarshal(answer, &value))
	return value
}

// together calls do n times, so many at once.
func (t *trial) together(n, atOnce int, do func(i int) error) {
	t.Helper()
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	t.check(group.Wait())
}

// until waits for something that is sure to come.
func (t *trial) until(isTrue func() bool) {
	t.Helper()
	for began := time.Now(); !isTrue(); time.Sleep(10*time.Millisecond + time.Since(began)/10) {
		t.check(nil)
	}
}

// upload is a form with files in one field, and further fields as names and values by turns.
func upload(field string, files []engine.Resource, fields ...string) (contentType, body string) {
	var text strings.Builder
	form := multipart.NewWriter(&text)
	// Writing to memory cannot fail.
	for i := 0; i < len(fields); i += 2 {
		_ = form.WriteField(fields[i], fields[i+1])
	}
	for _, file := range files {
		part, _ := form.CreateFormFile(field, file.Name)
		_, _ = part.Write(file.Content)
	}
	_ = form.Close()
	return form.FormDataContentType(), text.String()
}

func (t *trial) tryDeploy(files ...engine.Resource) ([]byte, error) {
	contentType, body := upload("resources", files)
	return t.call(http.MethodPost, "/v2/deployments", contentType, body)
}

// deploy gives the key of the first file's process, if it has one.
func (t *trial) deploy(files ...engine.Resource) string {
	t.Helper()
	answer, err := t.tryDeploy(files...)
	t.check(err)
	return keyIn(answer, "processDefinitionKey")
}

// keyIn is the first key of a name in some JSON, or empty.
func keyIn(answer []byte, name string) string {
	_, rest, _ := strings.Cut(string(answer), `"`+name+`":"`)
	key, _, _ := strings.Cut(rest, `"`)
	return key
}

func creation(process, variables string) string {
	return `{"processDefinitionId":"` + process + `","variables":` + variables + `}`
}

func (t *trial) start(process, variables string) string {
	t.Helper()
	return keyIn(t.post("/v2/process-instances", creation(process, variables)), "processInstanceKey")
}

// startOnce always gives the same idempotency key.
func (t *trial) startOnce(definition string) {
	t.Helper()
	request := must(http.NewRequestWithContext(t.ctx, http.MethodPost, t.nodes[0].url+"/v2/process-instances", strings.NewReader(`{"processDefinitionKey":"`+definition+`"}`)))(t)
	request.Header = http.Header{"Content-Type": {jsonType}, "Idempotency-Key": {"once"}}
	response, err := t.http.Do(request)
	t.check(err)
	defer response.Body.Close()
	t.equal("the status of a start", response.StatusCode, http.StatusOK)
}

func (t *trial) startMany(n int, process, variables string) {
	t.Helper()
	body := creation(process, variables)
	t.together(n, 16, func(int) error { return t.tryPost("/v2/process-instances", body) })
}

// result waits for an instance to complete, and gives the JSON of one variable.
func (t *trial) result(instance, variable string) string {
	t.Helper()
	answer := t.get("/belay/v1/process-instances/" + instance + "/result?requestTimeout=170000")
	return string(decode[struct {
		Variables map[string]jsontext.Value `json:"variables"`
	}](t, answer).Variables[variable])
}

// count searches, and counts up to 10,000.
func (t *trial) count(kind, filter string) int {
	t.Helper()
	return decode[wire.Page[struct{}]](t, t.post("/v2/"+kind+"/search", `{"filter":`+filter+`,"page":{"limit":1}}`)).Page.Total
}

// awaitCompleted waits until so many instances of a process, or more than can be counted, have completed and none is left.
func (t *trial) awaitCompleted(process string, n int) {
	t.Helper()
	in := func(state string) int {
		return t.count("process-instances", fmt.Sprintf(`{"processDefinitionId":%q,"state":%q}`, process, state))
	}
	t.until(func() bool { return in("ACTIVE") == 0 && in("COMPLETED") == min(n, 10_000) })
}

// awaitIncident waits for the first incident, which must name a limit.
func (t *trial) awaitIncident(limit string) {
	t.Helper()
	t.until(func() bool { return t.count("incidents", "{}") > 0 })
	if found := t.post("/v2/incidents/search", `{"page":{"limit":1}}`); !strings.Contains(string(found), limit) {
		t.Fatalf("the incident does not name %s: %s", limit, found)
	}
}

// take locks up to so many jobs, and waits for at least one.
func (t *trial) take(jobType string, most int) (jobs []wire.JobKey) {
	t.Helper()
	for len(jobs) == 0 {
		request := fmt.Sprintf(`{"type":%q,"timeout":3600000,"maxJobsToActivate":%d,"fetchVariable":["item"],"requestTimeout":1000}`, jobType, most)
		jobs = decode[wire.Jobs[wire.JobKey]](t, t.post("/v2/jobs/activation", request)).Jobs
	}
	return jobs
}

// work completes so many jobs.
func (t *trial) work(jobType string, n int) {
	t.Helper()
	for n > 0 {
		jobs := t.take(jobType, min(n, 200))
		t.complete(jobs)
		n -= len(jobs)
	}
}

func (t *trial) complete(jobs []wire.JobKey) {
	t.Helper()
	t.together(len(jobs), 32, func(i int) error {
		return t.tryPost("/v2/jobs/"+jobs[i].Key.String()+"/completion", `{"variables":{"result":1}}`)
	})
}
