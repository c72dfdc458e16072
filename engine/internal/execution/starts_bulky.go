package execution

import (
	"cmp"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// A bulky start is an errand that its caller runs. Nobody
// else knows of the instance until a second transaction takes it in, so it needs no lane.

// Prepare is the answer to a start that its caller is to Run, and then to ask for again. To the loop it is a refusal.
type Prepare struct {
	// planned is from the latest try, whose transaction may yet be redone. Only Run makes it ready.
	planned, ready *Errand
	// uploads belongs to the caller's goroutine.
	uploads []api.Key
}

func (*Prepare) Error() string { return "the start is being prepared" }

func (p *Prepare) Unwrap() error { return &api.Error{Code: api.Unavailable, Message: p.Error()} }

// Run makes and uploads the records. After an error nothing has been started.
func (p *Prepare) Run(caller Caller) error {
	errand := p.planned
	err := errand.Run(caller)
	if errand.apart.Document != 0 {
		p.uploads = append(p.uploads, errand.apart.Document)
	}
	if err = cmp.Or(err, errand.refusal); err == nil {
		p.ready = errand
	}
	return err
}

// Cleaning gives a request that drops the uploads which the start has not used, or nil if there can be none.
func (p *Prepare) Cleaning() func(*Tx) error {
	uploads := p.uploads
	if len(uploads) == 0 {
		return nil
	}
	return func(t *Tx) (err error) {
		for i := 0; i < len(uploads) && err == nil; i++ {
			err = t.dropUpload(uploads[i])
		}
		return err
	}
}

// startPrepared starts what p has prepared. If there is nothing of use, it gives p as its error.
func (t *Tx) startPrepared(command interpreter.Start, p *Prepare) (started Started, err error) {
	// A transaction that is redone may have changed the state, so it serves only once.
	errand := p.ready
	if p.ready = nil; errand != nil {
		err = t.takeBack(errand, func() error {
			if start := errand.command.(interpreter.Start); errand.absence.Instance == nil || start.Definition.Key != command.Definition.Key {
				return nil
			}
			in := errand.absence.Instance
			started, t.created = Started{in, command.Definition}, append(t.created, in.Key())
			if err := t.Store.Adopt(in, errand.blocks); err != nil {
				return err
			}
			return t.absorbErrand(in, errand)
		})
	}
	if err != nil || started.Instance != nil {
		return started, err
	}
	in, err := t.Store.NewInstance()
	if err != nil {
		return started, err
	}
	command.Trace = t.traceOfStart(command.Trace)
	p.planned = &Errand{absence: &persistence.Absence{Root: in.Key(), Instance: in}, command: command, isBulky: true, actor: t.Actor()}
	t.equip(p.planned)
	return started, p
}
