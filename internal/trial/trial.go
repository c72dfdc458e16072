// Package trial runs a diagram by itself, in memory and on a virtual clock. It
// plays all workers, people and other systems, who succeed unless a plan says otherwise.
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// DefaultMaxSteps is Options.MaxSteps if that is 0.
const DefaultMaxSteps = 10_000

// Options says how to run. The zero value runs the first process with no variables.
type Options struct {
	Plan
	// Start is the id of the process or of the start event to begin with.
	Start     string
	Variables engine.Variables
	// Clock is the time at the start, unless it is zero.
	Clock time.Time
	// MaxSteps is the number of elements, or of moves, after which a run is cut off.
	MaxSteps int
}

// trial is a run under way.
type trial struct {
	Options
	ctx    context.Context
	engine *engine.Engine
	rules  rules
	now    time.Time
	// processes and fileOf hold what is deployed, by the definition's key.
	processes map[engine.Key]*bpmn.Process
	fileOf    map[engine.Key]*project.File
	event     *bpmn.Node
	// startsByTimer is set if the first instance is one that the event's timer starts.
	startsByTimer   bool
	notes, refusals []string

	// roots lists the instances that belong to the run, and running those that have not ended.
	roots, running []engine.Key
	cursor         string
	tokens         []api.Token
	moves          int
	// hung gives the end of the time limit of each job that is taken and not answered.
	hung map[engine.Key]time.Time
	// done notes what is to happen only once at an element instance.
	done map[deed]bool
	// chosenTimers holds the due time of each chosen timer.
	chosenTimers map[deed]time.Time
}

type deed struct {
	token engine.Key
	what  string
}

// errCutOff ends a run that has used up its steps.
var errCutOff = errors.New("cut off")

// Run deploys the files and runs one instance, with those that it causes, as far as they go.
func Run(ctx context.Context, files []*project.File, options Options) (_ *Result, err error) {
	options.MaxSteps, options.Clock = cmp.Or(options.MaxSteps, DefaultMaxSteps), cmp.Or(options.Clock, sandbox.Epoch).UTC()
	t := &trial{
		Options: options, ctx: ctx, now: options.Clock, processes: map[engine.Key]*bpmn.Process{}, fileOf: map[engine.Key]*project.File{},
		hung: map[engine.Key]time.Time{}, done: map[deed]bool{}, chosenTimers: map[deed]time.Time{},
	}
	if t.engine, err = sandbox.Open(ctx, engine.Config{}, t.now); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, t.engine.Close()) }()
	if err := t.prepare(files); err != nil {
		return nil, err
	}
	if err = t.start(); err == nil {
		err = t.play()
	}
	cutOff := errors.Is(err, errCutOff)
	if cutOff {
		err = t.look(mostToldOfEndless)
	}
	if err != nil {
		return nil, err
	}
	return t.result(cutOff)
}

func (t *trial) prepare(files []*project.File) error {
	deployment, err := t.engine.Deploy(t.ctx, project.Resources(files)...)
	if err != nil {
		return err
	}
	for _, definition := range deployment.Definitions {
		if definition.Kind == api.ProcessKind {
			file := files[slices.IndexFunc(files, func(f *project.File) bool { return f.Name == definition.FileName })]
			process := file.Processes[slices.IndexFunc(file.Processes, func(p *bpmn.Process) bool { return p.ID == definition.ID })]
			t.fileOf[definition.Key], t.processes[definition.Key] = file, process
		}
	}
	if t.rules, err = t.Plan.rules(files); err == nil {
		t.event, err = chooseStart(files, t.Start)
	}
	return err
}

// checkEvery is how many rounds pass between two counts of the elements.
const checkEvery = 16

// play makes moves until there is none left to make.
func (t *trial) play() error {
	for round := 1; ; round++ {
		err := t.settle()
		if err == nil && round%checkEvery == 0 {
			err = t.checkSteps()
		}
		if err == nil {
			err = t.look(math.MaxInt)
		}
		if err != nil {
			return err
		}
		before := t.moves
		for _, move := range []func() error{t.disturb, t.sendChosenEvent, t.work, t.sendAwaitedEvent, t.passTime, t.interveneAtLast} {
			if t.moves == before {
				if err := move(); err != nil {
					return err
				}
			}
		}
		if t.moves == before {
			return t.checkSteps() // or the outcome would depend on whether the machine is slow enough to be counted
		}
		if t.moves > t.MaxSteps {
			return errCutOff
		}
	}
}

// patience is how long the engine may work by itself before its steps are counted.
const patience = 50 * time.Millisecond

// settle waits for the engine to rest, which it never does in a loop without a wait state.
func (t *trial) settle() error { return t.patiently(t.engine.Settle) }

func (t *trial) setClock(now time.Time) error {
	t.now = now
	return t.patiently(func(ctx context.Context) error { return t.engine.PinClock(ctx, now) })
}

func (t *trial) patiently(wait func(context.Context) error) error {
	for limit := patience; ; limit += patience {
		ctx, cancel := context.WithTimeout(t.ctx, limit)
		err := wait(ctx)
		cancel()
		if engine.CodeOf(err) != engine.DeadlineExceeded || t.ctx.Err() != nil {
			return err
		}
		if err := t.checkSteps(); err != nil {
			return err
		}
	}
}

func (t *trial) checkSteps() error {
	total, _, err := t.countSteps()
	if total > t.MaxSteps {
		return errCutOff
	}
	return err
}

// countSteps counts the elements that have been entered, and words which was most often.
func (t *trial) countSteps() (total int, busiest string, _ error) {
	most := 0
	for key, process := range t.processes {
		counts, err := t.engine.DefinitionElementCounts(t.ctx, key)
		if err != nil {
			return 0, "", err
		}
		for _, c := range counts {
			entered := c.Active + c.Incidents + c.Completed + c.Canceled
			total += entered
			if entered > most && process.Nodes[c.ElementID] != nil {
				most, busiest = entered, fmt.Sprintf("%q was reached %d times", label(process.Nodes[c.ElementID]), entered)
			}
		}
	}
	if most < 2 {
		busiest = "one task was tried again and again"
	}
	return total, busiest, nil
}

// look finds up to most new instances, and where all tokens are.
func (t *trial) look(most int) error {
	if err := t.findInstances(most); err != nil {
		return err
	}
	running := t.running
	t.tokens, t.running = nil, nil
	for _, root := range running {
		position, err := t.engine.Position(t.ctx, root, math.MaxInt)
		if err != nil {
			return err
		}
		if len(position.Tokens) > 0 {
			t.tokens, t.running = append(t.tokens, position.Tokens...), append(t.running, root)
		}
	}
	return nil
}

// findInstances takes up the instances that the run has caused. It cancels
// those that a timer start event began only because time has passed.
func (t *trial) findInstances(most int) error {
	instances, err := sandbox.InstancesAfter(t.ctx, t.engine, &t.cursor, most)
	for _, instance := range instances {
		if instance.Caller != 0 || err != nil {
			continue
		}
		var event *bpmn.Node
		event, err = t.firstElement(instance.Key)
		isFirst := t.startsByTimer && event == t.event && len(t.roots) == 0
		if event != nil && event.Kind == bpmn.StartEvent && event.Event.Type == bpmn.TimerEvent && !isFirst {
			err = unlessGone(t.engine.Begin(t.ctx, engine.Cancel{Instance: instance.Key}))
		} else {
			t.roots, t.running = append(t.roots, instance.Key), append(t.running, instance.Key)
		}
	}
	return err
}

func (t *trial) firstElement(instance engine.Key) (*bpmn.Node, error) {
	entries, err := t.engine.History(t.ctx, instance, engine.HistoryQuery{Limit: 1, Keep: func(entry *engine.Entry) bool {
		return entry.Type == api.ElementActivated && entry.Element != instance
	}})
	if len(entries) == 0 {
		return nil, err
	}
	return t.node(entries[0].Definition, entries[0].ElementID), err
}

func (t *trial) node(definition engine.Key, id string) *bpmn.Node {
	return t.processes[definition].Nodes[id]
}

// unlessGone drops the refusal of a command whose target an earlier move has ended.
func unlessGone(err error) error {
	if engine.CodeOf(err) == engine.NotFound {
		return nil
	}
	return err
}
