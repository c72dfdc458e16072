package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

// sending holds the turns in which a message was first sent and was acknowledged; the latter is 0 if it never was.
type sending struct{ began, acknowledged int }

// sendKept publishes a message with the client's tag, which is kept for the whole run. Half the time it insists.
func (c *client) sendKept(name, key string) error {
	m := engine.Message{Name: name, CorrelationKey: key, Variables: c.tagged(), TimeToLive: 1000 * time.Hour}
	send := func() error {
		_, err := ask(c, with((*engine.Engine).Publish, m))
		if api.CodeOf(err) == api.AlreadyExists {
			return nil
		}
		return err
	}
	s := sending{began: c.step}
	var err error
	if c.oneIn(2) {
		err = send()
	} else {
		*pick(c.dice, &m.ID, &m.IdempotencyKey) = c.tag
		err = untilAnswered(send)
	}
	if err == nil {
		s.acknowledged = c.step
	}
	c.sendings[c.tag] = s
	return err
}

// checkOrder finds a message that has passed one which was acknowledged before it was sent.
func (w *world) checkOrder(root api.Key, history []api.Entry) {
	latest := ""
	for _, e := range history {
		tag := strings.Trim(e.Value, `"`)
		s, isSent := w.sendings[tag]
		if e.Type != api.VariableSet || e.Name != "tag" || !isSent {
			continue
		}
		if s.acknowledged > 0 && s.acknowledged <= w.sendings[latest].began {
			w.problem("order: instance %d got the message %s after %s, which was sent later", root, tag, latest)
		}
		if s.began > w.sendings[latest].began {
			latest = tag
		}
	}
}

// correlationKey is new. Some are too long for an index, and are stored as a hash.
func (c *client) correlationKey() string {
	return c.newTag() + strings.Repeat("k", pick(c.dice, 0, 300))
}

func (c *client) startWithKey(process, key string) error {
	_, err := ask(c, with((*engine.Engine).Start, engine.NewInstance{ProcessID: process, Variables: variables(`{"key":%q}`, key)}))
	return err
}

// both is the answer to two commands that leave a fact only together.
func both(a, b error) error {
	if b != nil && !isUnknown(b) {
		return b
	}
	return cmp.Or(a, b)
}

// together has helpers act at the same time, so that their requests share rounds and meet on both nodes.
func (c *client) together(works ...func(*client)) {
	var helpers sync.WaitGroup
	for i, work := range works {
		helpers.Add(1)
		c.spawnClient(fmt.Sprint(c.name, " helper ", i), func(helper *client) {
			defer helpers.Done()
			helper.operation, helper.began = c.operation, c.began
			work(helper)
			c.clients = slices.DeleteFunc(c.clients, func(other *client) bool { return other == helper })
		})
	}
	helpers.Wait()
	c.yield(c.name)
}

// bookTogether starts instances while it sends the messages for which they wait.
func bookTogether(c *client) {
	type booking struct {
		tag           string
		started, sent error
	}
	bookings := make([]booking, 2+c.IntN(5))
	var works []func(*client)
	for i := range bookings {
		b, key := &bookings[i], c.correlationKey()
		b.tag = c.newTag()
		works = append(works, func(c *client) { b.started = c.startWithKey("booking", key) }, func(c *client) {
			c.tag = b.tag
			b.sent = c.sendKept("booked", key)
		})
	}
	c.together(works...)
	for _, b := range bookings {
		c.expect(both(b.started, b.sent), exactly, 0, factReceived, "booking", b.tag)
	}
}

// sendSeries starts, between one message and the next, an instance that takes them without a pause.
func sendSeries(c *client) {
	key, count := c.correlationKey(), 3+c.IntN(8)
	tags, answers, startAt := make([]string, count), make([]error, count), c.IntN(count)
	var started error
	send := func(c *client, from, to int) {
		for i := from; i < to; i++ {
			c.tag = c.newTag()
			tags[i], answers[i] = c.tag, c.sendKept("item", key)
		}
	}
	send(c, 0, startAt)
	c.together(func(c *client) { started = c.startWithKey("reader", key) }, func(c *client) { send(c, startAt, count) })
	for i, tag := range tags {
		c.expect(both(started, answers[i]), exactly, 0, factReceived, "reader", tag)
	}
}
