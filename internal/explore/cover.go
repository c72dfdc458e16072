package explore

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/belay-bpmn/belay/bpmn"
)

// tour is a path, with all that it reaches.
type tour struct {
	end     *point
	reaches map[any]bool
}

func tourTo(end *point) tour {
	t := tour{end, map[any]bool{}}
	for p := range end.path() {
		for _, part := range p.reached() {
			t.reaches[part] = true
		}
	}
	return t
}

// parts lists the process's nodes and flows that were reached.
func (x *explorer) parts() (parts []any) {
	for node := range x.process.All() {
		parts = append(parts, node)
		for _, flow := range node.Outgoing {
			parts = append(parts, flow)
		}
	}
	return slices.DeleteFunc(parts, func(part any) bool { return x.first[part] == nil })
}

// tours finds a few paths that together reach all that the search did.
func (x *explorer) tours() (tours []tour) {
	parts, visits := x.parts(), map[any]int{}
	// The way to what lies deepest passes most else.
	slices.SortStableFunc(parts, func(a, b any) int { return cmp.Compare(x.first[b].depth, x.first[a].depth) })
	gain := func(t tour) (n int) {
		for part := range t.reaches {
			if visits[part] == 0 {
				n++
			}
		}
		return n
	}
	for _, part := range parts {
		if visits[part] > 0 {
			continue
		}
		best := tourTo(x.first[part])
		for i, end := range x.follow(best.end, func(*point) bool { return false }) {
			if t := tourTo(end); i == 0 || cmp.Or(compareFlags(best.end.isBlocked, end.isBlocked), cmp.Compare(gain(t), gain(best))) > 0 {
				best = t
			}
		}
		tours = append(tours, best)
		for reached := range best.reaches {
			visits[reached]++
		}
	}
	tours = slices.DeleteFunc(tours, func(t tour) bool {
		if slices.ContainsFunc(parts, func(part any) bool { return t.reaches[part] && visits[part] == 1 }) {
			return false
		}
		for reached := range t.reaches {
			visits[reached]--
		}
		return true
	})
	slices.SortStableFunc(tours, func(a, b tour) int { return cmp.Compare(len(x.turns(a.end)), len(x.turns(b.end))) })
	return tours
}

func compareFlags(a, b bool) int {
	return cmp.Compare(strconv.FormatBool(a), strconv.FormatBool(b))
}

// turns lists what is out of the ordinary on a path.
func (x *explorer) turns(end *point) (turns []string) {
	for p := range end.path() {
		switch m := p.move; {
		case m.isOrdinary():
		case m.verb == trigger:
			turns = addOnce(turns, label(x.nodeOf(p.parent, &m)))
		case m.name != "":
			turns = addOnce(turns, fmt.Sprintf("%s throws %s", label(m.node), m.name))
		default:
			turns = addOnce(turns, label(m.node)+" fails")
		}
	}
	return turns
}

// nameOf names a tour by its turns, by a step that no other tour has, and by its end.
func (x *explorer) nameOf(t tour, all []tour) string {
	words := x.turns(t.end)
	var own *bpmn.Node
	for p := range t.end.path() {
		for _, node := range p.entered {
			isShared := slices.ContainsFunc(all, func(other tour) bool { return other.end != t.end && other.reaches[node] })
			if own == nil && !isShared && node.Kind != bpmn.EndEvent && len(all) > 1 {
				own = node
			}
		}
	}
	if len(words) == 0 && own != nil {
		words = append(words, "By way of "+label(own))
	}
	name := strings.Join(append(words, x.outcome(t.end, t.end).Then), ", ")
	return label(x.process.Root) + ": " + name
}
