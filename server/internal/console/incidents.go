package console

import (
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

// maxIncidents bounds the incidents that an instance's page has forms for.
const maxIncidents = 3

type incidentView struct {
	api.Incident
	Rows   []editorRow
	Scopes string
	// Resumes is set if the failure has suspended the instance.
	Resumes bool
}

// IsOfDecision reports whether another version of a decision might repair the incident.
func (i incidentView) IsOfDecision() bool {
	return i.ErrorType == string(api.DecisionEvaluationError)
}

// Standing is that of the incident's element.
func (i incidentView) Standing() string {
	return api.Token{Incident: &api.TokenIncident{Key: i.Key}}.Standing()
}

func openIncidents(field string, key engine.Key) engine.Filter {
	return engine.Filter{api.Equal("state", "ACTIVE"), api.Equal(field, key)}
}

// findIncidents follows findChildren. It puts first the incident, or those of the element, that the address names.
func (v *instanceView) findIncidents(r *request) (err error) {
	if !v.HasIncident {
		return nil
	}
	all := openIncidents("processInstanceKey", v.Key)
	own, err := countOf(r, r.engine.SearchIncidents, all)
	if v.IncidentCount = own; err == nil && v.HasChildren {
		all = openIncidents("enclosingKey", v.Key)
		v.IncidentCount, err = countOf(r, r.engine.SearchIncidents, all)
	}
	v.CalledIncidents = v.IncidentCount.N - own.N
	filters := []engine.Filter{all}
	if element := r.Query("element"); element != "" {
		filters = slices.Insert(filters, 0, slices.Concat(all, engine.Filter{api.In("elementId", v.Model.within(element)...)}))
	}
	if key := parseKey(r.Query("incident")); key != 0 {
		filters = slices.Insert(filters, 0, slices.Concat(all, engine.Filter{api.Equal("incidentKey", key)}))
	}
	for i := 0; err == nil && i < len(filters); i++ {
		err = v.addIncidents(r, filters[i])
	}
	if at := r.doneAt(); err == nil && !at.IsZero() {
		var since total
		since, err = countOf(r, r.engine.SearchIncidents, append(all, api.Where("creationTime", api.Gte, at)))
		r.hasFailedSince = since.N > 0
	}
	return err
}

func (v *instanceView) addIncidents(r *request, filter engine.Filter) error {
	found, err := r.engine.SearchIncidents(r.ctx, first(maxIncidents, filter...))
	for _, incident := range found.Items {
		if len(v.Incidents) == maxIncidents || slices.ContainsFunc(v.Incidents, func(i incidentView) bool { return i.ElementKey == incident.ElementKey }) {
			continue
		}
		scopes, err := r.engine.Scopes(r.ctx, incident.ElementKey)
		if err != nil {
			return err
		}
		view := incidentView{Incident: incident, Rows: rowsOf(scopes...), Scopes: keysOf(scopes)}
		if v.Suspended {
			remedies, _ := r.engine.Remedies(r.ctx, incident.ElementKey) // if the element has just ended, so has the incident
			view.Resumes = remedies.Incident != nil && remedies.Incident.Suspends
		}
		v.Incidents = append(v.Incidents, view)
	}
	return err
}

func retryIncident(r *request) (string, error) {
	_, notice, err := r.repair(r.subject(), api.ActionRetry)
	return r.Here("done", notice, "incident", ""), err
}

type incidentsView struct {
	api.ProcessInstance
	listing[api.Incident]
}

// showIncidents lists the open incidents of an instance and of those that it called.
func showIncidents(r *request) (v incidentsView, err error) {
	if v.ProcessInstance, err = r.engine.ProcessInstance(r.ctx, r.key()); err != nil {
		return v, err
	}
	r.Live = v.State == "ACTIVE"
	v.listing, err = newestFirst(r, r.engine.SearchIncidents, "incidentKey", openIncidents("enclosingKey", v.Key))
	return v, err
}
