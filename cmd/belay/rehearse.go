package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/internal/client"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/rehearse"
	"github.com/belay-bpmn/belay/internal/sandbox"
	"github.com/belay-bpmn/belay/internal/trial"
	"github.com/belay-bpmn/belay/persistence"
)

// rehearsal holds the flags of belay rehearse.
type rehearsal struct {
	store       persistence.Config
	since, html string
	limit       int
	returns     []string
	asJSON      bool
}

func newRehearseCommand() *cobra.Command {
	var r rehearsal
	cmd := &cobra.Command{
		Use:   "rehearse FILE|DIR...",
		Short: "Replay recorded instances through changed diagrams and decisions",
		Long: "Replay the instances of a server or a store through changed diagrams and decisions, in memory,\n" +
			"with the answers and times that they had, and say what would differ. It changes nothing.\n\n" +
			"The exit status is 1 if any instance would fail.",
		Example: "  belay rehearse order-fulfilment.bpmn --since P7D",
		Args:    needs("the changed files or folders"),
		RunE:    r.run,
	}
	cmd.PersistentPreRunE = r.readEnvironment
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&r.since, "since", "", "take the instances that started since this `TIME`, date, or duration before now")
	flags.IntVar(&r.limit, "limit", 0, "take only the newest `N` instances")
	flags.StringArrayVar(&r.returns, "return", nil, "`NAME=JSON`: the answer of a step that has no recorded one")
	flags.BoolVar(&r.asJSON, "json", false, "print JSON, for scripts")
	flags.StringVar(&r.html, "html", "", "draw both paths of each group on the diagram, in `FILE`")
	flags.StringVar(&r.store.Folder, "data", "", "read this data `folder` instead of a server")
	flags.StringVar(&r.store.Database, "database", "", "read the PostgreSQL database at this `URL` instead of a server")
	addConnectionFlags(flags)
	return cmd
}

func (r *rehearsal) run(cmd *cobra.Command, paths []string) error {
	resources, err := readDeployment(paths)
	if err != nil {
		return err
	}
	files := project.InMemory(resources...)
	options, err := r.options(files)
	if err != nil {
		return err
	}
	source, done, err := r.open(cmd)
	if err != nil {
		return err
	}
	defer done()
	tuneCollector()
	report, err := rehearse.Run(cmd.Context(), source, files, options)
	if err != nil {
		return err
	}
	return r.show(cmd, report)
}

func (r *rehearsal) options(files []*project.File) (o rehearse.Options, err error) {
	if o.Limit = r.limit; o.Limit < 0 {
		return o, errors.New("--limit must not be negative")
	}
	if o.Since, err = readSince(r.since, time.Now()); err != nil {
		return o, err
	}
	o.Returns, err = trial.Returns(files, r.returns)
	return o, err
}

func readSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if since, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return since, nil
		}
	}
	later, err := sandbox.After(now, text)
	if err != nil {
		return later, fmt.Errorf("--since must be a time, a date or a duration, such as 2030-01-31 or P7D, but is %q", text)
	}
	return now.Add(-later.Sub(now)), nil
}

// readEnvironment keeps a store in the environment from overruling the source that the command line names.
func (r *rehearsal) readEnvironment(cmd *cobra.Command, _ []string) error {
	named, flags := r.store, cmd.Flags()
	namesSource := flags.Changed("server") || flags.Changed("data") || flags.Changed("database")
	err := readEnvironment(flags)
	if namesSource {
		r.store = named
	}
	return err
}

// open gives the source that the flags name. A store goes before a server.
func (r *rehearsal) open(cmd *cobra.Command) (source rehearse.Source, done func(), err error) {
	if r.store.Folder != "" && r.store.Database != "" {
		return nil, nil, errors.New("give --data or --database, not both")
	}
	if r.store.Folder == "" && r.store.Database == "" {
		server, err := chosenServer(cmd.Flags())
		return client.New(server), func() {}, err
	}
	archive, err := persistence.OpenArchive(cmd.Context(), r.store)
	return archive, func() { _ = archive.Close() }, err
}

func (r *rehearsal) show(cmd *cobra.Command, report *rehearse.Report) (err error) {
	if r.asJSON {
		err = printJSON(cmd.OutOrStdout(), report)
	} else {
		for _, line := range report.Lines() {
			say(cmd.OutOrStdout(), "%s", line)
		}
	}
	if err == nil && r.html != "" {
		var page []byte
		if page, err = report.HTML(); err == nil {
			err = os.WriteFile(r.html, page, 0o666)
		}
	}
	if err == nil && report.Failed > 0 {
		return errReported
	}
	return err
}
