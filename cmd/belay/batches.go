package main

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/text/terminal"
	"github.com/belay-bpmn/belay/internal/wire"
)

const batchesPath = "/belay/v1/batches"

func newBatchesCommand() *cobra.Command {
	return family("batches", "Retry or intervene in many instances at once",
		newBatchRunCommand(), newBatchListCommand(), newBatchWatchCommand(), newBatchCancelCommand())
}

type batchRequest struct {
	wire.BatchTargets
	wire.Intervention
	Retries uint `json:"retries,omitzero"`
}

// batchFlags choose what a batch acts on.
type batchFlags struct {
	incidentFlags
	version   uint
	instances []string
	started   period
}

func (f *batchFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	f.incidentFlags.addFlags(cmd)
	flags.StringVar(&f.Assignee, "assignee", "", "only user tasks that this `person` has")
	flags.StringVar(&f.Message, "message", "", "only incidents with just this `message`")
	flags.StringVar(&f.Cause, "cause", "", "only incidents with this `message`, whatever its numbers, ids and times")
	flags.UintVar(&f.version, "process-version", 0, "only in version `N` of the process")
	flags.StringSliceVar(&f.instances, "instance", nil, "only in the instances with these `keys`")
	f.started.addFlags(cmd, "started")
}

// filter refuses a flag that was given no value: an unset shell variable must not widen a batch.
func (f *batchFlags) filter(cmd *cobra.Command) (wire.BatchFilter, error) {
	filter := wire.BatchFilter(f.incidentFlags)
	for _, name := range []string{"process", "element", "job-type", "kind", "assignee", "message", "cause", "instance"} {
		if flag := cmd.Flag(name); flag != nil && flag.Changed && (flag.Value.String() == "" || name == "instance" && len(f.instances) == 0) {
			return filter, fmt.Errorf("--%s is empty; give it a value, or leave it out", name)
		}
	}
	filter.Version, filter.StartedAfter, filter.StartedBefore = int(f.version), wire.DateOf(f.started.after), wire.DateOf(f.started.before)
	if len(f.instances) > 0 {
		keys := make([]wire.Key, len(f.instances))
		for i, text := range f.instances {
			keys[i], _ = wire.ParseKey(text) // checkKeys words the refusal
		}
		filter.Instances = &keys
	}
	_, err := f.given()
	if err == nil && filter == (wire.BatchFilter{}) {
		err = errors.New("choose what the batch acts on, with --process, --element, --kind or another of the flags that begin with \"only\" in --help")
	}
	return filter, errors.Join(err, checkKeys(f.instances...))
}

func newBatchRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run ACTION",
		Short: "Apply an action to everything that matches",
		Long: "Count what matches, ask, and then apply an action to each match. The action is retry, for open\n" +
			"incidents, or one of those of belay intervene. The batch runs on the server, and goes on without\n" +
			"this command. The exit status is 1 if any match refuses the action, or fails again at once.",
		Example:           "  belay batches run retry --process trip-booking --kind timeout",
		Args:              exactly(1),
		ValidArgsFunction: byPosition(oneOf(append([]bpmn.Action{"retry"}, interventionActions...)...)),
	}
	var request batchRequest
	var choice batchFlags
	choice.addFlags(cmd)
	addInterventionFlags(cmd, &request.Intervention)
	cmd.Flags().UintVar(&request.Retries, "retries", 0, "for retry: give each job `N` retries")
	dryRun := cmd.Flags().Bool("dry-run", false, "count the matches, and change nothing")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	return operate(cmd, func(o *operator, args []string) (err error) {
		if request.Filter, err = choice.filter(cmd); err != nil {
			return err
		}
		var batch verbatim[batchRow]
		request.Action, request.DryRun = bpmn.Action(args[0]), true
		if err := o.Post(o.ctx, batchesPath, request, &batch); err != nil {
			return err
		}
		effect := fmt.Sprintf("This would apply %s to %s.", request.Action, counted(batch.value.Total, "target"))
		if *dryRun || batch.value.Total == 0 {
			return o.show(batch, func() { say(o.out, "%s", effect) })
		}
		if !*yes && !o.confirm(effect) {
			return errNotConfirmed
		}
		if request.DryRun = false; !*yes {
			request.Counted = batch.value.Counted
		}
		return o.runBatch(batchesPath, request)
	})
}

// runBatch posts a request that starts a batch, and follows that to its end.
func (o *operator) runBatch(path string, request any) error {
	var batch verbatim[batchRow]
	if err := o.Post(o.ctx, path, request, &batch); err != nil {
		return err
	}
	say(o.notes, "Started batch %s.", batch.value.Key)
	return o.watch(batch.value.Key.String())
}

var errNotConfirmed = errors.New("nothing was done; answer y, or give --yes")

func (o *operator) confirm(effect string) bool { return o.agree(effect + " Go on?") }

func (o *operator) agree(question string) bool {
	fmt.Fprint(o.notes, terminal.Escape(question), " [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(o.in).ReadString('\n') // the end of the input is a no
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		return word == "y" || word == "yes"
	case <-o.ctx.Done():
		return false
	}
}
