package trial

import (
	"slices"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
)

func (t *trial) subjectOfWait(token api.Token, wait api.Wait) subject {
	return subject{t.node(token.Definition, wait.EventID), wait.Name}
}

func canBeSent(wait api.Wait) bool {
	return wait.Kind == api.ForMessage || wait.Kind == api.ForSignal
}

func (t *trial) send(token api.Token, wait api.Wait) (err error) {
	t.moves++
	variables := t.rules.result(t.subjectOfWait(token, wait))
	if wait.Kind == api.ForSignal {
		_, err = t.engine.Broadcast(t.ctx, wait.Name, variables)
	} else {
		_, err = t.engine.Publish(t.ctx, engine.Message{Name: wait.Name, CorrelationKey: wait.CorrelationKey, Variables: variables})
	}
	return err
}

// sendChosenEvent makes a chosen event happen, once for each element that waits for it.
func (t *trial) sendChosenEvent() error {
	for _, token := range t.tokens {
		for _, wait := range token.Waits {
			r := t.rules.next(t.subjectOfWait(token, wait), flagChoose)
			if r == nil || wait.Kind == api.ForCondition || !t.once(token.Key, "choose "+wait.EventID) {
				continue
			}
			r.used++
			if canBeSent(wait) {
				return t.send(token, wait)
			}
			t.chosenTimers[deed{token.Key, wait.EventID}] = wait.Due
		}
	}
	return nil
}

// free lists the tokens that may move on. One that waits for a chosen timer holds still, with all inside it.
func (t *trial) free() []api.Token {
	held := map[engine.Key]bool{}
	var free []api.Token
	for _, token := range t.tokens {
		held[token.Key] = held[token.Scope] || slices.ContainsFunc(token.Waits, func(wait api.Wait) bool {
			return t.chosenTimers[deed{token.Key, wait.EventID}].After(t.now)
		})
		if !held[token.Key] {
			free = append(free, token)
		}
	}
	return free
}

// sendAwaitedEvent sends a message or signal without which a token cannot go on.
func (t *trial) sendAwaitedEvent() error {
	for _, token := range t.free() {
		for _, wait := range token.Waits {
			isOwn := wait.EventID == token.Node.ID || token.Node.Kind == bpmn.EventBasedGateway
			if isOwn && canBeSent(wait) && !t.isSuspended(token) && t.rules.use(t.subjectOfWait(token, wait), flagHang, flagIgnore) == nil {
				return t.send(token, wait)
			}
		}
	}
	return nil
}

func (t *trial) isSuspended(token api.Token) bool {
	position, err := t.engine.Position(t.ctx, token.Instance, 1)
	return err == nil && position.Suspended
}

// passTime moves the clock to when something is next due. An incident stops
// it, so that the run ends there and not at some timer much later.
func (t *trial) passTime() error {
	var next time.Time
	consider := func(due time.Time) {
		if due.After(t.now) && (next.IsZero() || due.Before(next)) {
			next = due
		}
	}
	for _, token := range t.tokens {
		if token.Incident != nil {
			return nil
		}
		for _, wait := range token.Waits {
			consider(wait.Due)
		}
		if job := token.Job; job != nil && job.State == api.JobBackingOff {
			consider(job.Until)
		} else if job != nil && job.State == api.JobLocked {
			consider(t.hung[job.Key])
		}
	}
	if next.IsZero() {
		return nil
	}
	if next.Sub(t.Clock) >= forever {
		return errCutOff
	}
	t.moves++
	return t.setClock(next)
}
