package faults

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/belay-bpmn/belay/internal/client"
)

// SIGKILL spares what the system has yet to write, so only a trace shows that a power cut would lose nothing.
func TestSyncPrecedesEachAcknowledgement(t *testing.T) {
	t.Parallel()
	strace, err := exec.LookPath("strace")
	if err != nil {
		t.Skip("strace is not installed")
	}
	if synced, early := traceStarts(t, strace, must(belay())(t)); synced != tracedClients*tracedStarts || early > 0 {
		t.Errorf("%d acknowledgements came after their sync and %d before", synced, early)
	}
	if _, early := traceStarts(t, strace, must(hasty())(t)); early == 0 {
		t.Error("the trace does not show that a faulty server acknowledges early")
	}
}

const tracedClients, tracedStarts = 4, 10

// traceStarts starts instances whose business ids show both in the log's pages and in the answers.
func traceStarts(t *testing.T, strace, program string) (synced, early int) {
	folder := t.TempDir()
	trace := filepath.Join(folder, "trace")
	n := startNode(t, strace, "-f", "-y", "-s", "70000", "-o", trace, "-e", "trace=write,pwrite64,fsync,fdatasync", program, "serve", "--data", folder)
	n.deploy("limits.bpmn")
	var clients sync.WaitGroup
	for i := range tracedClients {
		clients.Go(func() {
			for j := range tracedStarts {
				start := client.Object{"processDefinitionId": "job", "businessId": fmt.Sprintf("traced-%d-%d-id", i, j)}
				if err := n.api().Post(t.Context(), "/v2/process-instances", start, nil); err != nil {
					t.Error(err)
				}
			}
		})
	}
	clients.Wait()
	n.signal(syscall.SIGTERM)
	<-n.exited
	return readTrace(string(must(os.ReadFile(trace))(t)))
}

var (
	tracedID = regexp.MustCompile(`traced-\d+-\d+-id`)
	logWrite = regexp.MustCompile(`^pwrite64\(\d+<[^>]*-wal>`)
	logSync  = regexp.MustCompile(`^f(data)?sync\(\d+<[^>]*-wal>`)
	answer   = regexp.MustCompile(`^write\(\d+<(socket|TCP)[^ ]*>, "HTTP/1.1 200`)
)

// readTrace counts the answers that began after a sync had ended which had begun after their id was written, and the others.
func readTrace(trace string) (synced, early int) {
	var written []string
	// syncing gives the ids that each thread's unfinished sync covers.
	syncing, durable := map[string][]string{}, map[string]bool{}
	for line := range strings.Lines(trace) {
		thread, call, _ := strings.Cut(line, " ")
		switch call = strings.TrimSpace(call); {
		case logWrite.MatchString(call):
			written = append(written, tracedID.FindAllString(call, -1)...)
		case logSync.MatchString(call):
			syncing[thread], written = written, nil
		case !answer.MatchString(call) || !tracedID.MatchString(call):
		case durable[tracedID.FindString(call)]:
			synced++
		default:
			early++
		}
		if ids, ok := syncing[thread]; ok && !strings.HasSuffix(call, "<unfinished ...>") {
			for _, id := range ids {
				durable[id] = durable[id] || strings.HasSuffix(call, "= 0")
			}
			delete(syncing, thread)
		}
	}
	return synced, early
}
