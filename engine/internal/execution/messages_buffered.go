package execution

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// takeBufferedMessage gives a subscription the oldest message that waits for it,
// and reports whether that is all that it can take.
func (t *Tx) takeBufferedMessage(key api.Key, opener *state.Chain) (done bool, err error) {
	in, err := t.Instance(key)
	if err != nil {
		return false, err
	}
	subscription := state.Find[*state.Subscription](in.State, key)
	if subscription == nil {
		return true, nil
	}
	topic, process := persistence.TopicOf(subscription), subscription.ProcessID
	if err := t.Store.Lock(string(topic)); err != nil {
		return false, err
	}
	m, goesOn, err := t.Store.NextMessage(topic, process, t.Now)
	if m == nil {
		return !goesOn, err
	}
	t.work += int64(len(m.Variables)) / 4 // it is read even if it changes nothing
	variables, err := api.ParseVariables(m.Variables)
	if err != nil {
		_ = t.node.Store.SetAside(m.Key, "buffered message", err)
		return false, t.use(m, process)
	}
	defer t.ActAs(t.ActAs(m.Actor))
	chain := t.checked(t.chainOfBuffered(m, opener))
	instance, err := t.trigger(interpreter.Trigger{Subscription: key, Variables: variables, MessageKey: m.Key, Trace: m.Trace, Chain: chain})
	if instance == 0 {
		return true, err
	}
	return subscription.Closed, t.use(m, process)
}
