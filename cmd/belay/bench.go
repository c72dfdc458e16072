package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/load"
	"github.com/belay-bpmn/belay/internal/project"
)

type benchReport struct {
	ProcessID string  `json:"processDefinitionId"`
	InFlight  int     `json:"inFlight"`
	Seconds   float64 `json:"seconds"`
	Completed int     `json:"completed"`
	Total     int     `json:"total"`
	PerSecond float64 `json:"instancesPerSecond"`
	P50       float64 `json:"p50Millis"`
	P99       float64 `json:"p99Millis"`
}

func newBenchCommand() *cobra.Command {
	var plan load.Plan
	var variables engine.Variables
	cmd := &cobra.Command{
		Use:   "bench [FILE|DIR...]",
		Short: "Measure how many instances a server completes",
		Long: "Run instances on any server that speaks Camunda 8's API, and do their jobs. Without a FILE the\n" +
			"process has three service tasks. A --server of http:// or https:// is driven over REST with long\n" +
			"polling, and one of grpc:// or grpcs:// over gRPC with job streaming.\n\n" +
			"It sends no messages or signals and completes no user tasks, so instances must not wait for those.\n\n" +
			"Use a server meant for tests: the diagram and its instances stay there, and every job of the\n" +
			"diagram's types is completed, whoever started it.",
		Example: "  belay bench --server grpc://127.0.0.1:26500",
	}
	flags := cmd.Flags()
	flags.IntVar(&plan.InFlight, "in-flight", 256, "keep `N` instances running at once")
	flags.DurationVar(&plan.Duration, "duration", 10*time.Second, "how long to measure")
	flags.DurationVar(&plan.Warmup, "warmup", 2*time.Second, "how long to run before measuring")
	addVariablesFlag(cmd, &variables, "start with these variables instead of 200 bytes of text")
	jobTypes := flags.StringArray("job-type", nil, "also do the jobs of this `type`, which an expression computes")
	asJSON := flags.Bool("json", false, "print JSON, for scripts")
	addConnectionFlags(flags)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		server, err := chosenServer(flags, "grpc", "grpcs")
		if err != nil {
			return err
		}
		workload, err := readWorkload(paths, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		for _, jobType := range *jobTypes {
			workload.AddJobType(jobType)
		}
		if flags.Changed("variables") {
			workload.Variables = string(variables.JSON())
		}
		report, err := runBench(cmd, server, workload, plan)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), report)
		}
		say(cmd.OutOrStdout(), "%.0f instances/s completed, with %d in flight; p50 %.1f ms, p99 %.1f ms", report.PerSecond, report.InFlight, report.P50, report.P99)
		return nil
	}
	return cmd
}

func readWorkload(paths []string, notes io.Writer) (load.Workload, error) {
	if len(paths) == 0 {
		return load.ThreeTasks(), nil
	}
	paths, err := findResources(paths)
	if err != nil {
		return load.Workload{}, err
	}
	files, err := loadWithNeeded(paths)
	if err != nil {
		return load.Workload{}, err
	}
	workload, err := load.Diagrams(withShortNames(project.Resources(files)))
	if err == nil {
		say(notes, "Running the process %s.", workload.ProcessID)
		warnOfWaits(notes, files)
	}
	return workload, err
}

// warnOfWaits names where an instance would be stuck. That is no error, since the variables may lead around it.
func warnOfWaits(notes io.Writer, files []*project.File) {
	for _, file := range files {
		for _, process := range file.Processes {
			for node := range process.All() {
				catches := node.Kind == bpmn.CatchEvent || node.Kind == bpmn.ReceiveTask
				if catches && (node.Event.Type == bpmn.MessageEvent || node.Event.Type == bpmn.SignalEvent) {
					say(notes, "warning: %s waits for a %s, which belay bench does not send", node.ID, node.Event.Type)
				} else if node.UserTask != nil && node.Job == nil {
					say(notes, "warning: %s is a user task, which belay bench does not complete", node.ID)
				}
			}
		}
	}
}

func runBench(cmd *cobra.Command, server load.Server, workload load.Workload, plan load.Plan) (benchReport, error) {
	if os.Getenv("GOGC") == "" {
		defer debug.SetGCPercent(debug.SetGCPercent(load.GCPercent))
	}
	status := statusLine{out: cmd.ErrOrStderr()}
	defer status.end()
	plan.Progress = func(p load.Progress) {
		phase := "measuring"
		if elapsed := p.Elapsed.Truncate(time.Second); elapsed <= plan.Warmup {
			phase = "warming up"
		} else if elapsed > plan.Warmup+plan.Duration {
			phase = "finishing"
		}
		status.set(fmt.Sprintf("%3.0fs  %-10s  %6.0f instances/s  %d completed", p.Elapsed.Seconds(), phase, p.PerSecond, p.Total))
	}
	r, err := load.Run(cmd.Context(), workload, plan, server)
	if cmd.Context().Err() != nil {
		err = errors.New("interrupted; the instances that were in flight still wait on the server")
	}
	millis := func(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }
	return benchReport{workload.ProcessID, plan.InFlight, r.Measured.Seconds(), r.Completed, r.Total, r.PerSecond(), millis(r.P50), millis(r.P99)}, err
}
