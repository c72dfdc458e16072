package engine_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/capture"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// guarded is a process whose task fails unless the variable ok is true, and answers that with an action.
func guarded(id, action string) engine.Resource {
	return et.Process(id, et.Task("work", `<zeebe:properties><zeebe:property name="belay.require" value="=ok"/>`+
		`<zeebe:property name="belay.onFailure" value="`+action+`"/></zeebe:properties>`))
}

func startTogether(r *et.Rig, process string, n int) {
	var starters sync.WaitGroup
	var left atomic.Int64
	left.Store(int64(n))
	for range min(n, 200) {
		starters.Go(func() {
			for left.Add(-1) >= 0 {
				if _, err := r.Start(r.T.Context(), engine.NewInstance{ProcessID: process}); err != nil {
					r.T.Error(err)
				}
			}
		})
	}
	starters.Wait()
}

func waitUntil(r *et.Rig, what string, holds func() bool) {
	r.T.Helper()
	for ctx := r.Context(); !holds(); time.Sleep(5 * time.Millisecond) {
		if ctx.Err() != nil {
			r.T.Fatal("waited in vain until ", what)
		}
	}
}

// logText collects a log.
type logText struct{ capture.Buffer }

func (l *logText) count(text string) int { return strings.Count(l.String(), text) }

func (l *logText) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

// receiver is a webhook. It keeps the events of each post for which answer gives 200.
type receiver struct {
	*httptest.Server
	mutex  sync.Mutex
	events []engine.Entry
}

func newReceiver(t *testing.T, answer func(r *http.Request, body []byte) int) *receiver {
	hook := &receiver{}
	hook.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var message struct {
			Events []engine.Entry `json:"events"`
		}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the sender was killed
		}
		if err := json.Unmarshal(body, &message); err != nil {
			t.Error(err)
		}
		status := answer(r, body)
		hook.mutex.Lock()
		defer hook.mutex.Unlock()
		if status == http.StatusOK {
			hook.events = append(hook.events, message.Events...)
		}
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(status)
	}))
	t.Cleanup(hook.Close)
	return hook
}

// mustHave waits for the deliveries, and checks that those not repeated are the events after a number, in order.
func (hook *receiver) mustHave(r *et.Rig, after int) (events []engine.Entry) {
	r.T.Helper()
	for pending := r.Stats(r.Context()).PendingAlerts; pending > 0; {
		before := pending
		waitUntil(r, "alerts are delivered", func() bool { pending = r.Stats(r.T.Context()).PendingAlerts; return pending < before })
	}
	hook.mutex.Lock()
	defer hook.mutex.Unlock()
	for _, event := range hook.events {
		if next := after + len(events) + 1; event.Number >= next || len(events) == 0 {
			et.Equal(r.T, "next event", event.Number, next)
			events = append(events, event)
		}
	}
	et.Equal(r.T, "last event delivered", after+len(events), et.Must(r.LastEvent(r.Context()))(r.T))
	return events
}

func TestFailuresAreEventsCountsAndLogLines(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		var log logText
		r.Config.Logger = log.logger()
		r.Reopen()
		r.MustDeploy(guarded("waits", "incident"), guarded("ends", "terminate"))
		r.MustStart("waits", nil)
		r.MustStart("ends", nil)
		incident := et.Must(r.Events(r.Context(), 1, 1))(t)[0]
		r.Check(r.Do(r.Context(), engine.RetryIncident{Incident: incident.Key, Variables: r.Variables(`{"ok": true}`), Actor: "ada"}))
		r.Complete(r.Take("work"))

		var told []string
		for _, event := range et.Must(r.Events(r.Context(), 0, 0))(t) {
			told = append(told, fmt.Sprintf("%d %s %s %s%s", event.Number, event.ProcessID, event.Type, event.Action, event.Actor))
		}
		et.Equal(t, "events", strings.Join(told, "|"),
			"1 waits action taken incident|2 waits incident created |3 ends action taken terminate|4 ends element terminated |5 waits action taken retryada")
		et.Equal(t, "log lines", fmt.Sprint(log.count("an incident waits"), log.count("a failure ended")), "1 1")
		s := r.Stats(r.Context())
		et.Equal(t, "instances", fmt.Sprint(s.InstancesStarted, s.InstancesCompleted, s.InstancesTerminated, s.InstancesFailed), "2 1 1 1")
		et.Equal(t, "jobs and failures", fmt.Sprint(s.JobsActivated, s.JobsCompleted, s.Incidents, s.Actions), "1 1 map[constraint:1] map[incident:1 retry:1 terminate:1]")
	})
}

func TestServedJobTypesHasAWaitingWorker(t *testing.T) {
	r := et.Open(t, engine.Config{})
	go func() { _, _ = r.ActivateJobs(t.Context(), et.Request("work", 1), time.Hour) }()
	waitUntil(r, "the worker shows", func() bool { return fmt.Sprint(et.Must(r.ServedJobTypes(t.Context()))(t)) == "[work]" })
}

func TestTheEventsOfTwoNodesArriveInOrderWithoutGaps(t *testing.T) {
	const each = 150
	var log logText
	hook := newReceiver(t, func(*http.Request, []byte) int { return http.StatusOK })
	config := engine.Config{Database: pgtest.Database(t), AlertWebhook: hook.URL, Logger: log.logger()}
	a, b := et.Open(t, config), et.Open(t, config)
	a.MustDeploy(guarded("p", "incident"))
	var nodes sync.WaitGroup
	nodes.Go(func() { startTogether(a, "p", each) })
	nodes.Go(func() { startTogether(b, "p", each) })
	seen := 0
	err := a.FollowEvents(a.Context(), 0, func(event engine.Entry) error {
		seen++
		if et.Equal(t, "number", event.Number, seen); seen == 4*each {
			return io.EOF
		}
		return nil
	})
	nodes.Wait()
	et.Equal(t, "all were seen", errors.Is(err, io.EOF), true)
	hook.mustHave(a, 0)
	et.Equal(t, "log lines", log.count("an incident waits"), 2*each)
}

func TestTheWebhookSignsRetriesAndKeepsItsSecrets(t *testing.T) {
	var posts atomic.Int64
	held, release := context.WithCancel(t.Context())
	defer release()
	hook := newReceiver(t, func(r *http.Request, body []byte) int {
		mac := hmac.New(sha256.New, []byte("signing secret"))
		mac.Write(append([]byte(r.Header.Get("Belay-Timestamp")+"."), body...))
		if r.Header.Get("Belay-Signature") != fmt.Sprintf("sha256=%x", mac.Sum(nil)) || r.URL.Path != "/hush" {
			t.Errorf("a post to %s with the signature %q", r.URL.Path, r.Header.Get("Belay-Signature"))
		}
		switch posts.Add(1) {
		case 1:
			<-held.Done()
			return http.StatusTemporaryRedirect
		case 2:
			panic(http.ErrAbortHandler)
		}
		return http.StatusOK
	})
	var log logText
	r := et.Open(t, engine.Config{Folder: t.TempDir(), Logger: log.logger()})
	r.MustDeploy(guarded("p", "incident"))
	r.MustStart("p", nil)
	r.Config.AlertWebhook, r.Config.AlertSecret = hook.URL+"/hush?token=hush", "signing secret"
	r.Reopen()
	startTogether(r, "p", 120)
	et.Equal(t, "pending while the receiver hangs", r.Stats(r.Context()).PendingAlerts, 240)
	release()
	hook.mustHave(r, 2)
	et.Equal(t, "failures logged", log.count("alerts could not be delivered"), 2)
	et.Equal(t, "secrets logged", log.count("hush"), 0)

	_, err := engine.Open(t.Context(), engine.Config{AlertWebhook: "hush"})
	et.Equal(t, "a bad URL is refused and not repeated", err != nil && !strings.Contains(err.Error(), "hush"), true)
}

func TestANodeWithoutTheWebhookQueuesForOneThatIsAway(t *testing.T) {
	for daysAway, want := range map[int]int{6: 2, 8: 0} {
		t.Run(fmt.Sprint(daysAway, " days"), func(t *testing.T) {
			a := newApplication(t, et.Task("book"))
			a.exec(`INSERT INTO belay_alert_lease (id, node, expires) VALUES (1, 99, $1)`, time.Now().AddDate(0, 0, -daysAway).UnixMilli())
			a.MustDeploy(guarded("p", "incident"))
			a.MustStart("p", nil)
			a.Check(a.Settle(a.Context()))
			et.Equal(t, "queued", a.count("belay_event WHERE pending = 1"), want)
		})
	}
}
