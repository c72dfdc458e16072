package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/demo"
)

// configureDemo keeps the examples out of anybody's real data.
func (o *serveOptions) configureDemo(cmd *cobra.Command) error {
	if cmd.Flags().Changed("data") || o.engine.Database != "" {
		return errors.New("--demo runs in memory, so it cannot be used with --data or --database")
	}
	o.engine.Folder, o.engine.Retain = "", cmp.Or(o.engine.Retain, demo.Retain)
	return nil
}

func startDemo(ctx context.Context, eng *engine.Engine, options serveOptions, console string) error {
	if err := demo.Start(ctx, eng); err != nil {
		return err
	}
	options.engine.Logger.Info("the demo is running; open the console in a browser", "url", console)
	return nil
}
