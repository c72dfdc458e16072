package interpreter

import (
	"cmp"
	"strings"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/internal/state"
)

// Gates is what instances need to know of the settings of job types. An error means that the store has failed.
type Gates interface {
	// Failed hears of an attempt that has failed or timed out. Hearing of it twice changes nothing.
	Failed(FailedAttempt) (Verdict, error)
	// HeldUntil is the last time at which such jobs were held back, which may be now, or 0.
	HeldUntil(jobType, host string) (int64, error)
}

// FailedAttempt describes an attempt to the Gates.
type FailedAttempt struct {
	Job        state.Key
	Type, Host string
	// IsFirst says that the job has not failed before.
	IsFirst bool
}

// Verdict says whose fault a failure is. The zero value blames the job.
type Verdict struct {
	// IsOutage says that the circuit breaker is open.
	IsOutage bool
	// DoubtMillis is set if no other job has succeeded since this one began to fail. It is how long to wait and see.
	DoubtMillis int64
}

func (x *run) reportAttempt(job *state.Job) Verdict {
	if x.Gates == nil {
		return Verdict{}
	}
	return must(x.Gates.Failed(FailedAttempt{Job: job.Key, Type: job.Type, Host: HostOf(job), IsFirst: job.Failures == 0}))
}

// isPutOff reports whether a connector has failed a job without trying it, which says nothing about its host and is no attempt.
func isPutOff(job *state.Job, retries int) bool {
	return (job.Type == bpmn.RESTConnector || job.Type == bpmn.MessageConnector) && retries >= max(job.Retries, 1)
}

// spare gives the retries and the backoff that a failed job is left with, once its circuit breaker has had its say.
func (x *run) spare(job *state.Job, retries int, backoffMillis int64) (int, int64) {
	switch verdict := x.reportAttempt(job); {
	case retries <= 0 && job.Retries > 1: // the worker gives up all retries at once
	case verdict.IsOutage:
		retries = max(retries, job.Retries, 1)
	case retries <= 0 && verdict.DoubtMillis > 0 && !job.WasReprieved:
		// The first job to meet an outage can use all its retries before enough others have come to open the breaker.
		job.WasReprieved, retries, backoffMillis = true, 1, max(backoffMillis, verdict.DoubtMillis)
	}
	return retries, backoffMillis
}

// extendsPickup starts a job's belay.pickup afresh from the end of a hold, and reports whether that leaves it time.
func (x *run) extendsPickup(b *state.Subscription) bool {
	job := b.Element.Job
	if b.Kind != api.ForPickup || job == nil || x.Gates == nil {
		return false
	}
	from := min(must(x.Gates.HeldUntil(job.Type, HostOf(job))), x.now)
	if from == 0 || from+job.PickupMillis <= x.now {
		return false
	}
	b.Anchor, b.Due = from, from+job.PickupMillis
	x.recordSubscription(state.SubscriptionUpdated, b)
	return true
}

// ParkJob moves a ready job into the lane of its host, where it waits without being in the way of others.
type ParkJob struct{ Job state.Key }

// Target is the Job.
func (c ParkJob) Target() state.Key { return c.Job }

func (c ParkJob) run(x *run) *Rejection {
	job := state.Find[*state.Job](x.state, c.Job)
	if job == nil || job.State != api.JobReady || job.IsParked {
		return reject(api.NotFound, "job %d is not on offer", c.Job)
	}
	job.IsParked, job.Host = true, calledHost(job)
	x.recordJob(state.JobUpdated, job)
	return nil
}

const (
	// NoHost stands for the host of a job whose URL names none.
	NoHost = "(none)"
	// MaxHostBytes keeps a lane's name short enough to be stored as it is.
	MaxHostBytes = 200
	// maxURLBytes keeps a large variable from being decoded for this.
	maxURLBytes = 64 << 10
)

// HostOf is the host that a live job of the REST connector counts for, and empty for any other job.
// That stays the same while the job is parked or with a worker, even if its URL is corrected.
func HostOf(job *state.Job) string {
	if job.IsParked || job.State == api.JobLocked {
		return job.Host
	}
	return calledHost(job)
}

func calledHost(job *state.Job) string {
	if job.Type != bpmn.RESTConnector {
		return ""
	}
	var address string
	if v := job.Element.Visible("url"); v != nil && v.Size() <= maxURLBytes {
		address, _ = v.Value().(string)
	}
	return cmp.Or(HostIn(address), NoHost)
}

// HostIn is the host of a URL, with its port unless that is the usual one. It is not
// url.Parse, which refuses the placeholder of a secret that may stand for the host.
func HostIn(address string) string {
	address = strings.TrimSpace(address)
	if scheme, rest, found := strings.Cut(address, "://"); found && !strings.ContainsAny(scheme, "/?#") {
		address = rest
	}
	if end := strings.IndexAny(address, "/?#"); end >= 0 {
		address = address[:end]
	}
	host := strings.ToLower(address[strings.LastIndexByte(address, '@')+1:])
	host = strings.TrimSuffix(strings.TrimSuffix(host, ":443"), ":80")
	return strings.ToValidUTF8(strings.ReplaceAll(host[:min(len(host), MaxHostBytes)], "\x00", ""), "")
}
