package engine_test

import (
	"context"
	"flag"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

var killedBatchSize = flag.Int("batch-size", 1200, "instances in the batch whose engine is killed; at least 1200")

const victimVariable = "BELAY_TEST_VICTIM"

// dieMidway kills this process at some moment soon after a third of a batch is done.
func dieMidway() et.Hold {
	light := sync.OnceFunc(func() {
		time.AfterFunc(rand.N(10*time.Millisecond), func() {
			self, _ := os.FindProcess(os.Getpid())
			_ = self.Kill()
		})
	})
	return func(ctx context.Context, e *engine.Engine) {
		page, _ := e.SearchBatches(ctx, engine.Query{}) // the parent's checks would show a failure
		for _, b := range page.Items {
			if b.Failed >= b.Total/3 {
				light()
			}
			if b.Failed >= b.Total/2 {
				<-ctx.Done() // so that the batch cannot end first
			}
		}
	}
}

// beVictim runs in a child process until that is killed.
func beVictim(t *testing.T, settings []string) {
	config := engine.Config{Folder: settings[1], Database: settings[2], AlertWebhook: settings[3], Logger: slog.New(slog.DiscardHandler)}
	r := et.Open(t, config)
	if settings[0] == "batch" {
		r.Hold = dieMidway()
		r.Reopen()
		et.Must(r.StartBatch(t.Context(), engine.NewBatch{Filter: engine.BatchFilter{ProcessID: "p"}, Command: engine.RetryIncident{}}))(t)
	}
	time.Sleep(5 * time.Minute)
}

func victim(t *testing.T, role string, config engine.Config) *exec.Cmd {
	name, _, _ := strings.Cut(t.Name(), "/")
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+name+"$", "-batch-size="+flag.Lookup("batch-size").Value.String())
	child.Env = append(os.Environ(), victimVariable+"="+strings.Join([]string{role, config.Folder, config.Database, config.AlertWebhook}, "\n"))
	child.Stdout, child.Stderr = t.Output(), t.Output()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	return child
}

func TestABatchAndItsAlertsSurviveBeingKilled(t *testing.T) {
	if settings := os.Getenv(victimVariable); settings != "" {
		beVictim(t, strings.Split(settings, "\n"))
		return
	}
	t.Parallel() // on PostgreSQL it mostly waits for a dead node's lease
	t.Run("SQLite", func(t *testing.T) { killMidway(t, engine.Config{Folder: t.TempDir()}) })
	t.Run("PostgreSQL", func(t *testing.T) { killMidway(t, engine.Config{Database: pgtest.Database(t)}) })
}

func killMidway(t *testing.T, config engine.Config) {
	total := *killedBatchSize
	config.Logger = slog.New(slog.DiscardHandler)
	r := et.Open(t, config)
	r.MustDeploy(guarded("p", "incident"))
	startTogether(r, "p", total)
	r.Check(r.Close())

	// The second child dies with a post that has arrived and is not yet answered.
	var posts atomic.Int64
	var doomed atomic.Pointer[os.Process]
	hook := newReceiver(t, func(*http.Request, []byte) int {
		if process := doomed.Load(); process != nil && posts.Add(1) == 3 {
			_ = process.Kill()
			return http.StatusServiceUnavailable
		}
		return http.StatusOK
	})
	r.Config.AlertWebhook = hook.URL
	first := victim(t, "batch", r.Config).Wait()
	child := victim(t, "alerts", r.Config)
	doomed.Store(child.Process)
	if second := child.Wait(); first == nil || second == nil {
		t.Fatalf("the children ended with %v and %v, but were to be killed", first, second)
	}

	r.Reopen()
	r.Check(r.Settle(t.Context()))
	batch := et.Must(r.SearchBatches(t.Context(), engine.Query{}))(t).Items[0]
	et.Equal(t, "items that failed again", batch.Failed, total)
	// Each retry fails again, so it gives three events.
	events, retried := hook.mustHave(r, 2*total), map[engine.Key]bool{}
	et.Equal(t, "events", len(events), 3*total)
	for _, event := range events {
		if event.Action == "retry" {
			retried[event.Instance] = true
		}
	}
	et.Equal(t, "instances retried", len(retried), total)
}
