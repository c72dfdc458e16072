package simulation

import (
	"context"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

func (c *client) tagged() api.Variables { return variables(`{"tag":%q}`, c.tag) }

// publish sends a message that is kept for the whole run, and has the process of the same use receive it once.
func (c *client) publish(name, key, process string) {
	m := engine.Message{Name: name, CorrelationKey: key, Variables: c.tagged(), TimeToLive: 1000 * time.Hour}
	send := func() error {
		_, err := ask(c, with((*engine.Engine).Publish, m))
		if api.CodeOf(err) == api.AlreadyExists {
			return nil
		}
		return err
	}
	if c.oneIn(2) {
		c.expect(send(), exactly, 0, factReceived, process, c.tag)
		return
	}
	*pick(c.dice, &m.ID, &m.IdempotencyKey) = c.tag
	c.expect(untilAnswered(send), exactly, 0, factReceived, process, c.tag)
}

func sendNote(c *client) { c.publish("note", "inbox", "inbox") }

// sendLetter starts an instance, after those with the same correlation key have ended.
func sendLetter(c *client) { c.publish("letter", pick(c.dice, "", "a", "b"), "letter") }

func (c *client) broadcast(name string, carried api.Variables) error {
	_, err := ask(c, func(e *engine.Engine, ctx context.Context) (api.Key, error) { return e.Broadcast(ctx, name, carried) })
	return err
}

func ring(c *client) {
	err := c.broadcast("ring", c.tagged())
	c.expect(err, exactly, 0, factReceived, "bell", c.tag)
	for _, listener := range c.listeners {
		c.expect(err, exactly, listener, factHeard, listener, c.tag)
	}
}

// trigger sends what an element of a random diagram waits for. Any instance may take it, or none.
func trigger(c *client, t target) {
	var err error
	carried := variables(`{%q:1}`, c.tag)
	switch wait := pick(c.dice, t.Waits...); wait.Kind {
	case api.ForMessage:
		if c.oneIn(3) {
			err = tell(c, func(e *engine.Engine, ctx context.Context) error { return e.Deliver(ctx, wait.Key, carried) })
			break
		}
		m := engine.Message{Name: wait.Name, CorrelationKey: wait.CorrelationKey, Variables: carried, TimeToLive: pick(c.dice, 0, 30*time.Second)}
		_, err = ask(c, with(pick(c.dice, (*engine.Engine).Publish, (*engine.Engine).Correlate), m))
	case api.ForSignal:
		err = c.broadcast(wait.Name, carried)
	default:
		err = c.do(api.SetVariables{Element: t.Key, Variables: variables(`{%q:1,"c":true}`, c.tag)})
	}
	c.expect(err, atMost, t.root, factVariable, c.tag)
}
