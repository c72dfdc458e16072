package execution

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/jsonparts"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// followUp is work that a command causes beyond its own instance. A little is
// done in the same commit. The rest is stored in that commit, and then done in
// bounded steps, each in one commit with its progress, so exactly once.
//
// Its JSON is stored: keep the names.
type followUp struct {
	// key is set once the follow-up has needed one. One for a Subscription has the key of that, by which messages find it.
	key api.Key
	// topic is that of the Subscription, unless the follow-up has been stored.
	topic persistence.Topic
	Kind  followUpKind `json:"kind"`

	Name           string        `json:"name,omitzero"`
	Process        string        `json:"process,omitzero"`
	CorrelationKey string        `json:"correlationKey,omitzero"`
	Subscription   api.Key       `json:"subscription,omitzero"`
	Variables      api.Variables `json:"variables,omitzero"`
	// Chain is set if signals that instances threw have led to the work.
	Chain *state.Chain `json:"chain,omitzero"`
	// Actor is who has sent the signal.
	Actor string `json:"actor,omitzero"`
	// Trace is the span above the instance that handles a failure.
	Trace string `json:"trace,omitzero"`
	// Begun is set after the first step, for a kind that starts with one of its own.
	Begun bool `json:"begun,omitzero"`
	// Audience is set while a signal has subscribers that are not its items yet.
	Audience *persistence.Audience `json:"audience,omitzero"`
	// IsApart says that the Variables are stored apart.
	IsApart bool `json:"apart,omitzero"`
}

type followUpKind string

const (
	broadcastSignal     followUpKind = "signal"
	startBySignal       followUpKind = "signal start"
	takeBufferedMessage followUpKind = "message"
	freeStartSlot       followUpKind = "start slot"
	startHandler        followUpKind = "handler"
	runBatch            followUpKind = "batch"
	finishDeletion      followUpKind = "deletion"
	indexVariable       followUpKind = "variable index"
)

var followUpKinds = []followUpKind{broadcastSignal, startBySignal, takeBufferedMessage, freeStartSlot, startHandler, runBatch, finishDeletion, indexVariable}

// step does a bounded part of a follow-up. It returns about how many commands
// that took, and whether the follow-up is done. With persistence.ErrAway, the rest needs an instance that is away.
func (t *Tx) step(f *followUp) (cost int, done bool, err error) {
	defer t.ActAs(t.ActAs(f.Actor))
	switch f.Kind {
	case broadcastSignal:
		return t.broadcastStep(f)
	case runBatch:
		return t.batchStep(f)
	case indexVariable:
		return t.indexStep(f)
	case finishDeletion:
		done, err = t.Store.DeleteMore(f.key)
	case takeBufferedMessage:
		done, err = t.takeBufferedMessage(f.Subscription, f.Chain)
	case freeStartSlot:
		done, err = t.passOnStartSlot(f)
	case startBySignal:
		done, err = true, t.startBySignal(f)
	case startHandler:
		done, err = true, t.startHandler(f)
	}
	return 1, done, err
}

func (f *followUp) startsMany() bool { return f.Kind == broadcastSignal || f.Kind == startHandler }

// stepSize bounds the items of one step.
func (t *Tx) stepSize() int { return cmp.Or(t.node.Sizes.ItemsPerStep, itemsPerStep) }

func (t *Tx) later(f *followUp) { t.followUps = append(t.followUps, f) }

// mostDepth bounds the follow-ups of one commit that cause each other, since those cannot share their queries.
const mostDepth = 64

// FollowUp works on the follow-ups that have come up, and stores those that it does not finish.
func (t *Tx) FollowUp() error {
	if err := t.prefetchBuffer(); err != nil {
		return err
	}
	// The first step of each is part of the work that caused it, as far as one request may go.
	depth, atDepth, thrown := 0, len(t.followUps), t.thrown
	for budget := t.stepSize() + atDepth; len(t.followUps) > 0; atDepth-- {
		if atDepth == 0 {
			depth, atDepth = depth+1, len(t.followUps)
		}
		f := t.followUps[0]
		t.followUps = t.followUps[1:]
		isLate := t.work > roundWork || t.thrown-thrown >= 2*signalsPerShare || depth*t.node.Store.RowCost() > mostDepth
		if budget <= 0 || depth > 0 && isLate || f.startsMany() && t.isFannedOut() || t.node.isCareful {
			if err := t.storeNew(f); err != nil {
				return err
			}
			continue
		}
		t.working = newFollowUp
		cost, done, err := t.step(f)
		budget -= max(cost, 1)
		if err != nil && !Spoils(err) {
			done, err = true, t.storeNew(f) // to wait for its instance, or to be set aside
		}
		if err != nil {
			return err
		}
		t.working = work{}
		if !done {
			t.later(f)
		}
	}
	return nil
}

func (t *Tx) keyOf(f *followUp) (key api.Key, err error) {
	if f.key == 0 {
		f.key, err = t.Store.NextKey()
	}
	return f.key, err
}

// storeNew leaves a follow-up that this transaction has caused to later ones.
func (t *Tx) storeNew(f *followUp) error {
	err := t.storeFollowUp(f)
	t.created = append(t.created, f.key)
	return err
}

func (t *Tx) storeFollowUp(f *followUp) error {
	key, err := t.keyOf(f)
	if err != nil {
		return err
	}
	if f, err = t.withoutPayload(f); err != nil {
		return err
	}
	work, err := json.Marshal(f, jsonparts.Lenient)
	if err != nil {
		return err
	}
	t.node.due.hasFollowUps = true
	return t.Store.PutFollowUp(persistence.FollowUp{Key: key, Work: work})
}

// resumeFollowUps gives stored follow-ups a step each, in turn.
func (t *Tx) resumeFollowUps() error {
	for hasTime, isFirst := t.Slice(), true; t.node.due.hasFollowUps && (isFirst || hasTime()); isFirst = false {
		stored, found, err := t.Store.NextFollowUp()
		t.node.due.hasFollowUps = found
		if !found || t.hasCreated(stored.Key) {
			return err
		}
		t.working = work{"follow-up", stored.Key}
		if err := t.resume(stored); err != nil {
			return err
		}
		t.worked()
	}
	return nil
}

func (t *Tx) resume(stored persistence.FollowUp) error {
	f, err := readFollowUp(stored)
	if err != nil {
		_ = t.node.Store.SetAside(stored.Key, "follow-up", err)
		return nil
	}
	t.beginCause()
	done := false
	if err = t.readPayload(f); err == nil {
		_, done, err = t.step(f)
	}
	switch {
	case errors.Is(err, persistence.ErrAway):
		t.node.await(f.key)
	case refuse.Is(err):
		_ = t.node.Store.SetAside(f.key, "follow-up", err)
	case err != nil:
		return err
	case done:
		return t.deleteFollowUp(f)
	}
	return t.storeFollowUp(f)
}

func (t *Tx) startHandler(f *followUp) error {
	if err := t.awaitLatest(f.Process); err != nil {
		return err
	}
	definition, err := t.node.catalog.FindProcess(f.Process, bpmn.Binding{Type: bpmn.BindLatest}, nil)
	if definition != nil {
		_, err = t.startNew(interpreter.Start{Definition: definition, Variables: f.Variables, IsHandler: true, Trace: f.Trace, Chain: t.checked(f.Chain)})
	}
	if definition == nil && err == nil || refuse.Is(err) {
		t.node.Log.Error("a failure's handler process could not be started", "process", f.Process, "error", err)
		return nil
	}
	return err
}

func readFollowUp(stored persistence.FollowUp) (*followUp, error) {
	f := &followUp{key: stored.Key}
	if err := json.Unmarshal(stored.Work, f, jsonparts.Lenient); err != nil {
		return nil, err
	}
	if !slices.Contains(followUpKinds, f.Kind) {
		return nil, fmt.Errorf("it is of the unknown kind %q", f.Kind)
	}
	return f, nil
}

// CheckFollowUp is the persistence.FollowUpReader.
func CheckFollowUp(stored persistence.FollowUp) (*persistence.StartSlot, error) {
	f, err := readFollowUp(stored)
	if err != nil || f.Kind != freeStartSlot {
		return nil, err
	}
	return &persistence.StartSlot{Process: f.Process, CorrelationKey: f.CorrelationKey}, nil
}
