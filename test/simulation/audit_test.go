package simulation

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
)

// audit checks the promises, after the last fault. No engine is started again for it, and none is
// asked to look for work: each must have got over the faults by itself.
func (c *client) audit() {
	c.operation, c.tag = "auditing", ""
	c.rest(time.Second) // the transaction that the last fault struck may still have to fail
	c.verify()
	c.endLoops()
	c.rest(time.Second)
	if c.config.ControlledClock {
		c.succeeded(tell(c, (*engine.Engine).ResetClock))
	}
	// Past every lock, even one that a pinned clock or one that was set ahead has given.
	c.wait(c.clockBehind + 2*time.Minute + longestLock)
	c.liftJobSettings()
	c.liftHostSettings()
	for c.mendFixedInstances() || c.makeCalls(time.Second) || c.doChores(time.Second) {
		continue
	}
	c.balance(c.readFacts())
	c.checkExports()
	c.checkIndexes()
	c.checkAlerts()
	before := c.wall()
	c.wait(2 * time.Hour)
	c.checkProgress(before)
	c.checkReports()
	c.verify()
}

// rest returns after a time in which the engines have done all that they had to.
func (c *client) rest(d time.Duration) {
	time.Sleep(d)
	c.yield(c.name)
}

// skip lets time pass in which nobody has a turn, so that the engines do not look for work again and again.
func (c *client) skip(d time.Duration) {
	c.toSkip = d
	c.yield(c.name)
}

// wait sets the clock ahead, and gives the engines and retention time to notice.
func (c *client) wait(d time.Duration) {
	c.stepClock(d)
	c.rest(6 * time.Second)
	if c.config.Retain > 0 {
		c.skip(c.config.Retain / 20)
		c.rest(6 * time.Second)
	}
}

func (c *client) verify() {
	verdict, err := engine.Verify(context.Background(), c.config)
	c.succeeded(err)
	for _, finding := range verdict.Findings {
		c.problem("verify: in turn %d: %s", c.step, finding)
	}
}

func (c *client) instances(conditions ...engine.Condition) []api.ProcessInstance {
	page, err := ask(c, with((*engine.Engine).SearchProcessInstances, everything.With(conditions...)))
	c.succeeded(err)
	return page.Items
}

// endLoops keeps the random diagrams from going round for ever, through timers that are due at once.
func (c *client) endLoops() {
	for isLooping := true; isLooping && !c.isOver; {
		page, err := ask(c, with((*engine.Engine).SearchVariables, everything.With(api.Equal("name", "again"), api.Equal("value", "true"))))
		c.succeeded(err)
		isLooping = false
		for _, v := range page.Items {
			isLooping = c.do(api.SetVariables{Element: v.ScopeKey, Variables: variables(`{"again":false}`), Local: true}) == nil || isLooping
		}
	}
}

// mendFixedInstances answers the incidents that panics have left, and reports whether there were any.
func (c *client) mendFixedInstances() (found bool) {
	page, err := ask(c, with((*engine.Engine).SearchIncidents, everything.With(api.Equal("state", "ACTIVE"))))
	c.succeeded(err)
	for _, incident := range page.Items {
		if !isRandom(incident.ProcessID) {
			found = c.succeeded(c.do(api.RetryIncident{Incident: incident.Key})) || found
		}
	}
	return found
}

// checkProgress finds the instances that wait for the engine. Those that ended before a time are for retention to delete.
func (c *client) checkProgress(old time.Time) {
	// All that was due by now has had the time of a wait to happen.
	due := c.wall().Add(-time.Second)
	var ready []*api.TokenJob
	for _, in := range c.instances() {
		switch {
		case in.Key != in.RootKey:
		case in.State == "ACTIVE":
			position, err := c.position(in.Key)
			if c.succeeded(err) && len(position.Tokens) == 0 {
				c.checkEnded(in.Key)
			} else if err == nil && !position.Suspended {
				ready = append(ready, c.checkTokens(in.Key, position.Tokens, due)...)
			}
		case c.config.Retain > 0 && in.EndedAt.Before(old):
			c.problem("stuck: retention has left instance %d, which ended at %v", in.Key, in.EndedAt)
		}
	}
	var given []*api.ActivatedJob
	for _, job := range ready {
		for !slices.ContainsFunc(given, func(g *api.ActivatedJob) bool { return g.Key == job.Key }) {
			more := c.activate(engine.JobRequest{Type: job.Type, Worker: cmp.Or(job.ReservedFor, "ann"), Timeout: time.Hour, Max: 1000}, time.Second)
			if given = append(given, more...); len(more) == 0 {
				c.problem("stuck: job %d is ready, but no worker gets it", job.Key)
				break
			}
		}
	}
}

// checkEnded is for an instance that has no tokens, though a search has just shown it as active.
func (c *client) checkEnded(root api.Key) {
	if len(c.instances(api.Equal("processInstanceKey", root), api.Equal("state", "ACTIVE"))) > 0 {
		c.problem("stuck: instance %d is active, but has no tokens", root)
	}
}

// checkTokens returns the jobs that are ready.
func (c *client) checkTokens(root api.Key, tokens []api.Token, due time.Time) (ready []*api.TokenJob) {
	isPast := func(t time.Time) bool { return !t.IsZero() && t.Before(due) }
	hasReason := false
	for _, t := range tokens {
		hasReason = hasReason || t.Job != nil || t.Task != nil || t.Incident != nil ||
			t.Children == 0 && (len(t.Waits) > 0 || t.Node.Kind == bpmn.AdHocSubprocess)
		if t.Job != nil && t.Job.State == api.JobReady {
			ready = append(ready, t.Job)
		}
		if t.Job != nil && isPast(t.Job.Until) || slices.ContainsFunc(t.Waits, func(w api.Wait) bool { return isPast(w.Due) }) {
			c.problem("stuck: element %d (%s) of instance %d waits for a time that has passed", t.Key, t.Node.ID, root)
		}
	}
	if !hasReason {
		c.problem("stuck: instance %d waits for nothing: %+v", root, tokens)
	}
	return ready
}
