package simulation

import (
	"context"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

func (c *client) tagged() api.Variables { return variables(`{"tag":%q}`, c.tag) }

func sendNote(c *client) {
	c.expect(c.sendKept("note", "inbox"), exactly, c.inbox, factReceived, "inbox", c.tag)
}

// sendLetter starts an instance, after those with the same correlation key have ended.
func sendLetter(c *client) {
	c.expect(c.sendKept("letter", pick(c.dice, "", "a", "b")), exactly, 0, factReceived, "letter", c.tag)
}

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
