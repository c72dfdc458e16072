package console

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// htmlForm gives a form's fields their values: those that were typed, if this form has just been refused.
type htmlForm struct {
	ID, Action string
	// Subject is the key of what the form acts on, if the page has several.
	Subject engine.Key
	typed   url.Values
}

// Form describes the form for an action of the page.
func (r *request) Form(action string, subject engine.Key) htmlForm {
	f := htmlForm{ID: fmt.Sprint(action, "-", subject), Action: action, Subject: subject}
	if r.posted.Get("do") == action && r.subject() == subject {
		f.typed = r.posted
	}
	return f
}

// subject is that of the form that was posted.
func (r *request) subject() engine.Key { return parseKey(r.posted.Get("subject")) }

// Value is what a field shows.
func (f htmlForm) Value(name, initial string) string {
	if f.typed == nil {
		return initial
	}
	return f.typed.Get(name)
}

// editor is a list of variables, of which the changed ones are sent to the engine.
type editor struct {
	Rows     []editorRow
	ReadOnly bool
}

type editorRow struct {
	// Was is the value before the edit. It is empty for a new variable.
	Name, Value, Was string
	// Large is set for a value that has a page of its own.
	Large *engine.Variable
}

// Editor lists variables for editing, with an empty row for a new one.
func (f htmlForm) Editor(variables []engine.Variable, editable bool) editor {
	e := editor{Rows: typedRows(f.typed), ReadOnly: !editable}
	for _, v := range variables {
		if v.IsTruncated {
			e.Rows = append(e.Rows, editorRow{Name: v.Name, Value: v.Value, Large: &v})
		} else if f.typed == nil {
			e.Rows = append(e.Rows, editorRow{Name: v.Name, Value: v.Value, Was: v.Value})
		}
	}
	if editable {
		e.Rows = append(e.Rows, editorRow{})
	}
	return e
}

func typedRows(typed url.Values) (rows []editorRow) {
	names, values, was := typed["name"], typed["value"], typed["was"]
	for i := range min(len(names), len(values), len(was)) {
		if names[i] != "" || values[i] != "" {
			rows = append(rows, editorRow{Name: names[i], Value: values[i], Was: was[i]})
		}
	}
	return rows
}

// editedVariables leaves out the rows that were not touched, so that what has changed meanwhile is not undone.
func (r *request) editedVariables() (engine.Variables, error) {
	edited := map[string]jsontext.Value{}
	for _, row := range typedRows(r.posted) {
		switch value := jsontext.Value(strings.TrimSpace(row.Value)); {
		case row.Value == row.Was && row.Was != "":
		case row.Name == "":
			return nil, refuse.Invalid("the new variable needs a name")
		case !value.IsValid():
			return nil, refuse.Invalid(`the value of %s is not JSON; text needs double quotes, as in "abc"`, row.Name)
		default:
			edited[row.Name] = value
		}
	}
	return engine.VariablesOf(edited)
}

// typedVariables reads the field that holds a JSON object.
func (r *request) typedVariables() (engine.Variables, error) {
	return engine.ParseVariables([]byte(strings.TrimSpace(r.posted.Get("variables"))))
}

// typedList reads a field of names with commas between them. It is nil if there are none.
func (r *request) typedList(field string) (names []string) {
	for name := range strings.SplitSeq(r.posted.Get(field), ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// visible lists the variables that the last of some nested scopes sees, its own first.
func visible(scopes []engine.Scope) (variables []engine.Variable) {
	seen := map[string]bool{}
	for _, scope := range slices.Backward(scopes) {
		for _, v := range scope.Variables {
			if !seen[v.Name] {
				seen[v.Name], variables = true, append(variables, v)
			}
		}
	}
	return variables
}
