package server

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/belay-bpmn/belay/engine"
)

type metrics struct {
	registry *prometheus.Registry
	requests *prometheus.HistogramVec
}

func newMetrics(serving context.Context, e *engine.Engine, log *slog.Logger) *metrics {
	m := &metrics{
		registry: prometheus.NewRegistry(),
		requests: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "belay_request_duration_seconds", Help: "Time to answer a request, waiting included.",
			Buckets: []float64{.001, .005, .025, .1, .5, 2.5, 15},
		}, []string{"api", "operation", "code"}),
	}
	backlog := &gauges{count: e.Backlog, serving: serving, log: log, countedAt: time.Now()}
	m.registry.MustRegister(m.requests, engineCollector{e, backlog}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// observe counts a finished request and, at the debug level, logs it.
func (s *Server) observe(api, operation, code string, took time.Duration) {
	s.metrics.requests.WithLabelValues(api, operation, code).Observe(took.Seconds())
	if s.log.Enabled(context.Background(), slog.LevelDebug) {
		s.log.Debug("request", "api", api, "operation", operation, "code", code, "took", took)
	}
}

// engineCollector reads the engine's own counters at each scrape, so commands pay nothing for it.
type engineCollector struct {
	engine *engine.Engine
	gauges *gauges
}

// Describe names no metric beforehand, because the kinds of incident and the actions appear as they occur.
func (engineCollector) Describe(chan<- *prometheus.Desc) {}

func (c engineCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), readyTimeout)
	defer cancel()
	s := c.engine.Stats(ctx)
	backlog, age := c.gauges.read(ctx)
	collectGauges(out, backlog, age, s.Processes)
	collectProcesses(out, s.Processes)
	single := func(kind prometheus.ValueType, name, help string, value float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, nil), kind, value)
	}
	countBy(out, "belay_instances_total", "Root process instances. Those that failed are among the terminated too.", "event", map[string]int64{
		"started": s.InstancesStarted, "completed": s.InstancesCompleted, "terminated": s.InstancesTerminated, "failed": s.InstancesFailed,
	})
	countBy(out, "belay_jobs_total", "Jobs.", "event", map[string]int64{
		"activated": s.JobsActivated, "completed": s.JobsCompleted, "failed": s.JobsFailed, "timed_out": s.JobsTimedOut,
	})
	countBy(out, "belay_incidents_total", "Incidents raised.", "kind", s.Incidents)
	countBy(out, "belay_recovery_actions_total", "Actions that policies and people applied.", "action", s.Actions)
	single(prometheus.CounterValue, "belay_commands_total", "Commands committed.", float64(s.Commands))
	single(prometheus.CounterValue, "belay_commands_shed_total", "Commands refused because too many were waiting.", float64(s.Shed))
	single(prometheus.GaugeValue, "belay_commands_queued", "Commands that wait for a commit.", float64(s.Queued))
	single(prometheus.CounterValue, "belay_commits_total", "Commits.", float64(s.Commits))
	single(prometheus.CounterValue, "belay_commit_seconds_total", "Time spent writing and syncing commits.", s.CommitTime.Seconds())
	single(prometheus.CounterValue, "belay_work_set_aside_total", "Instances and other stored work that could not be read or done.", float64(s.SetAside))
	single(prometheus.CounterValue, "belay_spans_lost_total", "Spans that did not reach the collector.", float64(s.SpansLost))
	single(prometheus.GaugeValue, "belay_alerts_pending", "Events that the webhook has yet to accept.", float64(s.PendingAlerts))
}

func countBy[Label ~string](out chan<- prometheus.Metric, name, help, label string, counts map[Label]int64) {
	description := prometheus.NewDesc(name, help, []string{label}, nil)
	for value, count := range counts {
		out <- prometheus.MustNewConstMetric(description, prometheus.CounterValue, float64(count), string(value))
	}
}
