package rehearse

import (
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// migration maps each element to its namesake, unless the records show otherwise.
func (r *reading) migration(at int, instance *state.Element, note *state.Note) api.Command {
	c := api.Migrate{Actor: note.Actor, Mapping: map[string]string{}}
	for id := range instance.Node.Process.Nodes {
		c.Mapping[id] = id
	}
	r.unmapCompleted(instance, c.Mapping)
	var waited []string
	for _, record := range r.records[at:] {
		switch entity := record.Entity.(type) {
		case *state.Element:
			if before := r.state.Element(entity.Key); record.Intent == state.ElementMigrated && before != nil {
				c.Definition, c.Mapping[before.ID] = entity.Definition, entity.ID
			}
		case *state.Subscription:
			if before := state.Find[*state.Subscription](r.state, entity.Key); before != nil && record.Intent == state.SubscriptionUpdated {
				c.Mapping[before.EventID] = entity.EventID
			} else if before != nil && r.state.Element(before.ElementKey).ID != before.EventID {
				delete(c.Mapping, before.EventID)
			} else if host := r.state.Element(entity.ElementKey); before == nil && host != nil && host.ID != entity.EventID && c.Mapping[entity.EventID] == entity.EventID {
				delete(c.Mapping, entity.EventID)
			}
		case *state.Job:
			if e := r.state.Element(entity.ElementKey); record.Intent == state.JobCreated && e != nil && e.Job != nil {
				c.RenewJobs = c.RenewJobs || entity.Event == "" && entity.Type != e.Job.Type
			}
		case *state.Completion:
			if before := state.Find[*state.Completion](r.state, entity.Key); before != nil {
				c.Mapping[before.ID] = entity.ID
			}
		case *state.Token:
			if record.Intent == state.TokenDiscarded {
				waited = append(waited, entity.FlowID)
			} else if record.Intent == state.TokenArrived && len(waited) > 0 {
				c.Mapping[waited[0]], waited = entity.FlowID, waited[1:]
			}
		}
	}
	r.mapSpentTimers(c)
	return c
}

// unmapCompleted takes out the completed work that has no record. It was not mapped, and keeps its old handler.
func (r *reading) unmapCompleted(instance *state.Element, mapping map[string]string) {
	moved := map[api.Key]bool{}
	for _, record := range r.records {
		if done, ok := record.Entity.(*state.Completion); ok {
			moved[done.Key] = true
		}
	}
	for e := range instance.Tree() {
		for held := r.state.Held(e.Key); len(held) > 0 && e.Instance == instance; held = held[1:] {
			done, node := held[0], instance.Node.Process.Nodes[held[0].ID]
			if held = append(held, r.state.Held(done.Of)...); moved[done.Key] || node == nil || node.Handler == nil {
				continue
			}
			delete(mapping, node.ID)
			for _, event := range eventsOf(node, bpmn.CompensationEvent) {
				delete(mapping, event.ID)
			}
			delete(mapping, node.Handler.ID)
		}
	}
}

// mapSpentTimers pairs the timers that had fired with those of the target that were not set, in their order.
func (r *reading) mapSpentTimers(c api.Migrate) {
	target, err := r.world.Definition(c.Definition)
	if err != nil {
		return // the replay will meet this too
	}
	wasSet, isSet := map[string]bool{}, map[string]bool{}
	for _, record := range r.records {
		if b, ok := record.Entity.(*state.Subscription); ok {
			if before := state.Find[*state.Subscription](r.state, b.Key); before != nil {
				wasSet[before.EventID] = true
			}
			isSet[b.EventID] = isSet[b.EventID] || !b.Closed
		}
	}
	for i, e := range r.elements(0) {
		before := r.state.Element(e.Key)
		if r.records[i].Intent != state.ElementMigrated || before == nil || target.Process.Nodes[e.ID] == nil {
			continue
		}
		spent := slices.DeleteFunc(eventsOf(before.Node, bpmn.TimerEvent), func(n *bpmn.Node) bool { return wasSet[n.ID] || target.Process.Nodes[c.Mapping[n.ID]] != nil })
		unset := slices.DeleteFunc(eventsOf(target.Process.Nodes[e.ID], bpmn.TimerEvent), func(n *bpmn.Node) bool { return isSet[n.ID] || c.Mapping[n.ID] == n.ID })
		for j := range min(len(spent), len(unset)) {
			c.Mapping[spent[j].ID] = unset[j].ID
		}
	}
}

// eventsOf lists a node's boundary events of a type, and such start events of its event subprocesses.
func eventsOf(node *bpmn.Node, of bpmn.EventType) []*bpmn.Node {
	events := slices.Clone(node.Boundaries)
	for _, child := range node.Children {
		if child.Kind == bpmn.EventSubprocess {
			events = append(events, child.Start)
		}
	}
	return slices.DeleteFunc(events, func(event *bpmn.Node) bool { return event.Event.Type != of })
}
