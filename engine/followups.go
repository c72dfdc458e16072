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
func (b *batch) step(f *followUp) (cost int, done bool, err error) {
	switch f.Kind {
	case broadcastSignal:
		return b.broadcastStep(f)
	case runBatch:
		return b.batchStep(f)
	case takeBufferedMessage:
		done, err = b.takeBufferedMessage(f.Subscription)
	case freeStartSlot:
		done, err = b.passOnStartSlot(f)
	case startHandler:
		done, err = true, b.startHandler(f)
	default:
		err = fmt.Errorf("follow-up %d is of the unknown kind %q", f.key, f.Kind)
	}
	return 1, done, err
}

func (b *batch) later(f *followUp) { b.followUps = append(b.followUps, f) }

// followUp works on the follow-ups that have come up, and stores those that it does not finish.
func (b *batch) followUp() error {
	// The first step of each is part of the work that caused it.
	for budget := itemsPerStep + len(b.followUps); len(b.followUps) > 0; {
		f := b.followUps[0]
		b.followUps = b.followUps[1:]
		if budget <= 0 {
			if err := b.storeFollowUp(f); err != nil {
				return err
			}
			continue
		}
		cost, done, err := b.step(f)
		budget -= max(cost, 1)
		if err != nil {
			return err
		}
		if !done {
			b.later(f)
		}
	}
	return nil
}

func (b *batch) keyOf(f *followUp) (key Key, err error) {
	if f.key == 0 {
		f.key, err = b.tx.NextKey()
	}
	return f.key, err
}

func (b *batch) storeFollowUp(f *followUp) error {
	key, err := b.keyOf(f)
	if err != nil {
		return err
	}
	work, err := json.Marshal(f, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return err
	}
	b.due.hasFollowUps = true
	return b.tx.PutFollowUp(persistence.FollowUp{Key: key, Work: work})
}

// resumeFollowUps gives stored follow-ups a step each, in turn.
func (b *batch) resumeFollowUps() error {
	for start := time.Now(); b.due.hasFollowUps && time.Since(start) < dueWorkTime; {
		stored, found, err := b.tx.NextFollowUp()
		b.due.hasFollowUps = found
		if !found {
			return err
		}
		f := &followUp{key: stored.Key}
		if err := json.Unmarshal(stored.Work, f); err != nil {
			return fmt.Errorf("follow-up %d: %w", stored.Key, err)
		}
		_, done, err := b.step(f)
		if err == nil && done {
			err = b.tx.DeleteFollowUp(f.key)
		} else if err == nil {
			err = b.storeFollowUp(f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *batch) startHandler(f *followUp) error {
	definition, err := b.catalog.FindProcess(f.Process, bpmn.Binding{Type: bpmn.BindLatest}, nil)
	if definition != nil {
		_, err = b.startNew(interpreter.Start{Definition: definition, Variables: f.Variables, IsHandler: true})
	}
	if definition == nil && err == nil || isRefusal(err) {
		b.log.Error("a failure's handler process could not be started", "process", f.Process, "error", err)
		return nil
	}
	return err
}
