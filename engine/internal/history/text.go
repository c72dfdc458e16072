package history

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
)

// Describe adds what only the diagram knows, and the sentence for people.
func Describe(entry *api.Entry, process *bpmn.Process) {
	node := process.Nodes[entry.ElementID]
	if flow := process.Flows[entry.Flow]; entry.Type == api.TokenWaits && flow != nil {
		node = flow.Target
	}
	entry.ProcessID = process.ID
	entry.ElementID, entry.ElementName, entry.ElementKind = node.ID, node.Name, node.Kind
	entry.Text = told{entry}.sentence(process)
	if entry.Type != api.ActionTaken && (entry.Reason != api.TakeOver || entry.Actor != entry.Holder) {
		entry.Text += optional(", by %s", entry.Actor)
	}
}

// told is an entry that is being put into words.
type told struct{ *api.Entry }

// label names an element as people know it from the diagram.
func label(process *bpmn.Process, id string) string {
	if node := process.Nodes[id]; node != nil && node.Name != "" {
		return strconv.Quote(strings.Join(strings.Fields(node.Name), " "))
	}
	return id
}

func (entry told) sentence(process *bpmn.Process) string {
	subject := label(process, entry.ElementID)
	switch {
	case entry.ElementKind == bpmn.ProcessScope:
		subject = "process " + subject
	case entry.Iteration > 0:
		subject += fmt.Sprintf(" (iteration %d)", entry.Iteration)
	}
	switch entry.Type {
	case api.ElementActivated:
		return subject + " started" + optional(", to undo %s", label(process, entry.Undoes))
	case api.ElementCompleted:
		return subject + " completed"
	case api.ElementTerminated:
		if f := entry.Failure; f != nil {
			return fmt.Sprintf("%s was terminated because %s", subject, failureSentence(f, label(process, f.ElementID)))
		}
		return subject + " was terminated"
	case api.ElementMigrated:
		return subject + " took over in a migration"
	case api.TokenWaits:
		return fmt.Sprintf("a token reached the join %s by the flow %s", subject, entry.Flow)
	case api.EventAwaited:
		return label(process, entry.EventID) + " waits" + entry.topic(" for") + until(" until", entry.Until)
	case api.EventTriggered:
		return label(process, entry.EventID) + " was triggered" + entry.topic(" by")
	case api.VariableSet:
		return fmt.Sprintf("%s = %s in %s", entry.Name, entry.Value, subject)
	case api.DecisionMade:
		return fmt.Sprintf("%s evaluated the decision %s%s", subject, entry.Name, entry.decisionOutcome())
	case api.IncidentCreated:
		return fmt.Sprintf("%s has incident %d (%s) and waits for a person", subject, entry.Key, entry.Failure.ErrorType)
	case api.IncidentClosed:
		return fmt.Sprintf("incident %d at %s was closed", entry.Key, subject)
	case api.ActionTaken:
		return entry.actionSentence(process, subject)
	}
	return subject + ": " + entry.workSentence()
}

// decisionOutcome names the rules that matched in the decision that was called.
// The cause of a failure is left to the next entry.
func (entry told) decisionOutcome() string {
	if entry.Reason != "" {
		return ", which failed"
	}
	report, err := api.ParseDecisionReport(entry.Value)
	if err != nil || len(report.Decisions) == 0 {
		return ""
	}
	if report.NoRuleMatched() {
		return "; no rule matched"
	}
	called := report.Decisions[len(report.Decisions)-1]
	const most = 10
	var rules []string
	for _, rule := range called.Rules[:min(most, len(called.Rules))] {
		rules = append(rules, strconv.Itoa(rule.Index)+optional(" (%s)", rule.ID))
	}
	if more := len(called.Rules) - most; more > 0 {
		rules = append(rules, fmt.Sprintf("and %d more", more))
	}
	return optional("; rules that matched: %s", strings.Join(rules, ", "))
}

// optional is empty if the value is.
func optional(format, value string) string {
	if value == "" {
		return ""
	}
	return fmt.Sprintf(format, value)
}

func until(words string, at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return words + " " + at.Format(time.RFC3339Nano)
}

func (entry told) topic(preposition string) string {
	return optional(preposition+" %q", entry.Name) + optional(" with the key %q", entry.Value)
}

// workSentence is for jobs and user tasks.
func (entry told) workSentence() string {
	attempt := "the job"
	if entry.Attempt > 0 {
		attempt = fmt.Sprintf("attempt %d", entry.Attempt)
	}
	retries := func() string {
		return fmt.Sprintf("; retries left: %d%s", *entry.Retries, until(", the next at", entry.Until))
	}
	switch entry.Type {
	case api.JobCreated:
		return fmt.Sprintf("a job of type %q was offered%s", entry.Name, optional(" to %q", entry.Holder))
	case api.JobActivated:
		return attempt + " began" + optional(", by worker %q", entry.Holder)
	case api.JobCompleted:
		return attempt + " succeeded"
	case api.JobFailed:
		return attempt + " failed" + optional(": %s", entry.Failure.Message) + retries()
	case api.JobTimedOut:
		return attempt + " timed out" + retries()
	case api.JobErrorThrown:
		return fmt.Sprintf("%s threw the error %q%s", attempt, entry.Failure.Code, optional(": %s", entry.Failure.Message))
	case api.JobCanceled:
		return "the job was withdrawn"
	case api.JobRetriesSet:
		return fmt.Sprintf("the job's retries were set to %d", *entry.Retries)
	case api.TaskCreated:
		return "a user task was created" + optional(" for %q", entry.Holder)
	case api.TaskAssigned:
		if entry.Reason == api.TakeOver {
			return fmt.Sprintf("the task was taken over by %q", entry.Holder)
		}
		return cmp.Or(optional("the task was assigned to %q", entry.Holder), "the task was unassigned")
	case api.TaskDenied:
		return "a listener denied a change to the task"
	}
	return "the task was " + strings.TrimPrefix(string(entry.Type), "task ") + optional(" (assignee %q)", entry.Holder)
}

func failureSentence(f *api.Failure, subject string) string {
	return fmt.Sprintf("%s failed (%s%s)%s", subject, f.Kind, optional(", reported by %s", f.Reporter), optional(": %s", f.Message))
}

func (entry told) actionSentence(process *bpmn.Process, subject string) string {
	action := string(entry.Action) + optional(" to %s", entry.Target)
	switch {
	case entry.Action == api.ActionCatch:
		return fmt.Sprintf("the error %q from %s was caught by %s", entry.Failure.Code, subject, label(process, entry.Target))
	case entry.Action == api.ActionHandler:
		return fmt.Sprintf("the handler process %s was %s", entry.Target, cmp.Or(entry.Reason, "started"))
	case entry.Actor != "":
		return fmt.Sprintf("%s applied %s at %s%s", entry.Actor, action, subject, optional(": %s", entry.Reason))
	case entry.Failure == nil:
		return fmt.Sprintf("%s (%s)", entry.Reason, entry.Policy)
	}
	failed := failureSentence(entry.Failure, subject)
	policy := fmt.Sprintf("the policy %s on %s", entry.Policy, label(process, entry.PolicyElement))
	switch {
	case entry.Policy == "":
		return fmt.Sprintf("%s; no policy answers that, so the action is %s", failed, action)
	case entry.Reason != "":
		return fmt.Sprintf("%s; %s could not be followed (%s), so the action is %s", failed, policy, entry.Reason, action)
	}
	return fmt.Sprintf("%s; %s chose %s", failed, policy, action)
}
