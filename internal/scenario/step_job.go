package scenario

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// job finds the token with the job that is meant. By a name, a listener's job goes by its type alone.
func (r *run) job(s selector) (api.Token, error) {
	return r.pick(s, "a job for", func(t api.Token) bool {
		return t.Job != nil && (s.where != nil || t.Job.Type == s.name || t.Node.ID == s.name && (t.Job.Kind == api.ElementJob || t.Job.Kind == api.AdHocJob))
	})
}

// onJob sends a command to a job; it is also given the job's retries.
func (r *run) onJob(s selector, command func(job engine.Key, retries int) engine.Command) error {
	if job := r.namedJobs[s.name]; job != nil {
		return r.engine.Begin(r.ctx, command(job.Key, job.Retries))
	}
	token, err := r.job(s)
	if err == nil {
		return r.engine.Begin(r.ctx, command(token.Job.Key, token.Job.Retries))
	}
	return r.orGone(err, s, func(entry engine.Entry) engine.Key {
		return keyIf(entry.Type == api.JobCreated && (entry.Name == s.name || entry.ElementID == s.name), entry.Key)
	}, func(key engine.Key) error { return r.engine.Begin(r.ctx, command(key, 1)) })
}

// isUserTask reports whether a name means a user task that the engine manages, and not a job.
func (r *run) isUserTask(name string) bool {
	for file := range r.reached {
		for _, process := range file.Processes {
			if node := process.Nodes[name]; node != nil && node.UserTask != nil && node.Job == nil {
				return true
			}
		}
	}
	return false
}

func readComplete(f *fields, subject *node) action {
	s, result := f.selector(subject, sandbox.Work), f.result()
	asTask := completeTask(s, result, f.text(f.get("action")))
	complete := engine.CompleteJob{
		Denied: f.flag(f.get("denied")), DeniedReason: f.text(f.get("reason")),
		Activate: f.adHocActivations(f.get("activate")), Fulfilled: f.flag(f.get("fulfilled")), CancelRemaining: f.flag(f.get("cancelRemaining")),
	}
	corrections := f.fields(f.get("corrections"), "")
	changes := corrections.taskChanges()
	corrections.done("corrections")
	return func(r *run) error {
		if r.isUserTask(s.name) {
			return asTask(r)
		}
		variables, err := r.resultOfJob(s, result)
		if err != nil {
			return err
		}
		return r.onJob(s, func(key engine.Key, _ int) engine.Command {
			complete := complete
			complete.Job, complete.Variables, complete.Corrections = key, variables, changes(r.now)
			return complete
		})
	}
}

func (r *run) resultOfJob(s selector, result result) (engine.Variables, error) {
	if job := r.namedJobs[s.name]; job != nil {
		return r.variablesOf(result, job.Definition, job.ElementID)
	}
	var token api.Token
	if result.isExample {
		token, _ = r.job(s) // onJob reports one that is not there
	}
	return r.variablesOf(result, token.Definition, token.Node.ID)
}

func readFail(f *fields, subject *node) action {
	s, retries, backoff := f.selector(subject, sandbox.Work), f.number(f.get("retries")), f.moment(f.get("backoff"))
	message, variables := f.text(f.get("message")), f.variables(f.get("variables"))
	if kind := f.failureKind(f.get("kind")); kind != "" {
		variables = sandbox.WithFailureKind(variables, kind)
	}
	return func(r *run) error {
		return r.onJob(s, func(key engine.Key, left int) engine.Command {
			return engine.FailJob{
				Job: key, Retries: orElse(retries, left-1), Message: message, Backoff: backoff.from(r.now), Variables: variables,
			}
		})
	}
}

func readThrow(f *fields, subject *node) action {
	s, code, message, variables := f.selector(subject, sandbox.Work), f.text(f.need("code")), f.text(f.get("message")), f.variables(f.get("variables"))
	return func(r *run) error {
		return r.onJob(s, func(key engine.Key, _ int) engine.Command {
			return engine.ThrowError{Job: key, Code: code, Message: message, Variables: variables}
		})
	}
}

func readUpdateJob(f *fields, subject *node) action {
	s, retries, timeout := f.selector(subject, sandbox.Work), f.number(f.get("retries")), f.moment(f.get("timeout"))
	return func(r *run) error {
		return r.onJob(s, func(key engine.Key, _ int) engine.Command {
			update := engine.UpdateJob{Job: key, Retries: retries}
			if timeout != "" {
				update.Timeout = new(timeout.from(r.now))
			}
			return update
		})
	}
}

const defaultLock moment = "PT5M"

func readTake(f *fields, subject *node) action {
	jobType, name, lock := f.name(subject, sandbox.JobType), f.text(f.get("as")), cmp.Or(f.moment(f.get("timeout")), defaultLock)
	worker, most, fetch := cmp.Or(f.text(f.get("worker")), "worker"), max(f.count(f.get("max")), 1), f.texts(f.get("fetch"))
	if name != "" {
		f.jobNames = append(f.jobNames, name)
	}
	expect := f.fields(f.get("expect"), "")
	count, checkJob := orElse(f.number(expect.get("count")), 1), expect.takenJob()
	expect.done("what is expected of a job")
	return func(r *run) error {
		jobs, err := r.engine.ActivateJobs(r.ctx, engine.JobRequest{Type: jobType, Worker: worker, Timeout: lock.from(r.now), Max: most, Fetch: fetch}, 0)
		if err != nil {
			return err
		}
		r.view = view{}
		if len(jobs) != count {
			return fmt.Errorf("expected %s to get %d of the jobs of type %s, but it got %d", worker, count, jobType, len(jobs))
		}
		if count == 0 {
			return nil
		}
		if name != "" {
			r.namedJobs[name] = jobs[0]
		}
		return checkJob(jobs[0], r.now)
	}
}

// takenJob reads what is expected of a job as its worker sees it.
func (f *fields) takenJob() func(*engine.ActivatedJob, time.Time) error {
	checkVariables := f.expectedVariables()
	want := f.pattern("element", "retries", "attempt", "kind", "event", "due", "tags", "action", "changed",
		"assignee", "candidateUsers", "candidateGroups", "dueDate", "followUpDate", "priority")
	f.pairs(f.get("headers"), func(name, value *node) { want = append(want, attribute{"header " + name.text, f.text(value)}) })
	return func(job *engine.ActivatedJob, now time.Time) error {
		got := record{
			{"element", job.ElementID}, {"retries", strconv.Itoa(job.Retries)}, {"attempt", strconv.Itoa(job.Attempt)},
			{"kind", job.Kind.String()}, {"event", string(job.Event)}, {"due", timeText(job.Deadline)}, {"tags", listText(job.Tags)},
		}
		if task := job.Task; task != nil {
			got = append(got, attribute{"action", task.Action}, attribute{"changed", listText(task.Changed)})
			got = append(got, taskAttributes(task.TaskAttributes)...)
		}
		for name, value := range job.Headers {
			got = append(got, attribute{"header " + name, value})
		}
		if want := want.resolved(now); !want.matches(got) {
			return fmt.Errorf("expected the job %s, found %s", want, got.only(want))
		}
		return checkVariables(job.Variables)
	}
}
