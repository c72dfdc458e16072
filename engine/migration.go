package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/engine/internal/preview"
	"github.com/belay-bpmn/belay/internal/refuse"
	"github.com/belay-bpmn/belay/internal/search"
	"github.com/belay-bpmn/belay/internal/text/suggest"
	"github.com/belay-bpmn/belay/interpreter"
	"github.com/belay-bpmn/belay/persistence"
)

// Migration moves the running instances of a process to one of its versions.
type Migration struct {
	// Filter must have a ProcessID. Instances that already run the target are left out.
	Filter BatchFilter
	// ToVersion is the target; 0 is the latest.
	ToVersion int
	// Mapping gives the target's id for elements and flows whose id has changed, or "" for
	// one that is to stay unmapped. All others go to the one with the same id.
	Mapping map[string]string
	// RenewJobs replaces each job for which the target has another type by one with the target's settings.
	RenewJobs bool
	// Counted, from a preview, keeps the batch to the instances that could move then. It needs the preview's Version as ToVersion.
	Counted string
	Actor   string
}

// PreviewMigration says how many instances can move, and why the others cannot. It changes nothing, and no command waits for it.
func (e *Engine) PreviewMigration(ctx context.Context, m Migration) (api.MigrationPreview, error) {
	catalog := e.distantCatalog(ctx)
	target, batch, err := e.planMigration(ctx, catalog, m)
	if err != nil {
		return api.MigrationPreview{}, err
	}
	var matches []search.Match
	if err := e.loop.Query(ctx, func(r persistence.Reader) (err error) {
		matches, err = r.Search().Matches(search.RunningInstances, batch.Filter)
		return err
	}); err != nil {
		return api.MigrationPreview{}, err
	}
	now, err := e.Now(ctx)
	tally := preview.New(interpreter.Env{Catalog: catalog, Limits: e.config.Limits.forInterpreter()}, batch.Command.(Migrate), now.UnixMilli(), matches)
	for err == nil && len(tally.Left()) > 0 {
		// Any of them may be large.
		err = e.turns.compute(ctx, lightBytes+1, func() error { return e.previewSome(ctx, tally) })
	}
	if err != nil {
		return api.MigrationPreview{}, err
	}
	result := tally.Result()
	result.Definition, result.Version = target.Key, target.Version
	return result, nil
}

func (e *Engine) previewSome(ctx context.Context, tally *preview.Tally) error {
	var roots []persistence.Peeked
	err := e.loop.Read(ctx, func(r persistence.Reader) (err error) {
		roots, err = r.Peek(tally.Left())
		return err
	})
	for i := 0; err == nil && i < len(roots); i++ {
		err = tally.Add(roots[i])
	}
	return err
}

// StartMigration starts the batch that moves the instances. Each is checked again when it has its turn.
func (e *Engine) StartMigration(ctx context.Context, m Migration) (api.Batch, error) {
	if m.Counted != "" && m.ToVersion == 0 {
		return api.Batch{}, refuse.Invalid("name the version that was previewed, since a later one may have been deployed meanwhile")
	}
	target, batch, err := e.planMigration(ctx, e.distantCatalog(ctx), m)
	if err != nil {
		return api.Batch{}, err
	}
	return e.startBatch(ctx, batch, fmt.Sprintf("%s, to move to version %d", m.Filter, target.Version))
}

func (e *Engine) distantCatalog(ctx context.Context) interpreter.Catalog {
	return execution.DistantCatalog(e.compiled, func(run func(*execution.Tx) error) error { return e.loop.Do(ctx, loop.Request{}, run) })
}

func (e *Engine) planMigration(ctx context.Context, catalog interpreter.Catalog, m Migration) (*interpreter.Definition, NewBatch, error) {
	if m.Filter.ProcessID == "" {
		return nil, NewBatch{}, refuse.Invalid("name the process whose instances are to move")
	}
	if m.ToVersion < 0 || m.Filter.Version < 0 {
		return nil, NewBatch{}, refuse.Invalid("versions are counted from 1")
	}
	target, err := loop.Ask(ctx, e.loop, loop.Request{}, func(t *execution.Tx) (*interpreter.Definition, error) {
		return t.Catalog().Hurried().Process(0, m.Filter.ProcessID, m.ToVersion)
	})
	if err == nil {
		err = e.checkMapping(ctx, catalog, target, m.Mapping)
	}
	if err != nil {
		return nil, NewBatch{}, err
	}
	m.Filter.Where = append(slices.Clip(m.Filter.Where), api.Where("processDefinitionKey", api.Neq, target.Key))
	command := Migrate{Definition: target.Key, Mapping: m.Mapping, Automatic: true, RenewJobs: m.RenewJobs, Actor: m.Actor}
	return target, NewBatch{Filter: m.Filter, Command: command, Counted: m.Counted}, nil
}

// checkMapping refuses a mistyped id, which an automatic migration would take for one of another version.
func (e *Engine) checkMapping(ctx context.Context, catalog interpreter.Catalog, target *interpreter.Definition, mapping map[string]string) error {
	if len(mapping) == 0 {
		return nil
	}
	unknown := slices.Sorted(maps.Keys(mapping))
	for _, from := range unknown {
		if to := mapping[from]; to != "" && !hasID(target.Process, to) {
			return refuse.Invalid("in the mapping, %v", suggest.Check(to, fmt.Sprint("an id in version ", target.Version), idsOf(target.Process)))
		}
	}
	versions, err := e.InstanceCounts(ctx, target.Process.ID)
	if err != nil {
		return err
	}
	var known []string
	for _, version := range versions {
		if version.DefinitionKey == target.Key {
			continue
		}
		source, err := catalog.Definition(version.DefinitionKey)
		if err != nil {
			return err
		}
		if unknown = slices.DeleteFunc(unknown, func(id string) bool { return hasID(source.Process, id) }); len(unknown) == 0 {
			return nil
		}
		known = append(known, idsOf(source.Process)...)
	}
	return refuse.Invalid("in the mapping, %v", suggest.Check(unknown[0], "an id in a version to move from", known))
}

func hasID(p *bpmn.Process, id string) bool { return p.Nodes[id] != nil || p.Flows[id] != nil }

func idsOf(p *bpmn.Process) []string {
	return append(slices.Sorted(maps.Keys(p.Nodes)), slices.Sorted(maps.Keys(p.Flows))...)
}
