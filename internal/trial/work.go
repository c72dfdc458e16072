package trial

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/connectors"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// actor is the worker, the assignee and the operator of a run.
const actor = "belay run"

// do makes a move.
func (t *trial) do(command engine.Command) error {
	t.moves++
	return unlessGone(t.engine.Begin(t.ctx, command))
}

// once reports whether this is the first time that it is asked about a deed.
func (t *trial) once(token engine.Key, what string) bool {
	again := t.done[deed{token, what}]
	t.done[deed{token, what}] = true
	return !again
}

// work answers the jobs and user tasks that are open, oldest first.
func (t *trial) work() error {
	tokens := t.free()
	slices.SortFunc(tokens, func(a, b api.Token) int { return cmp.Compare(a.Key, b.Key) })
	for _, token := range tokens {
		moves := t.moves
		if err := t.workOn(token); err != nil {
			return fmt.Errorf("%s: %w", label(t.nodeOf(token)), err)
		}
		// One move can change what the others should be, so look again while that is cheap.
		if t.moves > moves && len(tokens) <= manyTokens || t.moves > t.MaxSteps {
			break
		}
	}
	return nil
}

// manyTokens is how many are too many to look at again after each move.
const manyTokens = 100

func (t *trial) workOn(token api.Token) error {
	switch job := token.Job; {
	case job != nil && job.State == api.JobReady:
		return t.answerJob(token)
	case job == nil && token.Task != nil && token.Task.State == api.TaskIsCreated:
		return t.answerTask(token)
	case job == nil && t.nodeOf(token).AdHoc != nil && !token.IsWrapper && token.Children == 0 && token.Incident == nil && t.once(token.Key, "activate"):
		activities := t.chosenActivities(t.nodeOf(token))
		if activities == nil {
			activities = activitiesOf(t.nodeOf(token), func(*bpmn.Node) bool { return true })
		}
		return t.do(engine.ActivateAdHoc{Element: token.Key, Activate: activities})
	}
	return nil
}

func (t *trial) answerJob(token api.Token) error {
	job, s := token.Job, t.subjectOf(token)
	r := t.rules.use(s, flagFail, flagThrow, flagHang, flagIgnore)
	switch {
	case r == nil && t.rules.next(s, flagRespond) != nil:
		answer, err := connectors.Answer(t.ctx, t.engine, job.Key, t.rules.inTurn(s, flagRespond).response)
		if err != nil {
			return unlessGone(err)
		}
		return t.do(answer)
	case r == nil:
		result := engine.CompleteJob{Job: job.Key, Variables: t.rules.result(s)}
		if job.Kind == api.AdHocJob && t.once(token.Key, "activate") {
			result.Activate = t.chosenActivities(t.nodeOf(token))
		}
		result.Fulfilled = job.Kind == api.AdHocJob && result.Activate == nil
		return t.do(result)
	case r.flag == flagThrow:
		return t.do(engine.ThrowError{Job: job.Key, Code: r.argument})
	case r.flag == flagIgnore:
		return nil
	}
	if err := t.take(job); err != nil || r.flag == flagHang {
		return err
	}
	failure := engine.FailJob{Job: job.Key, Retries: job.Retries - 1, Message: "failed on purpose"}
	if r.kind != "" {
		failure.Variables = sandbox.WithFailureKind(nil, r.kind)
	}
	return t.do(failure)
}

// forever is a lock that outlasts the run, so that only the diagram's own limits end it.
const forever = 200 * 365 * 24 * time.Hour

// take locks one job. Workers cannot ask for a certain one, so it hands back the others.
func (t *trial) take(job *api.TokenJob) error {
	t.moves++
	request := engine.JobRequest{Type: job.Type, Worker: cmp.Or(job.ReservedFor, actor), Timeout: forever, Max: 1}
	var others []*engine.ActivatedJob
	defer func() { t.engine.ReleaseJobs(others...) }()
	for {
		taken, err := t.engine.ActivateJobs(t.ctx, request, 0)
		if len(taken) == 0 {
			return err
		}
		if taken[0].Key == job.Key {
			t.hung[job.Key] = taken[0].Deadline
			if t.hung[job.Key].Sub(t.now) == forever {
				delete(t.hung, job.Key)
			}
			return nil
		}
		others = append(others, taken...)
	}
}

func (t *trial) answerTask(token api.Token) error {
	task, s := token.Task, t.subjectOf(token)
	r := t.rules.use(s, flagHang, flagIgnore)
	switch {
	case r == nil:
		return t.do(engine.CompleteTask{Task: task.Key, Variables: t.rules.result(s)})
	case r.flag == flagIgnore || task.Started:
		return nil
	case task.Assignee == "":
		return t.do(engine.AssignTask{Task: task.Key, Assignee: actor})
	}
	return t.do(engine.StartTask{Task: task.Key})
}

func (t *trial) chosenActivities(adHoc *bpmn.Node) []api.AdHocActivation {
	return activitiesOf(adHoc, func(node *bpmn.Node) bool { return t.rules.use(subject{node: node}, flagChoose) != nil })
}

// activitiesOf lists the wanted ones of the elements at which a path in an ad-hoc subprocess can begin.
func activitiesOf(adHoc *bpmn.Node, wanted func(*bpmn.Node) bool) (activities []api.AdHocActivation) {
	for _, node := range adHoc.Children {
		if len(node.Incoming) == 0 && node.AttachedTo == nil && node.Kind != bpmn.EventSubprocess && !node.ForCompensation && wanted(node) {
			activities = append(activities, api.AdHocActivation{ElementID: node.ID})
		}
	}
	return activities
}

// disturb reports a failure, or applies an intervention whose moment has come:
// its element has an incident, or nothing is planned that could cause one.
func (t *trial) disturb() error {
	for _, token := range t.tokens {
		s := t.subjectOf(token)
		if token.IsWrapper && token.Incident == nil {
			continue
		}
		if r := t.rules.use(s, flagReport); r != nil {
			return t.apply(r, engine.ReportFailure{Element: token.Key, Kind: r.kind, Message: "reported on purpose", Actor: actor})
		}
		r := t.rules.next(s, flagIntervene)
		if r == nil {
			continue
		}
		waits := r.action == api.ActionRetry || r.action == api.ActionResume || token.Children > 0 || token.Node.Kind == bpmn.ProcessScope ||
			t.rules.next(s, flagFail, flagThrow, flagRespond, flagHang, flagIgnore) != nil
		if token.Incident != nil || !waits {
			return t.intervene(r, token)
		}
	}
	return nil
}

// interveneAtLast applies an intervention once nothing else can move.
func (t *trial) interveneAtLast() error {
	for _, token := range t.tokens {
		if r := t.rules.next(t.subjectOf(token), flagIntervene); r != nil && (r.action != api.ActionRetry || token.Incident != nil) {
			return t.intervene(r, token)
		}
	}
	return nil
}

func (t *trial) intervene(r *rule, token api.Token) error {
	r.used++
	switch {
	case r.action == api.ActionRetry:
		return t.apply(r, engine.RetryIncident{Incident: token.Incident.Key, Actor: actor})
	case r.action == api.ActionResume || token.Node.Kind == bpmn.ProcessScope && slices.Contains(api.InstanceActions, r.action):
		return t.apply(r, engine.InterveneInstance{Instance: token.Instance, Action: r.action, Actor: actor})
	}
	intervention := engine.Intervene{Element: token.Key, Action: r.action, Actor: actor}
	switch r.action {
	case bpmn.ActionThrow:
		intervention.ErrorCode = r.argument
	case bpmn.ActionComplete:
		intervention.Variables = t.rules.result(t.subjectOf(token))
	default:
		intervention.Assignee = r.argument
	}
	return t.apply(r, intervention)
}

// apply makes a move that a rule asks for. If the engine refuses it, the run says so and goes on.
func (t *trial) apply(r *rule, command engine.Command) error {
	err := t.do(command)
	if code := engine.CodeOf(err); code == engine.InvalidState || code == engine.InvalidArgument {
		t.refusals = append(t.refusals, fmt.Sprintf("%s was refused: %v", r, err))
		return nil
	}
	return err
}
