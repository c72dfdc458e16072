package neighbours

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
)

// With these in its environment, the test program is the neighbours of a case.
const serverToProbe, instanceToRead = "BELAY_NEIGHBOURS_SERVER", "BELAY_NEIGHBOURS_INSTANCE"

const probeTimer = 50 * time.Millisecond

// probeCall is a line of the neighbours' output.
type probeCall struct {
	IsTimer     bool
	Nanoseconds int64
	Error       string
}

// probe calls a server until its own input ends. Each neighbour calls at a fixed rate, whether or not
// its last call has been answered, so that a freeze counts as often as it would hit real callers.
func probe(server, known string) {
	caller, stopped := newCaller(), make(chan struct{})
	var running sync.WaitGroup
	every := func(interval time.Duration, isTimer bool, method, path, body string) {
		call := func() {
			began := time.Now()
			_, err := exchange(context.Background(), caller, method, server+path, jsonType, body)
			result := probeCall{IsTimer: isTimer, Nanoseconds: time.Since(began).Nanoseconds()}
			if err != nil {
				result.Error = fmt.Sprintf("%.1000q", err)
			}
			line, _ := json.Marshal(result) // the quoting has left nothing that could fail
			fmt.Printf("%s\n", line)
		}
		running.Go(func() {
			for ticks := time.Tick(interval); ; {
				running.Go(call)
				select {
				case <-ticks:
				case <-stopped:
					return
				}
			}
		})
	}
	every(10*time.Millisecond, false, http.MethodPost, "/v2/process-instances", `{"processDefinitionId":"neighbour"}`)
	every(50*time.Millisecond, true, http.MethodPost, "/v2/process-instances", `{"processDefinitionId":"neighbour-timer","awaitCompletion":true,"requestTimeout":60000}`)
	every(100*time.Millisecond, false, http.MethodGet, "/readyz", "")
	if known != "" {
		every(50*time.Millisecond, false, http.MethodGet, "/v2/process-instances/"+known, "")
	}
	_, _ = io.Copy(io.Discard, os.Stdin) // an error ends it as well
	close(stopped)
	running.Wait()
}
