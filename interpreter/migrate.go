package interpreter

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

// elementMove is the checked plan for migrating one element.
type elementMove struct {
	element *state.Element
	to      *bpmn.Node
	// kept gives the new event of each subscription that stays open.
	kept   map[*state.Subscription]*bpmn.Node
	opened []*state.Subscription
	// task takes the place of the job of a user task that Belay manages from now on.
	task *state.UserTask
	// job takes the place of one whose type the target does not have.
	job *state.Job
	// headers is nil unless a job that stays needs headers of its own.
	headers []string
}

// migration is a Migrate command whose instance and definition have been found, and whose Mapping is complete.
type migration struct {
	api.Migrate
	instance *state.Element
	target   *Definition
}

// mostMappings are decoded and sorted in a few milliseconds, as a batch does at each step.
const mostMappings = 20_000

// CheckMigration refuses a command that no instance would take.
func CheckMigration(c api.Migrate) *Rejection {
	if len(c.Mapping) > mostMappings {
		return reject(api.InvalidArgument, "the mapping has %d instructions, but the limit is %d; an automatic one needs none for ids that stay", len(c.Mapping), mostMappings)
	}
	return nil
}

func (x *run) newMigration(command api.Migrate) (c migration, rejection *Rejection) {
	if rejection = CheckMigration(command); rejection != nil {
		return c, rejection
	}
	c = migration{Migrate: command, target: must(x.Catalog.FindProcessByKey(command.Definition))}
	if c.target == nil {
		return c, reject(api.NotFound, "no process definition has the key %d", c.Definition)
	}
	if c.instance, rejection = x.liveInstance(c.Instance); rejection != nil {
		return c, rejection
	}
	if c.Automatic {
		// Two batches may have chosen it, and a mapping that is applied twice could move it twice.
		if c.instance.Definition == c.target.Key {
			return c, reject(api.InvalidState, "process instance %d already runs version %d", c.Instance, c.target.Version)
		}
		c.Mapping = AutomaticMapping(c.instance.Node.Process, c.target.Process, c.Mapping)
	}
	return c, nil
}

// check plans the whole migration, and changes nothing.
func (c migration) check(x *run) (moves []elementMove, completions []completionMove, rejection *Rejection) {
	if x.state.NextTurn() != nil || x.state.Root().Process.Undoing {
		return nil, nil, reject(api.InvalidState, "process instance %d is in the middle of a step or of being compensated; try again when it waits", c.Instance)
	}
	if rejection := c.checkMapping(c.instance.Node.Process); rejection != nil {
		return nil, nil, rejection
	}
	var added growth
	for e := range c.instance.Tree() {
		if e.Instance != c.instance {
			continue
		}
		move, rejection := c.plan(x, e)
		if rejection == nil {
			rejection = added.afford(x, move)
		}
		if rejection != nil {
			return nil, nil, rejection
		}
		moves = append(moves, move)
	}
	completions, rejection = c.planCompletions(x, c.instance, moves)
	return moves, completions, rejection
}

func (x *run) onMigrate(command api.Migrate) *Rejection {
	c, rejection := x.newMigration(command)
	if rejection != nil {
		return rejection
	}
	moves, completions, rejection := c.check(x)
	if rejection != nil {
		return rejection
	}
	instance := c.instance
	x.note(instance, &state.Note{Action: api.ActionMigrate, Actor: x.actor(c.Actor),
		Target: fmt.Sprintf("%s version %d", c.target.Process.ID, c.target.Version)})
	if process := instance.Process; process.StartKey != "" {
		if process.StartedAs = StartedAsAfter(process, c.target); process.StartedAs == "" {
			process.StartKey = ""
		}
	}
	for _, move := range moves {
		c.apply(x, move)
	}
	for _, move := range completions {
		move.completion.Definition, move.completion.ID = c.target.Key, move.to.ID
		x.writer.Record(state.CompletionChanged, move.completion)
	}
	return nil
}

// StartedAsAfter names the process of which a message-started instance is, once
// migrated, the one instance for its correlation key. It is "" if no message starts the target.
func StartedAsAfter(instance *state.Process, target *Definition) string {
	startsByMessage := func(n *bpmn.Node) bool { return n.Kind == bpmn.StartEvent && n.Event.Type == bpmn.MessageEvent }
	if p := target.Process; p.ID == instance.StartedAs || slices.ContainsFunc(p.Root.Children, startsByMessage) {
		return p.ID
	}
	return ""
}

func (c migration) checkMapping(source *bpmn.Process) *Rejection {
	target := c.target.Process
	for _, from := range slices.Sorted(maps.Keys(c.Mapping)) {
		if source.Nodes[from] == nil && source.Flows[from] == nil {
			return reject(api.InvalidArgument, "the mapping names %q, which the instance's process %q does not have", from, source.ID)
		}
		if to := c.Mapping[from]; target.Nodes[to] == nil && target.Flows[to] == nil {
			return reject(api.InvalidArgument, "the mapping names %q, which version %d of %q does not have", to, c.target.Version, target.ID)
		}
	}
	return nil
}

func (c migration) nodeFor(e *state.Element) *bpmn.Node {
	if e.Process != nil {
		return c.target.Process.Root
	}
	return c.target.Process.Nodes[c.Mapping[e.ID]]
}

// flowFor is the flow on which a token waits after the migration; it may keep its id unmapped.
func (c migration) flowFor(id string) *bpmn.Flow {
	return c.target.Process.Flows[cmp.Or(c.Mapping[id], id)]
}

func (c migration) plan(x *run, e *state.Element) (elementMove, *Rejection) {
	move := elementMove{element: e, to: c.nodeFor(e)}
	reason := c.whyNot(e, move.to)
	if reason == "" {
		reason = c.planEvents(x, &move)
	}
	if reason == "" && e.Job != nil && becomesManaged(e.Node, move.to) {
		reason = c.planTask(x, &move)
	}
	if reason == "" && c.RenewJobs {
		reason = c.planRenewal(x, &move)
	}
	if reason != "" {
		return move, reject(api.InvalidState, "cannot migrate the active element %q: %s", e.ID, reason)
	}
	if e.Job != nil && move.task == nil && move.job == nil {
		move.headers = keptHeaders(e.Job, move.to.Job)
	}
	return move, nil
}

// keptHeaders lets a job keep the headers that go with its type, whatever the target's are.
func keptHeaders(job *state.Job, to *bpmn.Job) (pairs []string) {
	if maps.Equal(jobSpec(job).Headers, to.Headers) {
		return nil
	}
	headers := map[string]string{}
	for name := range to.Headers {
		headers[name] = ""
	}
	maps.Copy(headers, JobHeaders(job))
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		pairs = append(pairs, name, headers[name])
	}
	return pairs
}

// becomesManaged reports whether a user task goes from a job worker to Belay.
func becomesManaged(from, to *bpmn.Node) bool {
	return from.UserTask != nil && from.Job != nil && to.Job == nil
}

// planTask evaluates the target's settings. Who is to do the task, and by when, stays as the worker was told.
func (c migration) planTask(x *run, move *elementMove) string {
	var failure *state.Failure
	if move.task, failure = x.planUserTask(c.moved(*move)); failure != nil {
		return failure.Message
	}
	takeFromHeaders(move.task, JobHeaders(move.element.Job))
	return ""
}

// moved is a copy of an element in its new place, on which the target's settings can be evaluated.
func (c migration) moved(move elementMove) *state.Element {
	moved := *move.element
	moved.Definition, moved.Node = c.target.Key, move.to
	return &moved
}

// newJobType is the type that the target has for an element's job, or "" if it is the job's own.
func (c migration) newJobType(x *run, move elementMove) (string, *state.Failure) {
	job, from, to := move.element.Job, move.element.Node.Job, move.to.Job
	if job == nil || to == nil {
		return "", nil
	}
	// That the variables of an unchanged expression have changed is no concern of a migration.
	if _, isLiteral := to.Type.Literal(); !isLiteral && to.Type.Source() == from.Type.Source() {
		return "", nil
	}
	jobType, failure := x.name(c.moved(move), to.Type, "the job type")
	if failure != nil || jobType == job.Type {
		return "", failure
	}
	return jobType, nil
}

func (c migration) planRenewal(x *run, move *elementMove) string {
	jobType, failure := c.newJobType(x, *move)
	if jobType != "" {
		if move.element.Job.State == api.JobLocked {
			return "a worker has its job, and a new one would have the work done twice; try again when the worker has answered"
		}
		move.job, failure = x.elementJob(c.moved(*move))
	}
	if failure != nil {
		return failure.Message
	}
	return ""
}

func (c migration) whyNot(e *state.Element, to *bpmn.Node) string {
	from := e.Node
	switch {
	case to == nil:
		return "the mapping does not say where it goes"
	case e.Phase == state.Held || !e.Going() || e.Job != nil && e.Job.Event != "":
		return "it is being interrupted or waits for a listener"
	case e.Undoes != 0 || undoes(e) && e.Fulfilled:
		return "it is part of a compensation that is under way"
	case !AreAlike(from, to):
		return fmt.Sprintf("%q is another kind of element", to.ID)
	case e.Phase == state.Waiting && (to.Job == nil) != (from.Job == nil) && !becomesManaged(from, to):
		return fmt.Sprintf("only one of it and %q is done by a job worker", to.ID)
	case !sameLoop(from.Loop, to.Loop):
		return fmt.Sprintf("%q does not repeat in the same way, with the same input element and output collection", to.ID)
	case (e.Role == state.Plain || e.Role == state.Body) && e.Process == nil && to.Parent != c.nodeFor(e.Scope):
		return fmt.Sprintf("%q is in another scope", to.ID)
	case from.Kind == bpmn.EventBasedGateway && e.Trigger != "":
		return "it has caught its event and is leaving"
	}
	return c.whyNotTokens(e, to)
}

func (c migration) whyNotTokens(e *state.Element, to *bpmn.Node) string {
	taken := map[*bpmn.Flow]string{}
	for _, id := range slices.Sorted(maps.Keys(e.Tokens())) {
		flow := c.flowFor(id)
		if flow == nil || flow.Target.Parent != to || flow.Target.Kind != e.Node.Process.Flows[id].Target.Kind {
			return fmt.Sprintf("a token waits on the flow %q; map it to a flow into a join of the same kind", id)
		}
		if other := taken[flow]; other != "" {
			return fmt.Sprintf("tokens wait on the flows %q and %q, which would both become %q; map each to a flow of its own", other, id, flow.ID)
		}
		taken[flow] = id
	}
	return ""
}

func sameLoop(a, b *bpmn.Loop) bool {
	if a == nil || b == nil {
		return a == b
	}
	return a.Sequential == b.Sequential && (a.InputCollection == nil) == (b.InputCollection == nil) &&
		a.InputElement == b.InputElement && a.OutputCollection == b.OutputCollection
}

func (c migration) apply(x *run, move elementMove) {
	e := move.element
	x.closeWhere(e, func(b *state.Subscription) bool { return !b.Kind.IsLimit() && move.kept[b] == nil })
	if move.job != nil {
		move.job.Unsure = mayHaveWorked(e)
	}
	if move.task != nil || move.job != nil {
		x.withdrawJob(e)
	} else if move.headers != nil {
		e.Job.Headers = move.headers
		x.writer.Record(state.JobUpdated, e.Job)
	}
	e.HasOlderTask = e.Task != nil
	e.Definition, e.ID, e.Node, e.Trigger = c.target.Key, move.to.ID, move.to, c.Mapping[e.Trigger]
	x.recordElement(state.ElementMigrated, e)
	for _, b := range e.Subscriptions {
		if event := move.kept[b]; event != nil {
			b.EventID = event.ID
			if event.Event.TimerType != bpmn.TimerCycle {
				b.Left = 0 // the target has no interval to go on with
			}
			x.recordSubscription(state.SubscriptionUpdated, b)
		}
	}
	x.subscribe(e, move.opened)
	c.moveTokens(x, e)
	if move.job != nil {
		x.createJob(e, move.job)
	}
	if move.task != nil {
		// The task is not new to people, so its listeners are not told of it.
		for x.createUserTask(e, move.task); move.task.Proposed != nil; {
			x.finishTaskChange(move.task)
		}
	}
	if e.Node.AdHoc != nil && e.Local(adHocElements) != nil && ownsSettings(e) {
		x.setLocal(e, adHocElements, must(expressions.ToJSON(describeActivatable(e.Node))))
	}
}

// withdrawJob cancels an element's job, with the incident that is about it.
func (x *run) withdrawJob(e *state.Element) {
	if e.Incident != nil && !e.Incident.Suspends && !e.Incident.Running {
		x.closeIncident(e)
	}
	x.cancelJob(e)
}

func (c migration) moveTokens(x *run, scope *state.Element) {
	var flows []*bpmn.Flow
	for _, id := range slices.Sorted(maps.Keys(scope.Tokens())) {
		for range scope.Tokens()[id] {
			flows = append(flows, c.flowFor(id))
		}
	}
	x.discardTokens(scope)
	for _, flow := range flows {
		x.take(scope, flow)
		x.schedule(scope)
	}
}
