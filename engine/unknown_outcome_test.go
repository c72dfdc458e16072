package engine_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/seam"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestThoseWhoWaitHearOfACommitWhoseAnswerWasLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := et.Open(t, engine.Config{Folder: t.TempDir()})
		var losesAnswer atomic.Bool
		withSeams(r, seam.Set{Statement: func(s seam.Statement) error {
			if s.IsDone && s.IsWriter && losesAnswer.Swap(false) {
				return errors.New("no answer")
			}
			return nil
		}})
		r.MustDeploy(et.Process("p", et.Task("work")))
		instance := r.MustStart("p", nil)
		job := r.Take("work")
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		// wakes checks that a command which is applied without an answer ends a wait.
		wakes := func(command engine.Command, wait func() error, want engine.Code) {
			ended := make(chan error)
			go func() { ended <- wait() }()
			time.Sleep(time.Second)
			losesAnswer.Store(true)
			et.Equal(t, "code of the command", engine.CodeOf(r.Do(ctx, command)), engine.Internal)
			et.Equal(t, "code that ends the wait", engine.CodeOf(<-ended), want)
		}
		wakes(engine.FailJob{Job: job.Key}, func() error {
			return r.FollowEvents(ctx, 0, func(engine.Entry) error { return &engine.Error{Code: engine.AlreadyExists} })
		}, engine.AlreadyExists)
		wakes(engine.Cancel{Instance: instance}, func() error {
			_, err := r.Await(ctx, instance)
			return err
		}, engine.InvalidState)
	})
}
