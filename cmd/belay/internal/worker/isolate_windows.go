package worker

import (
	"os/exec"
	"syscall"
)

// isolate gives a program a process group of its own, so that Ctrl-C does not reach it.
func isolate(program *exec.Cmd) {
	program.SysProcAttr = &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
