// Command belay runs, checks and tests BPMN diagrams, serves them, and operates a server.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal asks a command to finish; a second ends the program.
	context.AfterFunc(ctx, stop)
	os.Exit(execute(ctx, newRootCommand()))
}

// errReported is the error of a command that has already said what went wrong.
var errReported = errors.New("reported")

// execute runs a command line and returns the exit status.
func execute(ctx context.Context, root *cobra.Command) int {
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(root.ErrOrStderr(), "belay:", printableLines(err.Error()))
	}
	return 1
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "belay",
		Short: "Belay runs BPMN diagrams durably, for Camunda 8 clients",
		Long: "Belay runs BPMN diagrams durably, for Camunda 8 clients.\n\n" +
			"Every flag can also be set in the environment: --controlled-clock is BELAY_CONTROLLED_CLOCK.",
		Version:           version(),
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return readEnvironment(cmd.Flags()) },
	}
	// Named here, it does not take -v, which means something else to belay test.
	root.Flags().Bool("version", false, "print the version")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	addGroup(root, "Work with files:", newCheckCommand(), newRunCommand(), newTestCommand(), newExploreCommand(), newEvalCommand(), newDiagramCommand())
	addGroup(root, "Run a server:", newServeCommand(), newBackupCommand(), newCopyCommand(), newVerifyCommand())
	addGroup(root, "Operate a running server:", newRehearseCommand(), newDeployCommand(), newStartCommand(), newInstancesCommand(), newHistoryCommand(), newReportCommand(), newIncidentsCommand(),
		newRetryCommand(), newInterveneCommand(), newBatchesCommand(), newMigrateCommand(), newTasksCommand(), newJobsCommand(), newPublishCommand(), newWorkerCommand(), newBenchCommand())
	addGroup(root, "Get data out of a running server:", newExportCommand(), newIndexesCommand())
	root.AddCommand(newVersionCommand())
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, command := range commands {
		command.GroupID = title
		root.AddCommand(command)
	}
}

// readEnvironment gives each flag that is not on the command line the value of its BELAY_* variable.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := "BELAY_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		if value := os.Getenv(name); value != "" && !flag.Changed && flags.Set(flag.Name, value) != nil {
			// Not the value itself, which may be a secret.
			err = errors.Join(err, fmt.Errorf("%s is not a valid value for --%s, which takes a %s", name, flag.Name, flag.Value.Type()))
		}
	})
	return err
}
