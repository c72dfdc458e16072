package server

import (
	"testing"

	"github.com/belay-bpmn/belay/server/internal/access"
)

// This test is inside the package so that it need not listen beyond loopback.
func TestWhichServersAnswerToAnyName(t *testing.T) {
	for _, c := range []struct {
		isLoopback  bool
		credentials *access.Gate
		hosts       []string
		want        bool
	}{
		{false, &access.Gate{}, nil, true},
		{false, &access.Gate{}, []string{"belay.test"}, false},
		{false, nil, nil, false},
		{true, &access.Gate{}, nil, false},
		{true, nil, []string{"*"}, true},
	} {
		s := &Server{config: Config{AllowedHosts: c.hosts}, gate: c.credentials}
		if got := s.newGuard(&listener{isLoopback: c.isLoopback}).knowsHost("other.test"); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
