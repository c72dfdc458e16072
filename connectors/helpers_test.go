package connectors

import (
	"bytes"
	"fmt"
	"html"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/capture"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// rig is an engine with connectors, whose webhooks are served on loopback.
type rig struct {
	*et.Rig
	config  Config
	inbound *httptest.Server
	log     capture.Buffer
}

func newRig(t *testing.T) *rig { return on(et.Open(t, engine.Config{}), Config{}) }

// on starts connectors which, unless config says otherwise, may call loopback and have open webhooks.
func on(e *et.Rig, config Config) *rig {
	r := &rig{Rig: e, config: config}
	if config.Allow == nil {
		r.config.Allow = []string{"127.0.0.1"}
	}
	if config.OpenWebhooks == nil {
		r.config.OpenWebhooks = []string{"*"}
	}
	r.config.SecretsDir, r.config.Logger = e.T.TempDir(), slog.New(slog.NewTextHandler(&r.log, nil))
	r.startConnectors()
	return r
}

func (r *rig) startConnectors() {
	r.inbound = httptest.NewServer(et.Must(Start(r.Engine, r.config))(r.T).Webhooks())
	r.T.Cleanup(r.inbound.Close)
}

func (r *rig) setSecret(name, value string) {
	r.Check(os.WriteFile(filepath.Join(r.config.SecretsDir, name), []byte(value+"\n"), 0o600))
}

// serve starts a service on loopback, and gives its URL.
func serve(t testing.TB, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// settings holds lines of the form "name value". In a task's, a name with # before it is a header.
type settings []string

func (s settings) each(format string, wanted func(name string) (string, bool)) (xml string) {
	for _, line := range s {
		name, value, _ := strings.Cut(line, " ")
		if name, isWanted := wanted(name); isWanted {
			xml += fmt.Sprintf(format, name, strings.ReplaceAll(html.EscapeString(value), "\n", "&#10;"))
		}
	}
	return xml
}

func connectorTask(jobType string, retries int, s settings) et.Step {
	isPolicy := func(name string) (string, bool) { return name, strings.HasPrefix(name, "belay.") }
	isHeader := func(name string) (string, bool) { return strings.CutPrefix(name, "#") }
	isInput := func(name string) (string, bool) { return name, name[0] != '#' && !strings.HasPrefix(name, "belay.") }
	return et.Step{ID: "call", XML: fmt.Sprintf(`<serviceTask id="call"><extensionElements><zeebe:taskDefinition type=%q retries="%d"/>`+
		`<zeebe:ioMapping>%s</zeebe:ioMapping><zeebe:taskHeaders>%s</zeebe:taskHeaders><zeebe:properties>%s</zeebe:properties></extensionElements></serviceTask>`,
		jobType, retries, s.each(`<zeebe:input target="%s" source="%s"/>`, isInput), s.each(`<zeebe:header key="%s" value="%s"/>`, isHeader), s.each(property, isPolicy))}
}

const property = `<zeebe:property name="%s" value="%s"/>`

func restTask(s ...string) et.Step { return connectorTask(bpmn.RESTConnector, 1, s) }

// asWebhook makes an element a webhook with a path.
func asWebhook(step et.Step, path string, s ...string) et.Step {
	all := append(settings{"inbound.type " + bpmn.WebhookConnector, "inbound.context " + path}, s...)
	properties := all.each(property, func(name string) (string, bool) { return name, true })
	step.XML = strings.Replace(step.XML, ">", "><extensionElements><zeebe:properties>"+properties+"</zeebe:properties></extensionElements>", 1)
	return step
}

func webhookStart(path string, s ...string) et.Step {
	return asWebhook(et.Step{ID: "start", XML: `<startEvent id="start"></startEvent>`}, path, s...)
}

// run runs a process of one task, and gives what outcome does.
func (r *rig) run(task et.Step, variables string) string {
	r.T.Helper()
	r.MustDeploy(et.Process("p", task))
	return r.outcome(r.MustStart("p", r.Variables("%s", variables)))
}

// outcome waits for an instance to end or to have an incident, and gives its variables or "incident: " and the message.
func (r *rig) outcome(instance engine.Key) (text string) {
	r.T.Helper()
	r.until(func() bool {
		tokens := et.Must(r.Position(r.Context(), instance, 0))(r.T).Tokens
		for _, token := range tokens {
			if token.Incident != nil {
				text = "incident: " + token.Incident.Message
			}
		}
		if len(tokens) == 0 {
			text = r.Result(instance)
		}
		return text != ""
	})
	return text
}

func (r *rig) until(holds func() bool) {
	r.T.Helper()
	for ctx := r.Context(); !holds(); time.Sleep(2 * time.Millisecond) {
		r.Check(ctx.Err())
	}
}

// post calls a webhook, and gives the status and the body. headers has lines such as "Content-Type text/plain".
func (r *rig) post(path, body string, headers ...string) string {
	r.T.Helper()
	text, _ := r.request(http.MethodPost, path, body, headers...)
	return text
}

func (r *rig) request(method, path, body string, headers ...string) (string, http.Header) {
	r.T.Helper()
	request := et.Must(http.NewRequestWithContext(r.Context(), method, r.inbound.URL+"/inbound/"+path, strings.NewReader(body)))(r.T)
	for _, line := range headers {
		name, value, _ := strings.Cut(line, " ")
		request.Header.Set(name, value)
	}
	response, err := r.inbound.Client().Do(request)
	r.Check(err)
	defer response.Body.Close()
	return strings.TrimSpace(fmt.Sprintf("%d %s", response.StatusCode, et.Must(io.ReadAll(response.Body))(r.T))), response.Header
}

func contains(t testing.TB, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("got %.1500s\nwant %s", got, want)
		}
	}
}

// recorder is a service that keeps its requests as text, and answers with the last.
type recorder struct {
	url string
	capture.Buffer
}

func newRecorder(t testing.TB, status int) *recorder {
	r := &recorder{}
	r.url = serve(t, func(w http.ResponseWriter, request *http.Request) {
		var text bytes.Buffer
		fmt.Fprintln(&text, request.Method, request.RequestURI)
		_ = request.Header.Write(&text)
		_, _ = text.ReadFrom(request.Body)
		_, _ = r.Write(text.Bytes())
		w.WriteHeader(status)
		_, _ = text.WriteTo(w)
	})
	return r
}
