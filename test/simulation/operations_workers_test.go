package simulation

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
)

// The one job of the diagrams "handled" and "call" copies the variable order to tag.
type (
	order struct {
		Order string `json:"order"`
		URL   string `json:"url"`
	}
	receipt struct {
		Tag string `json:"tag"`
	}
)

func (c *client) placeOrder(process, host string) {
	n := engine.NewInstance{ProcessID: process, Variables: variables(`{"order":%q,"address":"https://%s"}`, c.tag, host)}
	in, err := ask(c, with((*engine.Engine).Start, n))
	if c.expect(err, exactly, in.Key, factReceived, process, c.tag); err == nil {
		c.orders = append(c.orders, in.Key)
	}
}

func orderFromHandler(c *client) { c.placeOrder("handled", "") }

// startHandler registers a function, which nobody looks after from then on.
func (p *process) startHandler() {
	// With one goroutine, the scheduler need not tell several apart.
	config := engine.HandlerConfig{Type: "handle", Concurrency: 1, Timeout: longestLock, Grace: time.Second}
	_, err := engine.Handle(p.engine, config, func(_ context.Context, in order) (receipt, error) {
		if p.yield(p.name + " handler"); p.isStormy && p.oneIn(5) {
			return receipt{}, errors.New("not now")
		}
		return receipt{in.Order}, nil
	})
	if err != nil {
		p.problem("error: %s takes no handler: %v", p.name, err)
	}
}

// Clients stand in for the REST connector, so no host is ever called. The first is paused until the audit.
var hosts = []string{"paused.invalid", "a.invalid", "b.invalid"}

func orderCall(c *client) { c.placeOrder("call", pick(c.dice, hosts...)) }

func (c *client) setHostSettings(host string, settings api.JobSettings) error {
	return tell(c, func(e *engine.Engine, ctx context.Context) error {
		return e.SetJobSettings(ctx, bpmn.RESTConnector, host, settings)
	})
}

func changeHostSettings(c *client) {
	settings := api.JobSettings{Paused: c.oneIn(3), MaxActive: pick(c.dice, 0, 1), PerSecond: pick(c.dice, 0, 0, 1), BreakAfter: pick(c.dice, 0, 2)}
	_ = c.setHostSettings(pick(c.dice, "", hosts[1], hosts[2]), settings)
}

func (c *client) liftHostSettings() {
	c.areHostsFree = true
	for _, host := range append(slices.Clone(hosts), "") {
		c.succeeded(c.setHostSettings(host, api.JobSettings{}))
	}
}

// makeCalls reports whether there were any.
func (c *client) makeCalls(wait time.Duration) bool {
	jobs := c.activate(c.jobRequest(bpmn.RESTConnector), wait)
	for _, job := range jobs {
		var in order
		c.succeeded(engine.DecodeVariables(job.Variables, &in))
		if in.URL == "https://"+hosts[0] && !c.areHostsFree {
			c.problem("limit: job %d was handed out, but its host is paused", job.Key)
		}
		if c.isStormy && c.oneIn(4) {
			_ = c.do(api.FailJob{Job: job.Key, Retries: job.Retries - 1})
		} else {
			c.expect(c.do(api.CompleteJob{Job: job.Key, Variables: variables(`{"tag":%q}`, in.Order)}), exactly, job.Root, factEntry, api.JobCompleted, job.Key)
		}
	}
	return len(jobs) > 0
}

// deleteOrder takes an instance that has most likely ended, and may be packed.
func deleteOrder(c *client, root api.Key) {
	deleteInstance(c, root)
	if c.ledger.isAcknowledged(factDeleted, root) {
		page, _ := ask(c, with((*engine.Engine).SearchElementInstances, everything.With(api.Equal("processInstanceKey", root))))
		if len(page.Items) > 0 {
			c.problem("lost: instance %d shows %d elements after its deletion", root, len(page.Items))
		}
	}
}

func orders(k *known) []api.Key { return k.orders }
