package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/catalog"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/wake"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/seam"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Request describes a caller's work to the queue.
type Request struct {
	// Key belongs to the instance that the request is for, if that is known.
	Key api.Key
	// Topic is that of the message that it publishes, if it does.
	Topic persistence.Topic
	// IsStart says that it does nothing but start an instance.
	IsStart bool
	// StartsWork marks a request that is shed first, so that work in progress can finish.
	StartsWork bool
	// Bytes is the size of what it carries.
	Bytes int
	// KeepsShare says that its function sees to it that many like it do not fill a round.
	// Other requests are alike if they have the same function.
	KeepsShare bool
	function   uintptr
}

// Heavy is for a request that carries little and takes long. A round has room for one.
var Heavy = Request{Bytes: maxBytesPerRound / 2}

type request struct {
	Request
	run func(*execution.Tx) error
	// isOwn marks a request of an errand, which waits for room and is never shed.
	isOwn bool
	// turn is 0 until it is first held over, and heldFor is why it last was.
	turn    int64
	heldFor execution.HeldOver
	ctx     context.Context
	err     error
	done    chan struct{}
}

// serve runs the request, if the round has room for it. There is always room to load the instance of the round's first, so none waits for ever.
func (r *request) serve(t *execution.Tx, isFirst bool) error {
	if r.Key > 0 && !isFirst {
		if err := t.AdmitLoad(r.Key); err != nil {
			return err
		}
	}
	if r.function != 0 && !r.KeepsShare {
		if err := t.AdmitCall(r.function); err != nil {
			return err
		}
	}
	return r.run(t)
}

func (r *request) reply(err error) {
	r.err = err
	close(r.done)
}

// Do has the loop call run, and waits for the commit. An *api.Error from run is
// the caller's answer, and must come before any change; any other error spoils the
// transaction, but for persistence.ErrAway, after which run is called again when an
// instance is back or a round has room. What run writes may be read only if Do returns nil.
func (l *Loop) Do(ctx context.Context, about Request, run func(*execution.Tx) error) error {
	about.function = cmp.Or(about.function, reflect.ValueOf(run).Pointer())
	return l.await(ctx, &request{Request: about, run: run})
}

// await also compiles each definition that the request finds to be cold, or prepares its start, and then asks again.
// If the request becomes an errand, it waits for that.
func (l *Loop) await(ctx context.Context, r *request) error {
	for {
		err := l.awaitOnce(ctx, r)
		if err == nil {
			return nil
		}
		if underway, is := errors.AsType[*execution.Underway](err); is {
			if err = l.awaitOutcome(ctx, underway); errors.Is(err, persistence.ErrAway) {
				continue
			}
			return err
		}
		if r.isOwn && api.CodeOf(err) == api.ResourceExhausted && wake.Pause(ctx, ownPause) {
			continue
		}
		if cold, is := errors.AsType[*catalog.Cold](err); is {
			err = l.Read(ctx, cold.Warm)
		} else if prepare, is := errors.AsType[*execution.Prepare](err); is {
			err = prepare.Run(l.caller(ctx, false))
		}
		if err != nil {
			return err
		}
	}
}

func (l *Loop) awaitOnce(ctx context.Context, r *request) error {
	l.pause(ctx, seam.BeforeQueue)
	if l.running.Err() != nil {
		return refuse.Closed()
	}
	r.ctx, r.done = ctx, make(chan struct{})
	if err := l.queue.add(r); err != nil {
		l.queue.shed.Add(1)
		l.queue.brake(r)
		return err
	}
	// The loop answers all that was queued before it was told to stop. So callers need
	// not all wait on l.stopped, and take turns at its lock.
	if l.running.Err() == nil {
		return r.await()
	}
	select {
	case <-r.done:
	case <-l.stopped:
	}
	select {
	case <-r.done:
		return r.err
	default:
		return refuse.Closed()
	}
}

func (r *request) await() error {
	select {
	case <-r.done:
		return r.err
	case <-r.ctx.Done():
		return stoppedWaiting(r.ctx)
	}
}

// stoppedWaiting is for a command that goes on, since its commit is shared.
func stoppedWaiting(ctx context.Context) error {
	return refuse.Late(ctx, "the caller stopped waiting, and the command may still be applied: %v", ctx.Err())
}

// Ask is Do for work that has a result.
func Ask[T any](ctx context.Context, l *Loop, about Request, run func(*execution.Tx) (T, error)) (T, error) {
	var result T
	about.function = reflect.ValueOf(run).Pointer()
	err := l.Do(ctx, about, func(t *execution.Tx) (err error) {
		result, err = run(t)
		return err
	})
	if err != nil {
		var zero T
		return zero, err
	}
	return result, nil
}

// Release offers again jobs that never reached their worker, even if ctx has ended. It does not wait;
// if it fails, they are offered again when their locks run out.
func (l *Loop) Release(ctx context.Context, jobs []*api.ActivatedJob) {
	if len(jobs) > 0 {
		l.pause(seam.Named(ctx, fmt.Sprint("release of ", jobs[0].Key, " attempt ", jobs[0].Attempt)), seam.BeforeQueue)
	}
	l.release(jobs)
}

func (l *Loop) release(jobs []*api.ActivatedJob) {
	if len(jobs) == 0 {
		return
	}
	commands := make([]api.Command, len(jobs))
	for i, job := range jobs {
		commands[i] = interpreter.ReleaseJob{Job: job.Key, Attempt: job.Attempt}
	}
	l.try(func(t *execution.Tx) error {
		var left []api.Command
		for _, command := range commands {
			if _, err := t.Do(command); errors.Is(err, persistence.ErrAway) {
				left = append(left, command)
			} else if refuse.Unless(err) != nil {
				return err
			}
		}
		if len(left) == 0 {
			return nil
		}
		// To repeat a release would take the job from its next worker.
		t.AfterCommit(func() { commands = left })
		return persistence.ErrAway
	})
}

// Clean drops the uploads that a start has not used, even if ctx has ended. It does not wait; if there is no room for it, they expire.
func (l *Loop) Clean(ctx context.Context, prepare *execution.Prepare) {
	if clean := prepare.Cleaning(); clean != nil {
		l.pause(ctx, seam.BeforeQueue)
		l.try(clean)
	}
}

func (l *Loop) try(run func(*execution.Tx) error) {
	_ = l.queue.add(&request{ctx: context.Background(), done: make(chan struct{}), run: run})
}

// Inspect shows the state of the running root instance that a key belongs to, which has ended if there is none.
func Inspect[T any](ctx context.Context, l *Loop, key api.Key, look func(*state.State) (T, error)) (T, error) {
	return Ask(ctx, l, Request{Key: key}, func(t *execution.Tx) (none T, _ error) {
		in, err := t.Instance(key)
		if err != nil {
			return none, err
		}
		return look(in.State)
	})
}

// mostSteps ends the wait of a search behind an instance that changes as fast as it is indexed.
const mostSteps = 256

// CatchUp has the store write all that it has put off so far. If that is much, other requests get turns meanwhile.
func (l *Loop) CatchUp(ctx context.Context) (err error) {
	var mark persistence.Mark
	var reached execution.Progress
	for step := 0; !reached.IsDone && err == nil; step++ {
		from := reached // the loop may still look at it after the caller has stopped waiting
		reached, err = Ask(ctx, l, Request{KeepsShare: true}, func(t *execution.Tx) (execution.Progress, error) {
			if step == 0 {
				mark = l.store.Mark()
			}
			switch {
			case step >= mostSteps || !l.store.IsFarBehind(mark):
				return t.CatchUp(mark, from)
			case l.isBrief || l.hasTidied:
				return from, nil
			}
			return from, t.GetCloser()
		})
	}
	return err
}

// Query reads one moment of the database, which shows every acknowledged command.
func (l *Loop) Query(ctx context.Context, read func(persistence.Reader) error) error {
	if err := l.CatchUp(ctx); err != nil {
		return err
	}
	return l.Read(ctx, read)
}

// Read is Query for what is written in the commit itself, such as definitions.
func (l *Loop) Read(ctx context.Context, read func(persistence.Reader) error) error {
	l.pause(ctx, seam.BeforeRead)
	err := l.store.Read(ctx, read)
	if err == nil || refuse.Is(err) {
		return err
	}
	if ctx.Err() != nil {
		return refuse.Late(ctx, "the query was given up: %v", ctx.Err())
	}
	return refuse.With(api.Unavailable, "the store could not be read: %v", err)
}
