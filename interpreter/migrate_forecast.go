package interpreter

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/state"
)

// Forecast is what a migration would meet in one process instance. It would be refused if, and only if, it has Obstacles.
type Forecast struct {
	Obstacles, Caveats []api.Finding
}

// Forecast makes the checks of a Migrate command, and changes nothing. Its error is a *Fault, or one from Env.
func (i *Interpreter) Forecast(s *state.State, command api.Migrate, now int64) (_ Forecast, err error) {
	x := &i.x
	defer x.recoverInto(&err)
	x.begin(s, now, Budget{})
	c, rejection := x.newMigration(command)
	if rejection == nil {
		if unmapped := c.unmapped(); len(unmapped) > 0 {
			return Forecast{Obstacles: unmapped}, nil
		}
		var moves []elementMove
		var completions []completionMove
		if moves, completions, rejection = c.check(x); rejection == nil {
			return Forecast{Caveats: c.caveats(x, moves, completions)}, nil
		}
	}
	// Without the key, the text is the same for all instances that have the obstacle.
	text := strings.Replace(rejection.Message, fmt.Sprint("process instance ", c.Instance), "the instance", 1)
	return Forecast{Obstacles: []api.Finding{{Kind: api.Refused, Text: text}}}, nil
}

// findings has one of each kind for an element, however often that is active.
type findings struct {
	list  []api.Finding
	isSet map[api.Finding]bool
}

// add is given the words that follow the node's name.
func (f *findings) add(kind api.FindingKind, node *bpmn.Node, format string, args ...any) {
	finding := api.Finding{Kind: kind, ElementID: node.ID}
	if f.isSet[finding] {
		return
	}
	if f.isSet == nil {
		f.isSet = map[api.Finding]bool{}
	}
	f.isSet[finding] = true
	finding.Text = quote(node.ID) + " " + fmt.Sprintf(format, args...)
	if name := strings.Join(strings.Fields(node.Name), " "); name != "" {
		finding.Text = fmt.Sprintf("%q (%s) %s", name, node.ID, fmt.Sprintf(format, args...))
	}
	f.list = append(f.list, finding)
}

// unmapped lists all that a person has yet to map, where check stops at the first.
func (c migration) unmapped() []api.Finding {
	var f findings
	for e := range c.instance.Tree() {
		// A compensation handler of an earlier version is in the way, whatever is mapped.
		if e.Instance == c.instance && e.Process == nil && e.Definition == c.instance.Definition && c.Mapping[e.ID] == "" {
			f.add(api.Unmapped, e.Node, "is active, and has no place in version %d", c.target.Version)
		}
	}
	return f.list
}

// caveats lists where the instance would not go on as the target diagram reads.
func (c migration) caveats(x *run, moves []elementMove, completions []completionMove) []api.Finding {
	var f findings
	for _, move := range moves {
		e := move.element
		c.compareWork(x, &f, move)
		if ownsSettings(e) && e.Phase > state.Activating && !slices.EqualFunc(e.Node.Inputs, move.to.Inputs, sameMapping) {
			f.add(api.OldInputs, e.Node, "keeps the inputs that it has, though version %d maps others", c.target.Version)
		}
		for _, b := range e.Subscriptions {
			if from := e.Node.Process.Nodes[b.EventID]; from != nil && !b.Kind.IsLimit() {
				c.compareEvents(&f, b, from, move.kept[b])
			}
		}
	}
	isMoved := map[*state.Completion]bool{}
	for _, move := range completions {
		isMoved[move.completion] = true
	}
	for _, m := range completionsIn(x, moves) {
		if m.Pending && !isMoved[m] {
			f.add(api.OldHandler, x.nodeOf(m.Definition, m.ID), "has completed, and would be undone as in the version that it ran in")
		}
	}
	return f.list
}

// compareWork is about the job, the user task or the called instance that an element waits for.
func (c migration) compareWork(x *run, f *findings, move elementMove) {
	e, from, to := move.element, move.element.Node, move.to
	switch jobType, failure := c.newJobType(x, move); {
	case move.job != nil:
		f.add(api.RenewedJob, from, "gets a job of the type %q in place of %q", jobType, e.Job.Type)
	case jobType != "":
		f.add(api.OldJobType, from, "keeps its job of the type %q, which a worker for %q will not take", e.Job.Type, jobType)
	case failure != nil:
		f.add(api.OldJobType, from, "keeps its job of the type %q; %s", e.Job.Type, failure.Message)
	case (e.Task != nil || e.Job != nil) && from.UserTask != nil && !sameTask(from.UserTask, to.UserTask):
		f.add(api.OldSettings, from, "keeps the settings of its user task, such as who is to do it, though version %d has others", c.target.Version)
	case e.Job != nil && to.Job != nil && !maps.Equal(from.Job.Headers, to.Job.Headers):
		f.add(api.OldSettings, from, "keeps the headers of its job, though version %d has others", c.target.Version)
	case from.Call != nil && e.Role != state.Body && e.FirstChild() != nil && !sameSource(from.Call.ProcessID, to.Call.ProcessID):
		f.add(api.OldSettings, from, "keeps the instance that it has called, though version %d calls another process", c.target.Version)
	}
}

// compareEvents is given the event that a subscription is kept for, or nil.
func (c migration) compareEvents(f *findings, b *state.Subscription, from, to *bpmn.Node) {
	switch {
	case c.Mapping[from.ID] == "":
		f.add(api.ClosedEvent, from, "is not mapped, so its %s is no longer waited for", b.Kind)
	case to == nil:
	case !sameSource(from.Event.Timer, to.Event.Timer):
		f.add(api.OldEvent, from, "keeps its time, though version %d has another", c.target.Version)
	case !sameSource(from.Event.Name, to.Event.Name):
		f.add(api.OldEvent, from, "keeps waiting for the %s %q, though version %d names another", b.Kind, b.Name, c.target.Version)
	case !sameSource(from.Event.CorrelationKey, to.Event.CorrelationKey):
		f.add(api.OldEvent, from, "keeps its correlation key, though version %d has another", c.target.Version)
	}
}

func sameTask(a, b *bpmn.UserTask) bool {
	settings := func(t *bpmn.UserTask) []*expressions.Expression {
		return []*expressions.Expression{t.Assignee, t.CandidateUsers, t.CandidateGroups, t.DueDate, t.FollowUpDate, t.Priority, t.FormID, t.ExternalForm}
	}
	return slices.EqualFunc(settings(a), settings(b), sameSource)
}

func sameMapping(a, b bpmn.Mapping) bool {
	return slices.Equal(a.Target, b.Target) && sameSource(a.Source, b.Source)
}

func sameSource(a, b *expressions.Expression) bool {
	return a == b || a != nil && b != nil && a.Source() == b.Source()
}
