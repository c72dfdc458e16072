package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/client"
	"github.com/belay-bpmn/belay/internal/wire"
)

func newInstancesCommand() *cobra.Command {
	return family("instances", "List and inspect process instances", newInstancesListCommand(), newInspectCommand())
}

type instanceRow wire.ProcessInstance

const instanceHeader = "KEY,PROCESS,VERSION,STATE,STARTED,ENDED"

func (r instanceRow) cells() []string {
	state := strings.ToLower(r.State)
	if r.HasIncident {
		state = "incident"
	} else if !r.Suspended.Time().IsZero() {
		state = "suspended"
	}
	state += after(": ", elementLabel(r.Outcome, wire.Optional(r.OutcomeName)))
	return []string{r.Key.String(), r.ProcessID, fmt.Sprint(r.Version), state, localTime(r.Started), localTime(r.Ended)}
}

// period is the time in which something happened to an instance. Either end may be zero.
type period struct{ after, before time.Time }

func (p *period) addFlags(cmd *cobra.Command, verb string) {
	formats := []string{time.RFC3339, time.DateOnly}
	cmd.Flags().TimeVar(&p.after, verb+"-after", time.Time{}, formats, "only instances that "+verb+" after this `time`, such as 2030-01-01T09:00:00Z")
	cmd.Flags().TimeVar(&p.before, verb+"-before", time.Time{}, formats, "only instances that "+verb+" before this `time`")
}

func (p period) narrow(l listing, field string) {
	bounds := client.Object{}
	for operator, at := range map[string]time.Time{"$gte": p.after, "$lt": p.before} {
		if !at.IsZero() {
			bounds[operator], l.filter[field] = wire.DateOf(at), bounds
		}
	}
}

func newInstancesListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List process instances, the newest first", Args: exactly(0), ValidArgsFunction: cobra.NoFileCompletions}
	l := listing{path: "/v2/process-instances/search", newestBy: "processInstanceKey"}
	var process, state, businessID, outcome string
	completedFlag(cmd, &process, "process", "only those of the process with this `ID`", liveProcesses)
	completedFlag(cmd, &state, "state", "only those in this `state`: active, incident, suspended, completed or terminated",
		oneOf("active", "incident", "suspended", "completed", "terminated"))
	completedFlag(cmd, &businessID, "business-id", "only those with this business `ID`", cobra.NoFileCompletions)
	variables := cmd.Flags().StringArray("variable", nil, "only those with this variable, as `NAME=VALUE`; see belay indexes")
	completedFlag(cmd, &outcome, "outcome", "only those that ended at the end event with this `ID`", cobra.NoFileCompletions)
	var started, ended period
	started.addFlags(cmd, "started")
	ended.addFlags(cmd, "ended")
	l.addLimitFlag(cmd)
	return operate(cmd, func(o *operator, _ []string) error {
		l.where("processDefinitionId", process)
		l.where("businessId", businessID)
		l.where("outcome", outcome)
		if err := l.whereVariables(*variables); err != nil {
			return err
		}
		started.narrow(l, "startDate")
		ended.narrow(l, "endDate")
		switch strings.ToLower(state) {
		case "incident":
			l.filter["hasIncident"] = true
		case "suspended":
			l.filter["isSuspended"] = true
		default:
			l.where("state", strings.ToUpper(state))
		}
		instances, err := list[verbatim[instanceRow]](o, l)
		if err != nil {
			return err
		}
		return showRows(o, "instances", instanceHeader, instances)
	})
}

// inspection is an instance, where it waits and what it knows.
type inspection struct {
	Instance  verbatim[instanceRow]     `json:"instance"`
	Position  verbatim[wire.Position]   `json:"position"`
	Variables []verbatim[wire.Variable] `json:"variables"`
}

func tokenCells(t wire.Token) []string {
	var waits []string
	switch {
	case t.Incident != nil:
		waits = append(waits, fmt.Sprintf("incident %s: %s", t.Incident.Key, t.Incident.Message))
	case t.Job != nil:
		waits = append(waits, fmt.Sprintf("job %s, %s%s, retries %d", t.Job.Type, t.Job.State, after(" until ", localTime(t.Job.Until)), t.Job.Retries)+
			after("; held, because ", t.Job.Held))
	case t.Task != nil:
		waits = append(waits, fmt.Sprintf("user task %s, assigned to %s", t.Task.Key, cmp.Or(t.Task.Assignee, "nobody")))
	case t.Children > 0:
		waits = append(waits, counted(t.Children, "element")+" inside")
	}
	if len(t.Joining) > 0 {
		waits = append(waits, "a join, reached by "+strings.Join(t.Joining, ", "))
	}
	for _, w := range t.Waits {
		waits = append(waits, w.Kind+after(" ", w.Name)+after(" with key ", w.CorrelationKey)+after(" at ", localTime(w.Due)))
	}
	return []string{t.Key.String(), t.ElementID, strings.Join(waits, "; ")}
}

func newInspectCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "inspect INSTANCE",
		Short:             "Show where an instance waits, and its variables",
		Args:              exactly(1),
		ValidArgsFunction: byPosition(liveInstances),
	}
	return operate(cmd, func(o *operator, args []string) error {
		found, err := o.inspect(args[0])
		if err != nil {
			return err
		}
		return o.show(found, func() { found.print(o) })
	})
}

// maxShown bounds the elements and the variables of an inspection.
const maxShown = 1000

func (o *operator) inspect(key string) (found inspection, err error) {
	if err := checkKeys(key); err != nil {
		return found, err
	}
	if err := o.Get(o.ctx, "/v2/process-instances/"+key, &found.Instance); err != nil {
		return found, err
	}
	if err := o.Get(o.ctx, fmt.Sprintf("/belay/v1/process-instances/%s/position?limit=%d", key, maxShown), &found.Position); err != nil {
		return found, err
	}
	path := fmt.Sprint("/v2/variables/search?truncateValues=", !o.asJSON)
	err = client.Search(o.ctx, o.Client, path, client.Object{"processInstanceKey": key}, nil, maxShown, func(page []verbatim[wire.Variable]) {
		found.Variables = append(found.Variables, page...)
	})
	if found.Position.value.More || len(found.Variables) == maxShown {
		say(o.notes, "Only the first %d elements and variables are shown.", maxShown)
	}
	return found, err
}

func (i inspection) print(o *operator) {
	printTable(o.out, instanceHeader, []instanceRow{i.Instance.value}, instanceRow.cells)
	if i.Position.value.Suspended {
		say(o.out, "It is suspended; resume it with: belay intervene %s resume", i.Instance.value.Key)
	}
	if tokens := i.Position.value.Tokens; len(tokens) > 0 {
		fmt.Fprintln(o.out)
		printTable(o.out, "ELEMENT KEY,ELEMENT,WAITS FOR", tokens, tokenCells)
	}
	if len(i.Variables) > 0 {
		fmt.Fprintln(o.out)
		printTable(o.out, "VARIABLE,SCOPE,VALUE", i.Variables, func(v verbatim[wire.Variable]) []string {
			return []string{v.value.Name, i.describeScope(v.value.Scope), clip(v.value.Value)}
		})
	}
}

// describeScope marks a scope that a running instance has left, since its variables are not those of the process.
func (i inspection) describeScope(key wire.Key) string {
	position := i.Position.value
	if len(position.Tokens) == 0 || position.More || slices.ContainsFunc(position.Tokens, func(t wire.Token) bool { return t.Key == key }) {
		return key.String()
	}
	return key.String() + " (ended)"
}

type historyRow engine.Entry

func (r historyRow) cells() []string { return []string{localTime(wire.DateOf(r.At)), r.Text} }

func newHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "history INSTANCE",
		Short:             "Print what has happened in an instance",
		Args:              exactly(1),
		ValidArgsFunction: byPosition(liveInstances),
	}
	return operate(cmd, func(o *operator, args []string) error {
		if err := checkKeys(args[0]); err != nil {
			return err
		}
		var entries []verbatim[historyRow]
		for last := 0; ; last = entries[len(entries)-1].value.Number {
			var page wire.History[verbatim[historyRow]]
			if err := o.Get(o.ctx, fmt.Sprintf("/belay/v1/process-instances/%s/history?limit=%d&after=%d", args[0], client.MaxPage, last), &page); err != nil {
				return err
			}
			entries = append(entries, page.Entries...)
			if !page.More || len(page.Entries) == 0 {
				return showRows(o, "entries", "TIME,WHAT HAPPENED", entries)
			}
		}
	})
}
