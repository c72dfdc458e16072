package tracecontext

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const good = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"

func TestMalformedHeadersAreIgnored(t *testing.T) {
	for _, parents := range [][]string{
		nil, {""}, {"nonsense"}, {good, good}, {good + "-more"}, {good[:54]}, {strings.ToUpper(good)}, {"ff" + good[2:]}, {good + "\r\nHost: other"},
		{"00-00000000000000000000000000000000-00f067aa0ba902b7-01"}, {"00-4bf92f3577b34da6a3ce929d0e0e4736-0000000000000000-01"},
	} {
		if got := Of(With(t.Context(), parents, []string{"a=1"})); got != "" {
			t.Errorf("%q gives %q", parents, got)
		}
	}
}

func TestWhatIsStored(t *testing.T) {
	long := "a=" + strings.Repeat("x", 250) + ",b=" + strings.Repeat("y", 250)
	for _, c := range []struct{ parent, state, want string }{
		{good, "", good},
		{"cc" + good[2:] + "-a-later-version", "", good},
		{good, "a=1, b=2", good + "a=1,b=2"},
		{good, "not a state", good},
		{good, "a=1\r\nHost: other", good},
		{good, long + ",c=" + strings.Repeat("z", 10), good + long},
	} {
		got := Of(With(t.Context(), []string{c.parent}, []string{c.state}))
		if again := Stored(Read(got)); got != c.want || again != c.want {
			t.Errorf("%q and %q give %q, and then %q", c.parent, c.state, got, again)
		}
	}
	if Read(strings.Repeat("?", 60)).HasTraceID() {
		t.Error("damaged text gives a trace")
	}
}

func TestARequestWithoutATraceAllocatesNothing(t *testing.T) {
	request := httptest.NewRequest(http.MethodPost, "/", nil)
	if allocations := testing.AllocsPerRun(10, func() { Of(OfRequest(request)) }); allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}
