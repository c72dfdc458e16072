package simulation

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/randommodel"
)

func (c *client) newInstance() engine.NewInstance {
	start := variables("%s", strings.NewReplacer(
		`"again":true`, fmt.Sprint(`"again":`, c.oneIn(5)), `"ok":true`, fmt.Sprint(`"ok":`, !c.oneIn(4)),
	).Replace(randommodel.StartVariables))
	n := engine.NewInstance{ProcessID: randommodel.ProcessID, Variables: start, Tags: []string{c.tag}}
	if len(c.waitStates) > 0 && c.oneIn(2) {
		n.StartBefore = []string{string(pick(c.dice, c.waitStates...))} // few instances get far by themselves
	}
	return n
}

func (c *client) started(root api.Key, err error) {
	c.expect(err, exactly, root, factStarted, c.tag)
	if err == nil {
		c.takeKey(root)
		c.expect(nil, exactly, root, factRoot, root)
		c.learn(root)
	}
}

func (c *client) learn(root api.Key) {
	if !slices.Contains(c.roots, root) && !slices.Contains(c.ended, root) {
		c.roots = append(c.roots, root)
	}
}

func start(c *client) {
	in, err := ask(c, with((*engine.Engine).Start, c.newInstance()))
	if c.started(in.Key, err); err != nil || !c.oneIn(10) {
		return
	}
	_, err = ask(c, with((*engine.Engine).ProcessInstance, in.Key))
	if api.CodeOf(err) == api.NotFound && !c.mayBeDeleted(in.Key, c.began) {
		c.problem("lost: a search does not find instance %d, whose start was acknowledged", in.Key)
	}
}

// untilAnswered sends a command that may be repeated a few times. Its error is that of all tries together.
func untilAnswered(send func() error) (err error) {
	for range 4 {
		if latest := send(); latest == nil {
			return nil
		} else if !isUnknown(err) {
			err = latest
		}
	}
	return err
}

func startUntilAnswered(c *client) {
	n := c.newInstance()
	n.IdempotencyKey = c.tag
	var in engine.Instance
	err := untilAnswered(func() (err error) {
		in, err = ask(c, with((*engine.Engine).Start, n))
		return err
	})
	c.started(in.Key, err)
}

func runInstance(c *client) {
	result, err := ask(c, with((*engine.Engine).Run, c.newInstance()))
	if result.Key == 0 {
		c.started(0, err)
		return
	}
	c.started(result.Key, nil)
	c.expect(err, shows, result.Key, factCompleted, result.Key)
}

func await(c *client, root api.Key) {
	_, err := ask(c, with((*engine.Engine).Await, root))
	c.expect(err, shows, root, factCompleted, root)
}

// discover finds the instances whose starts went unanswered, and those of handlers.
func discover(c *client) {
	page, _ := ask(c, with((*engine.Engine).SearchProcessInstances, engine.Query{}.With(api.Equal("state", "ACTIVE"))))
	for _, in := range page.Items {
		if isRandom(in.ProcessID) {
			c.learn(in.RootKey)
		}
	}
	if c.oneIn(2) {
		countBacklog(c)
	}
}

func (c *client) deploy(version uint64) error {
	file := engine.Resource{Name: "random.bpmn", Content: randommodel.XML(c.seed, version)}
	deployment, err := ask(c, func(e *engine.Engine, ctx context.Context) (engine.Deployment, error) { return e.Deploy(ctx, file) })
	for _, d := range deployment.Definitions {
		if d.ID == randommodel.ProcessID && !slices.Contains(c.definitions, d.Key) {
			c.definitions = append(c.definitions, d.Key)
			c.expect(nil, atLeast, 0, factDeployed, d.Key)
		}
	}
	return err
}

// deleteDefinition spares the first, so that there is always one to start.
func deleteDefinition(c *client, key api.Key) {
	if key != c.definitions[0] {
		c.expect(tell(c, func(e *engine.Engine, ctx context.Context) error { return e.DeleteResource(ctx, key) }), exactly, 0, factRemoved, key)
	}
}

// mayDelete notes, before a deletion is sent, that others may find the instance gone.
func (c *client) mayDelete(root api.Key) { c.expect(errNoAnswer, shows, 0, factDeleted, root) }

func deleteInstance(c *client, root api.Key) {
	c.mayDelete(root)
	c.expect(tell(c, func(e *engine.Engine, ctx context.Context) error { return e.DeleteInstance(ctx, root) }), shows, 0, factDeleted, root)
}

func evaluateConditions(c *client) {
	tagged := c.tagged()
	err := tell(c, func(e *engine.Engine, ctx context.Context) error {
		_, _, err := e.EvaluateConditions(ctx, 0, tagged)
		return err
	})
	c.expect(err, exactly, 0, factReceived, "sensor", c.tag)
}

func evaluateDecision(c *client) {
	result, err := ask(c, with((*engine.Engine).EvaluateDecision, engine.DecisionRequest{ID: "decision"}))
	if err == nil {
		c.takeKey(result.Key)
	}
}

func pinClock(c *client) {
	if c.oneIn(2) {
		_ = tell(c, (*engine.Engine).ResetClock)
		return
	}
	to := c.wall().Add(c.upTo(2*time.Minute) - time.Minute)
	_ = tell(c, func(e *engine.Engine, ctx context.Context) error { return e.PinClock(ctx, to) })
}

// restart closes an engine in good order, while others are calling it.
func restart(c *client) {
	if p := pick(c.dice, c.nodes...).up; p != nil && c.oneIn(3) {
		c.tracef("%s is closed", p.name)
		p.stop()
	}
}

// verifyNowAndThen is rare, since it costs as much as fifty commands.
func verifyNowAndThen(c *client) {
	if c.oneIn(4) {
		c.verify()
	}
}
