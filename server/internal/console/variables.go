package console

import (
	"fmt"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
)

// variablesView is some variables of one scope, on a page of their own.
type variablesView struct {
	Title           string
	Instance, Scope engine.Key
	// IsList is unset on the page of one variable.
	IsActive, IsList bool
	Rows             listing[editorRow]
}

func (r *request) variablesOf(scope engine.Key, title string, list listing[api.Variable]) (variablesView, error) {
	v := variablesView{Title: title, Instance: r.instanceOf(scope), Scope: scope, Rows: listing[editorRow]{First: list.First, Next: list.Next}}
	for _, variable := range list.Items {
		v.Rows.Items = append(v.Rows.Items, rowOf(variable, ""))
	}
	if _, err := r.engine.ProcessInstance(r.ctx, v.Instance); err != nil {
		return v, err
	}
	scopes, err := r.engine.Scopes(r.ctx, scope)
	v.IsActive = len(scopes) > 0
	return v, err
}

// showVariable shows the whole of a large value.
func showVariable(r *request) (variablesView, error) {
	variable, err := r.engine.Variable(r.ctx, r.key())
	if err != nil {
		return variablesView{}, err
	}
	title := fmt.Sprintf("%s (%s)", variable.Name, plural(variable.Size, "byte"))
	return r.variablesOf(variable.ScopeKey, title, listing[api.Variable]{Items: []api.Variable{variable}})
}

// showScope pages through all the variables of a scope.
func showScope(r *request) (variablesView, error) {
	filter := engine.Filter{api.Equal("scopeKey", r.key())}
	if name := r.Query("name"); name != "" {
		filter = append(filter, api.Where("name", api.Like, "*"+name+"*"))
	}
	list, err := sortedBy(r, r.engine.SearchVariables, api.Order{Field: "name"}, filter)
	if err != nil {
		return variablesView{}, err
	}
	v, err := r.variablesOf(r.key(), "All variables", list)
	v.IsList = true
	return v, err
}

func saveVariables(r *request) (string, error) {
	variables, premise, err := r.editedVariables(r.subject())
	if err != nil || len(variables) == 0 {
		return r.Here("done", "unchanged", "after", r.Query("after")), err
	}
	premise.Local = true
	_, err = r.engine.DoIf(r.ctx, premise, engine.SetVariables{Element: r.subject(), Variables: variables, Local: true})
	return r.Here("done", "save", "after", r.Query("after")), err
}
