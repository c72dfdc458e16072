package scenario

import (
	"fmt"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

func (f *fields) message(subject *node) engine.Message {
	return engine.Message{Name: f.name(subject, sandbox.Message), CorrelationKey: f.text(f.get("key")), Variables: f.variables(f.get("variables"))}
}

func readPublish(f *fields, subject *node) action {
	message, ttl := f.message(subject), f.moment(f.get("ttl"))
	message.ID = f.text(f.get("id"))
	return func(r *run) error {
		message := message
		message.TimeToLive = ttl.from(r.now)
		_, err := r.engine.Publish(r.ctx, message)
		return err
	}
}

func readCorrelate(f *fields, subject *node) action {
	message := f.message(subject)
	return func(r *run) error {
		_, err := r.engine.Correlate(r.ctx, message)
		return err
	}
}

func readSignal(f *fields, subject *node) action {
	name, variables := f.name(subject, sandbox.Signal), f.variables(f.get("variables"))
	return func(r *run) error {
		_, err := r.engine.Broadcast(r.ctx, name, variables)
		return err
	}
}

func readEvaluate(f *fields, subject *node) action {
	variables, process, version := f.variables(subject), f.name(f.get("process"), sandbox.Process), f.count(f.get("version"))
	return func(r *run) (err error) {
		var definition engine.Key
		if process != "" {
			definition, err = r.definition(process, version)
		}
		if err == nil {
			_, _, err = r.engine.EvaluateConditions(r.ctx, definition, variables)
		}
		return err
	}
}

// maxStops bounds the due times that one advance passes.
const maxStops = 10_000

func readAdvance(f *fields, subject *node) action {
	to := f.clockTarget(subject)
	return func(r *run) error {
		target := to.at(r.now)
		if target.Before(r.now) {
			return fmt.Errorf("the clock is already at %s; only jump sets it back", timeText(r.now))
		}
		for range maxStops {
			due, err := r.engine.NextDue(r.ctx)
			if err != nil {
				return err
			}
			if due.IsZero() || !due.Before(target) {
				return r.setClock(target)
			}
			if err := r.setClock(due); err != nil {
				return err
			}
		}
		return fmt.Errorf("something was due %d times on the way; advance by less, or jump", maxStops)
	}
}

func readJump(f *fields, subject *node) action {
	to := f.clockTarget(subject)
	return func(r *run) error { return r.setClock(to.at(r.now)) }
}

func (r *reader) clockTarget(n *node) moment {
	to := r.moment(n)
	if to == "" {
		r.fail(n, "expected a duration or a time")
	}
	return to
}

func (r *run) setClock(now time.Time) error {
	err := r.engine.PinClock(r.ctx, now)
	r.view = view{}
	if err != nil {
		return err
	}
	r.now = now
	return r.work()
}
