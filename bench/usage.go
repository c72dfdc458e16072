package main

import (
	"os"
	"runtime/debug"
	"slices"
	"time"

	"github.com/prometheus/procfs"
)

// cpuTime is the time that some processes have used, together with a parent's whole family if that is not 0.
func cpuTime(pids []int, parent int) (time.Duration, error) {
	const tick = 10 * time.Millisecond // Linux's USER_HZ
	processes, err := procfs.AllProcs()
	ticks := 0
	for _, process := range processes {
		stat, err := process.Stat()
		switch {
		case err != nil: // it has just ended
		case parent != 0 && (stat.PID == parent || stat.PPID == parent):
			ticks += int(stat.UTime+stat.STime) + stat.CUTime + stat.CSTime
		case slices.Contains(pids, stat.PID):
			ticks += int(stat.UTime + stat.STime)
		}
	}
	return time.Duration(ticks) * tick, err
}

// peakMemory is the most that a process has had resident, in bytes.
func peakMemory(pid int) (int, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	status, err := process.NewStatus()
	return int(status.VmHWM), err
}

// resetPeakMemory keeps earlier rows from counting towards this process's peak.
func resetPeakMemory() error {
	debug.FreeOSMemory()
	const resetPeak = "5"
	return os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0)
}
