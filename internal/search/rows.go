package search

import (
	"cmp"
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

func isWithinBlock(key, owner state.Key) bool { return key < owner+state.BlockSize }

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
	isBeyondBlock := !isWithinBlock(e.Key, e.Instance.Key)
	w.tally.add(e.Definition, node, stored, 1)
	if isBeyondBlock {
		w.tally.add(e.Instance.Key, node, stored, 1)
	}
	if !isNew {
		before := nodeAt(was, e)
		w.tally.add(was.Definition, before, active, -1)
		if isBeyondBlock {
			w.tally.add(e.Instance.Key, before, active, -1)
		}
	}
	if e.Process != nil {
		w.addInstance(e, was)
		return
	}
	if w.packer.holds(e) {
		return
	}
	via := viaOf(e)
	if e.Via != "" && isBeyondBlock && isNew {
		w.tally.add(e.Instance.Key, via, completed, 1)
	}
	r := w.row.key("key", e.Key).key("instance", e.Instance.Key).key("scope", e.ScopeKey).number("node", node)
	r.number("via", via).onlyIf(e.Via != "").number("started", e.StartedAt).number("ended", e.EndedAt).onlyIf(e.Ended())
	if isNew && stored == completed {
		r.addTo(w.elements.plain)
	} else {
		r.number("state", stored).addTo(w.elements.full)
	}
}

func (w *Writer) addInstance(e *state.Element, was state.Place) {
	p, isNew := e.Process, was.Definition == 0
	r := &w.row
	if was.Definition == e.Definition {
		r.instanceEnd(e).instanceState(e).key("key", e.Key).addTo(w.instanceStates)
		return
	}
	r.key("key", e.Key).key("definition", e.Definition).number("started", e.StartedAt).instanceEnd(e)
	if isNew && e.Phase == state.Completed && e.Scope == nil && len(p.Tags) == 0 && p.BusinessID == "" {
		r.addTo(w.instances.plain)
		return
	}
	var root, parent state.Key
	if e.Scope != nil {
		root, parent = w.rootAbove(e), e.Scope.Instance.Key
	}
	r.instanceState(e).key("root", root).orNull().key("parent", parent).orNull().key("caller", e.ScopeKey).orNull().list("tags", p.Tags)
	r.text("business_id", p.BusinessID).orNull().number("business_hash", hash(0, p.BusinessID)).onlyIf(p.BusinessID != "").addTo(w.instances.full)
}

func (r *row) instanceEnd(e *state.Element) *row {
	r.number("ended", e.EndedAt).onlyIf(e.Ended())
	return r.number("outcome", nodeKey(e.Definition, e.Process.Outcome, asElement)).onlyIf(e.Ended() && e.Process.Outcome != "")
}

func (r *row) instanceState(e *state.Element) *row {
	isSuspended := e.Process.Suspended && !e.Ended()
	return r.number("state", stateOf(e)).flag("suspended", isSuspended).number("suspended_at", e.Process.SuspendedAt).onlyIf(isSuspended)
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
	if v.Hidden || w.packer.holds(v) {
		return
	}
	value, fingerprint := ValueColumns(startOf(v))
	isCut := v.Size() > MaxValueBytes
	r := w.row.key("key", v.Key).key("instance", v.Element.Instance.Key).key("scope", v.ElementKey).text("name", v.Name).text("value", value)
	isChosen := slices.Contains(w.chosen, v.Name)
	if isNew && !isCut && fingerprint == "" && !isChosen {
		r.addTo(w.variables.plain)
		return
	}
	r.text("fingerprint", fingerprint).orNull().number("size", int64(v.Size())).onlyIf(isCut)
	if r.number("version", w.version).onlyIf(isCut); isChosen {
		r.number("value_hash", valueHash(v.Name, cmp.Or(fingerprint, value))).addTo(w.chosenVariables)
	} else {
		r.addTo(w.variables.full)
	}
}

// startOf is as much of a variable's JSON as searches know.
func startOf(v *state.Variable) string {
	if v.Size() > MaxValueBytes {
		return StartOf(v.Prefix)
	}
	return string(v.JSON())
}

// StartOf is startOf for a long value, of which prefix gives the first bytes.
func StartOf(prefix func(bytes int) []byte) string {
	start := string(prefix(MaxValueBytes))
	if Unescaped(start) != start {
		// Format 1 kept needless escapes, which make text up to six times as long.
		start = Unescaped(string(prefix(6 * MaxValueBytes)))
	}
	return strings.ToValidUTF8(start[:min(len(start), MaxValueBytes)], "") // the cut may have split a character
}

// place adds the columns that say where something is.
func (r *row) place(e *state.Element, node int64) *row {
	return r.key("instance", e.Instance.Key).key("element", e.Key).number("node", node)
}

func jobStateOf(j *state.Job) int64 { return int64(max(0, slices.Index(jobIntents, j.Last))) }

func isPlainJob(j *state.Job) bool {
	return j.Last == state.JobCompleted && j.Kind == api.ElementJob && len(j.Headers) == 0 && j.ErrorCode == "" && j.ErrorMessage == ""
}

func (w *Writer) addJob(j *state.Job, isNew bool) {
	if w.packer.holds(j) {
		return
	}
	r := w.row.key("key", j.Key).place(j.Element, nodeOf(j.Element)).text("type", j.Type).text("worker", j.Worker)
	r.number("retries", int64(j.Retries)).number("created", j.CreatedAt).number("updated", j.UpdatedAt)
	if isNew && isPlainJob(j) {
		r.addTo(w.jobs.plain)
		return
	}
	r.number("state", jobStateOf(j)).flag("ended", j.State == api.JobEnded).number("kind", int64(j.Kind)).text("event", string(j.Event)).orNull()
	r.number("deadline", j.Due).onlyIf(j.State == api.JobLocked).list("headers", j.Headers)
	r.text("error_code", j.ErrorCode).orNull().text("error_message", j.ErrorMessage).orNull()
	r.flag("denied", j.Denied).onlyIf(j.Kind == api.TaskListenerJob).text("denied_reason", j.DeniedReason).orNull().addTo(w.jobs.full)
}

func (w *Writer) addToken(t *state.Token, isNew bool) {
	instance, flow := t.Element.Instance.Key, nodeKey(t.Element.Definition, t.FlowID, asFlow)
	switch {
	case !isNew:
	case isWithinBlock(t.Key, instance):
		w.row.key("key", t.Key).key("instance", instance).number("via", flow).addTo(w.tokens)
	default:
		w.tally.add(instance, flow, completed, 1)
	}
}

func (w *Writer) addIncident(i *state.Incident, isNew bool) {
	e := i.Element
	r := w.row.key("key", i.Key).place(e, nodeOf(e)).flag("state", i.Resolved).text("type", string(i.Type)).text("kind", string(i.Kind))
	r.text("code", i.Code).orNull().text("message", i.Message).key("job", i.JobKey).orNull().text("job_type", i.JobType).orNull()
	r.text("cause", api.CauseOf(i.Message)).number("message_hash", int64(api.ErrorHash(i.Message)))
	r.number("created", i.CreatedAt).number("resolved", i.ResolvedAt).onlyIf(i.Resolved).addTo(w.incidents)
	for isDirect := true; e != nil && isNew != i.Resolved; e, isDirect = e.Scope, e.Process != nil {
		if r.key("element", e.Key).key("incident", i.Key); isNew {
			r.key("instance", e.Instance.Key).flag("direct", isDirect).addTo(w.blocked)
		} else {
			r.addTo(w.unblocked)
		}
	}
}

func taskStateOf(t *state.UserTask) int64 { return int64(slices.Index(taskStates, string(t.State))) }

func (w *Writer) addTask(t *state.UserTask) {
	r := w.row.key("key", t.Key).place(t.Element, nodeOf(t.Element)).number("state", taskStateOf(t)).flag("started", t.Started)
	r.text("assignee", t.Assignee).orNull().list("candidate_users", t.CandidateUsers).list("candidate_groups", t.CandidateGroups)
	r.number("priority", int64(t.Priority)).number("due", t.DueDate).orNull().number("follow_up", t.FollowUpDate).orNull()
	r.key("form", t.FormKey).orNull().text("external_form", t.ExternalForm).orNull()
	r.number("created", t.CreatedAt).number("ended", t.EndedAt).onlyIf(t.Ended()).addTo(w.tasks)
}

func (r *row) awaited(b *state.Subscription) *row {
	return r.place(b.Element, nodeKey(b.Element.Definition, b.EventID, asElement)).text("name", b.Name).text("correlation_key", b.CorrelationKey)
}

func (w *Writer) addSubscription(b *state.Subscription) {
	if b.Kind == api.ForMessage {
		w.row.key("key", b.Key).awaited(b).number("updated", b.UpdatedAt).number("state", subscriptionState(b)).addTo(w.subscriptions)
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
	w.row.key("subscription", c.Key).awaited(&c.Subscription).number("correlated", c.UpdatedAt).key("message", c.MessageKey).addTo(w.correlations)
}

func (w *Writer) addEvaluation(v *state.Evaluation) {
	r := w.row.key("key", v.Key).place(v.Element, nodeOf(v.Element)).key("decision", v.DecisionKey)
	r.text("report", string(v.Result)).text("failure", v.Error).orNull().number("evaluated", v.At).addTo(w.evaluations)
}

// list adds a JSON list that both databases can take apart, or NULL.
func (r *row) list(name string, texts []string) *row {
	if len(texts) == 0 {
		return r.set(name, sqldb.Text, nil)
	}
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = strings.ReplaceAll(text, "\x00", "\uFFFD")
	}
	return r.text(name, encode(texts))
}

// encode is for lists and maps of text, which always have a JSON form.
func encode(value any) string {
	text, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	return string(text)
}
