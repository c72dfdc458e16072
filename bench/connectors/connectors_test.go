// Package connectors compares the built-in connectors with doing the same by hand.
// Each benchmark runs both sides in turn, three times, and reports the median ratio. Run them with -benchtime 1x.
package connectors

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/connectors"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
	"github.com/belay-bpmn/belay/server"
)

var instances = flag.Int("instances", 20_000, "instances in each turn")

const callers = 64

var (
	quiet   = slog.New(slog.DiscardHandler)
	payload = fmt.Sprintf(`{"order":{"id":7,"note":%q}}`, strings.Repeat("x", 170))
	client  = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: callers}}
)

func onEachStore(b *testing.B, run func(*testing.B, *engine.Engine, *connectors.Connectors)) {
	with := func(b *testing.B, config engine.Config) {
		config.Logger = quiet
		e := et.Must(engine.Open(b.Context(), config))(b)
		defer e.Close()
		run(b, e, et.Must(connectors.Start(e, connectors.Config{Allow: []string{"127.0.0.1"}, OpenWebhooks: []string{"*"}, Logger: quiet}))(b))
	}
	b.Run("SQLite", func(b *testing.B) { with(b, engine.Config{Folder: b.TempDir()}) })
	b.Run("PostgreSQL", func(b *testing.B) { with(b, engine.Config{Database: pgtest.Database(b)}) })
}

// rate does something once for each instance, from all callers, and gives how often a second.
func rate(b *testing.B, do func() error) float64 {
	var done atomic.Int64
	var all sync.WaitGroup
	began := time.Now()
	for range callers {
		all.Go(func() {
			for done.Add(1) <= int64(*instances) {
				if err := do(); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	all.Wait()
	return float64(*instances) / time.Since(began).Seconds()
}

func compare(b *testing.B, base, other func() float64) {
	for b.Loop() {
		var turns [3][2]float64
		for i := range turns {
			turns[i] = [2]float64{base(), other()}
		}
		slices.SortFunc(turns[:], func(x, y [2]float64) int { return int(1000 * (x[0]/x[1] - y[0]/y[1])) })
		b.ReportMetric(turns[1][0], "base/s")
		b.ReportMetric(turns[1][1], "other/s")
		b.ReportMetric(turns[1][0]/turns[1][1], "times-the-cost")
	}
}

func post(ctx context.Context, url string, body []byte, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer the-token")
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s: %w", response.Status, text, err)
	}
	if into == nil {
		return nil
	}
	return json.Unmarshal(text, into)
}

func service(b *testing.B, delay time.Duration) string {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		time.Sleep(delay)
		_, _ = io.WriteString(w, `{"id":"ch_1","paid":true}`)
	}))
	b.Cleanup(s.Close)
	return s.URL
}

func deployCall(b *testing.B, e *engine.Engine, process, url string) {
	b.Setenv("BELAY_SECRET_TOKEN", "the-token")
	et.Must(e.Deploy(b.Context(), et.Process(process, et.Step{ID: "call", XML: `<serviceTask id="call"><extensionElements>
		<zeebe:taskDefinition type="io.camunda:http-json:1"/><zeebe:ioMapping>
		<zeebe:input target="method" source="POST"/><zeebe:input target="url" source="` + url + `"/><zeebe:input target="body" source="=order"/>
		<zeebe:input target="authentication.type" source="bearer"/><zeebe:input target="authentication.token" source="{{secrets.TOKEN}}"/>
		</zeebe:ioMapping><zeebe:taskHeaders><zeebe:header key="resultExpression" value="={id: response.body.id}"/></zeebe:taskHeaders>
		</extensionElements></serviceTask>`})))(b)
}

// completing gives the rate at which instances of a process complete with the service's id.
func completing(b *testing.B, e *engine.Engine, process string) func() float64 {
	instance := engine.NewInstance{ProcessID: process, Variables: et.Must(engine.ParseVariables([]byte(payload)))(b)}
	return func() float64 {
		return rate(b, func() error {
			result, err := e.Run(b.Context(), instance)
			if err == nil && string(result.Variables.Get("id")) != `"ch_1"` {
				err = fmt.Errorf("the result is %s", result.Variables.JSON())
			}
			return err
		})
	}
}

// BenchmarkCall compares a REST connector task with a Go handler (base) that makes the same request.
func BenchmarkCall(b *testing.B) {
	type order struct {
		Order json.RawMessage `json:"order"`
	}
	type charge struct {
		ID string `json:"id"`
	}
	onEachStore(b, func(b *testing.B, e *engine.Engine, _ *connectors.Connectors) {
		url := service(b, 0)
		deployCall(b, e, "connector", url)
		et.Must(e.Deploy(b.Context(), et.Process("handler", et.Task("charge"))))(b)
		et.Must(engine.Handle(e, engine.HandlerConfig{Type: "charge"}, func(ctx context.Context, in order) (out charge, err error) {
			err = post(ctx, url, in.Order, &out)
			return out, err
		}))(b)
		compare(b, completing(b, e, "handler"), completing(b, e, "connector"))
	})
}

// BenchmarkSlowHost compares calls to a quick host while 3,000 jobs wait for one that takes five seconds, with the same calls alone (base).
func BenchmarkSlowHost(b *testing.B) {
	onEachStore(b, func(b *testing.B, e *engine.Engine, _ *connectors.Connectors) {
		deployCall(b, e, "quick", service(b, 0))
		deployCall(b, e, "slow", service(b, 5*time.Second))
		quick := completing(b, e, "quick")
		compare(b, quick, func() float64 {
			for range 3000 {
				slow := et.Must(e.Start(b.Context(), engine.NewInstance{ProcessID: "slow"}))(b)
				defer func() { _ = e.Do(b.Context(), engine.Cancel{Instance: slow.Key}) }() // it may have ended
			}
			return quick()
		})
	})
}

// BenchmarkWebhook compares a start by a webhook with one by the REST API (base).
func BenchmarkWebhook(b *testing.B) {
	onEachStore(b, func(b *testing.B, e *engine.Engine, c *connectors.Connectors) {
		et.Must(e.Deploy(b.Context(), et.Process("p", et.Step{ID: "start", XML: `<startEvent id="start"><extensionElements><zeebe:properties>
			<zeebe:property name="inbound.type" value="io.camunda:webhook:1"/><zeebe:property name="inbound.context" value="orders"/>
			<zeebe:property name="resultExpression" value="={order: request.body.order}"/></zeebe:properties></extensionElements></startEvent>`})))(b)
		s := et.Must(server.Listen(server.Config{HTTP: "127.0.0.1:0", Logger: quiet}))(b)
		s.SetWebhooks(c.Webhooks())
		ctx, stop := context.WithCancel(b.Context())
		var serving sync.WaitGroup
		defer serving.Wait()
		defer stop()
		serving.Go(func() { _ = s.Serve(ctx, e) }) // a failure shows in the requests
		posting := func(path, body string) func() float64 {
			return func() float64 { return rate(b, func() error { return post(ctx, s.URL()+path, []byte(body), nil) }) }
		}
		compare(b, posting("/v2/process-instances", `{"processDefinitionId":"p","variables":`+payload+`}`), posting("/inbound/orders", payload))
	})
}
