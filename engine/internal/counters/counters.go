// Package counters counts what a node does.
package counters

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/internal/state"
)

// Counters holds a node's Stats, and what it has seen of workers. Any goroutine may use it.
type Counters struct {
	mutex     sync.Mutex
	total     api.Stats
	processes byProcess
	workers   map[string]time.Time
}

// Add adds the counts of a commit.
func (c *Counters) Add(more *api.Stats, happenings Happenings) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	add(&c.total, more)
	c.processes.add(happenings)
}

// Total is a copy of the counts.
func (c *Counters) Total() (total api.Stats) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	add(&total, &c.total)
	total.Processes = c.processes.copy()
	return total
}

func add(s, more *api.Stats) {
	s.InstancesStarted += more.InstancesStarted
	s.InstancesCompleted += more.InstancesCompleted
	s.InstancesTerminated += more.InstancesTerminated
	s.InstancesFailed += more.InstancesFailed
	s.JobsActivated += more.JobsActivated
	s.JobsCompleted += more.JobsCompleted
	s.JobsFailed += more.JobsFailed
	s.JobsTimedOut += more.JobsTimedOut
	s.SetAside += more.SetAside
	s.Commits += more.Commits
	s.Commands += more.Commands
	s.CommitTime += more.CommitTime
	for kind, n := range more.Incidents {
		addCount(&s.Incidents, kind, n)
	}
	for action, n := range more.Actions {
		addCount(&s.Actions, action, n)
	}
}

func addCount[K comparable](counts *map[K]int64, key K, n int64) {
	if *counts == nil {
		*counts = map[K]int64{}
	}
	(*counts)[key] += n
}

// Count counts a record, and reports whether operators should hear of it.
func Count(s *api.Stats, record state.Record) (isEvent bool) {
	switch record.Intent {
	case state.ElementActivated, state.ElementCompleted, state.ElementTerminated:
		if e := record.Entity.(*state.Element); e.ScopeKey == 0 {
			return countRoot(s, record, e)
		}
	case state.JobActivated:
		s.JobsActivated++
	case state.JobCompleted:
		s.JobsCompleted++
	case state.JobFailed:
		s.JobsFailed++
	case state.JobTimedOut:
		s.JobsTimedOut++
	case state.IncidentCreated:
		addCount(&s.Incidents, record.Entity.(*state.Incident).Kind, 1)
		return true
	case state.Noted:
		// A BPMN error that is caught is an outcome that the diagram expects.
		if note := record.Entity.(*state.Note); note.Action != api.ActionCatch {
			addCount(&s.Actions, note.Action, 1)
			return true
		}
	}
	return false
}

func countRoot(s *api.Stats, record state.Record, root *state.Element) (isEvent bool) {
	switch record.Intent {
	case state.ElementActivated:
		s.InstancesStarted++
	case state.ElementCompleted:
		s.InstancesCompleted++
	default:
		s.InstancesTerminated++
		if root.Process.Cause != nil {
			s.InstancesFailed++
			return true
		}
	}
	return false
}

const (
	// workerMemory is how long a worker counts as present after it has asked for jobs.
	workerMemory = time.Minute
	// maxWorkerTypes bounds what is remembered, since callers choose the names.
	maxWorkerTypes = 10_000
)

// SawWorker notes that a worker has asked for jobs.
func (c *Counters) SawWorker(jobType string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.workers == nil || len(c.workers) >= maxWorkerTypes {
		c.workers = map[string]time.Time{}
	}
	c.workers[jobType] = time.Now()
}

// ServedTypes lists, sorted, the job types whose workers count as present.
func (c *Counters) ServedTypes() []string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	maps.DeleteFunc(c.workers, func(_ string, at time.Time) bool { return time.Since(at) > workerMemory })
	return slices.Sorted(maps.Keys(c.workers))
}
