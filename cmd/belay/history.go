package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/client"
	"github.com/belay-bpmn/belay/internal/rehearse"
	"github.com/belay-bpmn/belay/internal/wire"
)

type historyRow engine.Entry

func (r historyRow) cells() []string { return []string{localTime(wire.DateOf(r.At)), r.Text} }

func newHistoryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "history INSTANCE",
		Short:             "Print what has happened in an instance",
		Args:              exactly(1),
		ValidArgsFunction: byPosition(liveInstances),
	}
	return withScenario(operate(cmd, listHistory))
}

func listHistory(o *operator, args []string) error {
	if err := checkKeys(args[0]); err != nil {
		return err
	}
	var entries []verbatim[historyRow]
	for last := 0; ; last = entries[len(entries)-1].value.Number {
		var page wire.History[verbatim[historyRow]]
		if err := o.Get(o.ctx, fmt.Sprintf("/belay/v1/process-instances/%s/history?limit=%d&after=%d", args[0], client.MaxPage, last), &page); err != nil {
			return err
		}
		entries = append(entries, page.Entries...)
		if !page.More || len(page.Entries) == 0 {
			return showRows(o, "entries", "TIME,WHAT HAPPENED", entries)
		}
	}
}

// withScenario lets belay history write its instance as a scenario.
func withScenario(history *cobra.Command) *cobra.Command {
	asScenario := history.Flags().Bool("scenario", false, "write the instance as a scenario for belay test")
	isMinimal := history.Flags().Bool("minimal", false, "with --scenario, leave out the variables that no expression reads")
	folder := history.Flags().String("write", "", "with --scenario, save it in `DIR` with the versions of the files that it used")
	history.MarkFlagsMutuallyExclusive("scenario", "json")
	list := history.RunE
	history.RunE = func(cmd *cobra.Command, args []string) error {
		if !*asScenario && (*isMinimal || *folder != "") {
			return errors.New("--minimal and --write need --scenario")
		} else if !*asScenario {
			return list(cmd, args)
		}
		server, err := chosenServer(cmd.Flags())
		if err := errors.Join(err, checkKeys(args[0])); err != nil {
			return err
		}
		instance, _ := strconv.ParseInt(args[0], 10, 64) // it has been checked
		if *folder != "" {
			files, err := rehearse.ScenarioWithFiles(cmd.Context(), client.New(server), engine.Key(instance), *isMinimal)
			if err != nil {
				return err
			}
			return saveNew(cmd, *folder, files)
		}
		text, err := rehearse.Scenario(cmd.Context(), client.New(server), engine.Key(instance), *isMinimal)
		if err == nil {
			_, err = cmd.OutOrStdout().Write(text)
		}
		return err
	}
	return history
}

// saveNew replaces no file, since its user may have changed it.
func saveNew(cmd *cobra.Command, folder string, files map[string][]byte) error {
	names := slices.Sorted(maps.Keys(files))
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(folder, name)); err == nil {
			return fmt.Errorf("%s exists; nothing was written", filepath.Join(folder, name))
		}
	}
	for _, name := range names {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, files[name], 0o666)); err != nil {
			return err
		}
		say(cmd.ErrOrStderr(), "Wrote %s", path)
	}
	return nil
}
