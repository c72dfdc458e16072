package execution

import (
	"cmp"
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Publication is a message that somebody sends. It lasts through all tries.
type Publication struct {
	Name, CorrelationKey, ID string
	Variables                api.Variables
	// TimeToLive is how long it is kept.
	TimeToLive time.Duration
	Trace      string
	// Sender is the job that sends it, or 0.
	Sender api.Key
	// IdempotencyKey, unless it is empty, is remembered: with MustBeTaken, only if an instance takes the message.
	IdempotencyKey string
	MustBeTaken    bool
	// Prepare is for PublishOrSend, whose caller must do its Cleaning.
	Prepare Prepare

	errands int
}

func (p *Publication) isKept() bool { return p.TimeToLive >= time.Millisecond }

// Receipt has a message's key, and that of the first process instance that took it, or 0.
type Receipt struct{ Message, Instance api.Key }

// Publish sends a message within the transaction.
func (t *Tx) Publish(p *Publication) (Receipt, error) {
	a, err := t.address(p, p.Sender)
	if err != nil || a.isRepeat() {
		return a.earlier, err
	}
	return t.publishTo(a, p)
}

// addressed is a message that is not accepted yet, and all that it may reach.
type addressed struct {
	stored      *persistence.Message
	subscribers []persistence.Subscriber
	starts      []persistence.StartEvent
	// earlier is from the message that has had its idempotency key. Then the rest is not set.
	earlier Receipt
}

func (a addressed) isRepeat() bool { return a.earlier.Message != 0 }

// processes is the most that get the message. One that waits for it is not started as well.
func (a addressed) processes() int {
	count := len(a.subscribers)
	waits := make(map[string]bool, count)
	for _, subscriber := range a.subscribers {
		waits[subscriber.Process] = true
	}
	for _, event := range a.starts {
		if !waits[event.Process] {
			count++
		}
	}
	return count
}

// address changes nothing, and keeps other nodes from changing what it finds. The message continues the chain of sender.
func (t *Tx) address(p *Publication, sender api.Key) (a addressed, err error) {
	if a.earlier, err = t.publishedBefore(p); err != nil || a.isRepeat() {
		return a, err
	}
	a.stored = &persistence.Message{Topic: persistence.MessageTopic(p.Name, p.CorrelationKey), Name: p.Name, ID: p.ID, Actor: t.Actor(), Trace: p.Trace}
	if a.stored.Chain, err = t.chainFrom(sender, p.Name); err != nil {
		return a, err
	}
	// Subscribing takes the same lock, so one of the two always sees the other.
	if err := t.Store.Lock(string(a.stored.Topic)); err != nil {
		return a, err
	}
	// This comes before any other refusal, which would say that the message has not been delivered.
	if err := t.checkIsNew(a.stored); err != nil {
		return a, err
	}
	// All are found before any is triggered, so that the message does not reach a subscription that it opened.
	if a.subscribers, err = t.Store.FirstSubscribers(a.stored.Topic, t.node.MaxReach); err != nil {
		return a, err
	}
	if a.starts, err = t.node.catalog.StartEvents(bpmn.MessageEvent, p.Name); err != nil {
		return a, err
	}
	return a, t.checkReach(a, p)
}

func (t *Tx) publishTo(a addressed, p *Publication) (r Receipt, err error) {
	if err := t.awaitSubscribers(a.subscribers, p.Variables); err != nil {
		return r, err
	}
	if r.Message, err = t.Store.NextKey(); err != nil {
		return r, err
	}
	if err := t.accept(a.stored, r.Message, p); err != nil {
		return r, err
	}
	err = t.Store.Insist(func() (err error) {
		r.Instance, err = t.deliver(a, p)
		return err
	})
	if err != nil {
		return r, err
	}
	return r, t.rememberPublished(p, r)
}

// checkReach refuses a message that may reach too many processes, or is too large for their number, since
// all get it in one commit. It has the message wait for those that it may start to be compiled.
func (t *Tx) checkReach(a addressed, p *Publication) error {
	if len(a.subscribers) > t.node.MaxReach || len(a.starts) > t.node.MaxReach {
		return refuse.Invalid("more than %d processes wait for the message %q, or start by it, which is the limit (MaxReach); use a signal, which has none", t.node.MaxReach, p.Name)
	}
	if err := bpmn.CheckLabel(p.CorrelationKey); err != nil && len(a.starts) > 0 {
		return refuse.Invalid("the correlation key is too long for a message that starts a process: %v", err)
	}
	if err := t.checkCopies(a.processes(), p.Variables, p.isKept()); err != nil {
		return err
	}
	return t.awaitStarts(a.starts)
}

// awaitSubscribers is the last moment at which a message can wait for an instance that is away, or be refused for one that has no room.
func (t *Tx) awaitSubscribers(subscribers []persistence.Subscriber, variables api.Variables) error {
	keys := make([]api.Key, len(subscribers))
	for i, subscriber := range subscribers {
		keys[i] = subscriber.Key
	}
	err := t.Store.Prefetch(keys)
	for i := 0; i < len(keys) && err == nil; i++ {
		if in, failure := t.Instance(keys[i]); failure != nil || in.Ended() {
			err = refuse.Unless(failure)
		} else {
			err = interpreter.CheckMessage(in.State, t.node.Limits, variables)
		}
	}
	return err
}

// deliver gives a message to each process that waits for it, and starts the others that it can start.
func (t *Tx) deliver(a addressed, p *Publication) (first api.Key, _ error) {
	reached := map[string]bool{}
	for _, subscriber := range a.subscribers {
		instance, err := t.deliverToProcess(a.stored, p.Variables, subscriber)
		if err != nil {
			return 0, err
		}
		reached[subscriber.Process], first = instance != 0, cmp.Or(first, instance)
	}
	starts := slices.DeleteFunc(slices.Clone(a.starts), func(event persistence.StartEvent) bool { return reached[event.Process] })
	started, err := t.startByMessage(starts, a.stored, p.CorrelationKey, p.Variables)
	return cmp.Or(first, started), err
}

func (t *Tx) checkIsNew(m *persistence.Message) error {
	if m.ID == "" {
		return nil
	}
	repeated, err := t.Store.IsBuffered(m.Topic, m.ID, t.Now)
	if repeated {
		return refuse.With(api.AlreadyExists, "a message named %q with the id %q has already been published, and is still kept", m.Name, m.ID)
	}
	return err
}

// accept gives a message its key, and buffers it if it is to be kept.
func (t *Tx) accept(m *persistence.Message, key api.Key, p *Publication) error {
	if m.Key = key; p.isKept() {
		m.Expires, m.Variables = t.Now+p.TimeToLive.Milliseconds(), p.Variables.JSON()
		if err := t.Store.Buffer(m); err != nil {
			return err
		}
	}
	t.countMessage(m, p.Variables)
	return nil
}

// deliverToProcess triggers the first of a process's subscriptions that is still open.
func (t *Tx) deliverToProcess(m *persistence.Message, variables api.Variables, first persistence.Subscriber) (api.Key, error) {
	for next := []persistence.Subscriber{first}; len(next) > 0 && next[0].Process == first.Process; {
		if waits, err := t.waitsItsTurn(m, next[0]); waits || err != nil {
			return 0, err
		}
		instance, err := t.trigger(interpreter.Trigger{Subscription: next[0].Key, Variables: variables, MessageKey: m.Key, Trace: m.Trace, Chain: t.checked(m.Chain)})
		if instance != 0 {
			return instance, t.use(m, first.Process)
		}
		if err == nil {
			next, err = t.Store.NextSubscribers(m.Topic, next[0])
		}
		if err != nil {
			return 0, err
		}
	}
	return 0, nil
}

// waitsItsTurn reports whether a message must stay in the buffer, since a subscription has yet to take an older one from there.
func (t *Tx) waitsItsTurn(m *persistence.Message, s persistence.Subscriber) (bool, error) {
	if m.Position == 0 || !t.looksInBuffer(s) {
		return false, nil
	}
	oldest, goesOn, err := t.Store.NextMessage(m.Topic, s.Process, t.Now)
	return goesOn || oldest != nil && oldest.Position < m.Position, err
}

func (t *Tx) looksInBuffer(s persistence.Subscriber) bool {
	return s.HasFollowUp || slices.ContainsFunc(t.followUps, func(f *followUp) bool { return f.Subscription == s.Key })
}

// use notes that a message has reached a process, which it does only once.
func (t *Tx) use(m *persistence.Message, process string) error {
	if m.Position == 0 {
		return nil
	}
	return t.Store.UseMessage(m.Position, process)
}
