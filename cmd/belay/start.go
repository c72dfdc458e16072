package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/client"
	"github.com/belay-bpmn/belay/internal/wire"
)

func newStartCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "start PROCESS",
		Short:             "Start an instance of a deployed process",
		Example:           `  belay start trip-booking --variables '{"traveller":"Ada"}' --await`,
		Args:              exactly(1),
		ValidArgsFunction: byPosition(liveProcesses),
	}
	var variables engine.Variables
	addVariablesFlag(cmd, &variables, "start with these variables")
	version := cmd.Flags().Int("process-version", -1, "start version `N` of the process; -1 is the latest")
	businessID := cmd.Flags().String("business-id", "", "your own `ID` for the instance, such as an order's number, by which it can be found")
	await := cmd.Flags().Bool("await", false, "wait for the instance to complete, and print its variables")
	timeout := cmd.Flags().Duration("timeout", time.Minute, "how long --await waits; the instance runs on afterwards")
	return operate(cmd, func(o *operator, args []string) error {
		if *timeout < time.Millisecond {
			return errors.New("--timeout must be at least 1ms")
		}
		var instance verbatim[wire.InstanceResult]
		request := wire.Creation{ProcessID: args[0], Version: *version, Variables: variables, BusinessID: *businessID}
		if err := o.Post(o.ctx, "/v2/process-instances", request, &instance); err != nil {
			return err
		}
		started := fmt.Sprintf("Started instance %s of %s, version %d.", instance.value.Key, instance.value.ProcessID, instance.value.Version)
		if !*await {
			return o.show(instance, func() { say(o.out, "%s", started) })
		}
		say(o.notes, "%s", started)
		return o.awaitResult(instance.value.Key, *timeout)
	})
}

func (o *operator) awaitResult(key wire.Key, timeout time.Duration) error {
	// The server's own answer to a timeout is the clearer one, so it gets time to come.
	ctx, cancel := context.WithTimeout(o.ctx, timeout+10*time.Second)
	defer cancel()
	var result verbatim[wire.InstanceResult]
	err := o.Get(ctx, fmt.Sprintf("/belay/v1/process-instances/%s/result?requestTimeout=%d", key, timeout.Milliseconds()), &result)
	switch {
	case client.Status(err) == http.StatusGatewayTimeout || o.ctx.Err() != nil:
		return fmt.Errorf("instance %s has not ended yet, and runs on; see where it waits with: belay instances inspect %[1]s", key)
	case err != nil:
		return err
	}
	return o.show(result, func() {
		say(o.out, "Completed.")
		for _, variable := range result.value.Variables {
			say(o.out, "  %s = %s", variable.Name, variable.JSON)
		}
	})
}
