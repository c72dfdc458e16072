package engine_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/seam"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

// beforeBulkyRequests has littleIsStoredApart call before ahead of each request of a bulky command's errand.
func beforeBulkyRequests(before func()) seam.Set {
	return seam.Set{Sizes: littleIsStoredApart.Sizes, Pause: func(ctx context.Context, at seam.Point) {
		if at == seam.BeforeQueue && strings.HasPrefix(seam.NameOf(ctx), "bulky") {
			before()
		}
	}}
}

func TestBulkyCommandsUnderWayOutlastAFullQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const commands, places = 4, 8
		r := et.Open(t, engine.Config{Folder: t.TempDir(), Limits: engine.Limits{MaxQueued: places}})
		var loopIsSlow atomic.Bool
		seams := beforeBulkyRequests(func() { time.Sleep(time.Second) })
		pause := seams.Pause
		seams.Pause = func(ctx context.Context, at seam.Point) {
			if pause(ctx, at); at == seam.BeforeRound && loopIsSlow.Load() {
				time.Sleep(2 * time.Second)
			}
		}
		withSeams(r, seams)
		r.MustDeploy(et.Process("p", et.Task("work")))
		for range commands {
			r.MustStart("p", nil)
		}
		var callers sync.WaitGroup
		for _, job := range r.Ready("work") {
			completion := engine.CompleteJob{Job: job.Key, Variables: bulk(r, "text")}
			callers.Go(func() {
				if err := r.Do(t.Context(), completion); err != nil {
					t.Error(err)
				}
			})
		}
		synctest.Wait()
		loopIsSlow.Store(true)
		for end := time.Now().Add(20 * time.Second); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
			callers.Go(func() { _ = r.Do(t.Context(), engine.CompleteJob{Job: 1}) })
		}
		loopIsSlow.Store(false)
		callers.Wait()
		et.Equal(t, "jobs left", len(r.Ready("work")), 0)
	})
}

func TestABulkyCommandGetsThroughWhileAnotherNodeKeepsChangingItsInstance(t *testing.T) {
	r := et.Open(t, engine.Config{Database: pgtest.Database(t)})
	other := et.Open(t, r.Config)
	r.MustDeploy(et.Process("p", et.Task("work")))
	instance, ctx := r.MustStart("p", nil), r.Context()
	var changes atomic.Int64
	withSeams(r, beforeBulkyRequests(func() {
		_ = other.Do(ctx, engine.SetVariables{Element: instance, Variables: other.Variables(`{"n":%d}`, changes.Add(1))})
	}))
	r.Check(r.Do(ctx, engine.SetVariables{Element: instance, Variables: bulk(r, "text")}))
	et.Equal(t, "whether the job has it", r.Take("work").Variables.Get("text") != nil, true)
}

func TestABulkyCommandIsRefusedOnAFullDisk(t *testing.T) {
	for _, failing := range []string{"belay_document_piece", "belay_history"} {
		r := et.Open(t, engine.Config{})
		var isFull atomic.Bool
		seams := littleIsStoredApart
		seams.Statement = func(s seam.Statement) error {
			if isFull.Load() && strings.Contains(s.SQL, "INSERT INTO "+failing) {
				return errors.New("database or disk is full")
			}
			return nil
		}
		withSeams(r, seams)
		r.MustDeploy(et.Process("p", et.Task("work")))
		r.MustStart("p", nil)
		completion := engine.CompleteJob{Job: r.Take("work").Key, Variables: bulk(r, "text")}
		et.Equal(t, "jobs, once all is written", jobsOf(r, "p"), 1)
		isFull.Store(true)
		et.Equal(t, "the code", engine.CodeOf(r.Do(r.Context(), completion)), engine.Unavailable)
		isFull.Store(false)
		r.Check(r.Do(r.Context(), completion))
	}
}

func TestATimerFiresBetweenBulkyCommands(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := et.Open(t, engine.Config{Folder: t.TempDir()})
		withSeams(r, beforeBulkyRequests(func() { time.Sleep(10 * time.Millisecond) }))
		r.MustDeploy(et.Process("p", et.Timer("wait", "PT0.3S")))
		instance := r.MustStart("p", nil)
		var callers sync.WaitGroup
		for caller := range 4 {
			callers.Go(func() {
				for i := range 20 {
					if r.Do(t.Context(), engine.SetVariables{Element: instance, Variables: bulk(r, fmt.Sprint("v", caller, i))}) != nil {
						return // the instance has ended
					}
				}
				t.Error("all commands came before the timer")
			})
		}
		callers.Wait()
	})
}
