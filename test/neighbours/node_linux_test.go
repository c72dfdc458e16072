package neighbours

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

const (
	// memoryCap is the default budget.
	memoryCap = 1 << 30
	// shutdownCap is the default of --shutdown-timeout, and as long again for the last commit.
	shutdownCap = 20 * time.Second
)

// node is belay serve as a process of its own.
type node struct {
	t     testing.TB
	flags []string
	// fail ends the case.
	fail context.CancelCauseFunc

	url, grpc string
	command   *exec.Cmd
	exited    chan struct{}
	// isDoomed says that the case itself ends the present run.
	isDoomed atomic.Bool
	// These cover all its runs, and may be read once it has exited.
	log       strings.Builder
	peakBytes int64
	cpu       time.Duration
}

var listening = regexp.MustCompile(`api=(http|grpc) address=(\S+)`)

func (n *node) start() {
	command := exec.Command(must(belay())(n.t), append([]string{"serve", "--http=127.0.0.1:0", "--grpc=127.0.0.1:0"}, n.flags...)...)
	command.Env, command.SysProcAttr = []string{}, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	log := bufio.NewReader(must(command.StderrPipe())(n.t))
	if err := command.Start(); err != nil {
		n.t.Fatal(err)
	}
	addresses := map[string]string{}
	for len(addresses) < 2 {
		line, err := log.ReadString('\n')
		if n.log.WriteString(line); err != nil {
			n.t.Fatalf("the server did not start: %v\n%s", command.Wait(), &n.log)
		}
		if match := listening.FindStringSubmatch(line); match != nil {
			addresses[match[1]] = match[2]
		}
	}
	n.url, n.grpc, n.command, n.exited = "http://"+addresses["http"], addresses["grpc"], command, make(chan struct{})
	go n.watch(log)
}

// watch kills a server that passes the cap on memory. A limit on its address space would hit Go long before.
func (n *node) watch(log io.Reader) {
	defer close(n.exited)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = io.Copy(&n.log, log) // it ends with the process
	}()
	for ticks := time.Tick(20 * time.Millisecond); ; {
		if n.peakBytes = max(n.peakBytes, peakOf(n.command.Process)); n.peakBytes > memoryCap {
			n.fail(fmt.Errorf("the server took %d MiB, and was killed", n.peakBytes>>20))
			_ = n.command.Process.Kill()
		}
		select {
		case <-ticks:
		case <-ended:
			if err := n.command.Wait(); err != nil && !n.isDoomed.Swap(false) {
				n.fail(fmt.Errorf("the server ended: %w", err))
			}
			n.cpu += n.command.ProcessState.UserTime() + n.command.ProcessState.SystemTime()
			return
		}
	}
}

var highWaterMark = regexp.MustCompile(`VmHWM:\s+(\d+) kB`)

// peakOf is 0 for a process that has ended.
func peakOf(process *os.Process) int64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Pid))
	match := highWaterMark.FindSubmatch(status)
	if match == nil {
		return 0
	}
	kilobytes, _ := strconv.ParseInt(string(match[1]), 10, 64)
	return kilobytes << 10
}

var ownFault = regexp.MustCompile(`.*(engine fault|set aside|panic|a commit failed).*`)

// stop expects the server to shut down in time, and to have met no fault.
func (n *node) stop() {
	_ = n.command.Process.Signal(syscall.SIGTERM) // one that has ended fails below
	select {
	case <-n.exited:
	case <-time.After(shutdownCap):
		n.t.Fatal("SIGTERM did not end the server")
	}
	if fault := ownFault.FindString(n.log.String()); fault != "" || !n.command.ProcessState.Success() {
		n.t.Fatalf("the server ended with %v: %.2000s", n.command.ProcessState, fault)
	}
}

func (n *node) kill() {
	_ = n.command.Process.Kill() // it has usually ended
	<-n.exited
	if log := n.log.String(); n.t.Failed() {
		n.t.Logf("the end of the server's log:\n%s", log[max(len(log)-2000, 0):])
	}
}
