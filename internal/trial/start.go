package trial

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/text/suggest"
)

// chooseStart finds the start event that a name means. With none, it is in the first diagram.
func chooseStart(files []*project.File, name string) (*bpmn.Node, error) {
	var known []string
	for _, file := range files {
		if name == "" && len(file.Processes) > 0 {
			return startEvents(bpmn.MainProcess(file.Processes))[0], nil
		}
		for _, process := range file.Processes {
			for _, event := range startEvents(process) {
				if name == process.ID || name == event.ID || name == label(event) {
					return event, nil
				}
				known = append(known, process.ID, event.ID)
			}
		}
	}
	if name == "" {
		return nil, errors.New("there is no process to run in these files; belay eval evaluates a decision by itself")
	}
	return nil, fmt.Errorf("--start: %w", suggest.Check(name, "a process or one of its start events", known))
}

// startEvents lists the none start event first. A process that deploys has at least one start event.
func startEvents(process *bpmn.Process) []*bpmn.Node {
	var events []*bpmn.Node
	for _, node := range process.Root.Children {
		if node == process.Root.Start {
			events = slices.Insert(events, 0, node)
		} else if node.Kind == bpmn.StartEvent {
			events = append(events, node)
		}
	}
	return events
}

// start triggers the start event or, where that cannot be done, starts just after it.
func (t *trial) start() error {
	instead, err := t.trigger()
	if err != nil || instead == "" {
		return err
	}
	t.notes = append(t.notes, fmt.Sprintf("The run begins just after %q, since %s.", label(t.event), instead))
	request := engine.NewInstance{ProcessID: t.event.Process.ID, Variables: t.Variables}
	for _, flow := range t.event.Outgoing {
		request.StartBefore = append(request.StartBefore, flow.Target.ID)
	}
	_, err = t.engine.Start(t.ctx, request)
	return err
}

// trigger returns why it has not started an instance, if it has not.
func (t *trial) trigger() (whyNot string, err error) {
	event := t.event.Event
	switch event.Type {
	case bpmn.MessageEvent:
		_, err = t.engine.Publish(t.ctx, engine.Message{Name: fmt.Sprint(t.evaluate(event.Name)), Variables: t.Variables})
	case bpmn.SignalEvent:
		_, err = t.engine.Broadcast(t.ctx, fmt.Sprint(t.evaluate(event.Name)), t.Variables)
	case bpmn.ConditionalEvent:
		_, started, err := t.engine.EvaluateConditions(t.ctx, t.definitionOf(t.event.Process), t.Variables)
		if err != nil || len(started) > 0 {
			return "", err
		}
		return "the variables do not make its condition true", nil
	case bpmn.TimerEvent:
		return t.triggerTimer()
	default:
		_, err = t.engine.Start(t.ctx, engine.NewInstance{ProcessID: t.event.Process.ID, Variables: t.Variables})
	}
	return "", err
}

func (t *trial) triggerTimer() (whyNot string, err error) {
	firing, fires, err := boundary.FirstFiring(t.event.Event.TimerType, t.evaluate(t.event.Event.Timer), t.now.UnixMilli())
	switch {
	case err != nil:
		return "", err
	case !fires:
		return "its timer does not fire again", nil
	case len(t.Variables) > 0:
		return "a timer brings no variables", nil
	}
	t.startsByTimer, t.Clock = true, time.UnixMilli(max(firing.Due, t.now.UnixMilli())).UTC()
	return "", t.setClock(t.Clock)
}

func (t *trial) evaluate(expression *expressions.Expression) expressions.Value {
	value, _ := expression.Evaluate(expressions.Env{Now: t.now}) // deploying has evaluated it too
	return value
}

func (t *trial) definitionOf(process *bpmn.Process) engine.Key {
	for key, deployed := range t.processes {
		if deployed == process {
			return key
		}
	}
	return 0
}
