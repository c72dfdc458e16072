package simulation

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

// The facts that commands leave. Besides these, each entry of a history that has a key is one: factEntry.
const (
	factEntry     = "%s %d"
	factStarted   = "started by %s"
	factRoot      = "instance %d"
	factCompleted = "instance %d completed"
	factDeleted   = "instance %d deleted"
	factDelivered = "job %d delivered to %s, attempt %d"
	factFailure   = "job failed with %s"
	factAssigned  = "task assigned to %s"
	factAction    = "action by %s in %d"
	factReported  = "failure reported by %s in %d"
	factVariable  = "variable %s"
	// factReceived is a tag that a message, signal or condition has brought to a process with a fixed diagram.
	factReceived = "%s received %s"
	factHeard    = "listener %d received %s"
	factDeployed = "definition %d deployed"
	factRemoved  = "definition %d deleted"
	factBatch    = "batch by %s"
	factCanceled = "batch %d canceled"
)

// facts is what the store shows at the end.
type facts struct {
	counts map[string]int
	roots  map[api.Key]bool
}

func (f *facts) count(format string, args ...any) { f.counts[fmt.Sprintf(format, args...)]++ }

// note is count for a fact that one command may leave in several places.
func (f *facts) note(format string, args ...any) { f.counts[fmt.Sprintf(format, args...)] = 1 }

var everything = engine.Query{Page: api.Paging{Limit: 10_000}}

func (c *client) readFacts() *facts {
	f := &facts{counts: map[string]int{}, roots: map[api.Key]bool{}}
	for _, read := range []func(*client, *facts){readBatches, readInstances, readDefinitions, readCommitted} {
		read(c, f)
	}
	return f
}

func readInstances(c *client, f *facts) {
	page, err := ask(c, with((*engine.Engine).SearchProcessInstances, everything))
	c.succeeded(err)
	searched := c.searchCompleted()
	for _, in := range page.Items {
		if in.Key != in.RootKey {
			continue
		}
		history, err := ask(c, func(e *engine.Engine, ctx context.Context) ([]api.Entry, error) {
			return e.History(ctx, in.Key, engine.HistoryQuery{})
		})
		if api.CodeOf(err) == api.NotFound && c.config.Retain > 0 || !c.succeeded(err) {
			continue
		}
		f.roots[in.Key] = true
		f.count(factRoot, in.Key)
		for _, tag := range in.Tags {
			f.count(factStarted, tag)
		}
		if in.State == "COMPLETED" {
			f.count(factCompleted, in.Key)
		}
		c.succeeded(json.MarshalWrite(&c.trace, history))
		c.trace.WriteByte('\n')
		c.checkHistory(in.Key, history)
		c.checkActors(in.Key, history)
		c.checkOrder(in.Key, history)
		if in.State != "ACTIVE" {
			c.checkSearches(in.Key, history, searched[in.Key])
		}
		for _, entry := range history {
			f.addEntry(in.Key, entry)
		}
	}
	for _, root := range slices.Concat(c.ended, c.orders) {
		if !f.roots[root] {
			f.note(factDeleted, root)
		}
	}
}

func (f *facts) addEntry(root api.Key, e api.Entry) {
	if e.Key != 0 {
		f.count(factEntry, e.Type, e.Key)
	}
	if e.Failure != nil && e.Failure.Reporter != "" {
		f.note(factReported, e.Failure.Reporter, root)
	}
	switch value := strings.Trim(e.Value, `"`); {
	case e.Type == api.JobActivated:
		f.count(factDelivered, e.Key, e.Holder, e.Attempt)
	case e.Type == api.JobFailed || e.Type == api.JobErrorThrown:
		f.count(factFailure, e.Failure.Message)
	case e.Type == api.TaskAssigned:
		f.count(factAssigned, e.Holder)
	case e.Type == api.ActionTaken:
		f.count(factAction, e.Actor, root)
	case e.Type == api.VariableSet && e.Name == "tag":
		f.count(factReceived, e.ProcessID, value)
		f.count(factHeard, root, value)
	case e.Type == api.VariableSet:
		f.note(factVariable, e.Name)
	}
}

// checkActors relies on each command's actor being its tag, which is also what it calls its variable.
func (w *world) checkActors(root api.Key, history []api.Entry) {
	for _, e := range history {
		switch {
		case e.Type == api.VariableSet && e.Actor != "" && isTag.MatchString(e.Name) && e.Name != e.Actor:
			w.problem("actor: instance %d credits the variable %s to %s, in entry %d", root, e.Name, e.Actor, e.Number)
		case e.Actor == "" && (e.Type == api.TaskCompleted || e.Type == api.EventTriggered && (e.Name == "ring" || e.Name == "note")):
			w.problem("actor: instance %d names nobody in entry %d: %s", root, e.Number, e.Text)
		}
	}
}

var isTag = regexp.MustCompile(`^t\d+$`)

// checkHistory finds what has happened twice, whoever caused it.
func (w *world) checkHistory(root api.Key, history []api.Entry) {
	seen := map[string]bool{}
	for _, e := range history {
		var what string
		switch e.Type {
		case api.ElementActivated:
			what = fmt.Sprint("the start of element ", e.Element)
		case api.ElementCompleted, api.ElementTerminated:
			what = fmt.Sprint("the end of element ", e.Element)
		case api.JobCreated, api.JobCompleted, api.TaskCompleted, api.IncidentCreated, api.IncidentClosed:
			what = fmt.Sprintf(factEntry, e.Type, e.Key)
		default:
			continue
		}
		if seen[what] {
			w.problem("twice: instance %d shows %s again, in entry %d", root, what, e.Number)
		}
		seen[what] = true
	}
}

// readBatches also enters in the ledger what each batch says that it has done.
func readBatches(c *client, f *facts) {
	batches, err := ask(c, with((*engine.Engine).SearchBatches, everything))
	c.succeeded(err)
	for _, b := range batches.Items {
		f.count(factBatch, b.Actor)
		switch b.State {
		case "CANCELED":
			f.count(factCanceled, b.Key)
		case "ACTIVE":
			c.problem("stuck: batch %d is still active", b.Key)
		}
		items, err := ask(c, with((*engine.Engine).SearchBatchItems, everything.With(api.Equal("batchOperationKey", b.Key))))
		c.succeeded(err)
		c.began = b.StartedAt.Add(-c.clockSteps)
		for _, item := range items.Items {
			var outcome error
			if item.State != "COMPLETED" && !strings.Contains(item.Error, "has failed again") {
				outcome = &api.Error{Code: api.InvalidState, Message: item.State}
			}
			if b.Action == "delete" {
				c.expect(outcome, exactly, 0, factDeleted, item.Key)
			} else if b.Type != "REPORT_FAILURE" {
				c.expect(outcome, exactly, item.RootKey, factAction, b.Actor, item.RootKey)
			}
		}
	}
}

func readDefinitions(c *client, f *facts) {
	for _, key := range c.definitions {
		// A definition that is not deleted takes an instance, or refuses the element to start at.
		_, err := ask(c, with((*engine.Engine).Start, engine.NewInstance{Definition: key, StartBefore: []string{"nowhere"}}))
		if api.CodeOf(err) == api.NotFound {
			f.count(factRemoved, key)
		}
		if _, err := ask(c, func(e *engine.Engine, ctx context.Context) (engine.Source, error) {
			return e.Source(ctx, api.ProcessKind, key)
		}); err == nil {
			f.count(factDeployed, key)
		}
	}
}
