package engine_test

import (
	"context"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/api"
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

func TestWhileUnreadStreamsHoldAllRoomOnlyLargeJobsForStreamsWait(t *testing.T) {
	for name, settings := range map[string]api.JobSettings{"plain": {}, "limited": {MaxActive: 100}} {
		t.Run(name, func(t *testing.T) {
			et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
				r.Config.Limits.MemoryBytes = 64 << 20 // of which unsent jobs may take 2 MiB
				r.Reopen()
				r.MustDeploy(et.Process("q", et.Task("stuck")), et.Process("p", et.Task("work")))
				r.Check(r.SetJobSettings(r.Context(), "work", "", settings))
				large := r.Variables(`{"x":%q}`, strings.Repeat("x", 750_000))
				unread, hangUp := context.WithCancel(r.Context())
				defer hangUp()
				for range 3 { // each is within its own bound
					sending := make(chan struct{})
					go func() {
						_ = r.StreamJobs(unread, et.Request("stuck", 1), func(*engine.ActivatedJob) error {
							close(sending)
							<-unread.Done()
							return unread.Err()
						})
					}()
					r.MustStart("q", large)
					<-sending
				}

				ctx, read := r.Context(), make(chan engine.Key, 200)
				go func() {
					_ = r.StreamJobs(ctx, et.Request("work", 200), func(job *engine.ActivatedJob) error { read <- job.Instance; return nil })
				}()
				next := func() engine.Key {
					select {
					case instance := <-read:
						return instance
					case <-ctx.Done():
						t.Fatal("the stream that is read got no job")
						return 0
					}
				}
				polled := r.MustStart("p", large)
				for range 3 {
					small := r.MustStart("p", r.Variables(`{"x":%q}`, strings.Repeat("x", 10_000)))
					et.Equal(t, "the small job, which passes the large one", next(), small)
				}
				et.Equal(t, "the job of a long poll", r.Take("work").Instance, polled)

				waiting := r.MustStart("p", large)
				small := r.MustStart("p", nil)
				et.Equal(t, "the next small job", next(), small)
				hangUp()
				et.Equal(t, "the large job, once there is room", next(), waiting)
				for range 3 {
					r.Take("stuck")
				}
			})
		})
	}
}
