package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/internal/explore"
)

func newExploreCommand() *cobra.Command {
	var html, folder string
	var asJSON bool
	var options explore.Options
	cmd := &cobra.Command{
		Use:   "explore FILE|DIR...",
		Short: "Try all that can happen to a diagram, and find its faults",
		Long: "Try what workers, people, messages and the clock can do, with no test written. Report what follows\n" +
			"each failure, and each fault with its shortest scenario. The exit status is 1 on a finding.",
		Example: "  belay explore fixtures/examples/trip-booking --write tests",
		Args:    needs("the diagrams or folders to explore"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if options.MaxStates < 1 {
				return errors.New("--max-states must be at least 1")
			}
			found, err := findResources(paths)
			if err != nil {
				return err
			}
			options.Cover = folder != ""
			report, err := explore.Files(cmd.Context(), found, options)
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(cmd.OutOrStdout(), report)
			} else {
				printExplored(cmd.OutOrStdout(), report)
			}
			if err = errors.Join(err, saveExplored(cmd, report, html, folder)); err == nil && len(report.Findings)+len(report.Problems) > 0 {
				return errReported
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	cmd.Flags().StringVar(&html, "html", "", "write a page to `FILE` that shows findings and failures on the diagrams")
	cmd.Flags().StringVar(&folder, "write", "", "write scenarios that reach every element and flow to `DIR`")
	cmd.Flags().IntVar(&options.MaxStates, "max-states", explore.DefaultMaxStates, "stop searching a process after `N` states")
	return cmd
}

func saveExplored(cmd *cobra.Command, report *explore.Report, html, folder string) error {
	if html != "" {
		page, err := report.HTML()
		if err == nil {
			err = os.WriteFile(html, page, 0o666)
		}
		if err != nil {
			return err
		}
	}
	if folder == "" {
		return nil
	}
	paths, err := report.Save(folder)
	for _, path := range paths {
		say(cmd.ErrOrStderr(), "Wrote %s", path)
	}
	return err
}

func printExplored(out io.Writer, report *explore.Report) {
	bounded := 0
	for _, p := range report.Processes {
		printProcess(out, p)
		if !p.Complete {
			bounded++
		}
	}
	for _, f := range report.Findings {
		say(out, "%s: %s", f.Element.File, f.Message)
		fmt.Fprintln(out, printableLines(f.Steps()))
	}
	if len(report.Problems) > 0 {
		fmt.Fprintf(out, "Not explored, since a deployment would refuse them:\n%s\n", report.Problems)
	}
	if len(report.Processes) == 0 {
		return
	}
	summary := fmt.Sprintf("Explored %d of %d processes to the end", len(report.Processes)-bounded, len(report.Processes))
	if len(report.Processes) == 1 && bounded == 0 {
		summary = "Explored to the end"
	}
	say(out, "%s: %s", summary, counted(len(report.Findings), "finding"))
}

func printProcess(out io.Writer, p *explore.Process) {
	say(out, "%s: %s, reaching %d of %d elements and flows", p.Name, counted(p.States, "state"), p.Parts-len(p.Unreached), p.Parts)
	var rows [][]string
	for _, failure := range p.Failures {
		for _, o := range failure.Outcomes {
			rows = append(rows, []string{clip(failure.Step.Name + " " + failure.How), clip(o.Then), clip(explore.Names(o.Undone)), clip(explore.Names(o.StaysDone))})
		}
	}
	if len(rows) > 0 {
		printTable(out, "IF,THE INSTANCE,UNDONE,STAYS DONE", rows, func(row []string) []string { return row })
	}
	if len(p.Unreached) > 0 {
		say(out, "Not reached: %s", strings.Join(p.Unreached, ", "))
	}
	for _, note := range p.Notes {
		say(out, "%s.", note)
	}
	for _, bound := range p.Bounds {
		say(out, "Stopped at a bound: %s.", bound)
	}
	fmt.Fprintln(out)
}
