package engine_test

import (
	"context"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestAStreamThatIsNotReadLeavesLargeJobsToOthersAndThenGoesOn(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Task("work")))
		start := func(count int) {
			for range count {
				r.MustStart("p", r.Variables(`{"x":%q}`, strings.Repeat("x", 750_000)))
			}
		}
		ctx, hangUp := context.WithCancel(r.Context())
		sending, isRead, ended := make(chan struct{}, 10), make(chan struct{}), make(chan error)
		go func() {
			ended <- r.StreamJobs(ctx, et.Request("work", 0), func(*engine.ActivatedJob) error {
				sending <- struct{}{}
				<-isRead
				return nil
			})
		}()
		start(1)
		<-sending
		start(4)
		et.Equal(t, "jobs that are left beside three that wait for the stream", len(r.Ready("work")), 2)
		start(2)
		close(isRead)
		for range 4 { // which have not been answered
			select {
			case <-sending:
			case <-ctx.Done():
				t.Fatal("the stream did not go on")
			}
		}
		hangUp()
		r.Check(<-ended)
	})
}
