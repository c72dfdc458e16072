package connectors

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/connectors/internal/egress"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestRequests(t *testing.T) {
	r := newRig(t)
	const form = `headers ={"content-type": "application/x-www-form-urlencoded"}`
	for name, c := range map[string]struct {
		path   string
		inputs settings
		want   []string
	}{
		"query":    {"/a b/ü%2F?x=1%", settings{`queryParameters ={q: text, n: [1.00000000000000000001, 2], none: null}`}, []string{"GET /a%20b/%C3%BC%2F?x=1%25&q=a%26b%3Dc%20%23&n=1.00000000000000000001&n=2\n"}},
		"as it is": {"/a%2Fb", settings{"skipEncoding true"}, []string{"GET /a%2Fb\n"}},
		"JSON":     {"", settings{"method post", `body ={a: big, b: null}`}, []string{"POST /", "Content-Type: application/json", `{"a":12345678901234567890.5,"b":null}`}},
		"no nulls": {"", settings{"method PUT", "ignoreNullValues =true", `body ={a: {b: null}, c: [null]}`}, []string{`{"a":{},"c":[null]}`}},
		"text":     {"", settings{"method PATCH", `headers ={"Content-Type": "text/xml"}`, "body <a/>"}, []string{"Content-Type: text/xml", "\n<a/>"}},
		"form":     {"", settings{"method POST", form, "body ={q: text, n: 1}"}, []string{"\nq=a%26b%3Dc%20%23&n=1"}},
		"parts":    {"", settings{"method POST", `headers ={"Content-Type": "multipart/form-data"}`, "body ={q: text}"}, []string{"boundary=", "name=\"q\"\r\n\r\na&b=c #\r\n"}},
		"basic":    {"", settings{"authentication.type basic", "authentication.username ann", "authentication.password pw"}, []string{"Authorization: Basic YW5uOnB3"}},
		"bearer":   {"", settings{"authentication.type bearer", "authentication.token t0"}, []string{"Authorization: Bearer t0"}},
		"key":      {"", settings{"authentication.type apiKey", "authentication.apiKeyLocation headers", "authentication.name X-Key", "authentication.value k"}, []string{"X-Key: k"}},
		"key, too": {"?a=1", settings{"authentication.type apiKey", "authentication.apiKeyLocation query", "authentication.name key", "authentication.value k+"}, []string{"?a=1&key=k%2B\n"}},
	} {
		service := newRecorder(t, http.StatusOK)
		got := r.run(restTask(append(c.inputs, "url "+service.url+c.path)...), `{"text": "a&b=c #", "big": 12345678901234567890.5}`)
		contains(t, name+": "+got+service.String(), append(c.want, name+`: {"`)...)
	}
}

func TestInputsThatCannotBeSentUseAllRetries(t *testing.T) {
	r, service := newRig(t), newRecorder(t, http.StatusOK)
	for input, want := range map[string]string{
		`headers ={a: "x\r\nEvil: 1"}`: "line break", `url ="file:///etc/passwd"`: "expected a URL", `url =null`: "url is missing", `method ="GET /"`: "input method",
		`headers =3`: "must be a context", `readTimeoutInSeconds ="soon"`: "number of seconds", `authentication.type bearer`: "authentication.token is missing",
	} {
		contains(t, r.run(connectorTask(bpmn.RESTConnector, 3, settings{"url " + service.url, "#retryBackoff PT1H", input}), "{}"), "incident: ", want)
	}
	et.Equal(t, "requests", service.String(), "")
}

func TestResultsAndErrors(t *testing.T) {
	r := newRig(t)
	url := "url " + serve(t, func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("ETag", "v1")
		switch request.URL.Path {
		case "/declined":
			w.WriteHeader(http.StatusPaymentRequired)
		case "/latin":
			w.Header().Set("Content-Type", "text/plain; charset=ISO-8859-1")
			_, _ = io.WriteString(w, "caf\xe9")
			return
		}
		_, _ = io.WriteString(w, `{"n":1.00000000000000000001}`)
	})
	for want, s := range map[string]settings{
		`"body":{"n":1.00000000000000000001},"reason":"OK"}`: {url, "#resultVariable all"},
		`{"n":1.00000000000000000001,"s":200,"tag":"v1"}`:    {url, "#resultExpression ={n: body.n, s: response.status, tag: response.headers.ETag}"},
		`{"t":"{\"n\":1.00000000000000000001}"}`:             {url, "documentReturnFormat.choice TEXT", "#resultExpression ={t: body}"},
		`{"t":"café"}`:                                       {url + "/latin", "#resultExpression ={t: body}"},
		`answered with 402 Payment Required: {"n":1.0`:       {url + "/declined", "#errorExpression ={}"},
		`{"code":"402","n":1.00000000000000000001}`:          {url + "/declined", "#errorExpression =ignoreError({code: error.code, n: error.variables.response.body.n})"},
		`incident: 1 left`:                                   {url, `#errorExpression =if response.body.n > 1 then jobError(string(job.retries) + " left") else null`},
		`NO_MONEY`:                                           {url + "/declined", `#errorExpression =bpmnError("NO_MONEY")`},
		`resultExpression must be a context`:                 {url, "#resultExpression =body.n"},
		`must give null, bpmnError() with a code`:            {url, "#errorExpression =bpmnError(null)"},
	} {
		contains(t, r.run(restTask(s...), "{}"), want)
	}
}

func TestRetriesWaitAndKeepTheirIdempotencyKey(t *testing.T) {
	for wait, s := range map[time.Duration]settings{
		30 * time.Second: {"#retryBackoff PT30S"},
		2 * time.Minute:  {"#retryBackoff PT30S", "queryParameters ={wait: 120}"},
		5 * time.Second:  {"#retryBackoff PT30S", "belay.retry.delay PT5S"},
		7 * time.Second:  {`#errorExpression =jobError("no", {}, job.retries - 1, duration("PT7S"))`},
	} {
		r, keys, now := newRig(t), make(chan string, 3), time.Now().Truncate(time.Second)
		url := serve(t, func(w http.ResponseWriter, request *http.Request) {
			keys <- request.Header.Get("Idempotency-Key")
			w.Header().Set("Retry-After", request.FormValue("wait"))
			w.WriteHeader(http.StatusServiceUnavailable)
		})
		r.Check(r.PinClock(r.Context(), now))
		r.MustDeploy(et.Process("p", connectorTask(bpmn.RESTConnector, 2, append(s, "url "+url, `headers ={"Idempotency-Key": uuid()}`))))
		instance := r.MustStart("p", nil)
		r.until(func() bool { return r.task(instance).Job.State == api.JobBackingOff })
		et.Equal(t, "the wait", et.Must(r.NextDue(r.Context()))(t).Sub(now), wait)
		r.Check(r.PinClock(r.Context(), now.Add(wait)))
		contains(t, r.outcome(instance), "incident: ")
		r.Check(r.Do(r.Context(), engine.RetryIncident{Incident: r.task(instance).Incident.Key}))
		if first := <-keys; len(first) != 36 || <-keys != first || <-keys != first {
			t.Errorf("the key %q did not stay", first)
		}
	}
}

// task is the token of an instance's one task.
func (r *rig) task(instance engine.Key) api.Token {
	tokens := et.Must(r.Position(r.Context(), instance, 0))(r.T).Tokens
	return tokens[len(tokens)-1]
}

func TestResponsesAreBounded(t *testing.T) {
	r := on(et.Open(t, engine.Config{Limits: engine.Limits{MaxDocumentBytes: 5000}}), Config{MaxResponseBytes: 1000})
	url := "url " + serve(t, func(w http.ResponseWriter, request *http.Request) {
		for request.Context().Err() == nil {
			if request.URL.Path != "/silent" {
				_, _ = io.WriteString(w, "x")
				_ = http.NewResponseController(w).Flush()
			}
			if request.URL.Path != "/endless" {
				time.Sleep(20 * time.Millisecond)
			}
		}
	})
	r.Check(r.PinClock(r.Context(), time.Now())) // so that no lock runs out on a slow machine
	contains(t, r.run(restTask(url+"/endless"), "{}"), "1000 bytes (MaxResponseBytes)")
	contains(t, r.run(restTask(url+"/endless", "storeResponse =true"), "{}"), "5000 bytes (MaxDocumentBytes)")
	contains(t, r.run(restTask(url+"/silent", "readTimeoutInSeconds =0.05"), "{}"), "readTimeoutInSeconds")
	contains(t, r.run(restTask(url+"/trickle", "#jobTimeout PT0.2S"), "{}"), "180ms", "jobTimeout")
	contains(t, r.run(restTask(url+"/trickle", "#jobTimeout PT0.2S", "belay.timeout PT1H"), "{}"), "jobTimeout")
	contains(t, r.run(restTask(url+"/silent", "readTimeoutInSeconds =0.05", "#errorExpression =ignoreError({code: error.code})"), "{}"), `{"code":"408"}`)
	contains(t, r.run(restTask(url+"/silent", "readTimeoutInSeconds =0.05", "belay.onFailure.timeout complete"), `{"skipped":true}`), `{"skipped":true}`)
}

func TestOnlyAllowedAddressesAreCalled(t *testing.T) {
	other := newRecorder(t, http.StatusOK)
	redirect := serve(t, func(w http.ResponseWriter, request *http.Request) {
		http.Redirect(w, request, other.url, http.StatusFound)
	})
	r := on(et.Open(t, engine.Config{}), Config{Allow: []string{strings.TrimPrefix(redirect, "http://")}})
	for _, s := range []settings{
		{"url " + other.url}, {"url " + redirect, "followRedirects true"},
		{"url " + redirect, "authentication.type oauth-client-credentials-flow", "authentication.oauthTokenEndpoint " + other.url, "authentication.clientId a", "authentication.clientSecret b"},
	} {
		contains(t, r.run(restTask(s...), "{}"), "is not a public address", "--connectors-allow")
	}
	contains(t, r.run(restTask("url "+redirect, "#resultExpression ={s: status}"), "{}"), `{"s":302}`)
	et.Equal(t, "requests", other.String(), "")
}

func TestCredentialsDoNotFollowARedirect(t *testing.T) {
	r, other := newRig(t), newRecorder(t, http.StatusOK)
	r.setSecret("KEY", "the-secret-key")
	url := "url " + serve(t, func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path == "/here" {
			http.Redirect(w, request, "/there", http.StatusTemporaryRedirect)
		} else if request.Header.Get("X-Own") != "" {
			http.Redirect(w, request, other.url, http.StatusTemporaryRedirect)
		}
	}) + "/here?key={{secrets.KEY}}"
	s := settings{url, "followRedirects =true", "method POST", `headers ={"X-Own": "{{secrets.KEY}}"}`, "authentication.type bearer", "authentication.token {{secrets.KEY}}"}
	contains(t, r.run(restTask(append(s, `body ={key: "{{secrets.KEY}}"}`)...), "{}"), "incident: ", "secrets in its body")
	r.run(restTask(append(s, "body ={public: 1}")...), "{}")
	if got := other.String(); strings.Contains(got, "the-secret-key") || !strings.Contains(got, `{"public":1}`) {
		t.Errorf("the other host got %s", got)
	}
}

func TestASlowHostHoldsUpNoOther(t *testing.T) {
	r, release, fast := newRig(t), make(chan struct{}), newRecorder(t, http.StatusOK)
	var waiting atomic.Int64
	slow := serve(t, func(http.ResponseWriter, *http.Request) {
		waiting.Add(1)
		<-release
	})
	task := restTask("url =item", "readTimeoutInSeconds 0")
	task.XML = strings.Replace(task.XML, "</serviceTask>", `<multiInstanceLoopCharacteristics><extensionElements>`+
		`<zeebe:loopCharacteristics inputCollection="=for i in 1..n return to" inputElement="item"/></extensionElements></multiInstanceLoopCharacteristics></serviceTask>`, 1)
	r.MustDeploy(et.Process("p", task))
	many := r.MustStart("p", r.Variables(`{"n": %d, "to": %q}`, concurrency+100, slow))
	r.Check(r.Settle(r.Context()))
	r.until(func() bool { return waiting.Load() >= egress.CallsPerHost })
	r.Result(r.MustStart("p", r.Variables(`{"n": 1, "to": %q}`, fast.url)))
	et.Equal(t, "calls under way", waiting.Load(), egress.CallsPerHost)

	close(release)
	now := time.Now()
	r.until(func() bool { // each job has one retry, which being put off has not used
		now = now.Add(time.Second)
		r.Check(r.PinClock(r.Context(), now))
		return len(et.Must(r.Position(r.Context(), many, 1))(t).Tokens) == 0
	})
}

func TestDocumentsAsBodyAndResult(t *testing.T) {
	r, service := newRig(t), newRecorder(t, http.StatusOK)
	d := et.Must(r.CreateDocument(r.Context(), "", api.DocumentMetadata{FileName: "a.csv", ContentType: "text/csv"}, strings.NewReader("x;y")))(t)
	variables := string(et.Must(engine.VariablesOf(map[string]api.Document{"file": d}))(t).JSON())
	post := settings{"url " + service.url, "method POST", "#resultExpression ={echo: body}"}
	contains(t, r.run(restTask(append(post, "body =file")...), variables), `Content-Length: 3\r\nContent-Type: text/csv`, `\nx;y"`)
	contains(t, r.run(restTask(append(post, `body ={a: file, b: {"camunda.function.type": "getText", params: [file]}}`)...), variables), `{\"a\":\"eDt5\",\"b\":\"x;y\"}`)
	contains(t, r.run(restTask(append(post, "body ={f: [file, file], n: 1}", `headers ={"Content-Type": "multipart/form-data"}`)...), variables),
		`filename=\"a.csv\"\r\nContent-Type: text/csv\r\n\r\nx;y\r\n--`)
	contains(t, r.run(restTask(append(post, `body =context put(file, "contentHash", "0")`)...), variables), "incident: ", "other content")

	large := strings.Repeat("0123456789", 500_000)
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="../report.txt"`)
		_, _ = io.WriteString(w, large)
	})
	var result struct {
		File api.Document `json:"file"`
	}
	got := r.run(restTask("url "+url, "documentReturnFormat.choice DOCUMENT", "#resultExpression ={file: response.document}"), "{}")
	r.Check(engine.DecodeVariables(r.Variables("%s", got), &result))
	stored, content, err := r.OpenDocument(r.Context(), result.File.ID)
	r.Check(err)
	et.Equal(t, "the document", fmt.Sprint(stored.Metadata.FileName, string(et.Must(io.ReadAll(content))(t)) == large), "report.txttrue")
}

func TestLargeResponsesTakeTurnsAndArriveWhole(t *testing.T) {
	r := on(et.Open(t, engine.Config{Limits: engine.Limits{MemoryBytes: 64 << 20}}), Config{})
	r.MustDeploy(et.Process("p", restTask("#resultExpression ={n: string length(body)}", "url "+serve(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, strings.Repeat("x", 500_000))
	}))))
	var instances []engine.Key
	for range 8 {
		instances = append(instances, r.MustStart("p", nil))
	}
	for _, instance := range instances {
		et.Equal(t, "the result", r.outcome(instance), `{"n":500000}`)
	}
}
