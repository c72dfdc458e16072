package execution

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// apartBytes is the size from which a follow-up's variables are stored apart, so that its steps need not write them again.
const apartBytes = 16 << 10

// payload is the variables of the latest follow-up that has them apart, which its next step need not read again.
type payload struct {
	followUp  api.Key
	variables api.Variables
}

// withoutPayload is what is stored of a follow-up at each step. The first time, it stores large variables apart.
func (t *Tx) withoutPayload(f *followUp) (*followUp, error) {
	if !f.IsApart && f.Variables.Size() < apartBytes {
		return f, nil
	}
	if !f.IsApart {
		if err := t.Store.PutPayload(f.key, f.Variables.JSON()); err != nil {
			return nil, err
		}
	}
	f.IsApart, t.node.payload = true, payload{f.key, f.Variables}
	rest := *f
	rest.Variables = nil
	return &rest, nil
}

// readPayload gives a stored follow-up its variables. If they are damaged, the error is a refusal.
func (t *Tx) readPayload(f *followUp) error {
	if !f.IsApart {
		return nil
	}
	if t.node.payload.followUp == f.key {
		f.Variables = t.node.payload.variables
		return nil
	}
	stored, err := t.Store.Payload(f.key)
	if err != nil {
		return err
	}
	if f.Variables, err = api.ParseVariables(stored); err != nil || len(stored) == 0 {
		return refuse.With(api.Internal, "its variables are missing or cannot be read")
	}
	return nil
}

func (t *Tx) deleteFollowUp(f *followUp) error {
	if f.IsApart {
		t.node.payload = payload{}
		if err := t.Store.DeletePayload(f.key); err != nil {
			return err
		}
	}
	return t.Store.DeleteFollowUp(f.key)
}
