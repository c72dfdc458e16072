package search

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/sqldb"
	"github.com/belay-bpmn/belay/internal/state"
)

// MaxValueBytes is how much of a variable's JSON a search shows and compares.
const MaxValueBytes = 8191

// The stored states of instances and elements. Those of other rows have the same first two.
const (
	active = iota
	completed
	terminated
)

// The names of the stored states, by number. Add new ones at the end.
var (
	elementStates      = []string{"ACTIVE", "COMPLETED", "TERMINATED"}
	incidentStates     = []string{"ACTIVE", "RESOLVED"}
	subscriptionStates = []string{"CREATED", "CORRELATED", "DELETED"}
	jobStates          = []string{"CREATED", "COMPLETED", "CANCELED", "FAILED", "ERROR_THROWN", "TIMED_OUT", "RETRIES_UPDATED"}
	taskStates         = []string{"CREATED", "COMPLETED", "CANCELED", "CREATING", "ASSIGNING", "UPDATING", "COMPLETING", "CANCELING"}
)

// jobIntents gives the record that leads to each of jobStates.
var jobIntents = []state.Intent{
	state.JobCreated, state.JobCompleted, state.JobCanceled, state.JobFailed, state.JobErrorThrown, state.JobTimedOut, state.JobRetriesUpdated,
}

func isNear(key, owner state.Key) bool { return key < owner+state.BlockSize }

func stateOf(e *state.Element) int64 {
	switch e.Phase {
	case state.Completed:
		return completed
	case state.Terminated:
		return terminated
	}
	return active
}

func (w *Writer) addElement(e *state.Element, was state.Place) {
	if !e.Entered {
		return
	}
	node, stored, isNew := nodeOf(e), stateOf(e), was.Definition == 0
	isFar := !isNear(e.Key, e.Instance.Key)
	w.tally.add(e.Definition, node, stored, 1)
	if isFar {
		w.tally.add(e.Instance.Key, node, stored, 1)
	}
	if !isNew {
		before := nodeAt(was, e)
		w.tally.add(was.Definition, before, active, -1)
		if isFar {
			w.tally.add(e.Instance.Key, before, active, -1)
		}
	}
	if e.Process != nil {
		w.addInstance(e, was)
		return
	}
	var via any
	if e.Via != "" {
		flow := nodeKey(e.Definition, e.Via, asFlow)
		via = flow
		if isFar && isNew {
			w.tally.add(e.Instance.Key, flow, completed, 1)
		}
	}
	if isNew && stored == completed {
		w.elements.plain.Add(int64(e.Key), int64(e.Instance.Key), int64(e.ScopeKey), node, via, e.StartedAt, e.EndedAt)
	} else {
		w.elements.full.Add(int64(e.Key), int64(e.Instance.Key), int64(e.ScopeKey), node, via, e.StartedAt, when(e.Ended(), e.EndedAt), stored)
	}
}

func (w *Writer) addInstance(e *state.Element, was state.Place) {
	p, isNew := e.Process, was.Definition == 0
	if isNew && e.Phase == state.Completed && e.Scope == nil && len(p.Tags) == 0 && p.BusinessID == "" {
		w.instances.plain.Add(int64(e.Key), int64(e.Definition), e.StartedAt, e.EndedAt)
		return
	}
	ended, suspended := when(e.Ended(), e.EndedAt), sqldb.Flag(p.Suspended && !e.Ended())
	if was.Definition == e.Definition {
		w.instanceStates.Add(ended, stateOf(e), suspended, int64(e.Key))
		return
	}
	var root, parent state.Key
	if e.Scope != nil {
		root, parent = w.rootAbove(e), e.Scope.Instance.Key
	}
	w.instances.full.Add(int64(e.Key), int64(e.Definition), e.StartedAt, ended, stateOf(e), suspended,
		nonZero(root), nonZero(parent), nonZero(e.ScopeKey),
		textList(p.Tags), nonEmpty(p.BusinessID), when(p.BusinessID != "", hash(0, p.BusinessID)))
}

// rootAbove climbs once for all the changes of a root, since calls may be nested deeply.
func (w *Writer) rootAbove(instance *state.Element) state.Key {
	if w.root == 0 {
		for instance.Scope != nil {
			instance = instance.Scope.Instance
		}
		w.root = instance.Key
	}
	return w.root
}

func (w *Writer) addVariable(v *state.Variable, isNew bool) {
	if v.Hidden {
		return
	}
	value, isCut := string(v.Prefix(MaxValueBytes)), v.Size() > MaxValueBytes
	if isNew && !isCut {
		w.variables.plain.Add(int64(v.Key), int64(v.Element.Instance.Key), int64(v.ElementKey), v.Name, value)
		return
	}
	if isCut {
		value = strings.ToValidUTF8(value, "") // the cut may have split a character
	}
	w.variables.full.Add(int64(v.Key), int64(v.Element.Instance.Key), int64(v.ElementKey), v.Name, value, when(isCut, int64(v.Size())))
}

func (w *Writer) addJob(j *state.Job, isNew bool) {
	e := j.Element
	row := append(make([]any, 0, 20), int64(j.Key), int64(e.Instance.Key), int64(j.ElementKey), nodeOf(e),
		j.Type, j.Worker, int64(j.Retries), j.CreatedAt, j.UpdatedAt)
	if isNew && j.Last == state.JobCompleted && j.Kind == api.ElementJob && len(j.Headers) == 0 && j.ErrorCode == "" && j.ErrorMessage == "" {
		w.jobs.plain.Add(row...)
		return
	}
	w.jobs.full.Add(append(row, int64(max(0, slices.Index(jobIntents, j.Last))), sqldb.Flag(j.State == api.JobEnded), int64(j.Kind),
		nonEmpty(j.Event), when(j.State == api.JobLocked, j.Due), textList(j.Headers), nonEmpty(j.ErrorCode), nonEmpty(j.ErrorMessage),
		when(j.Kind == api.TaskListenerJob, sqldb.Flag(j.Denied)), nonEmpty(j.DeniedReason))...)
}

func (w *Writer) addToken(t *state.Token, isNew bool) {
	instance, flow := t.Element.Instance.Key, nodeKey(t.Element.Definition, t.FlowID, asFlow)
	switch {
	case !isNew:
	case isNear(t.Key, instance):
		w.tokens.Add(int64(t.Key), int64(instance), flow)
	default:
		w.tally.add(instance, flow, completed, 1)
	}
}

func (w *Writer) addIncident(i *state.Incident, isNew bool) {
	e := i.Element
	w.incidents.Add(int64(i.Key), int64(e.Instance.Key), int64(e.Key), nodeOf(e), sqldb.Flag(i.Resolved), string(i.Type), string(i.Kind),
		nonEmpty(i.Code), i.Message, nonZero(i.JobKey), nonEmpty(i.JobType), i.CreatedAt, when(i.Resolved, i.ResolvedAt))
	for isDirect := true; e != nil && isNew != i.Resolved; e, isDirect = e.Scope, e.Process != nil {
		if isNew {
			w.blocked.Add(int64(e.Key), int64(i.Key), int64(e.Instance.Key), sqldb.Flag(isDirect))
		} else {
			w.unblocked.Add(int64(e.Key), int64(i.Key))
		}
	}
}

func (w *Writer) addTask(t *state.UserTask) {
	w.tasks.Add(int64(t.Key), int64(t.Element.Instance.Key), int64(t.ElementKey), nodeOf(t.Element),
		int64(slices.Index(taskStates, string(t.State))), sqldb.Flag(t.Started), nonEmpty(t.Assignee),
		textList(t.CandidateUsers), textList(t.CandidateGroups), int64(t.Priority), nonZero(t.DueDate), nonZero(t.FollowUpDate),
		nonZero(t.FormKey), nonEmpty(t.ExternalForm), t.CreatedAt, when(t.Ended(), t.EndedAt))
}

func subscriptionRow(b *state.Subscription, last int64) []any {
	return []any{
		int64(b.Key), int64(b.Element.Instance.Key), int64(b.ElementKey), nodeKey(b.Element.Definition, b.EventID, asElement),
		b.Name, b.CorrelationKey, b.UpdatedAt, last,
	}
}

func (w *Writer) addSubscription(b *state.Subscription) {
	if b.Kind == api.ForMessage {
		w.subscriptions.Add(subscriptionRow(b, subscriptionState(b))...)
	}
}

func subscriptionState(b *state.Subscription) int64 {
	switch {
	case !b.Closed:
		return active
	case b.Triggered:
		return completed
	}
	return terminated
}

func (w *Writer) addCorrelation(c *state.Correlation) {
	w.correlations.Add(subscriptionRow(&c.Subscription, int64(c.MessageKey))...)
}

func (w *Writer) addEvaluation(v *state.Evaluation) {
	w.evaluations.Add(int64(v.Key), int64(v.Element.Instance.Key), int64(v.ElementKey), nodeOf(v.Element),
		int64(v.DecisionKey), string(v.Result), nonEmpty(v.Error), v.At)
}

// when is the number, or NULL.
func when(isSet bool, n int64) any {
	if !isSet {
		return nil
	}
	return n
}

func nonZero[T ~int64](n T) any { return when(n != 0, int64(n)) }

func nonEmpty[T ~string](text T) any {
	if text == "" {
		return nil
	}
	return string(text)
}

// textList is a JSON list that both databases can take apart, or NULL.
func textList(texts []string) any {
	if len(texts) == 0 {
		return nil
	}
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = strings.ReplaceAll(text, "\x00", "\uFFFD")
	}
	return encode(texts)
}

// encode is for lists and maps of text, which always have a JSON form.
func encode(value any) string {
	text, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	return string(text)
}
