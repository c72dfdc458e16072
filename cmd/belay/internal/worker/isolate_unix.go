//go:build unix

package worker

import (
	"os/exec"
	"syscall"
)

// isolate gives a program a process group of its own, so that Ctrl-C does not
// reach it, and killing it also kills what it has started.
func isolate(program *exec.Cmd) {
	program.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	program.Cancel = func() error { return syscall.Kill(-program.Process.Pid, syscall.SIGKILL) }
}
