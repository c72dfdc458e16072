package catalog

import (
	"database/sql"
	"fmt"
	"log/slog"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/persistence"
)

// eventStarts lists the start events of a process that have a trigger.
func eventStarts(process *bpmn.Process) (starts []*bpmn.Node) {
	for _, node := range process.Root.Children {
		if node.Kind == bpmn.StartEvent && node.Event.Type != bpmn.NoEvent {
			starts = append(starts, node)
		}
	}
	return starts
}

// planStartEvents evaluates a process's start events, which see no variables. With a Usage, all that share it share the limit on steps.
func planStartEvents(process *bpmn.Process, env expressions.Env) (events []persistence.StartEvent, findings []bpmn.Finding) {
	limit := env.Limits.Steps
	for _, node := range eventStarts(process) {
		event := persistence.StartEvent{Element: node.ID, Type: node.Event.Type}
		if env.Usage != nil {
			env.Limits.Steps = max(limit-env.Usage.Steps, 1)
		}
		if err := planStartEvent(&event, &node.Event, env); err != nil {
			if env.Usage != nil && env.Usage.Steps >= limit {
				err = fmt.Errorf("could not be evaluated: all start events of a deployment together may take %d steps (a tenth of MaxExpressionSteps)", limit)
			}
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
		Schedule(start, firing, fires)
	}
	// The timer checks have already reported a static value.
	if _, isStatic := event.Timer.Literal(); err != nil && !isStatic {
		return fmt.Errorf("has a timer that is evaluated at deployment, without variables: %w", err)
	}
	return nil
}

// Schedule gives a start event its next firing, or none.
func Schedule(start *persistence.StartEvent, firing boundary.Firing, fires bool) {
	start.Due, start.Anchor, start.Left = sql.NullInt64{Int64: firing.Due, Valid: fires}, firing.Anchor, firing.Left
}

func bindStartEvents(events []persistence.StartEvent, definition api.Key) {
	for i := range events {
		events[i].Definition = definition
	}
}

func (c *Catalog) restoreStartEvents(row *persistence.Definition, env expressions.Env, log *slog.Logger) error {
	definition, err := c.Definition(row.Key)
	if err != nil {
		return err
	}
	events, findings := planStartEvents(definition.Process, env)
	for _, finding := range findings {
		log.Error("a start event of the version that takes over cannot start it", "process", row.ID, "element", finding.ElementID, "error", finding.Message)
	}
	for i, event := range events {
		// A date that has passed had its chance while this version was the latest.
		if definition.Process.Nodes[event.Element].Event.TimerType == bpmn.TimerDate && event.Due.Int64 <= env.Now.UnixMilli() {
			events[i].Due = sql.NullInt64{}
		}
	}
	bindStartEvents(events, row.Key)
	return c.tx.SetStartEvents(map[string][]persistence.StartEvent{row.ID: events})
}
