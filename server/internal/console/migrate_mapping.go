package console

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/interpreter"
)

// mappingRow lets a person choose the place of an element or a flow.
type mappingRow struct {
	ID, Label, Kind string
	Tokens          int
	// Options have the value of the row's parameter as their Address.
	Options []link
}

// listRows has what a person has chosen, and what has no place although a running instance may need one.
func (v *migrationView) listRows(r *request) {
	for _, id := range slices.Sorted(maps.Keys(v.Source.Nodes)) {
		from := v.Source.Nodes[id]
		_, isChosen := v.chosen[id]
		mayMatter := v.tokens[id] > 0 || from.Handler != nil || interpreter.IsWaitedFor(from)
		if !isChosen && from != v.Choosing && (v.mapping[id] != "" || !mayMatter) {
			continue
		}
		places := map[string]string{}
		for to := range candidates(v, v.Target.Nodes, id, v.chosen[id], from == v.Choosing) {
			if interpreter.AreAlike(from, to) {
				places[to.ID] = nodeName(to)
			}
		}
		v.Rows = append(v.Rows, mappingRow{id, nodeName(from), words(from.Kind), v.tokens[id], v.options(r, id, places)})
	}
	for _, id := range slices.Sorted(maps.Keys(v.Source.Flows)) {
		from := v.Source.Flows[id]
		if _, isChosen := v.chosen[id]; !isChosen && (v.Target.Flows[id] != nil || !joins(from)) {
			continue
		}
		places := map[string]string{}
		for to := range candidates(v, v.Target.Flows, id, v.chosen[id], false) {
			if joins(to) {
				places[to.ID] = flowName(to)
			}
		}
		v.Rows = append(v.Rows, mappingRow{id, flowName(from), "flow into a join", 0, v.options(r, id, places)})
	}
	slices.SortStableFunc(v.Rows, func(a, b mappingRow) int { return cmp.Compare(b.Tokens, a.Tokens) })
}

// maxCandidates bounds what is looked at for the options of all rows together.
const maxCandidates = 200_000

// candidates gives all places while the page has room, and for the element that was clicked. Else it gives the row's own id and its choice.
func candidates[T any](v *migrationView, all map[string]*T, id, chosen string, isClicked bool) iter.Seq[*T] {
	if v.looked += len(all); v.looked <= maxCandidates || isClicked {
		return maps.Values(all)
	}
	return slices.Values(slices.DeleteFunc([]*T{all[id], all[chosen]}, func(place *T) bool { return place == nil }))
}

// options are given the names of the places that an element could take, by their ids.
func (v *migrationView) options(r *request, id string, places map[string]string) []link {
	options := []link{{Text: "No place"}}
	if places[id] != "" {
		options = []link{{Text: "By its id"}, {Text: "Leave it unmapped", Address: nowhere}}
	}
	for _, to := range slices.Sorted(maps.Keys(places)) {
		options = append(options, link{Text: fmt.Sprintf("%s (%s)", places[to], to), Address: to})
	}
	for i := range options {
		options[i].IsCurrent = options[i].Address == r.Query(mapPrefix+id)
	}
	return options
}

// joins reports whether tokens can wait on a flow.
func joins(flow *bpmn.Flow) bool {
	return len(flow.Target.Incoming) > 1 && (flow.Target.Kind == bpmn.ParallelGateway || flow.Target.Kind == bpmn.InclusiveGateway)
}

func flowName(flow *bpmn.Flow) string { return nodeName(flow.Source) + " → " + nodeName(flow.Target) }
