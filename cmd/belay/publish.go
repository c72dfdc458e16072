package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/wire"
)

func newPublishCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "publish MESSAGE",
		Short: "Publish a message",
		Long: "Publish a message to the instances that wait for it, or to its start events.\n" +
			"Without --ttl, a message that nothing waits for is an error.",
		Example:           `  belay publish payment-received --key order-17 --variables '{"amount":20}'`,
		Args:              exactly(1),
		ValidArgsFunction: byPosition(liveMessages),
	}
	var variables engine.Variables
	addVariablesFlag(cmd, &variables, "send these variables")
	key := cmd.Flags().String("key", "", "the correlation `key`")
	ttl := cmd.Flags().Duration("ttl", 0, "keep the message this long for instances that come to wait for it")
	id := cmd.Flags().String("id", "", "with --ttl, refuse the message while another with this `ID` is kept")
	return operate(cmd, func(o *operator, args []string) error {
		path, request := "/v2/messages/correlation", wire.Publication{Message: wire.Message{Name: args[0], CorrelationKey: *key, Variables: variables}}
		switch {
		case *ttl < 0 || *ttl == 0 && *id != "":
			return errors.New("--ttl must be above zero, and --id needs it")
		case *ttl > 0:
			path, request.TimeToLive, request.ID = "/v2/messages/publication", wire.MillisOf(*ttl), *id
		}
		var sent verbatim[wire.SentMessage]
		if err := o.Post(o.ctx, path, request, &sent); err != nil {
			return err
		}
		return o.show(sent, func() {
			if *ttl > 0 {
				say(o.out, "Published message %s, which is kept for %v.", sent.value.Key, *ttl)
			} else {
				say(o.out, "Message %s reached instance %s.", sent.value.Key, sent.value.Instance)
			}
		})
	})
}
