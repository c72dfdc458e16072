package execution

import (
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/search"
)

func TestAShortTextCannotConfirmMoreMatchesThanTheLimit(t *testing.T) {
	matches := make([]search.Match, search.MaxMatches+1)
	for i := range matches {
		key := api.Key(i + 1)
		matches[i] = search.Match{Key: key, Instance: key, Root: key}
	}
	_, err := unpackMatches(search.RunningRoots, PackMatches(search.RunningRoots, matches))
	if api.CodeOf(err) != api.InvalidArgument || !strings.Contains(err.Error(), "more than 2000000 matches") {
		t.Errorf("got %v, want a refusal that names the limit", err)
	}
}
