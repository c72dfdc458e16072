package console

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/refuse"
)

// editor is a list of variables. Only the changed ones are written, and only if they are still as they were shown.
type editor struct {
	// ID is that of its form.
	ID string
	// Home is the scope in which a new variable is made.
	Home     engine.Key
	Rows     []editorRow
	ReadOnly bool
}

type editorRow struct {
	// Was is the api.Digest of the value that is shown. It is empty for a new variable.
	Name, Value, Was string
	// Draft is the same for one variable in all the forms that show it.
	Draft string
	// Scope says where the variable lives, unless the list has the variables of only one scope.
	Scope string
	// Typed is what a refused form held, and IsOutdated says that the variable has changed since that was shown.
	Typed      string
	IsOutdated bool
	// Large is set for a value that is too large to edit in a list.
	Large *api.Variable
}

func (row editorRow) isEdited() bool { return api.Digest([]byte(row.Value)) != row.Was }

func rowOf(v api.Variable, scope string) editorRow {
	row := editorRow{Name: v.Name, Value: v.Value, Was: api.Digest([]byte(v.Value)), Draft: fmt.Sprint("variable ", v.ScopeKey, " ", v.Key, " ", v.Name), Scope: scope}
	if v.IsTruncated {
		row.Large = &v
	}
	return row
}

// rowsOf lists what a person can correct from the last of some nested scopes: its held result, and then the variables that it sees.
func rowsOf(scopes ...engine.Scope) (rows []editorRow) {
	add := func(variables []api.Variable, scope string) {
		for _, v := range variables {
			if !slices.ContainsFunc(rows, func(row editorRow) bool { return row.Name == v.Name }) {
				rows = append(rows, rowOf(v, scope))
			}
		}
	}
	for i, scope := range slices.Backward(scopes) {
		if i == len(scopes)-1 {
			add(scope.Held, "the held result")
		}
		label := ""
		if len(scopes) > 1 || len(scope.Held) > 0 {
			label = scopeName(scope)
		}
		add(scope.Variables, label)
	}
	return rows
}

// keysOf tells drafts.js from which scopes a repair reads.
func keysOf(scopes []engine.Scope) string {
	var keys []string
	for _, scope := range scopes {
		keys = append(keys, fmt.Sprint(scope.Key))
	}
	return strings.Join(keys, " ")
}

func scopeName(scope engine.Scope) string {
	if scope.Iteration > 0 {
		return fmt.Sprintf("%s, iteration %s", activeName(scope.Node), count(scope.Iteration))
	}
	return activeName(scope.Node)
}

// readOnly lists variables that cannot be changed.
func readOnly(rows []editorRow) editor { return editor{Rows: rows, ReadOnly: true} }

// Editor lists variables for editing, with an empty row for a new one.
func (f htmlForm) Editor(rows []editorRow, home engine.Key) editor {
	e := editor{ID: f.ID, Home: home, Rows: slices.Clone(rows)}
	for _, typed := range editedRows(f.typed) {
		if at := slices.IndexFunc(rows, func(row editorRow) bool { return row.Name == typed.Name && row.Large == nil }); at >= 0 {
			e.Rows[at].Typed, e.Rows[at].IsOutdated = typed.Value, typed.Was != rows[at].Was
		} else {
			e.Rows = append(e.Rows, editorRow{Name: typed.Name, Value: typed.Value})
		}
	}
	e.Rows = append(e.Rows, editorRow{})
	return e
}

func editedRows(typed url.Values) (rows []editorRow) {
	names, values, was := typed["name"], typed["value"], typed["was"]
	for i := range min(len(names), len(values), len(was)) {
		row := editorRow{Name: names[i], Value: strings.TrimSpace(values[i]), Was: was[i]}
		if row.Was == "" {
			row.Name = strings.TrimSpace(row.Name)
		}
		if row.Name+row.Value != "" && row.isEdited() {
			rows = append(rows, row)
		}
	}
	return rows
}

// editedVariables gives the changes in a posted editor, and the premise that nobody else has changed those variables.
func (r *request) editedVariables(element engine.Key) (engine.Variables, api.Premise, error) {
	edited, premise := map[string]jsontext.Value{}, api.Premise{Element: element, Variables: map[string]string{}}
	for _, row := range editedRows(r.posted) {
		switch value := jsontext.Value(row.Value); {
		case row.Name == "":
			return nil, premise, refuse.Invalid("the new variable needs a name")
		case edited[row.Name] != nil:
			return nil, premise, refuse.Invalid("the variable %s is given twice", row.Name)
		case !value.IsValid():
			return nil, premise, refuse.Invalid(`the value of %s is not JSON; text needs double quotes, as in "abc"`, row.Name)
		default:
			edited[row.Name], premise.Variables[row.Name] = value, row.Was
		}
	}
	variables, err := engine.VariablesOf(edited)
	return variables, premise, err
}
