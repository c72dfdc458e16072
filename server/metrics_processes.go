package server

import (
	"maps"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/belay-bpmn/belay/api"
)

// The counters by process have names of their own, so that a query on the totals needs no sum.
var (
	processInstances = describe("belay_process_instances_total", "Process instances, called ones too. Those that failed are among the terminated too.", "process", "event")
	processJobs      = describe("belay_process_jobs_total", "Jobs.", "process", "job_type", "event")
	processIncidents = describe("belay_process_incidents_total", "Incidents raised.", "process", "kind")

	incidentsOpen = describe("belay_incidents_open", "Incidents that are open, on all nodes.", "process")
	jobsWaiting   = describe("belay_jobs_waiting", "Jobs that wait for a worker, on all nodes.", "job_type")
	oldestWait    = describe("belay_jobs_oldest_wait_seconds", "The longest wait among the next thousand jobs in line.", "job_type")
	timersLate    = describe("belay_timers_late", "Root instances and start timers that are more than five seconds overdue, on all nodes.")
	timersLateBy  = describe("belay_timers_late_seconds", "How far the latest of them is behind.")
	gaugesAge     = describe("belay_gauges_age_seconds", "Time since the gauges of incidents, jobs and timers were counted.")
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

func collectProcesses(out chan<- prometheus.Metric, processes map[string]*api.ProcessStats) {
	count := func(description *prometheus.Desc, n int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(description, prometheus.CounterValue, float64(n), labels...)
	}
	for id, p := range processes {
		for event, n := range map[string]int64{"started": p.Started, "completed": p.Completed, "terminated": p.Terminated, "failed": p.Failed} {
			count(processInstances, n, id, event)
		}
		for jobType, j := range p.Jobs {
			for event, n := range map[string]int64{
				"created": j.Created, "activated": j.Activated, "completed": j.Completed, "failed": j.Failed, "timed_out": j.TimedOut, "error_thrown": j.ErrorsThrown,
			} {
				count(processJobs, n, id, jobType, event)
			}
		}
		for kind, n := range p.Incidents {
			count(processIncidents, n, id, string(kind))
		}
	}
}

// collectGauges gives a job type that the node has counted a 0 rather than no series, since an autoscaler takes that for an error.
func collectGauges(out chan<- prometheus.Metric, b *api.Backlog, age time.Duration, processes map[string]*api.ProcessStats) {
	gauge := func(description *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
	}
	if gauge(gaugesAge, age.Seconds()); b == nil {
		return
	}
	secondsSince := func(at time.Time) float64 {
		if at.IsZero() {
			return 0
		}
		return max(b.At.Sub(at).Seconds(), 0)
	}
	jobs := maps.Clone(b.Jobs)
	for _, p := range processes {
		for jobType := range p.Jobs {
			jobs[jobType] = b.Jobs[jobType]
		}
	}
	for jobType, waiting := range jobs {
		gauge(jobsWaiting, float64(waiting.Count), jobType)
		gauge(oldestWait, secondsSince(waiting.Since), jobType)
	}
	for process, open := range b.Incidents {
		gauge(incidentsOpen, float64(open), process)
	}
	gauge(timersLate, float64(b.LateTimers))
	gauge(timersLateBy, secondsSince(b.LateSince))
}
