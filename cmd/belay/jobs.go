package main

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/wire"
)

const jobTypesPath = "/belay/v1/job-types"

func newJobsCommand() *cobra.Command {
	simple := func(name, short string, change func(api.JobType) api.JobSettings) *cobra.Command {
		return changeJobType(&cobra.Command{Use: name + " TYPE", Short: short}, func(t api.JobType) (api.JobSettings, error) { return change(t), nil })
	}
	return family("jobs", "Watch job types, pause or limit them, and give them circuit breakers",
		newJobsListCommand(), newJobsSetCommand(),
		simple("pause", "Hand out no more jobs of a type", func(t api.JobType) api.JobSettings { return t.WithPause(true) }),
		simple("resume", "End the pause of a job type", func(t api.JobType) api.JobSettings { return t.WithPause(false) }),
		simple("reset", "Take away all settings of a job type", func(api.JobType) api.JobSettings { return api.JobSettings{} }))
}

type jobTypeRow api.JobType

func (t jobTypeRow) cells() []string {
	failing := ""
	if t.Attempts > 0 {
		failing = fmt.Sprint(api.JobType(t).FailureRate(), "%")
	}
	return []string{
		clip(t.Type + after(" ", t.Host)), strconv.Itoa(t.Backlog), localTime(wire.DateOf(t.WaitingSince)), strconv.Itoa(t.Active), strconv.Itoa(t.Workers),
		failing, string(t.Breaker), t.Summary(),
	}
}

const jobTypesHeader = "TYPE,BACKLOG,WAITING SINCE,ACTIVE,WORKERS,FAILING,BREAKER,SETTINGS"

func newJobsListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the job types that have jobs, workers or settings", Args: exactly(0)}
	return operate(cmd, func(o *operator, _ []string) error {
		var answer struct {
			Items []verbatim[jobTypeRow] `json:"items"`
		}
		if err := o.Get(o.ctx, jobTypesPath, &answer); err != nil {
			return err
		}
		return showRows(o, "job types", jobTypesHeader, answer.Items)
	})
}

func newJobsSetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "set TYPE", Short: "Limit a job type, or give it a circuit breaker",
		Long:    "Change the settings that flags are given for, and keep the others. 0 takes a setting away.",
		Example: "  belay jobs set charge-card --break-after 5 --break-for 10s",
	}
	flags := cmd.Flags()
	maxActive := flags.Int("max-active", 0, "let workers hold at most `N` jobs at once")
	perSecond := flags.Int("per-second", 0, "hand out at most `N` jobs in a second")
	breakAfter := flags.Int("break-after", 0, "open the breaker when `N` different jobs have failed with no success between them")
	breakFor := flags.Duration("break-for", 0, "while the breaker is open, try one job after each `duration`; at first 30s")
	return changeJobType(cmd, func(t api.JobType) (api.JobSettings, error) {
		s, isChanged := t.JobSettings, false
		given := func(flag string) bool { isChanged = isChanged || flags.Changed(flag); return flags.Changed(flag) }
		if given("max-active") {
			s.MaxActive = *maxActive
		}
		if given("per-second") {
			s.PerSecond = *perSecond
		}
		if given("break-after") {
			if s.BreakAfter = *breakAfter; s.BreakAfter == 0 {
				s.BreakForMillis = 0
			}
		}
		if given("break-for") {
			s.BreakForMillis = (*breakFor + time.Millisecond - 1).Milliseconds()
		}
		if !isChanged {
			return s, errors.New("give --max-active, --per-second, --break-after or --break-for")
		}
		return s, nil
	})
}

// changeJobType makes a command that gives a job type other settings, and shows the outcome.
func changeJobType(cmd *cobra.Command, change func(api.JobType) (api.JobSettings, error)) *cobra.Command {
	cmd.Args = exactly(1)
	host := cmd.Flags().String("for-host", "", "for the REST connector's type: only the jobs that call this `host`")
	return operate(cmd, func(o *operator, args []string) error {
		if args[0] == "" || *host == "" && cmd.Flags().Changed("for-host") {
			return errors.New("the job type and --for-host must not be empty")
		}
		path := jobTypesPath + "/" + url.PathEscape(args[0]) + after("?host=", url.QueryEscape(*host))
		var before api.JobType
		if err := o.Get(o.ctx, path, &before); err != nil {
			return err
		}
		settings, err := change(before)
		if err == nil {
			err = o.Put(o.ctx, path, settings)
		}
		var now verbatim[jobTypeRow]
		if err == nil {
			err = o.Get(o.ctx, path, &now)
		}
		if err != nil {
			return err
		}
		return o.show(now, func() { printTable(o.out, jobTypesHeader, []jobTypeRow{now.value}, jobTypeRow.cells) })
	})
}
