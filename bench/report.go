package main

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"time"
)

// The targets for a server's memory.
const (
	loadedMiB  = 200
	waitingMiB = 256
)

// print writes the results as Markdown. A cell is empty if the row that it compares with did not run.
func (s *suite) print(out io.Writer, results map[string]result) {
	fmt.Fprintf(out, "\n%d cores, %s; %d instances in flight, measured for %v after %v; the median of %d passes.\n\n",
		runtime.NumCPU(), runtime.Version(), s.plan.InFlight, s.plan.Duration, s.plan.Warmup, s.passes)
	printCells(out, "Row", "Instances/s", "× DBOS", "Target", "Share of do-nothing", "p50", "p99", "Server CPU per job", "Peak memory", "Stored per instance")
	printCells(out, "---", "--:", "--:", "---", "--:", "--:", "--:", "--:", "--:", "--:")
	for _, row := range rows {
		if r, ok := results[row.name]; ok && r.restarts == nil {
			printCells(out, row.cells(r, results)...)
		}
	}
	fmt.Fprintln(out, "\nCPU includes PostgreSQL's, and memory does not. For DBOS and the library, both include the caller.")
	if peak := max(results["grpc"].peakBytes, results["rest"].peakBytes); peak > 0 {
		fmt.Fprintf(out, "\nServer memory at full load: %s; target under %d MiB: %s.\n", mebibytes(peak), loadedMiB, verdict(peak < loadedMiB<<20))
	}
	if r, ok := results["waiting"]; ok {
		fmt.Fprintf(out, "\nWith %d waiting instances: peak memory %s while starting them and %s after a restart; target under %d MiB: %s. "+
			"A restart takes %s, against %s on an empty store.\n", r.Total, mebibytes(r.peakBytes), mebibytes(r.restarts.bytes), waitingMiB,
			verdict(max(r.peakBytes, r.restarts.bytes) < waitingMiB<<20), milliseconds(r.restarts.full), milliseconds(r.restarts.empty))
	}
}

func printCells(out io.Writer, cells ...string) {
	fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
}

func (row row) cells(r result, results map[string]result) []string {
	title, peer, share, stored := row.title, "", "", ""
	if r.note != "" {
		title += " (" + r.note + ")"
	}
	if other, ok := results[row.peer]; ok {
		peer = fmt.Sprintf("%.1f", r.PerSecond()/other.PerSecond())
	}
	if other, ok := results[row.ceiling]; ok {
		ratio := r.PerSecond() / other.PerSecond()
		if share = fmt.Sprintf("%.0f%%", 100*ratio); row.leastShare > 0 {
			share += fmt.Sprintf(" (≥ %.0f%%: %s)", 100*row.leastShare, verdict(ratio >= row.leastShare))
		}
	}
	if r.storedBytes > 0 {
		if stored = fmt.Sprint(r.storedBytes, " B"); row.mostBytes > 0 {
			stored += fmt.Sprintf(" (≤ %d: %s)", row.mostBytes, verdict(r.storedBytes <= row.mostBytes))
		}
	}
	perJob := fmt.Sprintf("%.0f µs", float64(r.cpu.Microseconds())/float64(r.Total*len(jobTypes)))
	return []string{
		title, fmt.Sprintf("%.0f", r.PerSecond()), peer, row.target.judge(r, results), share,
		milliseconds(r.P50), milliseconds(r.P99), perJob, mebibytes(r.peakBytes), stored,
	}
}

func (t target) judge(r result, results map[string]result) string {
	base, ok := results[t.base]
	if !ok {
		return ""
	}
	if t.isLatency {
		ratio := float64(r.P50) / float64(base.P50)
		return fmt.Sprintf("p50 ≤ %g × %s: %.2f, %s", t.ratio, t.base, ratio, verdict(ratio <= t.ratio))
	}
	ratio := r.PerSecond() / base.PerSecond()
	return fmt.Sprintf("≥ %g × %s: %.2f, %s", t.ratio, t.base, ratio, verdict(ratio >= t.ratio))
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}

func mebibytes(bytes int) string { return fmt.Sprint(bytes>>20, " MiB") }

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }
