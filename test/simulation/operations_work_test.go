package simulation

import (
	"context"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/randommodel"
)

// longestLock bounds the time for which a worker holds a job.
const longestLock = 20 * time.Second

func (c *client) jobRequest(jobType string) engine.JobRequest {
	// The random diagrams reallocate jobs to bob.
	return engine.JobRequest{Type: jobType, Worker: pick(c.dice, "ann", "bob"), Timeout: time.Millisecond + c.upTo(longestLock), Max: 1 + c.IntN(8)}
}

func (c *client) activate(r engine.JobRequest, wait time.Duration) []*api.ActivatedJob {
	jobs, _ := ask(c, func(e *engine.Engine, ctx context.Context) ([]*api.ActivatedJob, error) {
		return e.ActivateJobs(ctx, r, wait)
	})
	for _, job := range jobs {
		c.expect(nil, atLeast, job.Root, factDelivered, job.Key, r.Worker, job.Attempt)
	}
	return jobs
}

func pollJobs(c *client) {
	jobs := c.activate(c.jobRequest(pick(c.dice, randommodel.JobType, randommodel.JobType, randommodel.JobType, "io.camunda.zeebe:userTask")), pick(c.dice, 0, 0, 20*c.pace))
	c.jobs = append(c.jobs, jobs...)
}

func streamJobs(c *client) {
	r := c.jobRequest(randommodel.JobType)
	r.Max = pick(c.dice, 0, r.Max)
	_ = tell(c, func(e *engine.Engine, ctx context.Context) error {
		return e.StreamJobs(ctx, r, func(job *api.ActivatedJob) error {
			c.yield(c.name)
			if !c.isUp(e) || c.oneIn(12) {
				return errNoAnswer
			}
			c.expect(nil, atLeast, job.Root, factDelivered, job.Key, r.Worker, job.Attempt)
			c.jobs = append(c.jobs, job)
			return nil
		})
	})
}

func (w *world) isUp(e *engine.Engine) bool {
	for _, n := range w.nodes {
		if n.up != nil && n.up.engine == e {
			return true
		}
	}
	return false
}

func completeJob(c *client, job *api.ActivatedJob) {
	command := api.CompleteJob{Job: job.Key}
	switch job.Kind {
	case api.TaskListenerJob:
		command.Denied = c.oneIn(5)
	case api.AdHocJob:
		command.Fulfilled = !c.oneIn(3)
	case api.ElementJob:
		if job.Type != chore {
			command.Variables = c.someVariables()
		}
	}
	c.expect(c.do(command), exactly, job.Root, factEntry, api.JobCompleted, job.Key)
}

// someVariables changes what the random diagrams go by.
func (c *client) someVariables() api.Variables {
	if c.oneIn(100) {
		// Large records go past the journal, and make a snapshot.
		return variables(`{"large":"%0*d"}`, pick(c.dice, 20_000, 70_000), c.tags)
	}
	return variables("%s", pick(c.dice, `{"again":false}`, `{"again":false,"ok":true}`, `{"c":true}`, `{"a":false,"b":true}`, `{"result":1}`))
}

func failJob(c *client, job *api.ActivatedJob) {
	err := c.do(api.FailJob{Job: job.Key, Retries: c.IntN(2), Message: c.tag, Backoff: pick(c.dice, 0, 5*time.Second)})
	c.expect(err, exactly, job.Root, factFailure, c.tag)
}

func throwError(c *client, job *api.ActivatedJob) {
	c.expect(c.do(api.ThrowError{Job: job.Key, Code: pick(c.dice, "E1", "other"), Message: c.tag}), exactly, job.Root, factFailure, c.tag)
}

func updateJob(c *client, job *api.ActivatedJob) {
	err := c.do(api.UpdateJob{Job: job.Key, Retries: new(1 + c.IntN(3)), Timeout: pick(c.dice, nil, new(time.Second))})
	c.expect(err, atLeast, job.Root, factEntry, api.JobRetriesSet, job.Key)
}

func releaseJob(c *client, job *api.ActivatedJob) {
	_ = tell(c, func(e *engine.Engine, _ context.Context) error {
		c.giveUp = nil // the call takes no context, and waits for its turn under another name
		e.ReleaseJobs(job)
		return nil
	})
}

// doChores reports whether there were any.
func (c *client) doChores(wait time.Duration) bool {
	jobs := c.activate(c.jobRequest(chore), wait)
	for _, job := range jobs {
		completeJob(c, job)
	}
	return len(jobs) > 0
}

func assignTask(c *client, t target) {
	c.expect(c.do(api.AssignTask{Task: t.Task.Key, Assignee: c.tag}), exactly, t.root, factAssigned, c.tag)
}

func updateTask(c *client, t target) {
	err := c.do(api.UpdateTask{Task: t.Task.Key, Changes: api.TaskChanges{CandidateUsers: &[]string{c.tag}}})
	c.expect(err, atLeast, t.root, factEntry, api.TaskUpdated, t.Task.Key)
}

func startTask(c *client, t target) {
	if !t.Task.Started {
		c.expect(c.do(api.StartTask{Task: t.Task.Key}), shows, t.root, factEntry, api.TaskStarted, t.Task.Key)
	}
}

func completeTask(c *client, t target) {
	c.expect(c.do(api.CompleteTask{Task: t.Task.Key, Variables: c.someVariables()}), exactly, t.root, factEntry, api.TaskCompleted, t.Task.Key)
}
