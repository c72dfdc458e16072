package scenario

import (
	"maps"
	"slices"
	"strings"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/project"
)

// Coverage says how much of a diagram the scenarios reached.
type Coverage struct {
	File            string
	Elements, Flows Share

	content []byte
	reached map[string]bool
}

// Share counts the elements or the flows of a diagram.
type Share struct {
	Reached, Total int
	// Missed lists the ids of the rest, in document order.
	Missed []string
}

func (s *Share) add(id string, reached bool) {
	s.Total++
	if reached {
		s.Reached++
	} else {
		s.Missed = append(s.Missed, id)
	}
}

// Cover sums up results, for each diagram that they deployed.
func Cover(results []Result) []Coverage {
	reached := map[*project.File]map[string]bool{}
	for _, result := range results {
		for file, ids := range result.reached {
			if reached[file] == nil {
				reached[file] = map[string]bool{}
			}
			maps.Copy(reached[file], ids)
		}
	}
	var coverage []Coverage
	for file, ids := range reached {
		if len(file.Processes) > 0 { // a mock has none
			coverage = append(coverage, cover(file, ids))
		}
	}
	slices.SortFunc(coverage, func(a, b Coverage) int { return strings.Compare(a.File, b.File) })
	return coverage
}

func cover(file *project.File, reached map[string]bool) Coverage {
	c := Coverage{File: file.Name, content: file.Content, reached: reached}
	for _, process := range file.Processes {
		for node := range process.All() {
			// No token enters a compensation boundary event; it stands for its handler.
			if node.AttachedTo != nil && node.Event.Type == bpmn.CompensationEvent && node.AttachedTo.Handler != nil {
				reached[node.ID] = reached[node.AttachedTo.Handler.ID]
			}
			for _, flow := range node.Outgoing {
				c.Flows.add(flow.ID, reached[flow.ID])
			}
			if node.Parent != nil {
				c.Elements.add(node.ID, reached[node.ID])
			}
		}
	}
	return c
}
