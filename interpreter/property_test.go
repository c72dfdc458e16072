package interpreter

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/internal/testkit/randommodel"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed of TestRandomRuns")
	seedCount = flag.Uint64("seeds", 2500, "how many seeds TestRandomRuns tries; with 1, a failure shows the diagram and every record")
)

// runsPerDiagram lets several seeds share a diagram, since reading one costs more than running it.
const runsPerDiagram = 8

// TestRandomRuns gives random commands to instances of random diagrams, checks
// the invariants after each, and then brings every instance to an end.
func TestRandomRuns(t *testing.T) {
	var c *catalog
	for seed := *firstSeed; seed < *firstSeed+*seedCount; seed++ {
		if c == nil || seed%runsPerDiagram == 0 {
			c = randomCatalog(t, seed)
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) { newDriver(t, seed, c).run() })
	}
}

var jobTypeOfTask = regexp.MustCompile(`(<zeebe:taskDefinition type="[^"]*)` + randommodel.JobType)

// randomXML gives each version job types of its own, so that migrations have jobs to renew.
func randomXML(seed, version uint64) []byte {
	return jobTypeOfTask.ReplaceAll(randommodel.XML(seed/runsPerDiagram, version), fmt.Appendf(nil, "${0}%d", version))
}

func randomCatalog(t testing.TB, seed uint64) *catalog {
	c := &catalog{}
	for version := range uint64(2) {
		c.deploy(t, randomXML(seed, version))
	}
	return c
}

func (d *driver) run() {
	d.start()
	for n := d.IntN(150); n > 0 && !d.live.Ended(); n-- {
		d.do(d.randomCommand())
	}
	d.finish()
	d.do(d.randomCommand())
}

// driver runs each command on a state that stays in memory and on one fresh from storage.
type driver struct {
	*rand.Rand
	t           testing.TB
	seed        uint64
	catalog     *catalog
	interpreter *Interpreter
	now         int64
	// habits draw this run's commands. One command in patience passes over a Tick that is due.
	habits   []func() Command
	patience int

	live *state.State
	// replayed follows live by the stored records alone, which journal keeps.
	replayed *state.State
	journal  []byte
	snapshot []byte
	history  *history
	// seen holds the key of every entity so far, for stale commands.
	seen  []state.Key
	trace strings.Builder
}

func newDriver(t testing.TB, seed uint64, c *catalog) *driver {
	d := &driver{
		Rand: rand.New(rand.NewPCG(seed, seed)), t: t, seed: seed, catalog: c, now: startTime,
		live: state.New(rootKey), replayed: state.New(rootKey), history: newHistory(), seen: []state.Key{rootKey},
	}
	d.chooseHabits()
	d.interpreter = newInterpreter(d.catalog, pick(d, 1, 2, 3, 1+d.IntN(20), 1000, 1000))
	d.snapshot = d.live.Snapshot()
	return d
}

func (d *driver) require(err error) {
	if err == nil {
		return
	}
	if *seedCount == 1 {
		d.t.Logf("%s\n%d steps per command\n%s", randommodel.XML(d.seed/runsPerDiagram, 0), d.interpreter.x.Limits.StepsPerCommand, &d.trace)
	}
	d.t.Fatalf("%v\nrepeat with: go test ./interpreter -run RandomRuns -seeds 1 -seed %d", err, d.seed)
}

func (d *driver) tracef(format string, args ...any) {
	if *seedCount == 1 {
		fmt.Fprintf(&d.trace, format+"\n", args...)
	}
}

// do runs a command, checks all that must hold after it, and reports whether it was accepted.
func (d *driver) do(command Command) bool {
	d.tracef("%T%+v", command, command)
	stored := d.snapshot
	if d.oneIn(16) && len(d.journal) < 20_000 {
		stored = d.journal
	}
	reloaded, err := load(stored, d.catalog)
	d.require(err)
	d.history.expectUndoing(command, d.live)
	wasSuspended := d.live.Suspended()
	// Now and then every phase with an expression is put off. A Tick always gets on.
	if d.interpreter.Budget = (Budget{}); command.Target() != 0 && d.oneIn(4) {
		d.interpreter.Budget = Budget{Phase: 1, Writes: 1}
	}
	again, errAgain := d.execute(reloaded, command)
	again.Stored = bytes.Clone(again.Stored) // the next command reuses its buffer
	result, err := d.execute(d.live, command)
	if !bytes.Equal(result.Stored, again.Stored) || (err == nil) != (errAgain == nil) {
		d.require(fmt.Errorf("%T has another effect on a state that was loaded from storage", command))
	}
	if err != nil {
		if d.tracef("    rejected: %v", err); !bytes.Equal(d.live.Snapshot(), d.snapshot) {
			d.require(fmt.Errorf("%T was rejected, but has changed the state", command))
		}
		return false
	}
	d.journal, d.snapshot = append(d.journal, result.Stored...), d.live.Snapshot()
	d.require(d.replayed.Replay(result.Stored, d.observe))
	if !bytes.Equal(d.replayed.Snapshot(), d.snapshot) {
		d.require(fmt.Errorf("%T has made a change that its records lack: %s", command, difference(d.live, d.replayed)))
	}
	if d.replayed.Bytes() != d.live.Bytes() {
		d.require(fmt.Errorf("after %T the state weighs %d bytes, but %d when it is replayed", command, d.live.Bytes(), d.replayed.Bytes()))
	}
	if wasSuspended && !d.live.Suspended() && !mayResume(command) {
		d.require(fmt.Errorf("%T has ended a suspension", command))
	}
	d.require(checkState(d.live))
	return true
}

// execute returns no error but a rejection.
func (d *driver) execute(s *state.State, command Command) (Result, error) {
	verifyForecast := d.forecast(s, command)
	result, err := d.interpreter.Execute(s, command, d.now)
	verifyForecast(err)
	if fault := (*Fault)(nil); errors.As(err, &fault) {
		d.require(fmt.Errorf("%T: %w\n%s", command, fault, fault.Stack))
	}
	if rejection := (*Rejection)(nil); !errors.As(err, &rejection) {
		d.require(err)
	}
	return result, err
}

// forecast comes before a command, and gives the function to call with its error.
func (d *driver) forecast(s *state.State, command Command) func(error) {
	c, migrates := command.(api.Migrate)
	if !migrates {
		return func(error) {}
	}
	before := s.Snapshot()
	forecast, err := d.interpreter.Forecast(s, c, d.now)
	if d.require(err); !bytes.Equal(s.Snapshot(), before) {
		d.require(errors.New("a forecast has changed the state"))
	}
	return func(err error) {
		if (err != nil) != (len(forecast.Obstacles) > 0) {
			d.require(fmt.Errorf("the forecast was %v, but the migration's refusal is %q", forecast.Obstacles, fmt.Sprint(err)))
		}
	}
}

func (d *driver) observe(record state.Record) {
	if *seedCount == 1 {
		d.tracef("    %d %s", record.Intent, describe(record.Entity))
	}
	switch entity := record.Entity.(type) {
	case *state.Element:
		d.seen = append(d.seen, entity.Key)
	case *state.Job:
		d.seen = append(d.seen, entity.Key)
	case *state.UserTask:
		d.seen = append(d.seen, entity.Key)
	case *state.Subscription:
		d.seen = append(d.seen, entity.Key)
	case *state.Incident:
		d.seen = append(d.seen, entity.Key)
	}
	d.require(d.history.check(record, d.catalog))
}
