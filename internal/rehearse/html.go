package rehearse

import (
	"bytes"
	_ "embed"
	"html/template"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/bpmn/diagram"
	"github.com/belay-bpmn/belay/internal/explore"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/state"
)

//go:embed report.html
var pageText string

var page = template.Must(template.New("report").Parse(pageText))

// sketch is the path of one run through one process.
type sketch struct {
	file *project.File
	// focus is the element whose plane is drawn.
	focus string
	marks map[string]diagram.Mark
}

// sketch follows the process in which a step lies. With a remark, it singles the step out.
func (c *course) sketch(step *visit, remark string) sketch {
	id := step.node.Process.ID
	s := sketch{focus: id, marks: map[string]diagram.Mark{}}
	for _, e := range c.events {
		node := e.visit.node
		if node.Process.ID != id {
			continue
		}
		if s.file == nil {
			s.file = c.world.fileOf(node.Process)
		}
		mark := s.marks[node.ID]
		mark.Terminated = mark.Terminated || e.intent == state.ElementTerminated
		if e.intent == state.ElementActivated && !e.visit.element.Ended() && e.visit.role != state.Body && e.visit.role != state.AdHocFlow {
			mark.Active++
		}
		if e.intent == state.ElementCompleted {
			mark.Visited = true
			s.markFlowsToJoins(node)
		}
		if e.intent == state.IncidentCreated {
			mark.Incidents, mark.Tooltip = mark.Incidents+1, e.message
		}
		if node.ID == step.node.ID && remark != "" {
			mark.Selected, mark.Tooltip = true, remark
		}
		if node.Parent != nil && step.node.Parent != nil && node.Parent.ID == step.node.Parent.ID {
			s.focus = node.ID
		}
		s.marks[node.ID], s.marks[e.visit.element.Via] = mark, diagram.Mark{Visited: true}
	}
	delete(s.marks, "")
	return s
}

// markFlowsToJoins marks those that a completed node was sure to take. A join does not remember how its tokens came.
func (s sketch) markFlowsToJoins(from *bpmn.Node) {
	for _, flow := range from.Outgoing {
		isJoin := flow.Target.Kind == bpmn.ParallelGateway || flow.Target.Kind == bpmn.InclusiveGateway
		if isJoin && flow.Condition == nil && flow != from.Default {
			s.marks[flow.ID] = diagram.Mark{Visited: true}
		}
	}
}

func (s sketch) pictures() []template.HTML {
	if s.file == nil {
		return nil
	}
	return explore.Pictures(s.file, s.focus, s.marks)
}

// Before draws the path that the group's example took.
func (g *Group) Before() []template.HTML { return g.before.pictures() }

// After draws the path that the example takes now.
func (g *Group) After() []template.HTML { return g.after.pictures() }

// HTML writes a page with both paths of each group. It needs no other file.
func (r *Report) HTML() ([]byte, error) {
	var out bytes.Buffer
	err := page.Execute(&out, struct {
		*Report
		Style template.CSS
	}{r, diagram.Stylesheet})
	return out.Bytes(), err
}
