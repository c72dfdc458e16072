package simulation

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing/synctest"
	"time"

	"github.com/belay-bpmn/belay/engine"
)

// world is one run of the simulation.
type world struct {
	scheduler
	dice
	seed   uint64
	config engine.Config
	// pace is about the time that passes between two turns.
	pace time.Duration
	// faultEvery is about the number of transactions to a fault.
	faultEvery int
	// isStormy is set while clients work and faults strike, and isOver once the nodes are to stop.
	isStormy, isOver bool
	// clockOffset is how far the time of day has been stepped, and clockSteps the sum of the steps' lengths.
	clockOffset, clockSteps time.Duration
	// clockBehind is how far that offset is below the highest that it has been.
	clockBehind time.Duration
	// toSkip is the time that is to pass before the next turn.
	toSkip time.Duration

	nodes   []*node
	clients []*client
	// operationsLeft counts down to the end of the storm, and running counts the clients and nodes.
	operationsLeft, running int
	known
	ledger    ledger
	warehouse warehouse
	// sendings holds the kept messages by tag, and alerts the text of each event that the webhook has taken.
	sendings map[string]sending
	alerts   map[int]string
	report
}

// report is what a run leaves.
type report struct {
	// trace tells all that clients saw, each fault, and the final histories.
	trace bytes.Buffer
	// faults and acknowledged count by kind.
	faults, acknowledged map[string]int

	problemsMutex sync.Mutex
	problems      []string
}

const (
	operationsPerRun = 600
	// maxSteps is many times what a run needs, and so finds work that never ends.
	maxSteps = 40_000
)

// newWorld draws the settings of a run on an empty store.
func newWorld(seed uint64, store engine.Config) *world {
	d := dice{rand.New(rand.NewPCG(seed, 0))}
	w := &world{
		dice: d, seed: seed, config: store, operationsLeft: operationsPerRun, ledger: ledger{},
		pace: pick(d, 2*time.Millisecond, 20*time.Millisecond, 100*time.Millisecond), faultEvery: pick(d, 2, 2, 3, 10),
	}
	w.arrived, w.faults, w.acknowledged = make(chan struct{}, 1), map[string]int{}, map[string]int{}
	w.config.Limits = engine.Limits{CacheBytes: pick(d, 1, 30_000, 0), MaxQueued: pick(d, 6, 0, 0, 0), MaxHops: 60}
	w.sendings, w.alerts = map[string]sending{}, map[int]string{}
	w.config.AlertWebhook = pick(d, "", "http://alerts.invalid")
	// A short time has retention work among the faults. Under a long one, it cannot be blamed for what is lost.
	w.config.Retain = pick(d, 0, 0, 0, 0, 3*time.Minute, 90*time.Minute)
	// A pinned clock would hide from the ledger what is old enough to be deleted.
	w.config.ControlledClock = w.config.Retain == 0 && d.oneIn(2)
	w.nodes = []*node{{world: w, name: "node A"}}
	if store.Database != "" {
		w.nodes = append(w.nodes, &node{world: w, name: "node B"})
	}
	return w
}

// run must be called in a synctest bubble.
func (w *world) run() {
	time.Sleep(time.Until(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)))
	for _, n := range w.nodes {
		w.spawn(n.name, n.operate)
	}
	w.spawnClient("auditor", func(c *client) {
		defer func() { w.isOver = true }()
		if c.prepare() {
			w.storm(c)
			c.audit()
		}
	})
	for w.running > 0 || len(w.parked) > 0 {
		w.tracef("was the turn of %s", w.giveTurn(w.dice))
		w.endLongCalls()
		time.Sleep(w.toSkip)
		w.toSkip = 0
		if w.isStormy {
			w.passTime()
		}
		if w.step == maxSteps {
			w.problem("endless: the engine has not come to rest after %d turns", maxSteps)
			w.isStormy, w.isOver = false, true
		}
		for _, n := range w.nodes {
			if w.isOver && n.up != nil {
				n.up.stop()
			}
		}
	}
}

func (w *world) spawn(name string, work func()) {
	w.running++
	go func() {
		w.yield(name)
		work()
		w.running--
	}()
}

func (w *world) spawnClient(name string, work func(*client)) {
	c := &client{world: w, name: name}
	w.clients = append(w.clients, c)
	w.spawn(name, func() { work(c) })
}

// storm returns when the clients have done their operations.
func (w *world) storm(auditor *client) {
	// Each run leaves out some operations, so that the others pile up what they would clear away.
	weights := map[string]int{}
	for _, op := range operations {
		weights[op.name] = op.weight * pick(w.dice, 0, 1, 1, 1, 1, 3)
	}
	weights["start"] = max(weights["start"], 5)
	weights[*stressed] = 20
	w.isStormy = true
	var clients sync.WaitGroup
	for i := range pick(w.dice, 2, 5, 12) {
		clients.Add(1)
		w.spawnClient(fmt.Sprint("client ", i), func(c *client) {
			defer clients.Done()
			for w.wantsOperations() {
				w.operationsLeft--
				c.perform(pickWeighted(w.dice, operations, func(op operation) int { return weights[op.name] }))
			}
		})
	}
	clients.Wait()
	w.yield(auditor.name)
	w.isStormy = false
}

// wantsOperations lets a storm go on if its faults and its small queue have let hardly any through.
func (w *world) wantsOperations() bool {
	const mostExtra = 400
	return w.isStormy && (w.operationsLeft > 0 || w.operationsLeft > -mostExtra && sum(w.acknowledged) < leastFacts)
}

func (w *world) passTime() {
	switch {
	case w.oneIn(400):
		time.Sleep(w.upTo(time.Minute))
	case w.oneIn(2):
		time.Sleep(w.upTo(4 * w.pace))
	}
	synctest.Wait()
	if w.oneIn(150) {
		w.strike("clock step")
		w.stepClock(w.upTo(40*time.Second) - 20*time.Second)
	}
}

func (w *world) stepClock(by time.Duration) {
	w.clockBehind = max(w.clockBehind-by, 0)
	w.clockOffset, w.clockSteps = w.clockOffset+by, w.clockSteps+by.Abs()
}

// wall is the time of day.
func (w *world) wall() time.Time { return time.Now().Add(w.clockOffset) }

// endLongCalls makes clients give up. One that is ready to run is left, or
// its next select would have two cases to choose from.
func (w *world) endLongCalls() {
	for _, c := range w.clients {
		if c.giveUp != nil && (w.step >= c.patientUntil || w.isOver || c.callee.isClosed) && !w.isParked(c.name) {
			c.isAbandoned = c.callee.isClosed
			c.giveUp()
			c.giveUp = nil
			synctest.Wait()
		}
	}
}

func (w *world) tracef(format string, args ...any) {
	fmt.Fprintf(&w.trace, "%d %s ", w.step, w.wall().UTC().Format("15:04:05.000"))
	fmt.Fprintf(&w.trace, format+"\n", args...)
}

// problem notes a broken promise. Its text begins with a word for the kind.
func (w *world) problem(format string, args ...any) {
	w.problemsMutex.Lock()
	defer w.problemsMutex.Unlock()
	if w.step > maxSteps {
		return // the run has been cut short
	}
	w.problems = append(w.problems, fmt.Sprintf(format, args...))
}
