package execution

import (
	"errors"
	"testing"

	"github.com/belay-bpmn/belay/bpmn"
)

func TestAProcessCanBeAskedForFromNoDefinition(t *testing.T) {
	errAsked := errors.New("the loop was asked")
	c := DistantCatalog(nil, func(func(*Tx) error) error { return errAsked })
	if _, err := c.FindProcess("p", bpmn.Binding{Type: bpmn.BindLatest}, nil); !errors.Is(err, errAsked) {
		t.Errorf("the error is %v", err)
	}
}
