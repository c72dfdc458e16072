package console

import "github.com/belay-bpmn/belay/engine"

var startActions = actions{"start": startInstance}

type startView struct {
	Version engine.InstanceCount
	Form    entryForm
}

func showStart(r *request) (v startView, err error) {
	if _, v.Version, err = r.versions(); err != nil {
		return v, err
	}
	m, err := r.model(v.Version.DefinitionKey)
	if err != nil {
		return v, err
	}
	source, err := r.engine.StartForm(r.ctx, v.Version.DefinitionKey)
	v.Form = r.readForm(r.Form("start", 0), source.Content)
	if engine.CodeOf(err) == engine.NotFound {
		v.Form.Why, err = err.Error(), nil
	} else if m.StartFormID == "" && m.StartFormKey != "" {
		v.Form = r.readKeyedForm(v.Form.htmlForm, m.Process, m.StartFormKey)
	}
	v.Form.fill(nil)
	return v, err
}

func startInstance(r *request) (string, error) {
	v, err := showStart(r)
	if err != nil {
		return "", err
	}
	variables, err := r.entered(v.Form)
	if err != nil {
		return "", err
	}
	instance, err := r.engine.Start(r.ctx, engine.NewInstance{Definition: v.Version.DefinitionKey, Variables: variables, BusinessID: r.posted.Get("businessId")})
	return address(instancePath(instance.Key), "done", "start"), err
}
