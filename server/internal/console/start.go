package console

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/server/internal/access"
)

var startActions = actions{"start": withForm(mayFillStart, startInstance)}

type startView struct {
	Version api.InstanceCount
	Form    entryForm
	// Address names the versions of the process and of the form that are shown, so that a deployment meanwhile changes nothing.
	Address    string
	BusinessID string
}

func showStart(r *request) (v startView, err error) {
	if v, err = r.readStart(); err == nil {
		r.drawForm(&v.Form)
	}
	return v, err
}

// readStart gives the role tasks nothing but a form to start with, and does not tell it what else is deployed.
func (r *request) readStart() (startView, error) {
	v, err := r.readAnyStart()
	hasNoForm := err == nil && v.Form.form == nil
	if !access.May(r.ctx, access.Reading) && (hasNoForm || api.CodeOf(err) == api.NotFound || api.CodeOf(err) == api.InvalidArgument) {
		return startView{}, refuse.NotFound("there is no start form at this address")
	}
	if hasNoForm && !access.May(r.ctx, access.Operating) {
		r.CanWrite = false
	}
	return v, err
}

func (r *request) readAnyStart() (v startView, err error) {
	if _, v.Version, err = r.versions(); err != nil {
		return v, err
	}
	m, err := r.model(v.Version.DefinitionKey)
	if err != nil {
		return v, err
	}
	v.Address, v.BusinessID = r.Here("version", v.Version.Version), r.posted.Get("businessId")
	switch {
	case r.Query("as") == "json" || m.StartFormID == "" && m.StartFormKey == "":
		v.Form = r.readForm(nil)
	case m.StartFormID == "":
		v.Form = r.readEmbeddedForm(m.Process, m.StartFormKey)
	default:
		source, err := r.startForm(v.Version.DefinitionKey, m.StartFormID)
		if api.CodeOf(err) == api.NotFound {
			v.Form = r.withoutForm(err.Error())
		} else if err != nil {
			return v, err
		} else {
			v.Form, v.Address = r.readForm(source.Content), r.Here("version", v.Version.Version, "form", source.Key)
		}
	}
	v.Form.input, err = r.formInput(nil, !r.CanWrite)
	return v, err
}

// startForm is the version that the address names, or the latest.
func (r *request) startForm(definition api.Key, id string) (engine.Source, error) {
	if r.Query("form") == "" {
		return r.engine.StartForm(r.ctx, definition)
	}
	source, err := r.engine.Source(r.ctx, api.FormKind, parseKey(r.Query("form")))
	if api.CodeOf(err) == api.NotFound || err == nil && source.ID != id {
		return source, refuse.Invalid("the address names no version of the form %q", id)
	}
	return source, err
}

func mayFillStart(r *request) error {
	_, err := r.readPostedStart()
	return err
}

// readPostedStart refuses a start that the person cannot make.
func (r *request) readPostedStart() (startView, error) {
	v, err := r.readStart()
	if err == nil && (!r.CanWrite || r.posted.Has("variables") && !access.May(r.ctx, access.Operating)) {
		err = refuse.Invalid("the role tasks starts an instance only by its start form")
	}
	return v, err
}

func startInstance(r *request) (string, error) {
	v, err := r.readPostedStart()
	if err != nil {
		return "", err
	}
	variables, err := r.entered(v.Form, api.DocumentMetadata{ProcessID: v.Version.ProcessID})
	if err != nil {
		return "", err
	}
	instance, err := r.engine.Start(r.ctx, engine.NewInstance{Definition: v.Version.DefinitionKey, Variables: variables, BusinessID: v.BusinessID})
	if !r.MaySee("/instances/:key") {
		return address("/tasks", "done", "start"), err
	}
	return address(instancePath(instance.Key), "done", "start"), err
}
