package engine

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// This file starts instances by their timer and conditional start events, and
// keeps the list of all events that start the latest versions.

func feelEnv(variables expressions.Variables, now int64, limits Limits) expressions.Env {
	return expressions.Env{Variables: variables, Now: time.UnixMilli(now).UTC(), Limits: limits.forExpressions()}
}

// planStartEvents evaluates a process's start events, which see no variables.
func planStartEvents(process *bpmn.Process, now int64, limits Limits) (events []persistence.StartEvent, findings []bpmn.Finding) {
	for _, node := range process.Root.Children {
		if node.Kind != bpmn.StartEvent || node.Event.Type == bpmn.NoEvent {
			continue
		}
		event := persistence.StartEvent{Element: node.ID, Type: node.Event.Type}
		if err := planStartEvent(&event, &node.Event, feelEnv(nil, now, limits)); err != nil {
			findings = append(findings, bpmn.Finding{ElementID: node.ID, Message: err.Error()})
		}
		events = append(events, event)
	}
	return events, findings
}

func planStartEvent(start *persistence.StartEvent, event *bpmn.Event, env expressions.Env) error {
	if len(start.Element) > persistence.MaxIDBytes {
		return fmt.Errorf("has an id of %d bytes, but the limit is %d", len(start.Element), persistence.MaxIDBytes)
	}
	if event.Name != nil {
		value, _ := event.Name.Evaluate(env) // a failure leaves null, which the next line reports
		if start.Name, _ = value.(string); start.Name == "" {
			return fmt.Errorf("has a %s name that is evaluated at deployment, without variables: expected a string, but found %s", event.Type, expressions.Describe(value))
		}
	}
	if event.Timer == nil {
		return nil
	}
	value, err := event.Timer.Evaluate(env)
	if err == nil {
		var firing boundary.Firing
		var fires bool
		firing, fires, err = boundary.FirstFiring(event.TimerType, value, env.Now.UnixMilli())
		schedule(start, firing, fires)
	}
	// The timer checks have already reported a static value.
	if _, isStatic := event.Timer.Literal(); err != nil && !isStatic {
		return fmt.Errorf("has a timer that is evaluated at deployment, without variables: %w", err)
	}
	return nil
}

func schedule(start *persistence.StartEvent, firing boundary.Firing, fires bool) {
	start.Due, start.Anchor, start.Left = sql.NullInt64{Int64: firing.Due, Valid: fires}, firing.Anchor, firing.Left
}

func (t *transaction) setStartEvents(process string, definition Key, events []persistence.StartEvent) error {
	for i := range events {
		events[i].Definition = definition
		if events[i].Due.Valid {
			t.due.lower(events[i].Due.Int64)
		}
	}
	return t.tx.SetStartEvents(process, events)
}

// start starts a root instance.
func (t *transaction) start(in *persistence.Instance, command interpreter.Start) (Instance, error) {
	command.Fault = t.startFault(command.Definition.Key)
	if _, err := t.execute(in, command); err != nil {
		return Instance{}, err
	}
	return instanceOf(in.Key(), command.Definition), nil
}

func (t *transaction) startNew(command interpreter.Start) (Instance, error) {
	in, err := t.tx.NewInstance()
	if err != nil {
		return Instance{}, err
	}
	return t.start(in, command)
}

func (t *transaction) startByEvent(event persistence.StartEvent, variables Variables) (Instance, error) {
	definition, err := t.catalog.Definition(event.Definition)
	if err != nil {
		return Instance{}, err
	}
	return t.startNew(interpreter.Start{Definition: definition, Event: event.Element, Variables: variables})
}

// fireStartTimers starts the instances whose time has come, and returns their number.
func (t *transaction) fireStartTimers() (int, error) {
	timers, err := t.tx.DueStartTimers(t.now, itemsPerStep)
	for _, timer := range timers {
		if err == nil {
			err = t.fireStartTimer(timer)
		}
	}
	return len(timers), err
}

func (t *transaction) fireStartTimer(timer persistence.StartEvent) error {
	definition, err := t.catalog.Definition(timer.Definition)
	if err != nil {
		return err
	}
	start := interpreter.Start{Definition: definition, Event: timer.Element}
	firing, fires := boundary.Firing{Due: timer.Due.Int64, Anchor: timer.Anchor, Left: timer.Left}, false
	if timer.Left != 0 {
		cycle, err := definition.Process.Nodes[timer.Element].Event.Timer.Evaluate(feelEnv(nil, t.now, t.config.Limits))
		if err == nil {
			firing, fires, err = boundary.NextFiring(cycle, firing, t.now)
		}
		if err != nil {
			// An incident needs an instance, so this last one carries it.
			start.Alarm = fmt.Sprintf("the cycle of the start event %q has stopped, since its next time cannot be computed: %v; deploy a corrected version", timer.Element, err)
		}
	}
	schedule(&timer, firing, fires && start.Alarm == "")
	if timer.Due.Valid {
		t.due.lower(timer.Due.Int64)
	}
	if err := t.tx.Reschedule(timer); err != nil {
		return err
	}
	_, err = t.startNew(start)
	return err
}

// EvaluateConditions starts an instance for each conditional start event that
// these variables make true: of one definition, or of all latest ones if it is 0.
// The key that it returns identifies the evaluation.
func (e *Engine) EvaluateConditions(ctx context.Context, definition Key, variables Variables) (Key, []Instance, error) {
	if err := e.checkSize(variables); err != nil {
		return 0, nil, err
	}
	value, _ := expressions.FromJSON(variables.JSON()) // Variables holds only checked JSON
	visible, _ := value.(*expressions.Context)
	type outcome struct {
		key     Key
		started []Instance
	}
	result, err := ask(ctx, e, request{startsWork: true, bytes: variables.Size()}, func(t *transaction) (result outcome, err error) {
		events, err := t.conditionalStarts(definition)
		if err != nil {
			return result, err
		}
		for _, event := range events {
			d, err := t.catalog.Definition(event.Definition)
			if err != nil {
				return result, err
			}
			// A condition that fails counts as false.
			if holds, _ := d.Process.Nodes[event.Element].Event.Condition.Evaluate(feelEnv(visible, t.now, t.config.Limits)); holds == true {
				instance, err := t.startByEvent(event, variables)
				if err != nil {
					return result, err
				}
				result.started = append(result.started, instance)
			}
		}
		result.key, err = t.tx.NextKey()
		return result, err
	})
	return result.key, result.started, err
}

func (t *transaction) conditionalStarts(key Key) ([]persistence.StartEvent, error) {
	if key == 0 {
		return t.catalog.startEvents(bpmn.ConditionalEvent, "")
	}
	definition, err := t.findDefinition(NewInstance{Definition: key})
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

// checkSize refuses variables that no instance could start with, before any has been changed.
func (e *Engine) checkSize(variables Variables) error {
	if limit := e.config.Limits.MaxVariableBytes; variables.Size() > limit {
		return refuse(InvalidArgument, "the variables take %d bytes, but the limit is %d (MaxVariableBytes)", variables.Size(), limit)
	}
	return nil
}
