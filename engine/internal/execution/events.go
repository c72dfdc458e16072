package execution

import (
	"log/slog"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/history"
	"github.com/belay-bpmn/belay/internal/jsonparts"
	"github.com/belay-bpmn/belay/internal/state"
)

func (t *Tx) addEvent(record state.Record) {
	event, _ := history.EntryOf(record)
	history.Describe(&event, state.ElementOf(record.Entity).Node.Process)
	t.events = append(t.events, event)
}

// storeEvents must come last, since from here to the commit other nodes' events wait.
func (t *Tx) storeEvents() error {
	if len(t.events) == 0 {
		return nil
	}
	rows := make([][]byte, len(t.events))
	for i := range t.events {
		var err error
		if rows[i], err = json.Marshal(&t.events[i], jsonparts.Lenient); err != nil {
			return err
		}
	}
	first, err := t.Store.AddEvents(rows, t.Now, t.node.KeepsAlerts)
	t.AfterCommit(func() {
		for i := range t.events {
			logEvent(t.node.Log, first+i, &t.events[i])
		}
		t.node.NewEvents.Send()
	})
	return err
}

func logEvent(log *slog.Logger, number int, event *api.Entry) {
	switch event.Type {
	case api.ActionTaken:
	case api.WorkSetAside:
		log.Error("stored work cannot be done; run belay verify", "event", number, "key", event.Key, "error", event.Text)
	case api.CommandRefused:
		log.Error("a command from an application's transaction was refused", "event", number, "command", event.Command, "error", event.Text)
	case api.BreakerOpened:
		log.Warn("a circuit breaker has opened", "event", number, "jobType", event.Name, "host", event.Target)
	case api.BreakerClosed:
		log.Info("a circuit breaker has closed", "event", number, "jobType", event.Name, "host", event.Target)
	default:
		logFailure(log, number, event)
	}
}

func logFailure(log *slog.Logger, number int, event *api.Entry) {
	f := event.Failure
	facts := []any{"event", number, "process", event.ProcessID, "instance", event.Instance, "element", f.ElementID, "kind", f.Kind, "error", f.Message}
	if event.Type == api.IncidentCreated {
		log.Warn("an incident waits for a person", append(facts, "incident", event.Key)...)
	} else {
		log.Error("a failure ended an instance", facts...)
	}
}
