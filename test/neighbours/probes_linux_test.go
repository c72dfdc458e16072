package neighbours

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
)

var alone = flag.Bool("alone", false, "run without neighbours, so that the CPU is that of the heavy work")

// probes are the neighbours. They are a process of their own, as they would be in life: in the case's
// process they would also wait for its collector, and behind its hundreds of callers.
type probes struct {
	t *trial
	// known is a small instance to read, or empty.
	known string
	// stop waits for the calls under way.
	stop func()

	waits, timers []time.Duration
}

func newProbes(t *trial, reads bool) *probes {
	t.deploy(process("neighbour"), process("neighbour-timer", timer("pause", fmt.Sprintf("PT%gS", probeTimer.Seconds()))))
	p := &probes{t: t, stop: func() {}}
	if reads {
		p.known = t.start("neighbour", "{}")
	}
	return p
}

// start returns once the first call has been answered.
func (p *probes) start() {
	if *alone {
		return
	}
	t := p.t
	command := exec.CommandContext(t.ctx, must(os.Executable())(t))
	command.Env, command.Stderr = []string{serverToProbe + "=" + t.nodes[0].url, instanceToRead + "=" + p.known}, os.Stderr
	input, output := must(command.StdinPipe())(t), must(command.StdoutPipe())(t)
	t.check(command.Start())
	first, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		p.listen(output, sync.OnceFunc(func() { close(first) }))
		if err := command.Wait(); err != nil {
			t.fail(fmt.Errorf("the neighbours ended: %w", err))
		}
	}()
	p.stop = func() {
		_ = input.Close() // it may be closed already
		<-ended
	}
	<-first
}

func (p *probes) listen(output io.Reader, heard func()) {
	defer heard()
	for lines := bufio.NewScanner(output); lines.Scan(); heard() {
		var c probeCall
		if err := json.Unmarshal(lines.Bytes(), &c); err != nil {
			p.t.fail(err)
		} else if c.Error != "" {
			p.t.fail(fmt.Errorf("a neighbour was hurt: %s", c.Error))
		}
		if took := time.Duration(c.Nanoseconds); c.IsTimer {
			p.timers = append(p.timers, took)
		} else {
			p.waits = append(p.waits, took)
		}
	}
}

func (p *probes) figures() figures {
	if p.t.check(nil); *alone {
		return figures{}
	}
	slices.Sort(p.waits)
	return figures{worst: slices.Max(p.waits), p99: p.waits[len(p.waits)*99/100], timer: slices.Max(p.timers) - probeTimer}
}
