package history

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/persistence"
)

// CompleteValues gives each truncated variable its whole present value.
func CompleteValues(r persistence.Reader, variables []api.Variable) error {
	byRoot := map[api.Key][]*api.Variable{}
	for i, v := range variables {
		if v.IsTruncated {
			byRoot[v.RootKey] = append(byRoot[v.RootKey], &variables[i])
		}
	}
	for root, wanted := range byRoot {
		lookbacks := make([]*state.Lookback, len(wanted))
		for i, v := range wanted {
			lookbacks[i] = &state.Lookback{Variable: v.Key, Scope: v.ScopeKey, Name: v.Name}
		}
		if err := r.LookBack(root, lookbacks); err != nil {
			return err
		}
		for i, v := range wanted {
			whole := lookbacks[i].JSON
			if whole == nil {
				return refuse.NotFound("variable %d has been deleted with its instance", v.Key)
			}
			v.Value, v.Size, v.IsTruncated = search.Unescaped(string(whole)), len(whole), false
		}
	}
	return nil
}
