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
	maxIncidents = 3
	maxTokens    = 12
	maxChildren  = 10
	maxVariables = 100
)

type instanceView struct {
	engine.ProcessInstance
	Model     model
	Callers   []engine.ProcessInstance
	Children  []engine.ProcessInstance
	Picture   picture
	Incidents []incidentView
	// IncidentCount and TokenCount are those of the whole instance, of which the lists may show a part.
	IncidentCount, TokenCount int
	Tokens                    []tokenView
	MoreTokens                bool
	Scopes                    []engine.Scope
	Timeline                  timeline
	// Passes says how often the selected element has been passed.
	Passes string
}

type incidentView struct {
	engine.Incident
	Variables []engine.Variable
}

// IsOfDecision reports whether another version of a decision might repair the incident.
func (i incidentView) IsOfDecision() bool {
	return i.ErrorType == string(api.DecisionEvaluationError)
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
	for _, gather := range []func(*request) error{v.findTokens, v.findIncidents, v.findVariables, v.findChildren, v.findTimeline, v.draw} {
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
	if t.Job.ReservedFor != "" {
		return "waits for the worker " + t.Job.ReservedFor
	}
	return "waits for a worker"
}

func (v *instanceView) findIncidents(r *request) error {
	if !v.HasIncident {
		return nil
	}
	query := first(maxIncidents, engine.Equal("state", "ACTIVE"), engine.Equal("processInstanceKey", v.Key))
	found, err := r.engine.SearchIncidents(r.ctx, query)
	if err == nil && len(found.Items) == 0 {
		found, err = r.engine.SearchIncidents(r.ctx, first(maxIncidents, engine.Equal("state", "ACTIVE"), engine.Equal("enclosingKey", v.Key)))
	}
	for _, incident := range found.Items {
		scopes, err := r.engine.Scopes(r.ctx, incident.ElementKey)
		if err != nil {
			return err
		}
		v.Incidents = append(v.Incidents, incidentView{incident, visible(scopes)})
	}
	return err
}

func (v *instanceView) findVariables(r *request) (err error) {
	if !v.IsActive() {
		found, err := r.engine.SearchVariables(r.ctx, first(maxVariables, engine.Equal("scopeKey", v.Key)))
		root := api.Node{ID: v.Model.Root.ID, Name: v.Model.Root.Name, Kind: v.Model.Root.Kind}
		v.Scopes = []engine.Scope{{Key: v.Key, Node: root, Variables: found.Items, More: len(found.Items) == maxVariables}}
		return err
	}
	var elements []engine.Key
	for _, token := range v.Tokens {
		// Of many iterations, only the first few.
		if selected := r.Query("element"); len(elements) < maxIncidents && (selected == "" || selected == token.Node.ID) {
			elements = append(elements, token.Key)
		}
	}
	v.Scopes, err = r.engine.Scopes(r.ctx, v.Key, elements...)
	v.Scopes = slices.DeleteFunc(v.Scopes, func(s engine.Scope) bool { return s.Key != v.Key && len(s.Variables) == 0 })
	return err
}

func (v *instanceView) findChildren(r *request) error {
	found, err := r.engine.SearchProcessInstances(r.ctx, first(maxChildren+1, engine.Equal("parentProcessInstanceKey", v.Key)))
	v.Children = found.Items
	return err
}

// HasMoreChildren reports whether Children may be only a part.
func (v *instanceView) HasMoreChildren() bool { return len(v.Children) > maxChildren }

func (v *instanceView) draw(r *request) error {
	counts, err := r.engine.InstanceElementCounts(r.ctx, v.Key)
	if err != nil {
		return err
	}
	marks, completed := map[string]diagram.Mark{}, map[string]bool{}
	for _, c := range counts {
		completed[c.ElementID] = c.Completed > 0
	}
	for _, c := range counts {
		node := v.Model.Nodes[c.ElementID]
		v.IncidentCount, v.TokenCount = v.IncidentCount+c.Incidents, v.TokenCount+c.Active+c.Incidents
		marks[c.ElementID] = diagram.Mark{
			Visited: true, Active: c.Active, Incidents: c.Incidents, Terminated: c.Canceled > 0 && c.Completed+c.Active+c.Incidents == 0,
			Compensated: node != nil && node.Handler != nil && completed[node.Handler.ID],
			Tooltip:     fmt.Sprintf("%s active, %s with an incident, %s completed, %s terminated", count(c.Active), count(c.Incidents), count(c.Completed), count(c.Canceled)),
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

func retryIncident(r *request) (string, error) {
	variables, err := r.editedVariables()
	if err != nil {
		return "", err
	}
	incident, err := r.engine.Incident(r.ctx, r.subject())
	if err != nil {
		return "", err
	}
	if err := r.engine.Do(r.ctx, engine.RetryIncident{Incident: incident.Key, Variables: variables, Actor: r.Actor, Reason: r.posted.Get("reason")}); err != nil {
		return "", err
	}
	return r.Here("done", r.noticeAfterRetry(incident.ElementKey, "retry")), nil
}

// noticeAfterRetry keeps a retry from looking like a repair: an expression or a decision fails again within the command.
func (r *request) noticeAfterRetry(element engine.Key, otherwise string) string {
	if remedies, err := r.engine.Remedies(r.ctx, element); err == nil && remedies.Incident != nil {
		return failedAgain
	}
	return otherwise
}

func saveVariables(r *request) (string, error) {
	variables, err := r.editedVariables()
	if err == nil && len(variables) > 0 {
		err = r.engine.Do(r.ctx, engine.SetVariables{Element: r.subject(), Variables: variables, Local: true})
	}
	return r.Here("done", "save"), err
}

type variableView struct {
	engine.Variable
	IsActive bool
}

func showVariable(r *request) (v variableView, err error) {
	if v.Variable, err = r.engine.Variable(r.ctx, r.key()); err != nil {
		return v, err
	}
	scopes, err := r.engine.Scopes(r.ctx, v.ScopeKey)
	v.IsActive = len(scopes) > 0
	return v, err
}
