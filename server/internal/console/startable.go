package console

import "github.com/belay-bpmn/belay/api"

const maxStartForms, definitionsPage = 200, 1000

// startable lists the processes that have a start form, deployed or embedded.
func (r *request) startable() (all []api.ProcessDefinition, _ error) {
	for query := first(definitionsPage, api.Equal("isLatestVersion", true)); ; {
		found, err := r.engine.SearchProcessDefinitions(r.ctx, query)
		if err != nil {
			return nil, err
		}
		for _, d := range found.Items {
			if has, err := r.hasStartForm(d); err != nil {
				return nil, err
			} else if has {
				all = append(all, d)
			}
		}
		if len(found.Items) < definitionsPage || len(all) >= maxStartForms {
			return all[:min(len(all), maxStartForms)], nil
		}
		query.Page.After = found.EndCursor
	}
}

// hasStartForm reads each file once: no search knows of embedded forms, and all models together may not fit their cache.
func (r *request) hasStartForm(d api.ProcessDefinition) (bool, error) {
	if d.StartFormID != "" {
		return true, nil
	}
	if known, isKnown := r.diagrams.embedsStartForm.Load(d.Key); isKnown {
		return known.(bool), nil
	}
	m, err := r.engine.Graph(r.ctx, d.Key)
	if code := api.CodeOf(err); err != nil && code != api.NotFound && code != api.InvalidArgument {
		return false, err
	}
	embeds := err == nil && m.EmbeddedForm(m.StartFormKey) != ""
	r.diagrams.embedsStartForm.Store(d.Key, embeds)
	return embeds, nil
}
