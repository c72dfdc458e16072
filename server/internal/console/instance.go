package console

import (
	"fmt"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/bpmn/diagram"
	"github.com/belay-bpmn/belay/engine"
)

// These bound the lists of an instance's page, so that its cost does not follow the instance's size.
const (
	maxScopes    = 3
	maxTokens    = 12
	maxChildren  = 10
	maxVariables = 100
)

type instanceView struct {
	api.ProcessInstance
	Model     model
	Callers   []api.ProcessInstance
	Children  []api.ProcessInstance
	Picture   picture
	Incidents []incidentView
	// The counts are those of the whole instance, of which the lists may show a part. CalledIncidents are among its incidents.
	IncidentCount               total
	CalledIncidents, TokenCount int
	HasChildren, MoreChildren   bool
	Tokens                      []tokenView
	MoreTokens                  bool
	Scopes                      []engine.Scope
	Timeline                    timeline
	// Passes says how often the selected element has been passed.
	Passes string
}

type tokenView struct {
	api.Token
	Model model
}

func showInstance(r *request) (v *instanceView, err error) {
	chain, err := r.engine.CallHierarchy(r.ctx, r.key())
	if err != nil {
		return nil, err
	}
	v = &instanceView{ProcessInstance: chain[len(chain)-1], Callers: chain[:len(chain)-1]}
	v.Suspended, r.Live = chain[0].Suspended && v.IsActive(), v.IsActive()
	if v.Model, err = r.model(v.DefinitionKey); err != nil {
		return nil, err
	}
	for _, gather := range []func(*request) error{v.findTokens, v.findChildren, v.findIncidents, v.findVariables, v.findTimeline, v.draw} {
		if err := gather(r); err != nil {
			return nil, err
		}
	}
	return v, nil
}

// IsActive reports whether the instance is still running.
func (v *instanceView) IsActive() bool { return v.State == "ACTIVE" }

func (v *instanceView) findTokens(r *request) error {
	if !v.IsActive() {
		return nil
	}
	position, err := r.engine.Position(r.ctx, v.Key, maxTokens)
	v.MoreTokens = position.More
	for _, token := range position.Tokens {
		// A scope waits for what is inside it, unless it has waits of its own.
		if token.Instance == v.Key && (token.Children == 0 || token.Node.Kind == bpmn.CallActivity && !token.IsWrapper || len(token.Waits)+len(token.Joining) > 0) {
			v.Tokens = append(v.Tokens, tokenView{token, v.Model})
		}
	}
	return err
}

// Joins names the gateways in the token's scope at which some branches have arrived.
func (t tokenView) Joins() (names []string) {
	for _, id := range t.Joining {
		if flow := t.Model.Flows[id]; flow != nil && !slices.Contains(names, nodeName(flow.Target)) {
			names = append(names, nodeName(flow.Target))
		}
	}
	return names
}

// JobStatus says what the token's job waits for.
func (t tokenView) JobStatus() string {
	switch t.Job.State {
	case api.JobLocked:
		return "is with the worker " + t.Job.Worker
	case api.JobBackingOff:
		return fmt.Sprintf("has failed, and waits to be tried again (retries left: %d)", t.Job.Retries)
	case api.JobBlocked:
		return "has stopped"
	case api.JobPaused:
		return "waits for the instance to resume"
	}
	if t.Job.Held != "" {
		return "waits, because " + t.Job.Held
	}
	if t.Job.ReservedFor != "" {
		return "waits for the worker " + t.Job.ReservedFor
	}
	return "waits for a worker"
}

func (v *instanceView) findVariables(r *request) (err error) {
	if !v.IsActive() {
		found, err := r.engine.SearchVariables(r.ctx, first(maxVariables+1, api.Equal("scopeKey", v.Key)))
		root := api.Node{ID: v.Model.Root.ID, Name: v.Model.Root.Name, Kind: v.Model.Root.Kind}
		v.Scopes = []engine.Scope{{Key: v.Key, Node: root, Variables: found.Items[:min(len(found.Items), maxVariables)], More: len(found.Items) > maxVariables}}
		return err
	}
	var elements []engine.Key
	for _, token := range v.Tokens {
		// Of many iterations, only the first few.
		if selected := r.Query("element"); len(elements) < maxScopes && (selected == "" || selected == token.Node.ID) {
			elements = append(elements, token.Key)
		}
	}
	v.Scopes, err = r.engine.Scopes(r.ctx, v.Key, elements...)
	v.Scopes = slices.DeleteFunc(v.Scopes, func(s engine.Scope) bool { return s.Key != v.Key && len(s.Variables)+len(s.Held) == 0 })
	return err
}

// findChildren puts first those with an incident. If a call activity is selected, it keeps to the instances of that.
func (v *instanceView) findChildren(r *request) error {
	called := api.Equal("parentProcessInstanceKey", v.Key)
	some, err := r.engine.SearchProcessInstances(r.ctx, first(1, called))
	if v.HasChildren = len(some.Items) > 0; !v.HasChildren {
		return err
	}
	filters := []engine.Filter{{called, api.Equal("hasIncident", true)}, {called, api.Equal("hasIncident", false)}}
	for _, filter := range filters {
		if node := v.Model.Nodes[r.Query("element")]; node != nil && node.Kind == bpmn.CallActivity {
			if filter, err = r.calledBy(v.Key, node.ID, filter); err != nil {
				return err
			}
		}
		found, err := r.engine.SearchProcessInstances(r.ctx, first(maxChildren+1, filter...))
		if err != nil {
			return err
		}
		v.Children = append(v.Children, found.Items...)
	}
	v.Children, v.MoreChildren = v.Children[:min(len(v.Children), maxChildren)], len(v.Children) > maxChildren
	return nil
}

// calledBy narrows a filter to the instances that the latest passes of a call activity have started.
func (r *request) calledBy(instance engine.Key, element string, filter engine.Filter) (engine.Filter, error) {
	const passes = 1000
	query := first(passes, api.Equal("processInstanceKey", instance), api.Equal("elementId", element))
	query.Sort = []api.Order{{Field: "elementInstanceKey", Descending: true}}
	calls, err := r.engine.SearchElementInstances(r.ctx, query)
	keys := []engine.Key{0} // which no element has, so that no passes match nothing
	for _, call := range calls.Items {
		keys = append(keys, call.ElementKey)
	}
	return append(filter, api.In("parentElementInstanceKey", keys...)), err
}

func (v *instanceView) draw(r *request) error {
	counts, err := r.engine.InstanceElementCounts(r.ctx, v.Key)
	if err != nil {
		return err
	}
	marks, completed, inside := map[string]diagram.Mark{}, map[string]bool{}, map[string]int{}
	for _, c := range counts {
		completed[c.ElementID] = c.Completed > 0
		for node := v.Model.Nodes[c.ElementID]; node != nil && node.Parent != nil; node = node.Parent {
			inside[node.Parent.ID] += c.Incidents
		}
	}
	for _, c := range counts {
		node := v.Model.Nodes[c.ElementID]
		v.TokenCount += c.Active + c.Incidents
		marks[c.ElementID] = diagram.Mark{
			Visited: true, Active: c.Active, Incidents: c.Incidents, Terminated: c.Canceled > 0 && c.Completed+c.Active+c.Incidents == 0,
			Compensated: node != nil && node.Handler != nil && completed[node.Handler.ID],
			Tooltip:     passes(c, inside[c.ElementID]),
		}
	}
	v.Passes = marks[r.Query("element")].Tooltip
	flows, err := r.engine.TakenFlows(r.ctx, v.Key)
	for _, flow := range flows {
		marks[flow.ID] = diagram.Mark{Visited: true}
	}
	v.Picture = r.draw(v.Model, marks, instanceLegend)
	return err
}

// passes says how often an element has been passed. inside counts the incidents in a subprocess.
func passes(c api.ElementCount, inside int) string {
	failed := count(c.Incidents) + " with an incident"
	if inside > 0 && c.Incidents > 0 {
		failed += ", " + plural(inside, "incident") + " inside"
	} else if inside > 0 {
		failed = plural(inside, "incident") + " inside"
	}
	return fmt.Sprintf("%s active, %s, %s completed, %s terminated", count(c.Active), failed, count(c.Completed), count(c.Canceled))
}
