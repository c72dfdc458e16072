package console

import (
	"cmp"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/server/internal/console/internal/form"
)

// entryForm asks for the variables of a user task or a new instance: by a deployed form or, without one, as JSON.
type entryForm struct {
	form  *form.Form
	input form.Input
	// Digest stands for the form's file, so that nothing is sent to another version than was shown.
	Digest string
	// Why says why a form that was named is not shown.
	Why string
	form.Drawing
	// JSON is what was typed in place of a form.
	JSON string
}

// IsDrawn reports whether there is a form to show.
func (f entryForm) IsDrawn() bool { return f.HTML != "" }

// Zone is the time zone in which times are shown and read.
func (f entryForm) Zone() string { return f.input.Now.Location().String() }

// readForm gives an entry by JSON if there is no content.
func (r *request) readForm(content []byte) entryForm {
	f := entryForm{JSON: r.posted.Get("variables")}
	if content == nil {
		return f
	}
	text, err := engine.ReadText(content)
	if err == nil {
		f.form, err = form.Read(text)
	}
	if f.Digest = api.Digest(text); err != nil {
		f.form, f.Why = nil, err.Error()
	}
	return f
}

// readEmbeddedForm is readForm for a form that the diagram holds under a key.
func (r *request) readEmbeddedForm(process *bpmn.Process, key string) entryForm {
	if content := process.EmbeddedForm(key); content != "" {
		return r.readForm([]byte(content))
	}
	return r.withoutForm("the diagram holds no form with the key " + key)
}

func (r *request) withoutForm(why string) entryForm {
	f := r.readForm(nil)
	f.Why = why
	return f
}

// formInput is what a form is filled with. The page's script says in which zone the browser is.
func (r *request) formInput(variables api.Variables, readOnly bool) (form.Input, error) {
	zone, err := time.LoadLocation(r.posted.Get("zone"))
	if err != nil || zone == time.Local {
		zone = time.UTC
	}
	now, err := r.engine.Now(r.ctx)
	return form.Input{
		Variables: variables, Posted: r.posted, Now: now.In(zone), ReadOnly: readOnly, Sites: r.formSites,
		DocumentAddress: func(d form.Document) string { return address(r.Path(), "document", d.ID) },
	}, err
}

// refusedSheet is the name under which an action leaves its sheet, with the errors, for the page that follows.
const refusedSheet = "refused sheet"

// drawForm falls back on JSON for a form that passes a limit, so that its task can still be done.
func (r *request) drawForm(f *entryForm) {
	if f.form == nil {
		return
	}
	var err error
	sheet, isFilled := r.http.Get(refusedSheet).(*form.Sheet)
	if !isFilled {
		sheet, err = f.form.Fill(r.ctx, f.input)
	}
	if err == nil {
		f.Drawing, err = sheet.Draw(r.ctx)
	}
	if err != nil {
		f.Drawing, f.Why = form.Drawing{}, err.Error()
	}
}

// entered checks a posted form, and gives its variables.
func (r *request) entered(f entryForm, origin api.DocumentMetadata) (api.Variables, error) {
	if r.posted.Has("variables") {
		leave, err := r.takeTurn()
		if err != nil {
			return nil, err
		}
		r.drawForm(&f)
		if leave(); f.IsDrawn() {
			return nil, refuse.Invalid("there is a form to fill in, in place of JSON")
		}
		return r.typedVariables()
	}
	if cmp.Or(r.posted.Get("form"), f.Digest) != f.Digest {
		return nil, refuse.With(api.InvalidState, "the form has changed since it was shown; check it, and send it again")
	}
	if f.form == nil {
		return nil, nil
	}
	sheet, variables, err := r.submit(f)
	if err != nil || len(sheet.Picked()) == 0 {
		return variables, err
	}
	if err := r.keepDrafts(sheet.Picked(), origin); err != nil {
		return nil, err
	}
	_, variables, err = r.submit(f)
	return variables, err
}

// digestsOf is for a premise. A field writes its whole object or list, which must not undo a change to another member.
func (f entryForm) digestsOf(written api.Variables) map[string]string {
	digests := map[string]string{}
	for _, pair := range written {
		if f.form == nil || !f.form.Mentions(pair.Name) {
			continue // it was typed as JSON
		}
		digests[pair.Name] = ""
		if read := f.input.Variables.Get(pair.Name); read != nil {
			digests[pair.Name] = api.Digest(read)
		}
	}
	return digests
}

func (r *request) submit(f entryForm) (*form.Sheet, api.Variables, error) {
	leave, err := r.takeTurn()
	if err != nil {
		return nil, nil, err
	}
	defer leave()
	sheet, err := f.form.Fill(r.ctx, f.input)
	if err != nil {
		return nil, nil, refuse.Invalid("the form cannot be checked: %v", err)
	}
	variables, errors, err := sheet.Submit(r.ctx)
	if err != nil {
		return nil, nil, refuse.Invalid("the form cannot be checked: %v", err)
	}
	if len(errors) > 0 {
		r.http.Set(refusedSheet, sheet)
		return nil, nil, refuse.Invalid("the form has %s", plural(len(errors), "error"))
	}
	return sheet, variables, nil
}

// withForm is an action of a page with a form. It first takes in the files that were picked, unless mayFill
// refuses, and does no more if the post only adds a row or asks for the conditions to be evaluated.
func withForm(mayFill func(*request) error, action func(*request) (string, error)) func(*request) (string, error) {
	return func(r *request) (string, error) {
		if err := r.storeDrafts(mayFill); err != nil || form.IsEdit(r.posted) {
			return stay, err
		}
		return action(r)
	}
}
