package execution

import (
	"errors"
	"fmt"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine/internal/catalog"
	"github.com/belay-bpmn/belay/engine/internal/copies"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Started is a root instance, and the version of the process that it was started in.
type Started struct {
	*persistence.Instance
	Definition *interpreter.Definition
}

const idempotencyWindow = 24 * time.Hour

// startedBefore finds the instance that an idempotency key has started. It is the zero value if there is none.
func (t *Tx) startedBefore(idempotencyKey string) (s Started, err error) {
	if idempotencyKey == "" {
		return s, nil
	}
	root, definition, err := t.Store.Created(idempotencyKey, t.Now)
	if err != nil || root == 0 {
		return s, err
	}
	if err := t.awaitDefinition(definition); err != nil {
		return s, err
	}
	if s.Definition, err = t.node.catalog.Definition(definition); err == nil {
		s.Instance, err = t.Instance(root)
	}
	return s, err
}

// StartOnce starts the definition with a key, or else a version of a process, unless the idempotency key has started an instance.
// p is nil unless the caller can wait, and prepare a bulky start; it is then the same at each try.
func (t *Tx) StartOnce(key api.Key, process string, version int, command interpreter.Start, idempotencyKey string, p *Prepare) (Started, error) {
	started, err := t.startedBefore(idempotencyKey)
	if err != nil || started.Instance != nil {
		return started, err
	}
	if err := t.awaitCompiled(func(c *catalog.Catalog) (*interpreter.Definition, error) { return c.Process(key, process, version) }); err != nil {
		return started, err
	}
	if command.Definition, err = t.node.catalog.Process(key, process, version); err != nil {
		return started, err
	}
	if p != nil {
		if err := t.admit(likeness{starts: command.Definition.Key}); err != nil {
			return started, err
		}
	}
	if started, err = t.start(command, p); err == nil && idempotencyKey != "" {
		err = t.Store.RememberCreated(idempotencyKey, started.Key(), started.Definition.Key, t.Now+idempotencyWindow.Milliseconds())
	}
	return started, err
}

func (t *Tx) start(command interpreter.Start, p *Prepare) (Started, error) {
	if p != nil && t.isBulky(copies.LoadOf(command.Variables)) {
		return t.startPrepared(command, p)
	}
	return t.startNew(command)
}

func (t *Tx) startNew(command interpreter.Start) (Started, error) {
	in, err := t.Store.NewInstance()
	if err == nil {
		command.Fault, command.Trace = t.startFault(command.Definition.Key), t.traceOfStart(command.Trace)
		if _, err = t.Execute(in, command); err == nil {
			t.created = append(t.created, in.Key())
		}
	}
	return Started{in, command.Definition}, err
}

func (t *Tx) startByEvent(event persistence.StartEvent, variables api.Variables, chain *state.Chain, trace string) (Started, error) {
	definition, err := t.node.catalog.Definition(event.Definition)
	if err != nil {
		return Started{}, err
	}
	return t.startNew(interpreter.Start{Definition: definition, Event: event.Element, Variables: variables, Chain: chain, Trace: trace})
}

// fireStartTimers starts the instances whose time has come, and returns their number.
func (t *Tx) fireStartTimers() (fired int, _ error) {
	t.beginCause()
	timers, err := t.Store.DueStartTimers(t.Now, itemsPerStep)
	for i, hasTime := 0, t.Slice(); i < len(timers) && err == nil && (fired == 0 || hasTime()); i++ {
		if err = t.awaitDefinition(timers[i].Definition); err == nil {
			fired, err = fired+1, t.fireStartTimer(timers[i])
		} else if errors.Is(err, persistence.ErrAway) {
			err = nil // it stays due
		}
	}
	return fired, err
}

func (t *Tx) fireStartTimer(timer persistence.StartEvent) error {
	definition, err := t.node.catalog.Definition(timer.Definition)
	if errors.Is(err, interpreter.ErrMismatch) {
		_ = t.node.Store.SetAside(timer.Definition, "the start timer of process definition", err)
		timer.Due.Int64 = t.Now + time.Minute.Milliseconds()
		return t.Store.Reschedule(timer)
	} else if err != nil {
		return err
	}
	start := interpreter.Start{Definition: definition, Event: timer.Element}
	firing, fires := boundary.Firing{Due: timer.Due.Int64, Anchor: timer.Anchor, Left: timer.Left}, false
	if timer.Left != 0 {
		cycle, err := definition.Process.Nodes[timer.Element].Event.Timer.Evaluate(t.hurriedEnv(nil))
		if err == nil {
			firing, fires, err = boundary.NextFiring(cycle, firing, t.Now)
		}
		if most := t.node.Limits.MaxSignals(); err == nil && fires && firing.Due <= t.Now && int64(firing.Left) > int64(most) {
			err = fmt.Errorf("it has no interval, and would start more than %d instances at once, which is the limit (a tenth of MaxHops)", most)
		}
		if err != nil {
			// An incident needs an instance, so this last one carries it.
			start.Alarm = fmt.Sprintf("the cycle of the start event %q has stopped, since its next time cannot be computed: %v; deploy a corrected version", timer.Element, err)
		}
	}
	catalog.Schedule(&timer, firing, fires && start.Alarm == "")
	if timer.Due.Valid {
		t.node.due.lower(timer.Due.Int64)
	}
	if err := t.Store.Reschedule(timer); err != nil {
		return err
	}
	_, err = t.startNew(start)
	return err
}

// StartByConditions starts an instance for each conditional start event that holds: of
// one definition, or of all latest ones if it is 0. visible is the variables, decoded.
func (t *Tx) StartByConditions(definition api.Key, variables api.Variables, visible expressions.Variables, trace string) (started []Started, _ error) {
	if err := t.awaitDefinition(definition); err != nil {
		return nil, err
	}
	events, err := t.conditionalStarts(definition)
	if err == nil {
		err = t.awaitStarts(events)
	}
	if err != nil {
		return nil, err
	}
	// All are evaluated before any starts, so that a refusal changes nothing. They share one limit.
	var holding []persistence.StartEvent
	env, usage := t.hurriedEnv(visible), new(expressions.Usage)
	limit := env.Limits.Steps
	for _, event := range events {
		d, err := t.node.catalog.Definition(event.Definition)
		if err != nil {
			return nil, err
		}
		env.Usage, env.Limits.Steps = usage, max(limit-usage.Steps, 1)
		// A condition that fails counts as false, but not one that was never found out.
		holds, err := d.Process.Nodes[event.Element].Event.Condition.Evaluate(env)
		if errors.Is(err, expressions.ErrSteps) || errors.Is(err, expressions.ErrBytes) {
			return nil, refuse.Invalid("the condition of %q in the process %q could not be checked: all conditions together may take %d steps (a tenth of MaxExpressionSteps) and MaxExpressionBytes",
				event.Element, d.Process.ID, limit)
		}
		if holds == true {
			holding = append(holding, event)
		}
	}
	if len(holding) > t.node.MaxReach {
		return nil, refuse.Invalid("%d conditional start events hold, but the limit is %d (MaxReach); name a process definition", len(holding), t.node.MaxReach)
	}
	if err := t.checkCopies(len(holding), variables, false); err != nil {
		return nil, err
	}
	for _, event := range holding {
		s, err := t.startByEvent(event, variables, nil, trace)
		if err != nil {
			return nil, err
		}
		started = append(started, s)
	}
	return started, nil
}

func (t *Tx) conditionalStarts(key api.Key) ([]persistence.StartEvent, error) {
	if key == 0 {
		return t.node.catalog.StartEvents(bpmn.ConditionalEvent, "")
	}
	definition, err := t.node.catalog.Process(key, "", 0)
	if err != nil {
		return nil, err
	}
	var events []persistence.StartEvent
	for _, node := range definition.Process.Root.Children {
		if node.Kind == bpmn.StartEvent && node.Event.Type == bpmn.ConditionalEvent {
			events = append(events, persistence.StartEvent{Definition: key, Element: node.ID})
		}
	}
	return events, nil
}
