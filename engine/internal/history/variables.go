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
		stored := make(map[api.Key]*state.Variable, len(wanted))
		for _, v := range wanted {
			stored[v.Key] = nil
		}
		_, err := r.Replay(root, func(record state.Record) bool {
			if v, ok := record.Entity.(*state.Variable); ok {
				if _, isWanted := stored[v.Key]; isWanted {
					stored[v.Key] = v
				}
			}
			return true
		})
		if err != nil {
			return err
		}
		for _, v := range wanted {
			if stored[v.Key] == nil {
				return refuse.NotFound("variable %d has been deleted with its instance", v.Key)
			}
			v.Value, v.Size, v.IsTruncated = search.Unescaped(string(stored[v.Key].JSON())), stored[v.Key].Size(), false
		}
	}
	return nil
}
