package simulation

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
)

// operation is something that a client does.
type operation struct {
	name string
	// weight is how often, beside the others.
	weight int
	do     func(*client)
}

var operations = []operation{
	{"start", 12, start},
	{"start until answered", 3, startUntilAnswered},
	{"start in a transaction", 3, startInTransaction},
	{"run", 1, runInstance},
	{"await", 1, withKey(roots, await)},
	{"deploy", 1, func(c *client) { _ = c.deploy(c.Uint64N(3)) }},
	{"delete definition", 1, withKey(definitions, deleteDefinition)},
	{"delete instance", 2, withKey(ended, deleteInstance)},
	{"search", 2, discover},
	{"report", 1, readReport},
	{"evaluate conditions", 1, evaluateConditions},
	{"evaluate decision", 1, evaluateDecision},

	{"poll jobs", 6, pollJobs},
	{"stream jobs", 2, streamJobs},
	{"complete job", 20, withJob(completeJob)},
	{"fail job", 4, withJob(failJob)},
	{"throw error", 2, withJob(throwError)},
	{"update job", 1, withJob(updateJob)},
	{"release job", 1, withJob(releaseJob)},
	{"complete in a transaction", 4, withJob(completeInTransaction)},
	{"change job settings", 1, changeJobSettings},
	{"check the limit on chores", 2, checkChoreLimit},
	{"do chores", 4, func(c *client) { c.doChores(pick(c.dice, 0, 5*c.pace)) }},
	{"order from a handler", 3, orderFromHandler},
	{"order a call", 3, orderCall},
	{"make calls", 3, func(c *client) { c.makeCalls(pick(c.dice, 0, 5*c.pace)) }},
	{"change host settings", 1, changeHostSettings},
	{"delete order", 2, withKey(orders, deleteOrder)},

	{"assign task", 2, at(hasTask, assignTask)},
	{"update task", 1, at(hasTask, updateTask)},
	{"start task", 2, at(hasAssignee, startTask)},
	{"complete task", 4, at(hasTask, completeTask)},

	{"send note", 3, sendNote},
	{"send letter", 3, sendLetter},
	{"send series", 1, sendSeries},
	{"book together", 2, bookTogether},
	{"ring", 3, ring},
	{"trigger", 6, at(awaitsEvent, trigger)},

	{"set variables", 3, at(anyToken, setVariables)},
	{"resolve incident", 2, at(hasIncident, resolveIncident)},
	{"retry incident", 3, at(hasIncident, retryIncident)},
	{"report failure", 2, at(anyToken, reportFailure)},
	{"intervene", 4, at(anyToken, intervene)},
	{"intervene as seen", 1, at(anyToken, interveneAsSeen)},
	{"intervene in instance", 2, at(anyToken, interveneInInstance)},
	{"cancel", 3, at(anyToken, cancel)},
	{"modify", 2, at(anyToken, modify)},
	{"migrate", 3, at(anyToken, migrate)},
	{"activate ad hoc", 2, at(isAdHoc, activateAdHoc)},

	{"start batch", 3, at(anyToken, startBatch)},
	{"start deleting batch", 1, withKey(ended, startDeletingBatch)},
	{"steer batch", 2, withKey(latestBatch, steerBatch)},

	{"export", 2, exportSome},
	{"choose index", 1, chooseIndex},
	{"keep document", 1, keepDocument},
	{"pin clock", 1, pinClock},
	{"restart", 1, restart},
	{"verify", 1, verifyNowAndThen},
}

func roots(k *known) []api.Key       { return k.roots }
func ended(k *known) []api.Key       { return k.ended }
func definitions(k *known) []api.Key { return k.definitions }
func latestBatch(k *known) []api.Key { return k.batches[max(len(k.batches)-1, 0):] }

func anyToken(api.Token) bool      { return true }
func hasTask(t api.Token) bool     { return t.Task != nil }
func hasAssignee(t api.Token) bool { return t.Task != nil && t.Task.Assignee != "" }
func hasIncident(t api.Token) bool { return t.Incident != nil }
func awaitsEvent(t api.Token) bool { return len(t.Waits) > 0 }
func isAdHoc(t api.Token) bool     { return t.Node.Kind == bpmn.AdHocSubprocess && !t.IsWrapper }
