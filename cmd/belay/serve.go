package main

import (
	"cmp"
	"context"
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server"
)

func newServeCommand() *cobra.Command {
	var options serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the console, and Camunda 8's REST and gRPC APIs",
		Long: "Serve the console, and Camunda 8's REST and gRPC APIs, until interrupted.\n\n" +
			"To require credentials, set BELAY_CREDENTIALS or give --credentials-file. Each entry is\n" +
			"ROLES:NAME:SECRET, with white space between them. The roles are write, operate, read, worker and tasks.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := options.complete(cmd); err != nil {
				return err
			}
			tuneCollector()
			addThreads()
			limitMemory(cmp.Or(options.engine.Limits.MemoryBytes, engine.DefaultLimits().MemoryBytes))
			return serve(cmd.Context(), options)
		},
	}
	options.addFlags(cmd.Flags())
	return cmd
}

func serve(ctx context.Context, options serveOptions) error {
	// Listening comes first, so that a refused configuration leaves no data folder behind.
	listening, err := server.Listen(options.server)
	if err != nil {
		return err
	}
	defer listening.Close()
	tracer, stopTracer := openTracer(options.engine.Logger)
	defer stopTracer()
	options.engine.Tracer = tracer
	eng, err := engine.Open(ctx, options.engine)
	if err != nil {
		return err
	}
	log := options.engine.Logger
	log.Info("starting", "version", version(), describeStore(options.engine), "console", cmp.Or(listening.URL(), "off"))
	if err := startConnectors(ctx, eng, listening, options); err != nil {
		return errors.Join(err, eng.Close())
	}
	if options.demo {
		if err := startDemo(ctx, eng, options, listening.URL()); err != nil {
			return errors.Join(err, eng.Close())
		}
	}
	if err := errors.Join(listening.Serve(ctx, eng), eng.Close()); err != nil {
		return err
	}
	stopTracer() // so that "stopped" is the last word
	log.Info("stopped")
	return nil
}

// describeStore leaves out the database's address, which may hold a password.
func describeStore(config engine.Config) slog.Attr {
	switch {
	case config.Database != "":
		return slog.String("store", "PostgreSQL")
	case config.Folder == "":
		return slog.String("store", "memory")
	}
	return slog.String("store", config.Folder)
}
