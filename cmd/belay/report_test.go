package main

import (
	"context"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/server"
)

// bookTrips runs twenty trips on a pinned clock. Hotels have too few workers, every fifth card is declined, and one car takes two attempts.
func bookTrips(r *et.Rig) {
	now := time.Now().Add(-time.Hour)
	pass := func(millis int) {
		now = now.Add(time.Duration(millis) * time.Millisecond)
		r.Check(r.PinClock(r.Context(), now))
	}
	take := func(jobType string, waiting, working int) *engine.ActivatedJob {
		pass(waiting)
		defer pass(working)
		return r.Take(jobType)
	}
	pass(0)
	r.MustDeploy(engine.Resource{Name: "trip.bpmn", Content: et.Must(os.ReadFile("../../fixtures/examples/trip-booking/trip-booking.bpmn"))(r.T)})
	for i := 1; i <= 20; i++ {
		r.MustStart("trip-booking", nil)
		r.Complete(take("reserve-flight", 5, 800+20*i))
		r.Complete(take("reserve-hotel", 3000*i, 300))
		if i == 7 {
			r.Check(r.Do(r.Context(), api.FailJob{Job: take("reserve-car", 5, 2000).Key, Retries: 2}))
		}
		r.Complete(take("reserve-car", 5, 400))
		if charge := take("charge-card", 5, 250); i%5 != 0 {
			r.Complete(charge)
		} else {
			r.Check(r.Do(r.Context(), api.ThrowError{Job: charge.Key, Code: "PAYMENT_DECLINED"}))
			for _, undo := range []string{"cancel-car", "cancel-hotel", "cancel-flight"} {
				r.Complete(take(undo, 5, 100))
			}
		}
	}
}

func TestTheReportPagesCommands(t *testing.T) {
	r := et.Open(t, engine.Config{})
	bookTrips(r)
	listener := et.Must(server.Listen(server.Config{HTTP: "127.0.0.1:0", Logger: r.Config.Logger}))(t)
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- listener.Serve(ctx, r.Engine) }()
	defer func() { stop(); r.Check(<-ended) }()
	t.Setenv("BELAY_SERVER", listener.URL())
	t.Setenv("BELAY_CREDENTIALS", "")

	s, page := &site{T: t}, et.Must(os.ReadFile("../../docs/reports.md"))(t)
	steps := strings.Split(regexp.MustCompile("(?s)```console(\n.*?)\n```").FindStringSubmatch(string(page))[1], "\n$ ")[1:]
	et.Equal(t, "commands", len(steps), 2)
	for _, step := range steps {
		line, want, _ := strings.Cut(step, "\n")
		s.expectOutput(shellWords(line)[1:], want)
	}
	s.expect(0, []string{"report", "trip-booking", "--json"}, `"outcome": "trip-cancelled"`, `"compensations": 4`)
	s.expect(0, []string{"report", "trip-booking", "--timeline", "--process-version=1"}, "version 1", "STARTED  COMPLETED")
	s.expect(0, []string{"report", "trip-booking", "--to=2020-01-01"}, "0 started")
	s.expect(1, []string{"report", "trip-booking", "--last=week"}, "--last must be")
	s.expect(1, []string{"report", "trip-booking", "--from=2030-01-02", "--to=2030-01-01"}, "before it begins")
	s.expect(1, []string{"report", "trip"}, `no process has the id "trip"`)
}
