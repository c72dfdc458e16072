package neighbours

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

var withConnectors = []string{"--connectors", "--connectors-allow=127.0.0.1"}

// standIn starts a service on loopback, and gives its URL.
func (t *trial) standIn(handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

func restCall(url string) step {
	return element("serviceTask", "call", extensions(`<zeebe:taskDefinition type="io.camunda:http-json:1" retries="1"/>`+
		fmt.Sprintf(`<zeebe:ioMapping><zeebe:input source=%q target="url"/><zeebe:input source="0" target="readTimeoutInSeconds"/></zeebe:ioMapping>`, url)))
}

// send has the connector publish a message, with the correlation key in the variable key.
func send(name string) step {
	return element("serviceTask", "send", extensions(`<zeebe:taskDefinition type="io.camunda:sendMessage:1"/>`+
		fmt.Sprintf(`<zeebe:ioMapping><zeebe:input source=%q target="messageName"/><zeebe:input source="=key" target="correlationKey"/>`, name)+
		`<zeebe:input source="={key: key}" target="variables"/></zeebe:ioMapping>`))
}

var fewerHops = []string{"--max-hops=300"}

var connectorCases = []heavyCase{
	{name: "slow-host", title: "%s REST calls to a host that does not answer, and one to another", small: 150, full: 2000, flags: withConnectors, run: func(t *trial, n int) {
		var waiting atomic.Int64
		release := make(chan struct{})
		t.deploy(process("slow", restCall(t.standIn(func(_ http.ResponseWriter, r *http.Request) {
			waiting.Add(1)
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}))), process("fast", restCall(t.standIn(func(http.ResponseWriter, *http.Request) {}))))
		t.startMany(n, "slow", "{}")
		t.until(func() bool { return waiting.Load() >= 100 })
		t.start("fast", "{}")
		t.awaitCompleted("fast", 1)
		close(release)
		t.awaitCompleted("slow", n)
	}},
	{name: "slow-large", title: "%s REST calls with 500 kB of records to a host that does not answer, one to another, and SIGTERM", small: 150, full: 600, flags: withConnectors, lowered: []string{"--shutdown-timeout=1s"}, run: func(t *trial, n int) {
		t.deploy(process("slow", restCall(t.standIn(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body) // or the server would not notice that the caller has gone
			<-r.Context().Done()
		}))), process("fast", restCall(t.standIn(func(http.ResponseWriter, *http.Request) {}))))
		variables := `{"method":"POST","body":` + list(33*n, `{"id":%d,"name":"item"}`) + `}`
		t.startMany(n, "slow", variables)
		t.start("fast", variables)
		t.awaitCompleted("fast", 1)
	}},
	{name: "endless-responses", title: "%s REST calls to eight hosts whose responses never end", small: 16, full: 1000, flags: withConnectors, lowered: []string{"--max-response-bytes=100000"}, run: func(t *trial, n int) {
		piece := strings.Repeat("x", 32<<10)
		const hosts = 8
		for i := range hosts {
			t.deploy(process(fmt.Sprint("p", i), restCall(t.standIn(func(w http.ResponseWriter, _ *http.Request) {
				for err := error(nil); err == nil; {
					_, err = io.WriteString(w, piece)
				}
			}))))
		}
		t.together(n, 16, func(i int) error { return t.tryPost("/v2/process-instances", creation(fmt.Sprint("p", i%hosts), "{}")) })
		t.awaitIncident("MaxResponseBytes")
		t.until(func() bool { return t.count("incidents", "{}") == n })
	}},
	{name: "large-calls", title: "%s REST calls with 1 MB, and a tenth as many with a document of 12 MB, to a host that takes a second", small: 10, full: 500, flags: withConnectors, run: func(t *trial, n int) {
		call := restCall(t.standIn(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body) // a call that breaks off gets an incident
			time.Sleep(time.Second * time.Duration(n) / 500)
		}))
		t.deploy(process("p", call))
		t.startMany(n, "p", `{"method":"POST","body":{"text":`+text(1000)+`}}`)
		contentType, body := upload("file", []engine.Resource{{Name: "large.txt", Content: []byte(text(12_000))}})
		t.startMany(n/10, "p", `{"method":"POST","body":{"file":`+string(must(t.call(http.MethodPost, "/v2/documents", contentType, body))(t))+`}}`)
		t.awaitCompleted("p", n+n/10)
	}},
	{name: "dense", title: "%s webhook requests and REST responses of 1 MB of empty objects, 50 at once; and ones of 4 MB, which are refused", small: 4, full: 100, flags: withConnectors, run: func(t *trial, n int) {
		answering := func(id, body string) engine.Resource {
			return process(id, restCall(t.standIn(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) })))
		}
		body, tooMuch := repeated(333_000, "{}"), repeated(1_333_000, "{}")
		t.deploy(process("p", webhookStart("p")), answering("q", body), answering("r", tooMuch))
		t.startMany(n, "q", "{}")
		t.together(n, 50, func(int) error { return t.tryPost("/inbound/p", body) })
		t.expectRefusal(t.tryPost("/inbound/p", tooMuch), "MaxExpressionBytes")
		t.awaitCompleted("p", n)
		t.awaitCompleted("q", n)
		t.start("r", "{}")
		t.awaitIncident("MaxExpressionBytes")
	}},
	{name: "one-file", title: "A signal that starts %s processes of one file, each with a REST call, after a restart", small: 50, full: 3000, flags: withConnectors, run: func(t *trial, n int) {
		call := restCall(t.standIn(func(http.ResponseWriter, *http.Request) {}))
		one := `<process id="p%d" isExecutable="true"><startEvent id="s%[1]d"><signalEventDefinition signalRef="s"/></startEvent>` +
			strings.Replace(call.XML, `id="call"`, `id="c%[1]d"`, 1) + `<sequenceFlow id="f%[1]d" sourceRef="s%[1]d" targetRef="c%[1]d"/></process>`
		t.deploy(process("other", step{ID: "work", XML: task("work").XML, Root: `<signal id="s" name="s"/>` + numbered(n, one)}))
		t.restart()
		t.post("/v2/signals/broadcast", `{"signalName":"s"}`)
		t.until(func() bool {
			return t.count("process-instances", `{"processDefinitionId":{"$like":"p*"},"state":"COMPLETED"}`) == n
		})
	}},
	{name: "own-message", title: "A process that sends its own start message", flags: withConnectors, lowered: fewerHops, run: func(t *trial, _ int) {
		t.deploy(process("p", message("start", "m"), send("m")))
		t.post("/v2/messages/publication", `{"name":"m","correlationKey":"k","variables":{"key":"k"}}`)
		t.awaitRunaway("MaxHops")
	}},
	{name: "echo", title: "Two instances that answer each other's messages for ever", flags: withConnectors, lowered: fewerHops, run: func(t *trial, _ int) {
		t.deploy(process("p", while("true", send("ping"), message("wait", "pong"))...), process("q", while("true", message("wait", "ping"), send("pong"))...))
		t.start("p", `{"key":"k"}`)
		t.start("q", `{"key":"k"}`)
		t.awaitRunaway("MaxHops")
	}},
	{name: "questions", title: "An honest row of %s iterations that each send a message, and await its answer", small: 14, full: 2000, flags: withConnectors, lowered: fewerHops, run: func(t *trial, n int) {
		ask, wait := send("ping"), message("wait", "pong")
		row := each(step{ID: "row", Root: wait.Root, XML: `<subProcess id="row"><startEvent id="in"/>` + ask.XML + wait.XML + enginetest.Flow("in", ask.ID) + enginetest.Flow(ask.ID, wait.ID) + `</subProcess>`})
		row.XML = strings.Replace(row.XML, "<multiInstanceLoopCharacteristics>", `<multiInstanceLoopCharacteristics isSequential="true">`, 1)
		t.deploy(process("p", row), process("q", message("start", "ping"), send("pong")))
		t.result(t.start("p", fmt.Sprintf(`{"key":"k","n":%d}`, n)), "n")
		t.awaitCompleted("q", n)
	}},
	{name: "reminders", title: "An honest loop of %s rounds that sends itself a message, and takes it after a timer of 1 ms", small: 60, full: 12_000, flags: withConnectors, lowered: fewerHops, run: func(t *trial, n int) {
		t.deploy(process("p", while("i < n", script("count", "i", "i + 1"), send("m"), timer("pause", "PT0.001S"), message("wait", "m"))...))
		t.equal("the rounds", t.result(t.start("p", fmt.Sprintf(`{"key":"k","i":0,"n":%d}`, n)), "i"), fmt.Sprint(n))
	}},
	{name: "webhooks", title: "%s requests of 100 kB to a webhook, 64 at once", small: 64, full: 5000, flags: withConnectors, run: func(t *trial, n int) {
		t.deploy(process("p", webhookStart("p")))
		body := text(100)
		t.together(n, 64, func(int) error { return t.tryPost("/inbound/p", body) })
		t.awaitCompleted("p", n)
	}},
}
