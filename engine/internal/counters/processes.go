package counters

import (
	"maps"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/internal/text/excerpt"
)

// These bound the names that are counted apart; the rest count as api.OtherName. The bound
// for one process keeps one whose job type is computed from taking all places.
const (
	MaxProcesses       = 500
	MaxJobTypes        = 1000
	maxTypesOfAProcess = 100
	maxNameLength      = 200
)

// Label is a name as it is counted: short, and valid UTF-8.
func Label(name string) string {
	return strings.ToValidUTF8(excerpt.Clip(maxNameLength, name), "\uFFFD")
}

// Happenings lists what one transaction adds to the counts by process. A
// list costs the loop less than a map, and its memory serves the next transaction.
type Happenings []happening

type happening struct {
	intent  state.Intent
	process string
	// detail is a job's type or an incident's kind.
	detail   string
	isFailed bool
}

// Note notes a record, if it counts.
func (h *Happenings) Note(record state.Record) {
	switch record.Intent {
	case state.ElementActivated, state.ElementCompleted, state.ElementTerminated:
		if e := record.Entity.(*state.Element); e.Process != nil {
			*h = append(*h, happening{record.Intent, e.ID, "", e.Process.Cause != nil || e.Failed})
		}
	case state.JobCreated, state.JobActivated, state.JobCompleted, state.JobFailed, state.JobTimedOut, state.JobErrorThrown:
		job := record.Entity.(*state.Job)
		*h = append(*h, happening{record.Intent, job.Element.Instance.ID, job.Type, false})
	case state.IncidentCreated:
		incident := record.Entity.(*state.Incident)
		*h = append(*h, happening{record.Intent, incident.Element.Instance.ID, string(incident.Kind), false})
	}
}

// Reset empties the list for the next transaction.
func (h *Happenings) Reset() {
	clear(*h)
	*h = (*h)[:0]
}

// byProcess holds api.Stats.Processes.
type byProcess struct {
	all map[string]*api.ProcessStats
	// jobTypes counts the pairs of process and job type.
	jobTypes int
}

func (b *byProcess) add(happenings Happenings) {
	var p *api.ProcessStats
	for i, h := range happenings {
		if i == 0 || h.process != happenings[i-1].process {
			p = entry(&b.all, h.process, len(b.all) < MaxProcesses)
		}
		switch h.intent {
		case state.ElementActivated:
			p.Started++
		case state.ElementCompleted:
			p.Completed++
		case state.ElementTerminated:
			if p.Terminated++; h.isFailed {
				p.Failed++
			}
		case state.IncidentCreated:
			addCount(&p.Incidents, bpmn.FailureKind(h.detail), 1)
		default:
			before := len(p.Jobs)
			countJob(entry(&p.Jobs, h.detail, before < maxTypesOfAProcess && b.jobTypes < MaxJobTypes), h.intent)
			b.jobTypes += len(p.Jobs) - before
		}
	}
}

func countJob(s *api.JobStats, intent state.Intent) {
	switch intent {
	case state.JobCreated:
		s.Created++
	case state.JobActivated:
		s.Activated++
	case state.JobCompleted:
		s.Completed++
	case state.JobFailed:
		s.Failed++
	case state.JobTimedOut:
		s.TimedOut++
	case state.JobErrorThrown:
		s.ErrorsThrown++
	}
}

// entry finds or adds the counts of a name.
func entry[T any](all *map[string]*T, name string, hasRoom bool) *T {
	if found := (*all)[name]; found != nil {
		return found
	}
	if name = Label(name); !hasRoom && (*all)[name] == nil {
		name = api.OtherName
	}
	if *all == nil {
		*all = map[string]*T{}
	}
	if (*all)[name] == nil {
		(*all)[name] = new(T)
	}
	return (*all)[name]
}

func (b *byProcess) copy() map[string]*api.ProcessStats {
	all := make(map[string]*api.ProcessStats, len(b.all))
	for id, p := range b.all {
		copied := *p
		copied.Incidents, copied.Jobs = maps.Clone(p.Incidents), make(map[string]*api.JobStats, len(p.Jobs))
		for jobType, jobs := range p.Jobs {
			copied.Jobs[jobType] = new(*jobs)
		}
		all[id] = &copied
	}
	return all
}
