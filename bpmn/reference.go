package bpmn

// The kinds of thing that a Reference names.
const (
	RefProcess  = "process"
	RefDecision = "decision"
	RefForm     = "form"
	RefResource = "resource"
)

// Reference is an element's use of something else that is deployed.
type Reference struct {
	ElementID string
	// Kind is RefProcess, RefDecision, RefForm or RefResource.
	Kind string
	ID   string
}

// BoundToDeployment returns what must be deployed together with p, in document
// order: the targets with bindingType deployment whose id is not an expression.
func (p *Process) BoundToDeployment() []Reference {
	var bound []Reference
	for n := range p.All() {
		add := func(kind, id string, b Binding) {
			if id != "" && b.Type == BindDeployment {
				bound = append(bound, Reference{ElementID: n.ID, Kind: kind, ID: id})
			}
		}
		if n.Call != nil {
			id, _ := n.Call.ProcessID.Literal()
			add(RefProcess, id, n.Call.Binding)
		}
		if n.Decision != nil {
			id, _ := n.Decision.ID.Literal()
			add(RefDecision, id, n.Decision.Binding)
		}
		if n.UserTask != nil {
			id, _ := n.UserTask.FormID.Literal()
			add(RefForm, id, n.UserTask.FormBinding)
		}
		if n.Job != nil {
			for _, resource := range n.Job.Resources {
				add(RefResource, resource.ID, resource.Binding)
			}
		}
	}
	return bound
}
