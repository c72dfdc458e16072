package main

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/client"
	"github.com/belay-bpmn/belay/internal/wire"
)

func addInterventionFlags(cmd *cobra.Command, i *wire.Intervention) {
	addVariablesFlag(cmd, &i.Variables, "variables to set, or the result for complete")
	flags := cmd.Flags()
	flags.StringVar(&i.Assignee, "to", "", "the `assignee` or worker, for reallocate")
	flags.StringSliceVar(&i.CandidateGroups, "candidate-groups", nil, "the new candidate `groups`, for reoffer")
	flags.StringSliceVar(&i.CandidateUsers, "candidate-users", nil, "the new candidate `users`, for reoffer")
	flags.StringVar(&i.ErrorCode, "error-code", "", "the BPMN error's `code`, for throw")
	flags.BoolVar(&i.Skipped, "skipped", false, "for complete: the work was not done, so it is never undone")
	flags.StringVar(&i.Reason, "reason", "", "a `note` for the history")
}

var interventionActions = append([]bpmn.Action{"resume"}, bpmn.Actions...)

func newInterveneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "intervene KEY ACTION",
		Short: "Act on a running element or instance",
		Long: "Act on a running element or instance; belay instances inspect shows their keys.\n\n" +
			"For an element:  continue, restart, reoffer, reallocate, complete, fail, throw, incident,\n" +
			"                 suspend, compensate or terminate\n" +
			"For an instance: suspend, resume, compensate or terminate",
		Example:           `  belay intervene 101002 complete --variables '{"rate":1.08}' --reason "looked up by phone"`,
		Args:              exactly(2),
		ValidArgsFunction: byPosition(liveStuck, oneOf(interventionActions...)),
	}
	var request wire.Intervention
	addInterventionFlags(cmd, &request)
	return operate(cmd, func(o *operator, args []string) error {
		key, target := args[0], "process"
		if err := checkKeys(key); err != nil {
			return err
		}
		if err := o.Get(o.ctx, "/v2/process-instances/"+key, nil); client.Status(err) == http.StatusNotFound {
			target = "element"
		} else if err != nil {
			return err
		}
		request.Action = bpmn.Action(args[1])
		if err := o.Post(o.ctx, "/belay/v1/"+target+"-instances/"+key+"/intervention", request, nil); err != nil {
			return err
		}
		return o.show(client.Object{"action": request.Action, target + "InstanceKey": key}, func() {
			say(o.out, "Applied %s to %s instance %s.", request.Action, target, key)
		})
	})
}
