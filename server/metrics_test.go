package server_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server"
	. "github.com/belay-bpmn/belay/server/internal/servertest"
)

// scrapeUntil waits for lines of /metrics, since the gauges may be a count behind.
func scrapeUntil(t *testing.T, s *Server, lines ...string) (metrics string) {
	t.Helper()
	defer func() { Contains(t, metrics, lines...) }()
	eventually(t, "metrics", func() bool {
		metrics = call(t, "GET", s.URL()+"/metrics", "").body
		return !slices.ContainsFunc(lines, func(line string) bool { return !strings.Contains(metrics, line+"\n") })
	})
	return metrics
}

// troubledServer has an incident in the process p, and a job of p's that has waited a minute.
func troubledServer(t *testing.T) *Server {
	s, ctx, now := Start(t, engine.Config{ControlledClock: true}, server.Config{}), t.Context(), time.Now()
	Equal(t, "pinning", s.Engine.PinClock(ctx, now), nil)
	s.Deploy(t, "p", "a", "b")
	s.Deploy(t, "idle")
	for range 2 {
		Must(s.Engine.Start(ctx, engine.NewInstance{ProcessID: "p"}))(t)
	}
	jobs := Must(s.Engine.ActivateJobs(ctx, engine.JobRequest{Type: "a", Timeout: time.Hour, Max: 2}, 0))(t)
	Equal(t, "failing", s.Engine.Do(ctx, engine.FailJob{Job: jobs[0].Key}), nil)
	Equal(t, "completing", s.Engine.Do(ctx, engine.Intervene{Element: jobs[1].Element, Action: "complete"}), nil)
	Equal(t, "pinning", s.Engine.PinClock(ctx, now.Add(time.Minute)), nil)
	return s
}

func TestMetricsByProcessAndJobType(t *testing.T) {
	scrapeUntil(t, troubledServer(t),
		`belay_process_instances_total{event="started",process="p"} 2`, `belay_process_instances_total{event="failed",process="p"} 0`,
		`belay_process_jobs_total{event="failed",job_type="a",process="p"} 1`, `belay_process_jobs_total{event="created",job_type="b",process="p"} 1`,
		`belay_process_incidents_total{kind="abort",process="p"} 1`, `belay_incidents_open{process="p"} 1`, `belay_incidents_open{process="idle"} 0`,
		`belay_jobs_waiting{job_type="a"} 0`, `belay_jobs_waiting{job_type="b"} 1`,
		`belay_jobs_oldest_wait_seconds{job_type="a"} 0`, `belay_jobs_oldest_wait_seconds{job_type="b"} 60`, `belay_timers_late 0`, `belay_timers_late_seconds 0`)
}

func TestAJobTypeStaysTextInMetrics(t *testing.T) {
	s, long := Start(t, engine.Config{}, server.Config{}), strings.Repeat("é", 200)
	s.Deploy(t, "p", `<serviceTask id="a"><extensionElements><zeebe:taskDefinition type="=kind"/></extensionElements></serviceTask>`)
	for _, kind := range []string{"a\"} 7\nbelay_fake 1", long + "1", long + "2"} {
		Must(s.Engine.Start(t.Context(), engine.NewInstance{ProcessID: "p", Variables: Must(engine.VariablesOf(map[string]string{"kind": kind}))(t)}))(t)
	}
	scrapeUntil(t, s, `belay_jobs_waiting{job_type="a\"} 7\nbelay_fake 1"} 1`, `belay_jobs_waiting{job_type="`+long+`…"} 2`,
		`belay_process_jobs_total{event="created",job_type="`+long+`…",process="p"} 2`)
}

func TestTheRulesNameMetricsThatExist(t *testing.T) {
	s := troubledServer(t)
	call(t, "GET", s.URL()+"/healthz", "") // so that there is a request to count
	metrics := scrapeUntil(t, s, `belay_incidents_open{process="p"} 1`)
	for _, file := range []string{"prometheus-rules.yaml", "monitoring.md"} {
		for _, name := range regexp.MustCompile(`belay_[a-z_]+`).FindAllString(string(Must(os.ReadFile("../docs/"+file))(t)), -1) {
			Equal(t, name+" of "+file+" exists", strings.Contains(metrics, "# TYPE "+name+" "), true)
		}
	}
}

func TestPromtoolAcceptsTheRulesAndTheMetrics(t *testing.T) {
	if _, err := exec.LookPath("promtool"); err != nil {
		t.Skip("promtool, which comes with Prometheus, is not on the PATH")
	}
	promtool := func(input string, args ...string) {
		command := exec.CommandContext(t.Context(), "promtool", args...)
		command.Stdin = strings.NewReader(input)
		if output, err := command.CombinedOutput(); err != nil {
			t.Errorf("promtool %v: %v\n%s", args, err, output)
		}
	}
	promtool("", "test", "rules", "testdata/prometheus-rules-test.yaml")
	own := regexp.MustCompile(`(?m)^(# \w+ )?belay_.*\n`).FindAllString(scrapeUntil(t, troubledServer(t), `belay_incidents_open{process="p"} 1`), -1)
	promtool(strings.Join(own, ""), "check", "metrics")

	manual, folder := string(Must(os.ReadFile("../docs/monitoring.md"))(t)), t.TempDir()
	write := func(name, text string) string {
		Equal(t, "writing", os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600), nil)
		return filepath.Join(folder, name)
	}
	block := func(language string) string {
		return regexp.MustCompile("(?s)```" + language + "\n(.*?)\n```").FindStringSubmatch(manual)[1]
	}
	write("prometheus-rules.yaml", string(Must(os.ReadFile("../docs/prometheus-rules.yaml"))(t)))
	promtool("", "check", "config", write("prometheus.yml", block("yaml")))
	promtool("", "test", "rules", write("scaling.yml", fmt.Sprintf(`tests:
- interval: 1m
  input_series: [{series: 'belay_jobs_waiting{job_type="charge-card"}', values: _ 7}]
  promql_expr_test: [{expr: %[1]q, eval_time: 0m, exp_samples: [{labels: "{}", value: 0}]}, {expr: %[1]q, eval_time: 1m, exp_samples: [{labels: "{}", value: 7}]}]`, block("promql"))))
}
