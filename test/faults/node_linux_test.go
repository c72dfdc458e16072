package faults

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/camunda-community-hub/zeebe-client-go/v8/pkg/pb"

	"github.com/belay-bpmn/belay/engine"
)

// patience bounds a wait for something that is sure to come. It is no measure of speed.
const patience = time.Minute

// node is belay serve as a process of its own. Only api and acknowledged are safe for concurrent use.
type node struct {
	t *testing.T
	// command is the command line up to the addresses.
	command []string
	process *os.Process
	exited  chan struct{}
	client  atomic.Pointer[api]
	// acknowledged counts the commands that the node has confirmed.
	acknowledged atomic.Int64

	mutex sync.Mutex
	// log holds the latest lines, and faults those about a fault of Belay's own.
	log, faults []string
}

func startNode(t *testing.T, command ...string) *node {
	n := &node{t: t, command: command}
	t.Cleanup(func() {
		n.kill()
		if t.Failed() {
			t.Logf("the end of a node's log:\n%s", strings.Join(n.log, "\n"))
		}
	})
	n.start()
	return n
}

var listening = regexp.MustCompile(`api=(http|grpc) address=(\S+)`)

func (n *node) start() {
	command := exec.Command(n.command[0], append(n.command[1:], "--http=127.0.0.1:0", "--grpc=127.0.0.1:0")...)
	command.Env = []string{}
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	stderr := must(command.StderrPipe())(n.t)
	check(n.t, command.Start())
	listens, exited := make(chan map[string]string, 1), make(chan struct{})
	n.process, n.exited = command.Process, exited
	go func() {
		defer close(exited)
		addresses := map[string]string{}
		for lines := bufio.NewScanner(stderr); lines.Scan(); {
			if match := listening.FindStringSubmatch(lines.Text()); match != nil {
				if addresses[match[1]] = match[2]; len(addresses) == 2 {
					listens <- addresses
				}
			}
			n.note(lines.Text())
		}
		_ = command.Wait() // the log says why
	}()
	select {
	case addresses := <-listens:
		connection := must(connectGRPC(addresses["grpc"]))(n.t)
		go func() {
			<-exited
			connection.Close()
		}()
		n.client.Store(newAPI("http://"+addresses["http"], pb.NewGatewayClient(connection)))
	case <-exited:
		n.t.Fatal("the node did not start")
	case <-time.After(patience):
		n.t.Fatal("the node hangs at its start")
	}
}

var ownFault = regexp.MustCompile(`engine fault|set aside|panic|(?i:unique|duplicate key)`)

func (n *node) note(line string) {
	const kept = 10
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.log = append(n.log[max(len(n.log)-kept, 0):], line)
	if ownFault.MatchString(line) && len(n.faults) < kept {
		n.faults = append(n.faults, line)
	}
}

func (n *node) api() *api { return n.client.Load() }

// signal also reaches a server that runs below a tracer.
func (n *node) signal(signal syscall.Signal) {
	if !n.hasExited() {
		check(n.t, syscall.Kill(-n.process.Pid, signal))
	}
}

func (n *node) hasExited() bool {
	select {
	case <-n.exited:
		return true
	default:
		return n.process == nil
	}
}

func (n *node) kill() {
	if n.process != nil {
		n.signal(syscall.SIGKILL)
		<-n.exited
	}
}

func (n *node) deploy(file string) {
	content := must(os.ReadFile(filepath.Join("testdata", file)))(n.t)
	check(n.t, n.api().Deploy(n.t.Context(), []engine.Resource{{Name: file, Content: content}}, nil))
}

// eventually reports whether something came true in time.
func eventually(limit time.Duration, isTrue func() bool) bool {
	for start := time.Now(); !isTrue(); time.Sleep(time.Millisecond + time.Since(start)/10) {
		if time.Since(start) > limit {
			return false
		}
	}
	return true
}
