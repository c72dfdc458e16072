package simulation

import (
	"context"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/randommodel"
)

func (c *client) setJobSettings(jobType string, settings api.JobSettings) error {
	return tell(c, func(e *engine.Engine, ctx context.Context) error { return e.SetJobSettings(ctx, jobType, "", settings) })
}

func (c *client) jobType(name string) (api.JobType, error) {
	return ask(c, func(e *engine.Engine, ctx context.Context) (api.JobType, error) { return e.JobType(ctx, name, "") })
}

func changeJobSettings(c *client) {
	settings := api.JobSettings{Paused: c.oneIn(8), MaxActive: pick(c.dice, 0, 0, 8), PerSecond: pick(c.dice, 0, 0, 5), BreakAfter: pick(c.dice, 0, 2, 4)}
	if settings.BreakAfter > 0 {
		settings.BreakForMillis = 1 + c.upTo(50*c.pace).Milliseconds()
	}
	_ = c.setJobSettings(randommodel.JobType, settings)
}

// limitChores comes before the storm. From then on, workers hold one chore at most.
func (c *client) limitChores() bool {
	return c.oneIn(2) || c.succeeded(c.setJobSettings(chore, api.JobSettings{MaxActive: 1}))
}

func checkChoreLimit(c *client) {
	if t, err := c.jobType(chore); err == nil && t.MaxActive > 0 && t.Active > t.MaxActive {
		c.problem("limit: workers hold %d chores, but the limit is %d", t.Active, t.MaxActive)
	}
}

// liftJobSettings comes when all locks have run out.
func (c *client) liftJobSettings() {
	if t, err := c.jobType(chore); c.succeeded(err) && t.Held != "" {
		c.problem("stuck: no worker has a chore, but %s", t.Held)
	}
	c.succeeded(c.setJobSettings(chore, api.JobSettings{}))
	c.succeeded(c.setJobSettings(randommodel.JobType, api.JobSettings{}))
}
