package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/text/terminal"
	"github.com/belay-bpmn/belay/internal/trial"
)

func newRunCommand() *cobra.Command {
	var options trial.Options
	var variables, svg string
	cmd := &cobra.Command{
		Use:   "run FILE|DIR...",
		Short: "Run a diagram in memory and show what happens",
		Long: "Run a diagram in memory, on a virtual clock, and show the path that its tokens take.\n" +
			"Jobs, user tasks, messages and signals complete by themselves unless a flag says otherwise.\n" +
			"The processes, decisions and forms that it uses are taken from its folder.\n\n" +
			"NAME is an element's id or name, a job type, or the name of a message or signal.\n" +
			"The exit status is 1 unless the run ends.",
		Example: "  belay run fixtures/examples/trip-booking/trip-booking.bpmn --throw charge-card=PAYMENT_DECLINED",
		Args:    needs("a diagram to run"),
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			if options.Variables, err = readVariablesFlag(variables); err != nil {
				return err
			}
			if options.MaxSteps < 1 {
				return errors.New("--max-steps must be at least 1")
			}
			if paths, err = project.Find(paths, engine.IsResource); err != nil {
				return err
			}
			files, err := loadWithNeeded(paths)
			if err != nil {
				return err
			}
			result, err := trial.Run(cmd.Context(), files, options)
			if err != nil {
				return err
			}
			return showRun(cmd, result, svg)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&variables, "variables", "", "start with these variables: a `JSON` object, or @FILE")
	flags.StringVar(&options.Start, "start", "", "begin with the process or start event that has this `ID`")
	addPlanFlags(flags, &options.Plan)
	flags.TimeVar(&options.Clock, "clock", time.Time{}, []string{time.RFC3339, time.DateOnly}, "the `TIME` at the start (default 2030-01-01T09:00:00Z)")
	flags.IntVar(&options.MaxSteps, "max-steps", trial.DefaultMaxSteps, "cut the run off after about `N` elements")
	flags.StringVar(&svg, "svg", "", "draw the path on the diagram, in `FILE`")
	return cmd
}

func addPlanFlags(flags *pflag.FlagSet, plan *trial.Plan) {
	flags.StringArrayVar(&plan.Return, "return", nil, "`NAME=JSON`: a task returns these variables, or an event brings them")
	flags.StringArrayVar(&plan.Fail, "fail", nil, "`NAME[=TIMES[:KIND]]`: a job fails, always or so many times")
	flags.StringArrayVar(&plan.Throw, "throw", nil, "`NAME=CODE`: a job throws a BPMN error")
	flags.StringArrayVar(&plan.Respond, "respond", nil, "`NAME=STATUS[:BODY]`: a REST connector's call gets this response")
	flags.StringArrayVar(&plan.Hang, "hang", nil, "the task `NAME` is taken and never answered")
	flags.StringArrayVar(&plan.Ignore, "ignore", nil, "the task `NAME` is never taken, or the event never comes")
	flags.StringArrayVar(&plan.Choose, "choose", nil, "the event `NAME` happens first, or the ad-hoc activity is picked")
	flags.StringArrayVar(&plan.Report, "report", nil, "`NAME[=KIND]`: somebody reports a failure of the element")
	flags.StringArrayVar(&plan.Intervene, "intervene", nil, "`NAME=ACTION[:WHO|CODE]`: an operator acts on the element or process")
}

func showRun(cmd *cobra.Command, result *trial.Result, svgPath string) error {
	lines := slices.Concat(result.Story, []string{""}, result.Summary)
	if len(result.Variables) > 0 {
		lines = append(lines, "Variables:")
	}
	for _, variable := range result.Variables {
		lines = append(lines, fmt.Sprintf("  %s = %s", variable.Name, variable.JSON))
	}
	for _, line := range lines {
		fmt.Fprintln(cmd.OutOrStdout(), terminal.Escape(line))
	}
	for _, unused := range result.Unused {
		fmt.Fprintf(cmd.ErrOrStderr(), "warning: %s never applied\n", terminal.Escape(unused))
	}
	for _, refusal := range result.Refusals {
		fmt.Fprintln(cmd.ErrOrStderr(), "belay:", terminal.Escape(refusal))
	}
	if svgPath != "" {
		svg, err := result.SVG()
		if err == nil {
			err = os.WriteFile(svgPath, svg, 0o666)
		}
		if err != nil {
			return err
		}
	}
	if result.Outcome != trial.Completed && result.Outcome != trial.Terminated || len(result.Refusals) > 0 {
		return errReported
	}
	return nil
}
