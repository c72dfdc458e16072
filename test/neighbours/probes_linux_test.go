package neighbours

import (
	"flag"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

const probeTimer = 50 * time.Millisecond

var alone = flag.Bool("alone", false, "run without neighbours, so that the CPU is that of the heavy work")

// probes are the neighbours. Each calls at a fixed rate, whether or not its last call
// has been answered, so that a freeze counts as often as it would hit real callers.
type probes struct {
	t *trial
	// known is a small instance to read, or empty.
	known   string
	stopped chan struct{}
	running sync.WaitGroup

	mutex         sync.Mutex
	waits, timers []time.Duration
}

func newProbes(t *trial, reads bool) *probes {
	t.deploy(process("neighbour"), process("neighbour-timer", timer("pause", fmt.Sprintf("PT%gS", probeTimer.Seconds()))))
	p := &probes{t: t}
	if reads {
		p.known = t.start("neighbour", "{}")
	}
	return p
}

func (p *probes) start() {
	if p.stopped = make(chan struct{}); *alone {
		return
	}
	p.every(10*time.Millisecond, &p.waits, http.MethodPost, "/v2/process-instances", `{"processDefinitionId":"neighbour"}`)
	p.every(50*time.Millisecond, &p.timers, http.MethodPost, "/v2/process-instances", `{"processDefinitionId":"neighbour-timer","awaitCompletion":true,"requestTimeout":60000}`)
	p.every(100*time.Millisecond, &p.waits, http.MethodGet, "/readyz", "")
	if p.known != "" {
		p.every(50*time.Millisecond, &p.waits, http.MethodGet, "/v2/process-instances/"+p.known, "")
	}
}

func (p *probes) every(interval time.Duration, took *[]time.Duration, method, path, body string) {
	call := func() {
		began := time.Now()
		if _, err := p.t.send(p.t.nodes[0], method, path, jsonType, body); err != nil {
			p.t.fail(fmt.Errorf("a neighbour was hurt: %w", err))
		}
		p.mutex.Lock()
		defer p.mutex.Unlock()
		*took = append(*took, time.Since(began))
	}
	p.running.Go(func() {
		for ticks := time.Tick(interval); ; {
			p.running.Go(call)
			select {
			case <-ticks:
			case <-p.stopped:
				return
			}
		}
	})
}

// stop waits for the calls under way.
func (p *probes) stop() {
	select {
	case <-p.stopped:
	default:
		close(p.stopped)
	}
	p.running.Wait()
}

func (p *probes) figures() figures {
	if p.t.check(nil); *alone {
		return figures{}
	}
	slices.Sort(p.waits)
	return figures{worst: slices.Max(p.waits), p99: p.waits[len(p.waits)*99/100], timer: slices.Max(p.timers) - probeTimer}
}
