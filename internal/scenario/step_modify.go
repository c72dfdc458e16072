package scenario

import (
	"cmp"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

// change adds one instruction to a modification of the instance with this name.
type change func(r *run, instance string, m *engine.Modify) error

func readModify(f *fields, subject *node) action {
	name, by := f.text(optional(subject)), f.actor()
	changes := slices.Concat(each(f.get("activate"), f.readActivation), each(f.get("terminate"), f.readTermination), each(f.get("move"), f.readMove))
	return func(r *run) error {
		instance, err := r.instance(name)
		m := engine.Modify{Instance: instance.Key, Actor: by}
		for _, add := range changes {
			if err == nil {
				err = add(r, name, &m)
			}
		}
		if err != nil {
			return err
		}
		return r.engine.Begin(r.ctx, m)
	}
}

func (r *reader) readActivation(n *node) change {
	f := r.fields(n, "element")
	defer f.done("an element to activate")
	resolve := f.activation(f.need("element"))
	return func(r *run, instance string, m *engine.Modify) error {
		activation, err := resolve(r, instance)
		m.Activate = append(m.Activate, activation)
		return err
	}
}

func (r *reader) readTermination(n *node) change {
	resolve := r.selection(n)
	return func(r *run, instance string, m *engine.Modify) error {
		selection, err := resolve(r, instance)
		m.Terminate = append(m.Terminate, selection)
		return err
	}
}

func (r *reader) readMove(n *node) change {
	f := r.fields(n, "")
	defer f.done("a move")
	source, target := r.selection(f.need("from")), f.activation(f.need("to"))
	return func(r *run, instance string, m *engine.Modify) error {
		from, errFrom := source(r, instance)
		to, errTo := target(r, instance)
		m.Move = append(m.Move, api.Move{From: from, To: to})
		return cmp.Or(errFrom, errTo)
	}
}

// elementSelector reads an id, or a mapping that also says which of its instances is meant.
func (r *reader) elementSelector(n *node) selector {
	if n == nil {
		return selector{}
	}
	f := r.fields(n, "element")
	defer f.done("an element")
	return f.selector(f.need("element"), sandbox.Element)
}

func (r *reader) selection(n *node) func(*run, string) (api.Selection, error) {
	s := r.elementSelector(n)
	return func(r *run, instance string) (api.Selection, error) {
		if s.where == nil && s.iteration == 0 && s.nth == 0 {
			return api.Selection{ElementID: s.name}, nil
		}
		token, err := r.element(s.in(instance))
		return api.Selection{Element: token.Key}, err
	}
}

// in narrows a selector that names no instance.
func (s selector) in(instance string) selector {
	s.instance = cmp.Or(s.instance, instance)
	return s
}

func (f *fields) activation(element *node) func(*run, string) (api.Activation, error) {
	activation, ancestor := api.Activation{ElementID: f.name(element, sandbox.Element)}, f.elementSelector(f.get("ancestor"))
	if variables := f.get("variables"); variables != nil {
		activation.Variables = []api.ScopedVariables{{Variables: f.variables(variables)}}
	}
	f.pairs(f.get("locals"), func(scope, variables *node) {
		activation.Variables = append(activation.Variables, api.ScopedVariables{ScopeID: f.name(scope, sandbox.Element), Variables: f.variables(variables)})
	})
	return func(r *run, instance string) (api.Activation, error) {
		if !ancestor.isGiven() {
			return activation, nil
		}
		token, err := r.element(ancestor.in(instance))
		return api.Activation{ElementID: activation.ElementID, Ancestor: token.Key, Variables: activation.Variables}, err
	}
}
