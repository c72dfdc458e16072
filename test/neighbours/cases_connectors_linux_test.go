package neighbours

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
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
	{name: "webhooks", title: "%s requests of 100 kB to a webhook, 64 at once", small: 64, full: 5000, flags: withConnectors, run: func(t *trial, n int) {
		t.deploy(process("p", element("startEvent", "start", extensions(`<zeebe:properties><zeebe:property name="inbound.type" value="io.camunda:webhook:1"/>`+
			`<zeebe:property name="inbound.context" value="p"/><zeebe:property name="resultExpression" value="={text: request.body}"/></zeebe:properties>`))))
		body := text(100)
		t.together(n, 64, func(int) error { return t.tryPost("/inbound/p", body) })
		t.awaitCompleted("p", n)
	}},
}
