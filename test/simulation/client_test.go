package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

// client is a goroutine that calls the engines.
type client struct {
	*world
	name string
	// operation is the name of the present one, and tag a word that no other uses.
	operation, tag string
	began          time.Time
	// giveUp ends the present call, once the turn patientUntil has come.
	giveUp       context.CancelFunc
	patientUntil int
	// callee is the engine of the present call, and isAbandoned says that it was closed and has left the call waiting.
	callee      *process
	isAbandoned bool
}

type clientKey struct{}

// known is what the clients have learnt. Any of it may be out of date.
type known struct {
	// roots and ended hold instances of the random diagrams, and definitions the versions of their main process.
	roots, ended, definitions, batches []api.Key
	// newcomers holds the instances of other processes that may have been migrated to the main one, and so end there without having started.
	newcomers []api.Key
	// waitStates holds ids from the main process, at which to start it.
	waitStates [][]byte
	// targets holds the active elements that were last seen.
	targets []target
	// listeners holds the instances that hear each signal.
	listeners []api.Key
	// inbox takes all notes, and orders holds the instances that have one job.
	inbox  api.Key
	orders []api.Key
	// areHostsFree is set once no host is meant to be paused.
	areHostsFree bool
	// jobs holds those that workers have been given.
	jobs      []*api.ActivatedJob
	committed []committed
	// keys holds the new keys that answers have had.
	keys []api.Key
	tags int
}

func (k *known) newTag() string {
	k.tags++
	return fmt.Sprint("t", k.tags)
}

func (c *client) perform(op operation) {
	c.operation, c.tag, c.began = op.name, c.newTag(), time.Now()
	op.do(c)
	c.yield(c.name)
}

func (c *client) takeKey(key api.Key) {
	if slices.Contains(c.keys, key) {
		c.problem("twice: the key %d was given out again", key)
	}
	c.keys = append(c.keys, key)
}

var errNoAnswer = &api.Error{Code: api.Internal, Message: "no answer"}

// ask calls a node that is up. The call runs partly out of turn, so it must not throw dice or touch the world.
func ask[T any](c *client, call func(*engine.Engine, context.Context) (T, error)) (none T, _ error) {
	p := pick(c.dice, c.nodes...).up
	for ; p == nil && !c.isOver; p = pick(c.dice, c.nodes...).up {
		time.Sleep(10 * time.Millisecond)
		c.yield(c.name)
	}
	if c.isOver {
		return none, errNoAnswer
	}
	ctx, cancel := context.WithCancel(context.WithValue(engine.WithActor(context.Background(), c.tag), clientKey{}, c))
	defer cancel()
	c.giveUp, c.patientUntil, c.callee, c.isAbandoned = cancel, maxSteps, p, false
	if c.isStormy {
		c.patientUntil = c.step + c.IntN(40*len(c.clients))
	}
	result, err := call(p.engine, ctx)
	answeredAt := c.step
	c.yield(c.name)
	// The refusal of a start is held back for a while.
	if c.isAbandoned && api.CodeOf(err) != api.ResourceExhausted {
		c.problem("stuck: %s was closed, but did not answer the call of %s (%s)", p.name, c.name, c.operation)
	}
	if c.giveUp = nil; p.crashedAt > 0 && answeredAt >= p.crashedAt {
		result, err = none, errNoAnswer
	}
	c.tracef("%s, %s %s on %s: %s", c.name, c.operation, c.tag, p.name, api.CodeOf(err))
	return result, err
}

// tell is ask for a call without a result.
func tell(c *client, call func(*engine.Engine, context.Context) error) error {
	_, err := ask(c, func(e *engine.Engine, ctx context.Context) (any, error) { return nil, call(e, ctx) })
	return err
}

// with gives a method of the engine its argument, for ask.
func with[A, T any](method func(*engine.Engine, context.Context, A) (T, error), argument A) func(*engine.Engine, context.Context) (T, error) {
	return func(e *engine.Engine, ctx context.Context) (T, error) { return method(e, ctx, argument) }
}

func (c *client) do(command api.Command) error {
	return tell(c, func(e *engine.Engine, ctx context.Context) error { return e.Do(ctx, command) })
}

// succeeded is for what must work when there are no faults.
func (c *client) succeeded(err error) bool {
	if err != nil && !c.isOver {
		c.problem("error: %s failed without a fault: %v", c.operation, err)
	}
	return err == nil
}

func (c *client) position(root api.Key) (api.Position, error) {
	return ask(c, func(e *engine.Engine, ctx context.Context) (api.Position, error) { return e.Position(ctx, root, 0) })
}

// target is an active element, and its root instance.
type target struct {
	api.Token
	root api.Key
	// all holds the root's tokens.
	all []api.Token
}

// at makes an operation on an element that fits. Half the time it goes by an earlier look.
func at(fits func(api.Token) bool, do func(*client, target)) func(*client) {
	return func(c *client) {
		isFit := func(t target) bool { return fits(t.Token) }
		for try := 0; try < 2 && len(c.roots) > 0 && (c.oneIn(2) || !slices.ContainsFunc(c.targets, isFit)); try++ {
			c.look(pick(c.dice, c.roots...))
		}
		if found := slices.DeleteFunc(slices.Clone(c.targets), func(t target) bool { return !isFit(t) }); len(found) > 0 {
			chosen := pick(c.dice, found...)
			do(c, chosen)
			if c.oneIn(2) {
				c.look(chosen.root)
			}
		}
	}
}

// look learns where an instance stands.
func (c *client) look(root api.Key) {
	position, err := c.position(root)
	if err != nil {
		return
	}
	c.targets = slices.DeleteFunc(c.targets, func(t target) bool { return t.root == root })
	for _, token := range position.Tokens {
		c.targets = append(c.targets, target{token, root, position.Tokens})
	}
	if i := slices.Index(c.roots, root); len(position.Tokens) == 0 && i >= 0 {
		c.roots, c.ended = slices.Delete(c.roots, i, i+1), append(c.ended, root)
	}
}

// withJob makes an operation on a job that a worker has been given. Now and then a job is answered again.
func withJob(do func(*client, *api.ActivatedJob)) func(*client) {
	return func(c *client) {
		if len(c.jobs) == 0 {
			pollJobs(c)
		}
		if len(c.jobs) > 0 {
			i := c.IntN(len(c.jobs))
			job := c.jobs[i]
			if !c.oneIn(4) {
				c.jobs = slices.Delete(c.jobs, i, i+1)
			}
			do(c, job)
		}
	}
}

// withKey makes an operation on one of a list of keys.
func withKey(list func(*known) []api.Key, do func(*client, api.Key)) func(*client) {
	return func(c *client) {
		if keys := list(&c.known); len(keys) > 0 {
			do(c, pick(c.dice, keys...))
		}
	}
}

func variables(format string, args ...any) api.Variables {
	parsed, err := engine.ParseVariables(fmt.Appendf(nil, format, args...))
	if err != nil {
		panic(err)
	}
	return parsed
}
