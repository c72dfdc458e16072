// Package usage reads what processes have used from Linux.
package usage

import (
	"os"
	"runtime/debug"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// CPU is the time that some processes have used, together with that of a
// parent's whole family if that is not 0.
func CPU(pids []int, parent int) (total time.Duration, err error) {
	if parent != 0 {
		total, err = familyCPU(parent)
	}
	for i := 0; i < len(pids) && err == nil; i++ {
		var spent unix.Timespec
		err = unix.ClockGettime(int32(^pids[i]<<3|2), &spent) // what clock_getcpuclockid gives
		total += time.Duration(spent.Nano())
	}
	return total, err
}

// familyCPU is coarser than a process's clock, but counts children that have ended.
func familyCPU(parent int) (time.Duration, error) {
	const tick = 10 * time.Millisecond // Linux's USER_HZ
	processes, err := procfs.AllProcs()
	ticks := 0
	for _, process := range processes {
		// One that cannot be read has just ended.
		if stat, err := process.Stat(); err == nil && (stat.PID == parent || stat.PPID == parent) {
			ticks += int(stat.UTime+stat.STime) + stat.CUTime + stat.CSTime
		}
	}
	return time.Duration(ticks) * tick, err
}

// PeakMemory is the most that a process has had resident, in bytes.
func PeakMemory(pid int) (int, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return 0, err
	}
	status, err := process.NewStatus()
	return int(status.VmHWM), err
}

// ResetPeakMemory keeps earlier work from counting towards this process's peak.
func ResetPeakMemory() error {
	debug.FreeOSMemory()
	const resetPeak = "5"
	return os.WriteFile("/proc/self/clear_refs", []byte(resetPeak), 0)
}
