package spans

import (
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// An instance that runs through an upgrade has already named these spans to workers.
func TestSpanIDsNeverChange(t *testing.T) {
	trace := Read("00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
	if got := trace.span(1003, 2).SpanID().String(); got != "2f5b44897bcad4d1" {
		t.Errorf("got %s", got)
	}
}

func TestOnlyAWorkersOwnWordsAreExported(t *testing.T) {
	long := strings.Repeat("x", maxMessage)
	for jobType, want := range map[string]string{"charge": long + "…", bpmn.RESTConnector: "", bpmn.MessageConnector: ""} {
		if got := workersWords(&state.Job{Type: jobType, ErrorMessage: long + "y"}); got != want {
			t.Errorf("%s: got %q", jobType, got)
		}
	}
}
