package main

import (
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/cmd/belay/internal/worker"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/client"
)

func newWorkerCommand() *cobra.Command {
	var w worker.Worker
	cmd := &cobra.Command{
		Use:   "worker TYPE -- COMMAND [ARG...]",
		Short: "Do the jobs of a type by running a program",
		Long: "Run a program for each job of a type, until interrupted.\n\n" +
			"The program gets the job's variables on standard input, as a JSON object, and may print one as\n" +
			"its result. An exit status other than 0 fails the job, with standard error as the message,\n" +
			"unless --throw makes it a BPMN error.",
		Example: `  belay worker add-tax -- jq '{total: (.price * 1.2)}'`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() != 1 || len(args) < 2 {
				return errors.New("give a job type, then --, then the program: belay worker TYPE -- COMMAND")
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&w.Name, "name", "belay-worker", "the worker's `name` in the history")
	flags.IntVar(&w.Concurrency, "concurrency", 4, "run at most `N` programs at once")
	flags.DurationVar(&w.Timeout, "timeout", 5*time.Minute, "kill a program, and fail its job, after this long")
	flags.DurationVar(&w.RetryDelay, "retry-delay", 0, "wait this long before a failed job is offered again")
	flags.DurationVar(&w.Grace, "grace", 30*time.Second, "when interrupted, let running programs go on for this long")
	flags.StringSliceVar(&w.Fetch, "fetch", nil, "pass only these `variables`")
	flags.IntVar(&w.MaxOutputBytes, "max-output-bytes", engine.DefaultLimits().MaxJobBytes, "fail a job whose program prints more")
	throws := flags.StringToString("throw", nil, "`STATUS=CODE`: this exit status throws the BPMN error with this code")
	addConnectionFlags(flags)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		server, err := chosenServer(flags)
		if err != nil {
			return err
		}
		if w.Throws, err = readThrows(*throws); err != nil {
			return err
		}
		if w.Concurrency < 1 || w.Timeout <= 0 || w.MaxOutputBytes < 1 {
			return errors.New("--concurrency, --timeout and --max-output-bytes must be above zero")
		}
		w.Type, w.Command, w.Client, w.Log = args[0], args[1:], client.New(server), slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
		return w.Run(cmd.Context())
	}
	return cmd
}

func readThrows(given map[string]string) (map[int]string, error) {
	throws := map[int]string{}
	for text, code := range given {
		status, err := strconv.Atoi(text)
		if err != nil || status < 1 || code == "" {
			return nil, fmt.Errorf("--throw takes an exit status above 0 and an error code, such as 3=DECLINED, not %s=%s", text, code)
		}
		throws[status] = code
	}
	return throws, nil
}
