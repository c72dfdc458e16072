package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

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
