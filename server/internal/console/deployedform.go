package console

import (
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/server/internal/console/internal/form"
)

// entryForm asks for the variables of a user task or a new instance: by the
// fields of a deployed form, and as JSON for whatever those do not cover.
type entryForm struct {
	htmlForm
	Fields []form.Field
	// Why says why a form that was named is not shown.
	Why string
}

// NeedsJSON reports whether the fields alone will not do.
func (f entryForm) NeedsJSON() bool {
	return len(f.Fields) == 0 || f.Value("variables", "") != "" ||
		slices.ContainsFunc(f.Fields, func(field form.Field) bool { return field.Control == form.Unsupported })
}

// readForm gives no fields if the form has no content, or the address asks for plain JSON.
func (r *request) readForm(html htmlForm, content []byte) entryForm {
	f := entryForm{htmlForm: html}
	if content == nil || r.Query("as") == "json" {
		return f
	}
	text, err := engine.ReadText(content)
	if err == nil {
		f.Fields, err = form.Read(text)
	}
	if err != nil {
		f.Why = err.Error()
	}
	for i := range f.Fields {
		f.Fields[i].Entered = html.typed[fmt.Sprint("field-", i)]
	}
	return f
}

// readKeyedForm is readForm for a form that the diagram names by a key.
func (r *request) readKeyedForm(html htmlForm, process *bpmn.Process, key string) entryForm {
	if content := process.EmbeddedForm(key); content != "" {
		return r.readForm(html, []byte(content))
	}
	return entryForm{htmlForm: html, Why: "the diagram holds no form with the key " + key}
}

// fill shows present values in the fields, apart from what has been typed.
func (f entryForm) fill(variables []engine.Variable) {
	values := map[string]jsontext.Value{}
	for _, v := range variables {
		values[v.Name] = jsontext.Value(v.Value)
	}
	for i := range f.Fields {
		if field := &f.Fields[i]; f.typed == nil || field.ReadOnly {
			field.Fill(values[field.Key])
		}
	}
}

// entered gives the variables of a posted form. Its JSON wins over its fields.
func (r *request) entered(f entryForm) (engine.Variables, error) {
	values := map[string]jsontext.Value{}
	for _, field := range f.Fields {
		if !field.HasValue() || field.ReadOnly {
			continue
		}
		value, err := field.Value()
		if err != nil {
			return nil, refuse.Invalid("%v", err)
		}
		values[field.Key] = value
	}
	typed, err := r.typedVariables()
	if err != nil {
		return nil, err
	}
	for _, v := range typed {
		values[v.Name] = v.JSON
	}
	return engine.VariablesOf(values)
}
