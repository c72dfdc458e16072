package sandbox

import (
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/text/suggest"
)

// Sort is a sort of name, in words that follow "is not".
type Sort string

// The sorts of name.
const (
	Process       Sort = "a process id"
	Element       Sort = "an element id"
	Flow          Sort = "a sequence flow's id"
	ElementOrFlow Sort = "the id of an element or a flow"
	JobType       Sort = "a job type"
	Work          Sort = "a job type or the id of a task"
	Message       Sort = "the name of a message that something waits for"
	Target        Sort = "an element, a job type, a message or a signal of the diagram"
	Signal        Sort = "the name of a signal"
)

// Names holds the names that some diagrams use.
type Names struct {
	known map[Sort][]string
	// computed has the sorts of which an expression can make any name.
	computed map[Sort]bool
}

// NamesIn collects the names in the files.
func NamesIn(files []*project.File) Names {
	n := Names{map[Sort][]string{}, map[Sort]bool{}}
	for _, file := range files {
		for _, process := range file.Processes {
			n.Add(process.ID, Process)
			for node := range process.All() {
				n.addNode(node)
			}
		}
	}
	return n
}

func (n Names) addNode(node *bpmn.Node) {
	n.Add(node.ID, Element, ElementOrFlow, Target)
	for _, flow := range node.Outgoing {
		n.Add(flow.ID, Flow, ElementOrFlow)
	}
	if node.Job != nil || node.UserTask != nil {
		n.Add(node.ID, Work)
	}
	if node.Job != nil {
		n.addValue(node.Job.Type, JobType, Work)
	}
	for _, listeners := range node.Listeners {
		for _, listener := range listeners {
			n.addValue(listener.Type, JobType, Work)
		}
	}
	if node.Event.Name != nil && node.Event.Type == bpmn.MessageEvent {
		n.addValue(node.Event.Name, Message)
	}
	if node.Event.Name != nil && node.Event.Type == bpmn.SignalEvent {
		n.addValue(node.Event.Name, Signal)
	}
}

// Add makes a name known.
func (n Names) Add(name string, sorts ...Sort) {
	for _, sort := range sorts {
		n.known[sort] = append(n.known[sort], name)
	}
}

func (n Names) addValue(value *expressions.Expression, sorts ...Sort) {
	if text, static := value.Literal(); static {
		n.Add(text, append(sorts, Target)...)
		return
	}
	for _, sort := range sorts {
		n.computed[sort] = true
	}
}

// Check returns an error with a suggestion if the diagrams cannot have this name.
func (n Names) Check(name string, sort Sort) error {
	if n.computed[sort] {
		return nil
	}
	return suggest.Check(name, string(sort), n.known[sort])
}
