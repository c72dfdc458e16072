package engine

import (
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// followUp is work that a command causes beyond its own instance. A little is
// done in the same commit. The rest is stored in that commit, and then done in
// bounded steps, each in one commit with its progress, so exactly once.
//
// Its JSON is stored: keep the names.
type followUp struct {
	// key is set once the follow-up has needed one.
	key  Key
	Kind followUpKind `json:"kind"`

	Name           string    `json:"name,omitzero"`
	Process        string    `json:"process,omitzero"`
	CorrelationKey string    `json:"correlationKey,omitzero"`
	Subscription   Key       `json:"subscription,omitzero"`
	Variables      Variables `json:"variables,omitzero"`
	// Begun is set after the first step, for a kind that starts with one of its own.
	Begun bool `json:"begun,omitzero"`
}

type followUpKind string

const (
	broadcastSignal     followUpKind = "signal"
	takeBufferedMessage followUpKind = "message"
	freeStartSlot       followUpKind = "start slot"
	startHandler        followUpKind = "handler"
	runBatch            followUpKind = "batch"
)

// step does a bounded part of a follow-up. It returns about how many commands
// that took, and whether the follow-up is done.
func (t *transaction) step(f *followUp) (cost int, done bool, err error) {
	switch f.Kind {
	case broadcastSignal:
		return t.broadcastStep(f)
	case runBatch:
		return t.batchStep(f)
	case takeBufferedMessage:
		done, err = t.takeBufferedMessage(f.Subscription)
	case freeStartSlot:
		done, err = t.passOnStartSlot(f)
	case startHandler:
		done, err = true, t.startHandler(f)
	default:
		err = fmt.Errorf("follow-up %d is of the unknown kind %q", f.key, f.Kind)
	}
	return 1, done, err
}

func (t *transaction) later(f *followUp) { t.followUps = append(t.followUps, f) }

// followUp works on the follow-ups that have come up, and stores those that it does not finish.
func (t *transaction) followUp() error {
	// The first step of each is part of the work that caused it.
	for budget := itemsPerStep + len(t.followUps); len(t.followUps) > 0; {
		f := t.followUps[0]
		t.followUps = t.followUps[1:]
		if budget <= 0 {
			if err := t.storeFollowUp(f); err != nil {
				return err
			}
			continue
		}
		cost, done, err := t.step(f)
		budget -= max(cost, 1)
		if err != nil {
			return err
		}
		if !done {
			t.later(f)
		}
	}
	return nil
}

func (t *transaction) keyOf(f *followUp) (key Key, err error) {
	if f.key == 0 {
		f.key, err = t.tx.NextKey()
	}
	return f.key, err
}

func (t *transaction) storeFollowUp(f *followUp) error {
	key, err := t.keyOf(f)
	if err != nil {
		return err
	}
	work, err := json.Marshal(f, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	t.due.hasFollowUps = true
	return t.tx.PutFollowUp(persistence.FollowUp{Key: key, Work: work})
}

// resumeFollowUps gives stored follow-ups a step each, in turn.
func (t *transaction) resumeFollowUps() error {
	for start := time.Now(); t.due.hasFollowUps && time.Since(start) < dueWorkTime; {
		stored, found, err := t.tx.NextFollowUp()
		t.due.hasFollowUps = found
		if !found {
			return err
		}
		f := &followUp{key: stored.Key}
		if err := json.Unmarshal(stored.Work, f); err != nil {
			return fmt.Errorf("follow-up %d: %w", stored.Key, err)
		}
		_, done, err := t.step(f)
		if err == nil && done {
			err = t.tx.DeleteFollowUp(f.key)
		} else if err == nil {
			err = t.storeFollowUp(f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *transaction) startHandler(f *followUp) error {
	definition, err := t.catalog.FindProcess(f.Process, bpmn.Binding{Type: bpmn.BindLatest}, nil)
	if definition != nil {
		_, err = t.startNew(interpreter.Start{Definition: definition, Variables: f.Variables, IsHandler: true})
	}
	if definition == nil && err == nil || isRefusal(err) {
		t.log.Error("a failure's handler process could not be started", "process", f.Process, "error", err)
		return nil
	}
	return err
}
