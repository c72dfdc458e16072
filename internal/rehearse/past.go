package rehearse

import (
	"errors"
	"math"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/interpreter"
)

// past is a recorded instance: what came to it from outside, and what it did.
type past struct {
	*course
	// state is how the history leaves the instance.
	state  *state.State
	inputs []*input
	// used lists the versions of the called processes and the decisions, in the order of their use.
	used map[reference][]api.Key
	// endedOn has the definitions on which its process instances are, or ended.
	endedOn map[api.Key]bool
	// takingMatters says that it mattered when a worker took a job, or who did.
	takingMatters bool
}

// input is a command as it has been read back from its records. Its keys are those of the recorded run.
type input struct {
	at      int64
	command api.Command
	// target is the element that it is for, or whose job, task, subscription or incident it is for.
	target *visit
	// job and subscription are as they were before the command.
	job          pastJob
	subscription *state.Subscription
	// due is when the instance had something to do by itself, as it stood before the command.
	due    int64
	stored []byte
	// lacking has the messages of its failures for something that was not deployed.
	lacking []string
}

type pastJob struct {
	node     *bpmn.Node
	listener string
	retries  int
}

var (
	errTooLong = errors.New("the history is longer than 16 MiB")
	errDamaged = errors.New("the history is damaged; belay verify says more")
)

// usualEvents is enough for a short instance.
const usualEvents = 16

// readPast reads a history. After an error it has what came before.
func readPast(l *library, recording api.Recording) (*past, error) {
	p := &past{course: newCourse(newWorld(l, &change{}, nil), usualEvents), state: state.New(recording.Root), used: map[reference][]api.Key{}, endedOn: map[api.Key]bool{}}
	var unreadable error
	r := &reading{past: p, records: make([]state.Record, 0, usualEvents)}
	for rest := recording.Records; len(rest) > 0; {
		command, next, err := p.state.NextCommand(rest, r.records)
		if err != nil {
			return p, errDamaged
		}
		in := &input{at: command.At, due: dueOf(p.state), stored: command.Stored, lacking: lackingIn(command.Records)}
		if r.records, r.now = command.Records, command.At; unreadable == nil {
			unreadable = r.into(in)
		}
		if err := p.apply(command); err != nil {
			return p, err
		}
		p.inputs, rest = append(p.inputs, in), next
	}
	for _, instance := range p.instances {
		p.endedOn[instance.element.Definition] = true
	}
	if recording.IsCut {
		return p, errTooLong
	}
	return p, unreadable
}

func lackingIn(records []state.Record) (messages []string) {
	for _, record := range records {
		var failure *state.Failure
		switch entity := record.Entity.(type) {
		case *state.Note:
			if entity.Actor == "" {
				failure = entity.Failure
			}
		case *state.Incident:
			if record.Intent == state.IncidentCreated {
				failure = &entity.Failure
			}
		}
		if failure != nil && slices.Contains(lackingTypes, failure.Type) {
			messages = append(messages, failure.Message)
		}
	}
	return messages
}

var lackingTypes = []api.ErrorType{api.CalledElementError, api.CalledDecisionError, api.FormNotFound, api.ResourceNotFound}

// forgetChanges keeps ended entities from piling up. To do it after every command would cost a new list each time.
func forgetChanges(s *state.State) {
	if s.Changes() > 256 {
		s.TakeChanges()
	}
}

func dueOf(s *state.State) int64 {
	if due, ok := s.Due(); ok {
		return due
	}
	return math.MaxInt64
}

func (p *past) apply(command state.Command) (failure error) {
	err := p.state.Replay(command.Stored, func(record state.Record) {
		if failure != nil {
			return
		}
		_, failure = p.observe(record)
		switch entity := record.Entity.(type) {
		case *state.Element:
			if record.Intent == state.ElementActivated && entity.Process != nil && entity.Scope != nil {
				p.use(bpmn.RefProcess, entity.ID, entity.Definition)
			}
		case *state.Evaluation:
			p.use(bpmn.RefDecision, entity.DecisionID, entity.DecisionKey)
		case *state.Job:
			wasHeld := record.Intent == state.JobCanceled && entity.Attempts > 0
			p.takingMatters = p.takingMatters || record.Intent == state.JobTimedOut || entity.PickupMillis > 0 || wasHeld
		case *state.Note:
			isLate := entity.Failure != nil && entity.Failure.Kind == bpmn.FailureTimeout
			p.takingMatters = p.takingMatters || isLate || entity.Action == bpmn.ActionRestart || entity.Action == bpmn.ActionReoffer
		}
	})
	forgetChanges(p.state)
	if failure != nil {
		return failure
	}
	if err != nil {
		return errDamaged
	}
	return interpreter.Link(p.state, p.world)
}

func (p *past) use(kind, id string, key api.Key) {
	p.used[reference{kind, id}] = append(p.used[reference{kind, id}], key)
}

// meets reports whether the instance ran anything that has changed.
func (p *past) meets(c *change) bool {
	for _, instance := range p.instances {
		if c.processes[instance.element.ID] != nil {
			return true
		}
	}
	for name := range p.used {
		if name.kind == bpmn.RefDecision && c.decisions[name.id] {
			return true
		}
	}
	return false
}
