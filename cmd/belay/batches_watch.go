package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/internal/wire"
)

type batchRow wire.Batch

func (b batchRow) state() string { return strings.ToLower(strings.ReplaceAll(b.State, "_", " ")) }

func (b batchRow) counts() string {
	return fmt.Sprintf("%d of %d done, %d skipped, %d failed", b.Completed, b.Total, b.Skipped, b.Failed)
}

func (b batchRow) variables() string {
	if len(b.Variables) == 0 {
		return ""
	}
	return clip(string(b.Variables.JSON()))
}

func (b batchRow) cells() []string {
	return []string{b.Key.String(), b.Action, b.state(), b.counts(), localTime(b.Started), b.Actor}
}

func (b batchRow) progressBar() string {
	const width = 30
	filled := min(width*(b.Completed+b.Skipped+b.Failed)/max(b.Total, 1), width)
	return fmt.Sprintf("[%s%s] %s", strings.Repeat("#", filled), strings.Repeat("-", width-filled), b.counts())
}

// watch follows a batch until it has ended or is suspended.
func (o *operator) watch(key string) error {
	batch, err := o.followBatch(key)
	if o.ctx.Err() != nil {
		return fmt.Errorf("the batch goes on; follow it with belay batches watch %s, or end it with belay batches cancel %[1]s", key)
	}
	if err != nil {
		return err
	}
	if err := o.show(batch, func() {
		say(o.out, "Batch %s is %s: %s.", key, batch.value.state(), batch.value.counts())
		if b := batch.value; b.Selection != "" {
			say(o.out, "It acts on %s%s%s.", b.Selection, after("; variables: ", b.variables()), after("; reason: ", b.Reason))
		}
	}); err != nil {
		return err
	}
	switch {
	case batch.value.State == "COMPLETED":
		return nil
	case batch.value.Failed > 0:
		return o.reportRefusals(key)
	}
	return errReported
}

func (o *operator) followBatch(key string) (batch verbatim[batchRow], err error) {
	status := statusLine{out: o.notes}
	defer status.end()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 500*time.Millisecond) {
		if err := o.Get(o.ctx, batchesPath+"/"+key, &batch); err != nil {
			return batch, err
		}
		isActive := batch.value.State == "ACTIVE"
		if isActive || isTerminal(o.notes) {
			status.set(batch.value.progressBar())
		}
		if !isActive {
			return batch, nil
		}
		time.Sleep(pause)
	}
}

func (o *operator) reportRefusals(key string) error {
	const shown = 10
	var refused wire.Page[wire.BatchItem]
	if err := o.Get(o.ctx, fmt.Sprintf("%s/%s/items?state=FAILED&limit=%d", batchesPath, key, shown), &refused); err != nil {
		return err
	}
	say(o.notes, "The first that failed:")
	for _, item := range refused.Items {
		say(o.notes, "  instance %s: %s", item.Instance, item.Error)
	}
	return errReported
}

func newBatchListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List batches, the newest first", Args: exactly(0), ValidArgsFunction: cobra.NoFileCompletions}
	limit := cmd.Flags().Uint("limit", 50, "show the `N` newest")
	return operate(cmd, func(o *operator, _ []string) error {
		var batches wire.Page[verbatim[batchRow]]
		if err := o.Get(o.ctx, fmt.Sprint(batchesPath, "?limit=", *limit), &batches); err != nil {
			return err
		}
		return showRows(o, "batches", "KEY,ACTION,STATE,PROGRESS,STARTED,BY", batches.Items)
	})
}

func newBatchWatchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "watch BATCH", Short: "Follow a batch until it ends", Args: exactly(1), ValidArgsFunction: cobra.NoFileCompletions}
	return operate(cmd, func(o *operator, args []string) error {
		if err := checkKeys(args[0]); err != nil {
			return err
		}
		return o.watch(args[0])
	})
}

func newBatchCancelCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "cancel BATCH", Short: "End a batch; what it has done stays done", Args: exactly(1), ValidArgsFunction: cobra.NoFileCompletions}
	return operate(cmd, func(o *operator, args []string) error {
		if err := checkKeys(args[0]); err != nil {
			return err
		}
		if err := o.Post(o.ctx, batchesPath+"/"+args[0]+"/cancellation", struct{}{}, nil); err != nil {
			return err
		}
		var batch verbatim[batchRow]
		if err := o.Get(o.ctx, batchesPath+"/"+args[0], &batch); err != nil {
			return err
		}
		return o.show(batch, func() { say(o.out, "Batch %s is canceled: %s.", args[0], batch.value.counts()) })
	})
}
