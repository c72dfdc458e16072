package state

import (
	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
)

// Job is work for a worker. An element has at most one at a time.
type Job struct {
	header
	owned
	Key   Key
	Type  string
	State api.JobState
	Kind  api.JobKind
	// Last is the intent of the job's latest record.
	Last    Intent
	Retries int
	// Attempts counts how often a worker has taken the job, and Failures how
	// many of its attempts have failed.
	Attempts, Failures int
	// Event is set for a listener's job.
	Event bpmn.ListenerEvent
	// Worker holds the job, or held it last.
	Worker string
	// ReservedFor names the only worker that may take the job.
	ReservedFor string
	// Due is when the lock or the backoff ends.
	Due int64
	// TimeoutMillis and PickupMillis are the policy's limits, or 0. Limit is when
	// the present attempt passes TimeoutMillis.
	TimeoutMillis, PickupMillis int64
	Limit                       int64
	// Headers holds names and values, alternating, that were computed at
	// activation. The diagram's static headers are not stored; an entry here
	// replaces one, and an entry with an empty value removes it.
	Headers      []string
	ErrorCode    string
	ErrorMessage string
	// Unsure is set once an attempt has timed out, since it may have taken effect.
	Unsure bool
	// Host is the one that a job of the REST connector calls, as of when it was last parked or handed out.
	// IsParked is set while it is ready, and waits in that host's own lane.
	Host     string
	IsParked bool
	// Chain is set for a job of the send-message connector until it fails. Such a job is no wait, so its instance's chain goes on through it.
	Chain *Chain
	// WasReprieved is set once it has been left its last retry in case of an outage.
	WasReprieved bool
	// Denied and DeniedReason are a task listener's answer.
	Denied       bool
	DeniedReason string
	CreatedAt    int64
	UpdatedAt    int64
	// Since is when the job entered its state, if that was before its latest record.
	Since int64

	Listing Listing
	alarm   alarm
	stay    stay
	// isReady and isPaused say how the state has counted the job.
	isReady, isPaused bool
	// recorded and recordedWorker are as in the latest record.
	recorded       terms
	recordedWorker string
}

// terms is what seldom changes about a job. Its element never does.
type terms struct {
	jobType   string
	retries   int
	createdAt int64
}

func (j *Job) terms() terms { return terms{j.Type, j.Retries, j.CreatedAt} }

// LockedSince says whether the job was locked as of its latest record, and since when.
func (j *Job) LockedSince() (at int64, isLocked bool) {
	return j.stay.since, j.stay.state == api.JobLocked
}

// ParkedFor is the host in whose lane the job waits, if it does.
func (j *Job) ParkedFor() string {
	if j.IsParked {
		return j.Host
	}
	return ""
}

func (j *Job) key() Key { return j.Key }

func (j *Job) fields(c *codec) {
	c.key(1, &j.Key)
	isBrief := c.asBefore(2, j.recorded == j.terms())
	if !isBrief {
		c.key(2, &j.ElementKey)
		text(c, 3, &j.Type)
	}
	choice(c, 4, &j.State, api.JobEnded)
	number(c, 5, &j.Last)
	if !isBrief {
		number(c, 6, &j.Retries)
	}
	number(c, 7, &j.Attempts)
	number(c, 8, &j.Failures)
	choice(c, 9, &j.Kind, api.AdHocJob)
	text(c, 10, &j.Event)
	if !c.asBefore(11, j.Worker == j.recordedWorker && j.Worker != "") {
		text(c, 11, &j.Worker)
	}
	text(c, 12, &j.ReservedFor)
	c.time(13, &j.Due)
	c.texts(14, &j.Headers)
	text(c, 15, &j.ErrorCode)
	text(c, 16, &j.ErrorMessage)
	c.flag(17, &j.Unsure)
	c.flag(18, &j.Denied)
	text(c, 19, &j.DeniedReason)
	if !isBrief {
		c.time(20, &j.CreatedAt)
	}
	c.time(21, &j.UpdatedAt)
	number(c, 22, &j.TimeoutMillis)
	number(c, 23, &j.PickupMillis)
	c.time(24, &j.Limit)
	text(c, 25, &j.Host)
	c.flag(26, &j.IsParked)
	c.flag(27, &j.WasReprieved)
	c.time(28, &j.Since)
	if c.reading {
		j.Chain = nil // others may share it
	}
	nested(c, 31, &j.Chain)
}

func (j *Job) apply(s *State, _ bool) bool {
	if !j.link(s) || j.Element.Job != nil && j.Element.Job != j {
		return false
	}
	s.alarms.set(&j.alarm, j, j.Due, j.State == api.JobLocked || j.State == api.JobBackingOff)
	j.Element.Job, j.recorded, j.recordedWorker = j, j.terms(), j.Worker
	j.bulk.weigh(&s.settingBytes, len(j.Type)+TextBytes(j.Headers)+len(j.ErrorCode)+len(j.ReservedFor), j.State != api.JobEnded)
	j.message.weigh(&s.messageBytes, len(j.ErrorMessage), j.State != api.JobEnded)
	recount(&s.readyJobs, &j.isReady, j.State == api.JobReady)
	recount(&s.pausedJobs, &j.isPaused, j.State == api.JobPaused)
	if j.State == api.JobEnded {
		j.Element.Job = nil
		delete(s.entities, j.Key)
	}
	return true
}

func recount(count *int, isCounted *bool, counts bool) {
	if *isCounted {
		*count--
	}
	if *isCounted = counts; counts {
		*count++
	}
}

// HasJobsToAlign reports whether a suspension has yet to pause some jobs, or its end to offer some again.
func (s *State) HasJobsToAlign() bool {
	if s.Suspended() {
		return s.readyJobs > 0
	}
	return s.pausedJobs > 0
}
