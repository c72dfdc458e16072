package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/belay-bpmn/belay/internal/state"
	"github.com/belay-bpmn/belay/persistence"
)

// Stats counts what this node has committed since it was opened.
type Stats struct {
	// These count root instances. Those that a failure ended are among the terminated too.
	InstancesStarted, InstancesCompleted, InstancesTerminated, InstancesFailed int64

	JobsActivated, JobsCompleted, JobsFailed, JobsTimedOut int64

	// Incidents counts those raised, and Actions those that policies and people applied.
	Incidents map[FailureKind]int64
	Actions   map[Action]int64

	// Commands counts the requests that shared the Commits, and CommitTime how long it took to write and sync those.
	Commits, Commands int64
	CommitTime        time.Duration
	// Shed counts the commands that were refused because too many were waiting.
	Shed int64

	// Queued is the number of commands that wait now.
	Queued int
	// PendingAlerts is the number of events that the webhook, on any node, has yet to accept.
	PendingAlerts int64
}

func (s *Stats) add(more *Stats) {
	s.InstancesStarted += more.InstancesStarted
	s.InstancesCompleted += more.InstancesCompleted
	s.InstancesTerminated += more.InstancesTerminated
	s.InstancesFailed += more.InstancesFailed
	s.JobsActivated += more.JobsActivated
	s.JobsCompleted += more.JobsCompleted
	s.JobsFailed += more.JobsFailed
	s.JobsTimedOut += more.JobsTimedOut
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

// counters holds an engine's Stats, and what it has seen of workers.
type counters struct {
	shed atomic.Int64

	mutex   sync.Mutex
	total   Stats
	workers map[string]time.Time
}

// Stats gives the counters. It does not wait for the loop, and works while the
// store is down; PendingAlerts is then 0.
func (e *Engine) Stats(ctx context.Context) Stats {
	var s Stats
	e.counters.mutex.Lock()
	s.add(&e.counters.total)
	e.counters.mutex.Unlock()
	s.Shed, s.Queued = e.counters.shed.Load(), e.queued()
	if e.config.AlertWebhook != "" {
		_ = e.read(ctx, func(r persistence.Reader) (err error) { // the loop reports a store that is down
			s.PendingAlerts, err = r.CountAlerts()
			return err
		})
	}
	return s
}

// takeStock counts a record, and keeps it if it is an event.
func (t *transaction) takeStock(record state.Record) {
	s := &t.counted
	switch record.Intent {
	case state.ElementActivated, state.ElementCompleted, state.ElementTerminated:
		if e := record.Entity.(*state.Element); e.ScopeKey == 0 {
			t.countRoot(record, e)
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
		t.addEvent(record)
	case state.Noted:
		// A BPMN error that is caught is an outcome that the diagram expects.
		if note := record.Entity.(*state.Note); note.Action != state.ActionCatch {
			addCount(&s.Actions, note.Action, 1)
			t.addEvent(record)
		}
	}
}

func (t *transaction) countRoot(record state.Record, root *state.Element) {
	switch s := &t.counted; record.Intent {
	case state.ElementActivated:
		s.InstancesStarted++
	case state.ElementCompleted:
		s.InstancesCompleted++
	default:
		s.InstancesTerminated++
		if root.Process.Cause != nil {
			s.InstancesFailed++
			t.addEvent(record)
		}
	}
}

// report is the last of a transaction's work. It stores the events, and has the counts added after the commit.
func (t *transaction) report() error {
	start := time.Now()
	t.afterCommit = append(t.afterCommit, func() {
		t.counted.Commits, t.counted.Commands, t.counted.CommitTime = 1, int64(len(t.waiting)), time.Since(start)
		t.counters.mutex.Lock()
		defer t.counters.mutex.Unlock()
		t.counters.total.add(&t.counted)
	})
	return t.storeEvents()
}

const (
	// workerMemory is how long a worker counts as present after it has asked for jobs.
	workerMemory = time.Minute
	// maxWorkerTypes bounds what is remembered, since callers choose the names.
	maxWorkerTypes = 10_000
)

func (c *counters) sawWorker(jobType string) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.workers == nil || len(c.workers) >= maxWorkerTypes {
		c.workers = map[string]time.Time{}
	}
	c.workers[jobType] = time.Now()
}

// ServedJobTypes lists, sorted, the job types for which a worker waits on this
// node, or has asked it within the last minute.
func (e *Engine) ServedJobTypes(ctx context.Context) ([]string, error) {
	err := e.submit(ctx, &request{run: func(t *transaction) error {
		for name, q := range t.dispatch.queues {
			if slices.ContainsFunc(q.workers, func(w *worker) bool { return !w.isGone() }) {
				e.counters.sawWorker(name.jobType)
			}
		}
		return nil
	}})
	e.counters.mutex.Lock()
	defer e.counters.mutex.Unlock()
	maps.DeleteFunc(e.counters.workers, func(_ string, at time.Time) bool { return time.Since(at) > workerMemory })
	return slices.Sorted(maps.Keys(e.counters.workers)), err
}
