package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/internal/scenario"
	"github.com/belay-bpmn/belay/internal/text/terminal"
)

func newTestCommand() *cobra.Command {
	var junit, html, only string
	var verbose bool
	cmd := &cobra.Command{
		Use:   "test [PATH...]",
		Short: "Run the scenarios that test your diagrams",
		Long: "Run the scenarios in files named *.scenario.yaml, and Camunda's tests in *.test.json,\n" +
			"in memory and on a virtual clock, and report what no scenario reached.\n" +
			"A folder is searched with all below it.",
		Example: "  belay test fixtures/examples --html report.html",
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				paths = []string{"."}
			}
			began := time.Now()
			results, err := runScenarios(cmd.Context(), paths, only)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			failed := printResults(out, results, verbose)
			printCoverage(out, scenario.Cover(results))
			fmt.Fprintf(out, "%d passed, %d failed in %s\n", len(results)-failed, failed, time.Since(began).Round(time.Millisecond))
			if err := errors.Join(writeReport(junit, scenario.JUnit, results), writeReport(html, scenario.HTML, results)); err != nil || failed == 0 {
				return err
			}
			return errReported
		},
	}
	cmd.Flags().StringVar(&junit, "junit", "", "write the results to `FILE` as JUnit XML")
	cmd.Flags().StringVar(&html, "html", "", "write a page to `FILE` that shows failures and coverage on the diagrams")
	cmd.Flags().StringVar(&only, "only", "", "run only the scenarios with `TEXT` in their name")
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "list the scenarios that pass too")
	return cmd
}

func runScenarios(ctx context.Context, paths []string, only string) ([]scenario.Result, error) {
	scenarios, err := scenario.Load(paths...)
	if err != nil {
		return nil, err
	}
	scenarios = slices.DeleteFunc(scenarios, func(s *scenario.Scenario) bool {
		return !strings.Contains(strings.ToLower(s.Name), strings.ToLower(only))
	})
	if len(scenarios) == 0 {
		return nil, fmt.Errorf("no scenario has %q in its name", only)
	}
	return scenario.RunAll(ctx, scenarios)
}

func printResults(out io.Writer, results []scenario.Result, verbose bool) (failed int) {
	for _, result := range results {
		if result.Failure != nil {
			failed++
			fmt.Fprintf(out, "FAIL %s\n  %s\n\n", terminal.Escape(result.Name), strings.ReplaceAll(printableLines(result.Failure.Error()), "\n", "\n  "))
		} else if verbose {
			fmt.Fprintf(out, "ok   %s\n", terminal.Escape(result.Name))
		}
	}
	return failed
}

func printCoverage(out io.Writer, coverage []scenario.Coverage) {
	var elements, flows scenario.Share
	for _, c := range coverage {
		if missed := slices.Concat(c.Elements.Missed, c.Flows.Missed); len(missed) > 0 {
			fmt.Fprintln(out, terminal.Escape(c.File+": no scenario reaches "+strings.Join(missed, ", ")))
		}
		elements.Reached, elements.Total = elements.Reached+c.Elements.Reached, elements.Total+c.Elements.Total
		flows.Reached, flows.Total = flows.Reached+c.Flows.Reached, flows.Total+c.Flows.Total
	}
	if len(coverage) > 0 {
		fmt.Fprintf(out, "Reached %d of %d elements and %d of %d flows\n", elements.Reached, elements.Total, flows.Reached, flows.Total)
	}
}

func writeReport(path string, render func([]scenario.Result) ([]byte, error), results []scenario.Result) error {
	if path == "" {
		return nil
	}
	report, err := render(results)
	if err != nil {
		return err
	}
	return os.WriteFile(path, report, 0o666)
}
