package rehearse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/explore"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/interpreter"
)

// Source has the histories: an engine, a store or a server.
type Source interface {
	Recordings(context.Context, api.RecordingQuery) (api.RecordingPage, error)
	RecordedFile(context.Context, api.Key) ([]byte, error)
}

// sourceError ends a rehearsal. Any other error is about one instance.
type sourceError struct{ error }

// library has what is deployed in a source, and reads each file once, when it is needed. Any goroutine may use it.
type library struct {
	fetch func(file api.Key) ([]byte, error)
	byKey map[api.Key]api.RecordedDefinition
	// versions are in rising order.
	versions map[reference][]api.RecordedDefinition
	// models lists the decision models of each deployment, which may import each other.
	models map[api.Key][]api.RecordedDefinition

	files, catalogs sync.Map
}

type reference struct{ kind, id string }

func newLibrary(ctx context.Context, source Source, definitions []api.RecordedDefinition) *library {
	l := &library{
		fetch: func(file api.Key) ([]byte, error) { return source.RecordedFile(ctx, file) },
		byKey: map[api.Key]api.RecordedDefinition{}, versions: map[reference][]api.RecordedDefinition{}, models: map[api.Key][]api.RecordedDefinition{},
	}
	for _, d := range definitions {
		l.byKey[d.Key] = d
		if name := (reference{d.Kind, d.ID}); !d.Deleted {
			l.versions[name] = append(l.versions[name], d)
		}
		if d.Kind == string(api.RequirementsKind) {
			l.models[d.Deployment] = append(l.models[d.Deployment], d)
		}
	}
	return l
}

// once gives what load gave the first time that it was called for a key.
func once[T any](cache *sync.Map, key api.Key, load func() (T, error)) (T, error) {
	loaded, ok := cache.Load(key)
	if !ok {
		loaded, _ = cache.LoadOrStore(key, sync.OnceValues(load))
	}
	return loaded.(func() (T, error))()
}

func (l *library) file(d api.RecordedDefinition) (*project.File, error) {
	return once(&l.files, d.File, func() (*project.File, error) {
		content, err := l.fetch(d.File)
		if err != nil {
			return nil, sourceError{fmt.Errorf("reading the deployed file %s: %w", d.FileName, err)}
		}
		return project.InMemory(engine.Resource{Name: d.FileName, Content: content})[0], nil
	})
}

var errNoDefinition = errors.New("a diagram or decision that was used is no longer stored")

func (l *library) process(key api.Key) (*interpreter.Definition, error) {
	d, ok := l.byKey[key]
	if !ok {
		return nil, errNoDefinition
	}
	file, err := l.file(d)
	if err != nil {
		return nil, err
	}
	for _, process := range file.Processes {
		if process.ID == d.ID {
			return &interpreter.Definition{Key: key, Deployment: d.Deployment, Version: d.Version, Process: process}, nil
		}
	}
	return nil, errNoDefinition
}

func (l *library) decision(key api.Key) (interpreter.Decision, error) {
	d, ok := l.byKey[key]
	if !ok {
		return nil, errNoDefinition
	}
	catalog, err := once(&l.catalogs, d.Deployment, func() (_ interpreter.Catalog, err error) {
		files := make([]*project.File, len(l.models[d.Deployment]))
		for i, model := range l.models[d.Deployment] {
			if files[i], err = l.file(model); err != nil {
				return nil, err
			}
		}
		return explore.Catalog(files), nil
	})
	if err != nil {
		return nil, err
	}
	return catalog.FindDecision(d.ID, bpmn.Binding{}, nil)
}

// bound is the key of the deployed version that a binding chooses, or 0.
func (l *library) bound(kind, id string, binding bpmn.Binding, from *interpreter.Definition) api.Key {
	for _, d := range slices.Backward(l.versions[reference{kind, id}]) {
		if l.fits(d.Key, binding) && (binding.Type != bpmn.BindDeployment || d.Deployment == from.Deployment) {
			return d.Key
		}
	}
	return 0
}

func (l *library) fits(key api.Key, binding bpmn.Binding) bool {
	return binding.Type != bpmn.BindVersionTag || l.byKey[key].VersionTag == binding.VersionTag
}
