package loop

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/catalog"
	"github.com/belay-bpmn/belay/engine/internal/counters"
	"github.com/belay-bpmn/belay/engine/internal/dispatch"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/peers"
	"github.com/belay-bpmn/belay/engine/internal/waiters"
	"github.com/belay-bpmn/belay/internal/seam"
	"github.com/belay-bpmn/belay/persistence"
)

// rounds counts those of all loops.
var rounds atomic.Int64

// open starts a loop, which takes no round until release is called. Its store is a file,
// since a database in memory is kept for reuse and would outlive a synctest bubble.
func open(t *testing.T, maxQueued, maxQueuedBytes int) (l *Loop, release func()) {
	store, err := persistence.Open(t.Context(), persistence.Config{Folder: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	released := make(chan struct{})
	seams := seam.From(seam.With(t.Context(), seam.Set{Pause: func(_ context.Context, at seam.Point) {
		if at == seam.BeforeRound {
			<-released
			rounds.Add(1)
		}
	}}))
	node := execution.New(execution.Config{
		Store: store, Compiled: new(catalog.Compiled), Dispatcher: dispatch.New(seams.Clock, 1, 1<<30), Waiters: new(waiters.Set),
		Peers: peers.New(store, seams), Counters: new(counters.Counters), Clock: seams.Clock, Log: slog.New(slog.DiscardHandler),
	})
	if l, err = Start(t.Context(), Config{Node: node, Seams: seams, MaxQueued: maxQueued, MaxQueuedBytes: maxQueuedBytes}); err != nil {
		t.Fatal(err)
	}
	release = sync.OnceFunc(func() { close(released) })
	t.Cleanup(func() {
		release()
		l.Stop()
		_ = store.Close()
	})
	return l, release
}

func nothing(*execution.Tx) error { return nil }

func enqueue(t *testing.T, l *Loop, about Request) *request {
	r := &request{Request: about, ctx: t.Context(), done: make(chan struct{}), run: nothing}
	if err := l.queue.add(r); err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAFullQueueShedsNewWorkFirst(t *testing.T) {
	l, _ := open(t, 4, 1000)
	enqueue(t, l, Request{})
	enqueue(t, l, Request{})
	if err := l.Do(t.Context(), Request{StartsWork: true}, nothing); api.CodeOf(err) != api.ResourceExhausted {
		t.Fatalf("starting with the queue half full: %v", err)
	}
	enqueue(t, l, Request{})
	enqueue(t, l, Request{})
	if err := l.Do(t.Context(), Request{}, nothing); api.CodeOf(err) != api.ResourceExhausted || !strings.Contains(err.Error(), "MaxQueued") {
		t.Fatalf("completing with the queue full: %v", err)
	}
}

func TestQueuedBytesAreBounded(t *testing.T) {
	l, release := open(t, 100, 1000)
	large := enqueue(t, l, Request{Bytes: 1000})
	if err := l.Do(t.Context(), Request{Bytes: 11}, nothing); api.CodeOf(err) != api.ResourceExhausted || !strings.Contains(err.Error(), "MaxQueuedBytes") {
		t.Errorf("with the queue full: %v", err)
	}
	enqueue(t, l, Request{Bytes: 10}) // what is within its share of the bytes still gets in
	release()
	<-large.done
	if err := l.Do(t.Context(), Request{Bytes: 11}, nothing); err != nil {
		t.Errorf("with the queue empty again: %v", err)
	}
}

func TestStartsYieldWhileWorkersAreBehind(t *testing.T) {
	const others = 400
	for isBehind, want := range map[bool]int{false: maxRequestsPerRound - others, true: others/requestsPerStart + leastStarts} {
		l := &Loop{clock: time.Now, queue: newQueue(8*maxRequestsPerRound, 1), workersAreBehind: func() bool { return isBehind }}
		for i := range others + 2*maxRequestsPerRound {
			enqueue(t, l, Request{StartsWork: i >= others})
		}
		if l.collect(); len(l.queue.small.requests) > 0 || len(l.waiting) != others+want {
			t.Errorf("a round took %d requests and left %d that start nothing; want %d starts", len(l.waiting), len(l.queue.small.requests), want)
		}
	}
}

func TestASmallRequestDoesNotWaitBehindLargerOnes(t *testing.T) {
	for _, isStart := range []bool{false, true} {
		for _, bytes := range []int{smallBytes + 1, 100_000, largeBytes} {
			l := &Loop{clock: time.Now, queue: newQueue(4096, 1<<30), workersAreBehind: func() bool { return false }}
			for range 500 {
				enqueue(t, l, Request{StartsWork: isStart, Bytes: bytes})
			}
			small := enqueue(t, l, Request{StartsWork: isStart, Bytes: 100})
			l.collect()
			if taken := (len(l.waiting) - 1) * bytes; !slices.Contains(l.waiting, small) || taken < maxBytesPerRound/2 || taken > maxBytesPerRound+bytes {
				t.Errorf("a round took %d requests of %d bytes, and the small one: %v", len(l.waiting), bytes, slices.Contains(l.waiting, small))
			}
		}
	}
}

func TestPacedMediumStartsGetTheirLeastWhileRoundsAreLong(t *testing.T) {
	now := time.Now()
	l := &Loop{clock: func() time.Time { return now }, queue: newQueue(4096, 1<<30), workersAreBehind: func() bool { return true }}
	for range 1500 {
		enqueue(t, l, Request{StartsWork: true, Bytes: smallBytes + 1})
	}
	for range 3 {
		now, l.isBrief = now.Add(2*startsPause), true
		l.collect()
		l.isBrief = false
		l.collect()
	}
	if len(l.waiting) < 3*leastStarts {
		t.Errorf("%d were taken", len(l.waiting))
	}
}

func TestALargeRequestWaitsOutTheBriefRoundAfterALongOne(t *testing.T) {
	for takes, want := range map[time.Duration]int64{0: 1, longRound: 2} {
		synctest.Test(t, func(t *testing.T) {
			l, release := open(t, 100, 4*maxBytesPerRound)
			var inRound [2]int64
			var last *request
			for i := range inRound {
				last = enqueue(t, l, Heavy)
				synctest.Wait()
				last.run = func(*execution.Tx) error {
					inRound[i] = rounds.Load()
					time.Sleep(takes)
					return nil
				}
			}
			release()
			if <-last.done; inRound[1]-inRound[0] != want {
				t.Errorf("after a request that takes %v, the next is %d rounds later; want %d", takes, inRound[1]-inRound[0], want)
			}
		})
	}
}

func TestAFollowUpForADamagedInstanceDoesNotBlockDueWork(t *testing.T) {
	// Time stands still here. A slow round would leave the follow-up to a later one.
	synctest.Test(t, func(t *testing.T) {
		l, release := open(t, 100, 1000)
		release()
		err := l.Do(t.Context(), Request{}, func(tx *execution.Tx) error {
			_ = l.store.SetAside(7_000_000, "process instance", errors.New("damaged for the test"))
			l.node.Forget() // so that it looks for follow-ups
			return tx.Store.PutFollowUp(persistence.FollowUp{Key: 1, Work: []byte(`{"kind":"message","subscription":7000001}`)})
		})
		if err != nil {
			t.Fatal(err)
		}
		if busy, err := Ask(t.Context(), l, Request{}, (*execution.Tx).IsBusy); busy || err != nil {
			t.Fatalf("the follow-up is still there (%v): %v", busy, err)
		}
	})
}

func TestRequestsPassABurstOfSlowOnesWhichKeepTheirOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, release := open(t, 100, 1000)
		var served []string
		var callers sync.WaitGroup
		call := func(run func(*execution.Tx) error) {
			callers.Go(func() {
				if err := l.Do(t.Context(), Request{}, run); err != nil {
					t.Error(err)
				}
			})
			synctest.Wait()
		}
		for _, name := range strings.Fields("a b c d e f g") {
			call(func(*execution.Tx) error {
				served = append(served, name)
				time.Sleep(8 * time.Millisecond)
				return nil
			})
		}
		call(func(*execution.Tx) error { served = append(served, "other"); return nil })
		release()
		if callers.Wait(); strings.Join(served, " ") != "a b c other d e f g" {
			t.Errorf("they were served as %v", served)
		}
	})
}

func TestRequestsThatAreHeldOverKeepTheirPlacesAndAreFinishedAtTheEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, release := open(t, 400, 1000)
		slow := func() *request {
			r := enqueue(t, l, Request{function: 1})
			synctest.Wait()
			r.run = func(*execution.Tx) error { time.Sleep(time.Second); return nil }
			return r
		}
		var burst []*request
		for range 400 {
			burst = append(burst, slow())
		}
		release()
		<-burst[0].done
		synctest.Wait()
		if queued, _ := l.Load(); queued != 400-2-mostAlikeReleased {
			t.Errorf("%d are said to wait during the second round", queued)
		}
		if err := l.queue.add(&request{Request: Request{StartsWork: true}, ctx: t.Context(), done: make(chan struct{}), run: nothing}); api.CodeOf(err) != api.ResourceExhausted {
			t.Errorf("a start was not shed: %v", err)
		}
		l.Stop()
		for i, r := range burst {
			if <-r.done; r.err != nil {
				t.Errorf("request %d was not finished: %v", i, r.err)
			}
		}
	})
}
