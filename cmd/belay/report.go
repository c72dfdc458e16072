package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/belay-bpmn/belay/internal/text/brief"
	"github.com/belay-bpmn/belay/internal/wire"
)

func newReportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "report PROCESS", Short: "Show where a process's time goes, how it ends, and what fails",
		Long: "Show how a process's instances ended and, for each element, its passes, time, retries, failures and compensations.\n" +
			"Times are a median and a 95th percentile. WAITING is a job's time on offer, and WORKING the time that its worker took.",
		Example: "  belay report order --last 7d\n  belay report order --process-version 3 --from 2030-01-01 --to 2030-02-01",
		Args:    exactly(1), ValidArgsFunction: byPosition(liveProcesses),
	}
	flags, formats := cmd.Flags(), []string{time.RFC3339, time.DateOnly}
	version := flags.Int("process-version", 0, "only version `N`, instead of all together")
	last := flags.String("last", "", "only this `long` back from now, such as 30m, 24h or 7d")
	from := flags.Time("from", time.Time{}, formats, "only from this `time` on, such as 2030-01-01T09:00:00Z, or a date in UTC")
	to := flags.Time("to", time.Time{}, formats, "only before this `time`")
	timeline := flags.Bool("timeline", false, "also list starts, ends and incidents over time")
	cmd.MarkFlagsMutuallyExclusive("last", "from")
	cmd.MarkFlagsMutuallyExclusive("last", "to")
	return operate(cmd, func(o *operator, args []string) error {
		if *last != "" {
			length, err := parseLength(*last)
			if err != nil {
				return err
			}
			*from = time.Now().Add(-length)
		}
		query := url.Values{"processDefinitionId": {args[0]}, "processDefinitionVersion": {strconv.Itoa(*version)}}
		for name, at := range map[string]time.Time{"from": *from, "to": *to} {
			if !at.IsZero() {
				query.Set(name, at.UTC().Format(time.RFC3339))
			}
		}
		var report verbatim[wire.Report]
		if err := o.Get(o.ctx, "/belay/v1/report?"+query.Encode(), &report); err != nil {
			return err
		}
		return o.show(report, func() { printReport(o, report.value, *timeline) })
	})
}

// parseLength also takes days, which a period is usually given in.
func parseLength(text string) (time.Duration, error) {
	hours, times := text, time.Duration(1)
	if days, isDays := strings.CutSuffix(text, "d"); isDays {
		hours, times = days+"h", 24
	}
	length, err := time.ParseDuration(hours)
	if err != nil || length <= 0 || length > 100*365*24*time.Hour/times {
		return 0, errors.New("--last must be a length of time such as 30m, 24h or 7d, of at most 100 years")
	}
	return length * times, nil
}

func printReport(o *operator, r wire.Report, withTimeline bool) {
	versions := "all versions"
	if r.Version != 0 {
		versions = fmt.Sprint("version ", r.Version)
	}
	say(o.out, "%s, %s, from %s to %s", r.ProcessID, versions, localTime(r.From), localTime(r.To))
	say(o.out, "%d started, %d completed, %d terminated, %s", r.Started, r.Completed, r.Terminated, counted(r.Incidents, "incident"))
	if len(r.Outcomes) > 0 {
		fmt.Fprintln(o.out)
		printTable(o.out, "OUTCOME,STATE,INSTANCES,SHARE,TIME P50/P95", r.Outcomes, func(f wire.OutcomeFigures) []string {
			share := brief.Share(f.Time.Count, r.Completed+r.Terminated)
			return []string{elementLabel(string(f.Outcome), f.OutcomeName), strings.ToLower(f.State), strconv.Itoa(f.Time.Count), share, percentiles(f.Time)}
		})
	}
	if len(r.Elements) > 0 {
		fmt.Fprintln(o.out)
		printTable(o.out, "ELEMENT,PASSES,TIME P50/P95,WAITING,WORKING,RETRIES,FAILURES,INCIDENTS,UNDONE", r.Elements, func(e wire.ElementFigures) []string {
			return []string{
				elementLabel(e.ElementID, e.ElementName), strconv.Itoa(e.Time.Count), percentiles(e.Time), percentiles(e.Waiting), percentiles(e.Working),
				unlessZero(e.Retries), unlessZero(e.Failures), unlessZero(e.Incidents), unlessZero(e.Compensations),
			}
		})
	}
	if withTimeline {
		fmt.Fprintln(o.out)
		printTable(o.out, "FROM,STARTED,COMPLETED,TERMINATED,INCIDENTS", r.Timeline, func(s wire.ReportStep) []string {
			return []string{localTime(s.From), unlessZero(s.Started), unlessZero(s.Completed), unlessZero(s.Terminated), unlessZero(s.Incidents)}
		})
	}
}

// elementLabel prefers the name, since a modeler's ids say nothing.
func elementLabel(id string, name wire.Optional) string {
	return clip(cmp.Or(strings.Join(strings.Fields(string(name)), " "), id))
}

func percentiles(d wire.Durations) string {
	if d.Count == 0 {
		return ""
	}
	return brief.Duration(d.Median.Duration()) + " / " + brief.Duration(d.P95.Duration())
}

func unlessZero(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}
