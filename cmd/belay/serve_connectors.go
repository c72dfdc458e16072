package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/belay-bpmn/belay/connectors"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server"
)

// connectorOptions is what the flags of serve say about connectors.
type connectorOptions struct {
	areOn  bool
	config connectors.Config
}

func (o *connectorOptions) addFlags(flags *pflag.FlagSet) {
	flags.BoolVar(&o.areOn, "connectors", false, "run Camunda's REST, webhook and send-message connectors")
	flags.StringSliceVar(&o.config.Allow, "connectors-allow", nil, "`hosts` and ranges that connectors may call, besides public addresses")
	flags.StringVar(&o.config.SecretsDir, "secrets-dir", "", "`folder` with a file for each secret, besides BELAY_SECRET_<NAME>")
	flags.StringSliceVar(&o.config.OpenWebhooks, "open-webhooks", nil, "`IDs` of the webhooks that need no authentication although the server has credentials, or *")
	flags.IntVar(&o.config.MaxResponseBytes, "max-response-bytes", connectors.DefaultMaxResponseBytes, "limit for a response to a REST connector, unless it becomes a document")
}

func (o *connectorOptions) check(flags *pflag.FlagSet) error {
	for _, name := range []string{"connectors-allow", "secrets-dir", "open-webhooks", "max-response-bytes"} {
		if flags.Changed(name) && !o.areOn {
			return fmt.Errorf("--%s has no effect without --connectors", name)
		}
	}
	return o.config.Check()
}

// startConnectors starts them if they are wanted. They stop when the context ends, beside the requests and within the same time.
func startConnectors(ctx context.Context, e *engine.Engine, listening *server.Server, options serveOptions) error {
	if !options.connectors.areOn {
		return nil
	}
	config := options.connectors.config
	config.Logger, config.Grace = options.engine.Logger, cmp.Or(options.server.Limits.ShutdownTimeout, server.DefaultLimits().ShutdownTimeout)
	if !listening.RequiresCredentials() && config.OpenWebhooks == nil {
		config.OpenWebhooks = []string{"*"} // whoever can reach them can start any process anyway
	}
	running, err := connectors.Start(e, config)
	if err == nil {
		listening.SetWebhooks(running.Webhooks())
		context.AfterFunc(ctx, running.Stop)
	}
	return err
}
