package main

import (
	"cmp"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/client"
)

// exporter is one run of belay export.
type exporter struct {
	query                      api.ExportQuery
	format, output, cursorFile string

	instances, deleted, damaged int
}

func newExportCommand() *cobra.Command {
	var x exporter
	cmd := &cobra.Command{
		Use: "export", Short: "Write finished instances as JSON Lines, or as an event log in CSV", Args: exactly(0), ValidArgsFunction: cobra.NoFileCompletions,
		Long: "Write finished instances, with their steps, outcome and variables.\n\n" +
			"With --cursor-file, each run writes only what the runs before have not. With --output too, that holds even if a run is killed.",
		Example: "  belay export --cursor-file orders.cursor --output orders.jsonl\n  belay export --process order --format csv > events.csv",
	}
	flags := cmd.Flags()
	flags.StringVar(&x.format, "format", "", "jsonl, or csv with a row for each step; by default jsonl, unless --output ends in .csv")
	flags.StringVarP(&x.output, "output", "o", "", "write to this `file`, or add to it when going on from a cursor")
	flags.StringVar(&x.cursorFile, "cursor-file", "", "go on from the cursor in this `file`, and keep the new one there")
	flags.StringVar(&x.query.After, "after", "", "go on from this `cursor`")
	flags.BoolVar(&x.query.SkipExpired, "skip-expired", false, "go on even if retention has deleted instances that were not exported")
	flags.StringVar(&x.query.ProcessID, "process", "", "only instances of the process with this `id`")
	flags.IntVar(&x.query.Limit, "limit", 0, "stop after `N` instances")
	addConnectionFlags(flags)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		server, err := chosenServer(cmd.Flags())
		if err = cmp.Or(err, x.complete()); err != nil {
			return err
		}
		return x.run(cmd.Context(), client.New(server), cmd.OutOrStdout(), cmd.ErrOrStderr())
	}
	return cmd
}

func (x *exporter) complete() error {
	if x.output == "-" {
		x.output = ""
	}
	if x.format == "" && strings.EqualFold(filepath.Ext(x.output), ".csv") {
		x.format = "csv"
	}
	switch x.format = strings.ToLower(cmp.Or(x.format, "jsonl")); {
	case x.format != "jsonl" && x.format != "csv":
		return fmt.Errorf("--format must be jsonl or csv, not %q", x.format)
	case x.cursorFile != "" && x.query.After != "":
		return errors.New("give --after or --cursor-file, not both")
	case x.cursorFile != "" && filepath.Clean(x.cursorFile) == filepath.Clean(x.output):
		return errors.New("--cursor-file and --output must be different files")
	}
	return nil
}

func (x *exporter) run(ctx context.Context, server *client.Client, stdout, notes io.Writer) error {
	target, err := openExportTarget(stdout, x.output, x.cursorFile, x.query.After)
	if err != nil {
		return err
	}
	defer target.close()
	write := func(line *client.ExportedLine) error { _, err := target.Write(line.Text); return err }
	if x.format == "csv" {
		write = (&eventLog{csv.NewWriter(target.Writer), target.isEmpty}).write // which then has no buffer of its own
	}
	watched, wipe := ctx, func() {}
	if !target.isTerminal {
		watched, wipe = showProgress(ctx, notes)
	}
	x.query.After = target.cursor
	cursor, failure := server.Export(watched, x.query, func(line *client.ExportedLine) error {
		if err := write(line); err != nil {
			return err
		}
		x.count(line)
		return target.reached(line.Cursor)
	})
	if wipe(); failure == nil {
		failure = write(new(client.ExportedLine)) // a table without rows has its header too
	}
	if failure != nil && ctx.Err() != nil {
		failure = errors.New("the export was interrupted")
	}
	if err := target.finish(cursor, failure == nil); err != nil {
		return err
	}
	if failure == nil || cursor != x.query.After {
		x.summarize(notes, cursor, failure == nil)
	}
	return failure
}

func (x *exporter) count(line *client.ExportedLine) {
	switch {
	case line.State == api.ExportedDeleted:
		x.deleted++
	case line.Damage != "":
		x.damaged++
	case !line.More:
		x.instances++
	}
}

func (x *exporter) summarize(notes io.Writer, cursor string, isWhole bool) {
	say(notes, "Exported %s%s%s.", counted(x.instances+x.damaged, "instance"), after(" of ", x.query.ProcessID), after(" to ", x.output))
	if x.deleted > 0 {
		say(notes, "Deleted before they were exported: %d.", x.deleted)
	}
	if x.damaged > 0 {
		say(notes, "Incomplete, since their history is damaged: %d; run belay verify.", x.damaged)
	}
	switch {
	case x.cursorFile == "":
		say(notes, "To go on from here: --after %s", cursor)
	case !isWhole && x.output == "":
		say(notes, "%s is unchanged, so the next run writes these again.", x.cursorFile)
	case !isWhole:
		say(notes, "The same command goes on from here.")
	}
}
