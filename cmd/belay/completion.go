package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/internal/client"
	"github.com/belay-bpmn/belay/internal/text/terminal"
)

// The values that the shell is offered from the server.
var (
	liveProcesses = live("/v2/process-definitions/search", client.Object{"isLatestVersion": true}, "processDefinitionKey", "processDefinitionId", "name")
	liveInstances = live("/v2/process-instances/search", client.Object{"state": "ACTIVE"}, "processInstanceKey", "processInstanceKey", "processDefinitionId")
	liveIncidents = live("/v2/incidents/search", client.Object{"state": "ACTIVE"}, "incidentKey", "incidentKey", "errorMessage")
	liveStuck     = live("/v2/incidents/search", client.Object{"state": "ACTIVE"}, "incidentKey", "elementInstanceKey", "elementId")
	liveMessages  = live("/v2/message-subscriptions/search", client.Object{"messageSubscriptionState": "CREATED"}, "messageSubscriptionKey", "messageName", "processDefinitionId")
)

// live completes with one field of a search's newest results, described by another.
// A server that is slow or away gives nothing.
func live(path string, filter client.Object, newestBy, field, description string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) (choices []cobra.Completion, _ cobra.ShellCompDirective) {
		_ = readEnvironment(cmd.Flags()) // the command reports a bad variable when it runs
		server, err := chosenServer(cmd.Flags())
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		ctx, cancel := context.WithTimeout(cmd.Context(), time.Second)
		defer cancel()
		order := []client.Object{{"field": newestBy, "order": "DESC"}}
		_ = client.Search(ctx, client.New(server), path, filter, order, 100, func(page []client.Object) {
			for _, item := range page {
				about, _ := item[description].(string)
				choices = append(choices, cobra.CompletionWithDesc(terminal.Escape(fmt.Sprint(item[field])), terminal.Escape(clip(about))))
			}
		})
		slices.Sort(choices)
		return slices.Compact(choices), cobra.ShellCompDirectiveNoFileComp
	}
}

func oneOf[T ~string](values ...T) cobra.CompletionFunc {
	var choices []cobra.Completion
	for _, value := range values {
		choices = append(choices, string(value))
	}
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

// byPosition completes each argument in its own way.
func byPosition(completers ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, begun string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) >= len(completers) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return completers[len(args)](cmd, args, begun)
	}
}

// completedFlag adds a text flag whose values the shell can offer.
func completedFlag(cmd *cobra.Command, into *string, name, usage string, complete cobra.CompletionFunc) {
	cmd.Flags().StringVar(into, name, "", usage)
	_ = cmd.RegisterFlagCompletionFunc(name, complete) // fails only for a flag that is missing or has one
}
