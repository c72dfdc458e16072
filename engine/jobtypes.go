package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine/internal/execution"
	"github.com/belay-bpmn/belay/engine/internal/gates"
	"github.com/belay-bpmn/belay/engine/internal/loop"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/persistence"
)

// SetJobSettings replaces the settings of a job type, for all nodes and until they are set again.
//
// host is empty but for the REST connector's type. Settings for that type apply to each host
// separately, and those for one host take their place there; the zero value takes them away.
func (e *Engine) SetJobSettings(ctx context.Context, jobType, host string, settings api.JobSettings) error {
	name, err := gates.CheckName(gates.Name{Type: jobType, Host: host})
	if err == nil {
		settings, err = gates.CheckSettings(settings)
	}
	if err == nil && settings.MaxActive > 0 {
		err = e.loop.CatchUp(ctx) // in steps, so that the command itself finds little to write
	}
	if err != nil {
		return err
	}
	return e.loop.Do(ctx, loop.Request{}, func(t *execution.Tx) error { return t.SetJobSettings(name, settings) })
}

// JobType says how the jobs of a type stand or, unless host is empty, the REST connector's jobs for that host.
func (e *Engine) JobType(ctx context.Context, jobType, host string) (api.JobType, error) {
	name, err := gates.CheckName(gates.Name{Type: jobType, Host: host})
	if err != nil {
		return api.JobType{}, err
	}
	types, err := e.jobTypes(ctx, &name)
	if err != nil {
		return api.JobType{}, err
	}
	return types[0], nil
}

// JobTypes lists, sorted, the job types that have jobs, settings or workers, each followed by its hosts.
func (e *Engine) JobTypes(ctx context.Context) ([]api.JobType, error) { return e.jobTypes(ctx, nil) }

// maxCountedTypes bounds the types whose jobs are counted for a list, since each instance may have a type of its own.
const maxCountedTypes = 1000

// jobTypes describes one type or host, or all if only is nil.
func (e *Engine) jobTypes(ctx context.Context, only *gates.Name) ([]api.JobType, error) {
	var jobType string
	if only != nil {
		jobType = only.Type
	}
	counts, err := e.countJobs(ctx, jobType)
	if err != nil {
		return nil, err
	}
	names := slices.Collect(maps.Keys(counts))
	if only != nil {
		names = []gates.Name{*only}
	}
	types, err := loop.Ask(ctx, e.loop, loop.Request{}, func(t *execution.Tx) ([]api.JobType, error) { return t.JobTypes(names, only == nil) })
	for i, t := range types {
		counted := counts[gates.Name{Type: t.Type, Host: t.Host}]
		types[i].Backlog, types[i].WaitingSince, types[i].Active = counted.backlog, state.TimeOf(counted.oldest), t.Active+counted.active
	}
	return types, err
}

type jobCount struct {
	backlog, active int
	oldest          int64
}

// countJobs counts the waiting and active jobs of one type, or of all if it is empty.
func (e *Engine) countJobs(ctx context.Context, jobType string) (counts map[gates.Name]jobCount, _ error) {
	counts = map[gates.Name]jobCount{}
	return counts, e.loop.Query(ctx, func(r persistence.Reader) error {
		active, err := r.Search().CountLockedJobs(jobType, maxCountedTypes)
		if err != nil {
			return err
		}
		for jobType, n := range active {
			counts[gates.Name{Type: jobType}] = jobCount{active: n}
		}
		backlogs, err := r.Backlogs(jobType, maxCountedTypes)
		for _, b := range backlogs {
			for _, name := range slices.Compact([]gates.Name{{Type: b.Type}, {Type: b.Type, Host: b.ParkedFor}}) {
				c := counts[name]
				counts[name] = jobCount{backlog: c.backlog + b.Jobs, active: c.active, oldest: min(cmp.Or(c.oldest, b.Oldest), b.Oldest)}
			}
		}
		return err
	})
}
