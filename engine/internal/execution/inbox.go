package execution

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine/internal/copies"
	"github.com/belay-bpmn/belay/internal/jsonparts"
	"github.com/belay-bpmn/belay/internal/panics"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/seam"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/internal/text/excerpt"
	"github.com/belay-bpmn/belay/internal/tracecontext"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// InboxCommand is what belay_start, belay_publish or belay_complete has stored. Keep the names.
type InboxCommand struct {
	Kind string `json:"kind"`
	// Name is the process's id or the message's name, and ID the idempotency key or the message's id.
	Name           string   `json:"name"`
	ID             string   `json:"id"`
	Version        int      `json:"version"`
	BusinessID     string   `json:"businessId"`
	Tags           []string `json:"tags"`
	CorrelationKey string   `json:"correlationKey"`
	TimeToLive     int64    `json:"timeToLive"`
	Job            api.Key  `json:"job"`
	// Traceparent and Tracestate are as the application gave them.
	Traceparent string `json:"traceparent"`
	Tracestate  string `json:"tracestate"`
}

const (
	// Applications notify at most every 50 ms. After each notification a node
	// therefore looks every inboxPoll, for inboxWatch.
	inboxPoll, inboxWatch = 10 * time.Millisecond, 150 * time.Millisecond
	// maxRefusedCharacters bounds the variables that the event of a refusal keeps.
	maxRefusedCharacters = 64 << 10
)

// inbox is what the loop knows of the commands that applications have committed.
type inbox struct {
	// lookAt is the time of the next look, if willLook is set.
	willLook           bool
	lookAt, watchUntil time.Time
	// waiting lists the applications' transactions whose next command needs an instance that is away.
	waiting []int64
	// suspect is the command that last spoiled a transaction through no fault of the
	// store's. It gets a second try, after which cause is set and it is refused.
	suspect int64
	cause   error
	// carried is the command whose courier has last come back. If it is still there, the loop applies it.
	carried int64
}

// resume has all of the inbox looked at in the next round.
func (i *inbox) resume() { i.willLook, i.lookAt, i.waiting = true, time.Time{}, nil }

func (i *inbox) restTime(clock seam.Clock) time.Duration {
	if !i.willLook {
		return never
	}
	return max(clock.Until(i.lookAt), 0)
}

// WatchInbox says that applications are committing commands.
func (t *Tx) WatchInbox() {
	i := &t.node.inbox
	i.willLook, i.lookAt, i.watchUntil = true, time.Time{}, t.node.Clock().Add(inboxWatch)
}

// drainInbox applies a bounded share of the inbox.
func (t *Tx) drainInbox() error {
	i := &t.node.inbox
	if i.restTime(t.node.Clock) > 0 {
		return nil
	}
	// No command passes one that a courier has, whose return resumes the inbox.
	if i.willLook = t.node.Store.Shared() && !t.hasCourier(); !i.willLook {
		return nil
	}
	rows, isTaken, err := t.Store.ReadInbox(t.stepSize(), i.waiting, i.carried)
	if len(rows) > 0 && err == nil {
		isDone, err := t.applyInbox(rows)
		if isDone && len(rows) < t.stepSize() {
			// A commit costs as much as many commands, so those that follow gather for a moment.
			i.lookAt = t.node.Clock().Add(inboxPoll)
		}
		return err
	}
	now := t.node.Clock()
	i.willLook, i.lookAt = isTaken || now.Before(i.watchUntil), now.Add(inboxPoll)
	return err
}

// applyInbox reports whether it got through all the rows.
func (t *Tx) applyInbox(rows []persistence.InboxRow) (isDone bool, _ error) {
	i := &t.node.inbox
	commands, damage := make([]InboxCommand, len(rows)), make([]error, len(rows))
	var jobs []api.Key
	for n, row := range rows {
		if damage[n] = json.Unmarshal(row.Command, &commands[n], jsonparts.Lenient); commands[n].Job > 0 {
			jobs = append(jobs, commands[n].Job)
		}
	}
	if err := t.Store.Prefetch(jobs); err != nil {
		return false, err
	}
	var done []int64
	for n, hasTime := 0, t.Slice(); n < len(rows) && !t.hasCourier() && (n == 0 || hasTime()); n++ {
		row := rows[n]
		if slices.Contains(i.waiting, row.Transaction) {
			continue
		}
		switch err := t.applyOrReport(row, commands[n], damage[n]); {
		case errors.Is(err, persistence.ErrAway):
			i.waiting = append(i.waiting, row.Transaction)
		case err != nil:
			return false, err
		default:
			done = append(done, row.Number)
		}
	}
	return len(done) == len(rows), t.Store.DeleteFromInbox(done)
}

// applyOrReport applies a command with the first of what it causes, or makes an event of its refusal.
func (t *Tx) applyOrReport(row persistence.InboxRow, c InboxCommand, damage error) error {
	i := &t.node.inbox
	if i.suspect == row.Number && i.cause != nil {
		damage = i.cause
	}
	if damage != nil {
		return t.reportRefusal(row, c, damage)
	}
	t.beginCause()
	err := panics.Catch(func() error {
		err := t.applyOrSend(row, c)
		if refuse.Is(err) {
			err = t.reportRefusal(row, c, err)
		}
		if err == nil {
			err = t.FollowUp()
		}
		return err
	})
	if _, isPanic := errors.AsType[*panics.Error](err); isPanic || isDamage(err) {
		if i.cause = nil; i.suspect == row.Number {
			i.cause = err
		}
		i.suspect = row.Number
	}
	return err
}

// applyOrSend gives persistence.ErrAway if it has left the command to a courier.
func (t *Tx) applyOrSend(row persistence.InboxRow, c InboxCommand) error {
	variables, err := c.checkedVariables(row.Variables, t.node.Limits)
	if err != nil {
		return err
	}
	if row.Number != t.node.inbox.carried && (row.Variables == nil || t.isBulky(copies.LoadOf(variables))) {
		return t.sendCourier(row.Number, c)
	}
	return t.applyCommand(c, variables, nil)
}

func (c InboxCommand) checkedVariables(text []byte, limits interpreter.Limits) (api.Variables, error) {
	variables, err := api.ParseVariables(text)
	switch err = cmp.Or(err, copies.CheckNames(variables)); {
	case err != nil:
		return nil, refuse.Invalid("%v", err)
	case c.Kind == "publish":
		return variables, CheckSize(variables, limits.MaxVariableBytes, limits.MaxVariables)
	default:
		return variables, CheckCount(len(variables), limits.MaxVariables)
	}
}

func (c InboxCommand) completion(variables api.Variables) api.Command {
	return interpreter.CompleteCommitted{Job: c.Job, Variables: variables}
}

func (c InboxCommand) publication(variables api.Variables) *Publication {
	return &Publication{Name: c.Name, CorrelationKey: c.CorrelationKey, ID: c.ID, Variables: variables, TimeToLive: time.Duration(c.TimeToLive) * time.Millisecond, Trace: c.trace()}
}

func (c InboxCommand) trace() string {
	if c.Traceparent == "" {
		return ""
	}
	return tracecontext.Of(tracecontext.With(context.Background(), []string{c.Traceparent}, []string{c.Tracestate}))
}

// applyCommand passes prepare on to StartOnce.
func (t *Tx) applyCommand(c InboxCommand, variables api.Variables, prepare *Prepare) (err error) {
	switch c.Kind {
	case "start":
		_, err = t.StartOnce(0, c.Name, c.Version, interpreter.Start{Variables: variables, Tags: c.Tags, BusinessID: c.BusinessID, Trace: c.trace()}, c.ID, prepare)
	case "publish":
		_, err = t.Publish(c.publication(variables))
	case "complete":
		_, err = t.Do(c.completion(variables))
	default:
		err = refuse.Invalid("the command is of the unknown kind %q", c.Kind)
	}
	return err
}

// reportRefusal makes an event of a command whose caller is no longer there to be refused.
func (t *Tx) reportRefusal(row persistence.InboxRow, c InboxCommand, cause error) error {
	event := api.Entry{
		At: state.TimeOf(t.Now), Type: api.CommandRefused, Key: c.Job, Name: c.Name, Command: row.Number,
		Value: excerpt.Clip(maxRefusedCharacters, string(row.Variables)), Reason: string(row.Command),
		Text:    fmt.Sprintf("belay_%s was committed as command %d, and then refused: %v", c.Kind, row.Number, cause),
		Failure: &api.Failure{Kind: bpmn.FailureUnknown, Code: string(api.CodeOf(cause)), Message: cause.Error()},
	}
	if c.Job != 0 {
		if err := t.stopRefusedJob(c.Job, event.Text); err != nil {
			return err
		}
	}
	t.events = append(t.events, event)
	return nil
}

// stopRefusedJob fails a job that is still there although its completion was refused.
// Its work is done, so a worker must not get it again unless a person says so.
func (t *Tx) stopRefusedJob(job api.Key, why string) error {
	in, err := t.Instance(job)
	if err != nil || state.Find[*state.Job](in.State, job) == nil {
		return refuse.Unless(err)
	}
	_, err = t.Execute(in, interpreter.AbandonJob{Job: job, Message: why + "; what the application wrote with it stands"})
	if err = refuse.Unless(err); err != nil {
		return err
	}
	return t.Store.ForgetCompletion(job)
}
