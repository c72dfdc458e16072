package engine

import (
	"cmp"
	"context"
	"errors"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine/internal/catalog"
	"github.com/belay-bpmn/belay/engine/internal/history"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// SearchVariables searches for variables. It shows and compares only the first
// 8191 bytes of a value; see CompleteValues.
func (e *Engine) SearchVariables(ctx context.Context, q Query) (api.Page[api.Variable], error) {
	return lookUp(ctx, e, search.Variables.Search, q)
}

// SearchVisibleVariables searches the variables that an element or an instance
// sees: for each name, that of the nearest scope. For a user task, give its ElementKey.
func (e *Engine) SearchVisibleVariables(ctx context.Context, element Key, q Query) (api.Page[api.Variable], error) {
	return e.searchAround(ctx, element, true, q)
}

// SearchScopeVariables is SearchVisibleVariables with the variables that a nearer one hides.
func (e *Engine) SearchScopeVariables(ctx context.Context, element Key, q Query) (api.Page[api.Variable], error) {
	return e.searchAround(ctx, element, false, q)
}

func (e *Engine) searchAround(ctx context.Context, element Key, visible bool, q Query) (api.Page[api.Variable], error) {
	return lookUp(ctx, e, func(t search.Tables, q Query) (api.Page[api.Variable], error) {
		around, err := t.VariablesAround(element, visible)
		if err != nil {
			return api.Page[api.Variable]{}, err
		}
		return around.Search(t, q)
	}, q)
}

// Variable finds a variable, with its whole value.
func (e *Engine) Variable(ctx context.Context, key Key) (api.Variable, error) {
	found := make([]api.Variable, 1)
	err := e.loop.Query(ctx, func(r persistence.Reader) (err error) {
		if found[0], err = search.Variables.Get(r.Search(), key); err != nil {
			return err
		}
		return history.CompleteValues(r, found)
	})
	return found[0], err
}

// CompleteValues gives each truncated variable its whole present value.
func (e *Engine) CompleteValues(ctx context.Context, variables []api.Variable) error {
	size := 0
	for _, v := range variables {
		size += v.Size
	}
	if size > search.MaxPageBytes && len(variables) > 1 {
		return refuse.Invalid("the whole values take %d bytes, more than the limit of %d; ask for a smaller page", size, search.MaxPageBytes)
	}
	// A search has shown the variables, so their records are saved.
	return e.loop.Read(ctx, func(r persistence.Reader) error { return history.CompleteValues(r, variables) })
}

// Source is a definition and the file that it was deployed from, as that came.
// ReadText decodes one that is text.
type Source struct {
	api.Definition
	Content []byte
}

// Source finds a definition of the given kind, deleted or not, with its file:
// the XML of a process or a decision, the JSON of a form, or a resource.
func (e *Engine) Source(ctx context.Context, kind api.DefinitionKind, key Key) (source Source, err error) {
	err = e.loop.Read(ctx, func(r persistence.Reader) error {
		definition, err := r.Definition(key)
		if err != nil {
			return err
		}
		if definition == nil || definition.Kind != kind {
			return refuse.NotFound("no %s definition has the key %d", kind, key)
		}
		source.Definition = catalog.Describe(*definition)
		source.Content, err = r.File(definition.File)
		return err
	})
	return source, err
}

// Graph is a process definition as the engine runs it. All callers share it, so none may change it.
func (e *Engine) Graph(ctx context.Context, key Key) (*bpmn.Process, error) {
	definition := e.compiled.Cached(key)
	if definition != nil {
		return definition.Process, nil
	}
	size := 0
	err := e.loop.Read(ctx, func(r persistence.Reader) error {
		row, err := r.Definition(key)
		if row == nil || row.Kind != api.ProcessKind {
			return cmp.Or(err, refuse.NotFound("no process definition has the key %d", key))
		}
		size, err = r.FileSize(row.File)
		return err
	})
	if err != nil {
		return nil, err
	}
	err = e.turns.compute(ctx, size, func() error {
		return e.loop.Read(ctx, func(r persistence.Reader) (err error) {
			if definition, err = e.compiled.Process(r, key); errors.Is(err, interpreter.ErrMismatch) {
				return refuse.NotFound("%v", err)
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	return definition.Process, nil
}

// StartForm finds the latest version of the form that starts a process
// definition. The key of the result is 0 if the process names no form.
func (e *Engine) StartForm(ctx context.Context, definition Key) (Source, error) {
	var form *persistence.Definition
	err := e.loop.Read(ctx, func(r persistence.Reader) error {
		process, err := search.ProcessDefinitions.Get(r.Search(), definition)
		if err != nil || process.StartFormID == "" {
			return err
		}
		if form, err = r.Choose(persistence.Choice{Kind: api.FormKind, ID: process.StartFormID}); err == nil && form == nil {
			return refuse.NotFound("the start form %q of process %q has not been deployed", process.StartFormID, process.ID)
		}
		return err
	})
	if err != nil || form == nil {
		return Source{}, err
	}
	return e.Source(ctx, api.FormKind, form.Key)
}
