package faults

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/sys/unix"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/client"
)

// trial is a server whose memory and time are capped.
type trial struct {
	*node
	ctx    context.Context
	limits engine.Limits
}

func startTrial(t *testing.T) *trial {
	l, memory, duration := engine.DefaultLimits(), uint64(6<<30), 10*time.Minute
	if !*fullLimits {
		l.MaxRequestBytes, l.MaxJobBytes, l.MaxVariableBytes, l.MaxItems, l.MaxCallDepth = 256<<10, 64<<10, 1<<20, 500, 20
		l.MaxVariables = 20_000
		l.MaxHops, l.MaxExpressionSteps, l.MaxExpressionBytes, l.MaxEntities = 5000, 200_000, 1<<20, 800
		memory, duration = 512<<20, patience
	}
	command := []string{must(belay())(t), "serve", "--data", t.TempDir()}
	for flag, value := range map[string]int{
		"request-bytes": l.MaxRequestBytes, "job-bytes": l.MaxJobBytes, "variable-bytes": l.MaxVariableBytes, "items": l.MaxItems, "call-depth": l.MaxCallDepth,
		"hops": l.MaxHops, "expression-steps": l.MaxExpressionSteps, "expression-bytes": l.MaxExpressionBytes, "entities": l.MaxEntities,
		"variables": l.MaxVariables,
	} {
		command = append(command, fmt.Sprintf("--max-%s=%d", flag, value))
	}
	ctx, cancel := context.WithTimeout(t.Context(), duration)
	t.Cleanup(cancel)
	s := &trial{startNode(t, command...), ctx, l}
	// Go reserves far more addresses than it uses, so the cap is on writable memory.
	check(t, unix.Prlimit(s.process.Pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: memory, Max: memory}, nil))
	s.deploy("limits.bpmn")
	return s
}

func (s *trial) start(process string, variables client.Object) error {
	return s.api().Post(s.ctx, "/v2/process-instances", client.Object{"processDefinitionId": process, "variables": variables}, nil)
}

// refusal gives the message of an error that clients do not retry.
func (s *trial) refusal(err error) string {
	if client.Status(err) != http.StatusBadRequest {
		s.t.Fatalf("got the error %v with the status %d, want a refusal with 400", err, client.Status(err))
	}
	return err.Error()
}

func (s *trial) deployment(body string) string { return s.refusal(s.deployProcess(body)) }

func (s *trial) deployProcess(body string) error {
	xml := `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0">` +
		`<process id="p" isExecutable="true"><startEvent id="start"/>` + body + `</process></definitions>`
	return s.api().Deploy(s.ctx, []engine.Resource{{Name: "p.bpmn", Content: []byte(xml)}}, nil)
}

// incident starts a process, and gives the message of its first incident.
func (s *trial) incident(process string, variables client.Object) string {
	check(s.t, s.start(process, variables))
	var found struct {
		Items []struct {
			Message string `json:"errorMessage"`
		} `json:"items"`
	}
	for ; len(found.Items) == 0; time.Sleep(20 * time.Millisecond) {
		if process == "job" {
			s.takeJobs(1)
		}
		check(s.t, s.api().Post(s.ctx, "/v2/incidents/search", client.Object{"page": client.Object{"limit": 1}}, &found))
	}
	return found.Items[0].Message
}

func (s *trial) takeJobs(most int) int {
	var answer struct {
		Jobs []job `json:"jobs"`
	}
	poll := client.Object{"type": "work", "timeout": time.Hour.Milliseconds(), "maxJobsToActivate": most, "requestTimeout": -1}
	check(s.t, s.api().Post(s.ctx, "/v2/jobs/activation", poll, &answer))
	return len(answer.Jobs)
}

// finish checks that the server goes on.
func (s *trial) finish() {
	start := client.Object{"processDefinitionId": "items", "variables": client.Object{"items": numbers(2)}, "awaitCompletion": true}
	check(s.t, s.api().Post(s.ctx, "/v2/process-instances", start, nil))
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", s.process.Pid)))(s.t)
	peak, _ := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1]))
	s.t.Logf("the server's memory peaked at %d MiB", peak>>10)
}

func text(size int) string { return strings.Repeat("x", size) }

func nested(open, inside, shut string, depth int) string {
	return strings.Repeat(open, depth) + inside + strings.Repeat(shut, depth)
}

func TestLimits(t *testing.T) {
	t.Parallel()
	const depth = 5000
	for _, c := range []struct {
		name, want string
		try        func(*trial) string
	}{
		{"request", "MaxRequestBytes", func(s *trial) string {
			return s.refusal(s.start("job", client.Object{"text": text(s.limits.MaxRequestBytes)}))
		}},
		{"deployment", "MaxRequestBytes", func(s *trial) string { return s.deployment("<!--" + text(s.limits.MaxRequestBytes) + "-->") }},
		{"job", "MaxJobBytes", func(s *trial) string { return s.incident("job", client.Object{"text": text(s.limits.MaxJobBytes)}) }},
		{"batch of jobs", "2 jobs, then 1", func(s *trial) string {
			for range 3 {
				check(s.t, s.start("job", client.Object{"text": text(s.limits.MaxJobBytes * 2 / 5)}))
			}
			return fmt.Sprintf("%d jobs, then %d", s.takeJobs(3), s.takeJobs(3))
		}},
		{"XML nesting", "limit of 256", func(s *trial) string { return s.deployment(nested("<subProcess>", "", "</subProcess>", depth)) }},
		{"JSON nesting", "limit of 256", func(s *trial) string {
			return s.refusal(s.start("job", client.Object{"deep": jsontext.Value(nested("[", "", "]", depth))}))
		}},
		{"expression nesting", "limit of 256", func(s *trial) string {
			return s.deployment(`<sequenceFlow id="f" sourceRef="start" targetRef="s"/><scriptTask id="s"><extensionElements><zeebe:script resultVariable="r" expression="=` +
				nested("(", "1", ")", depth) + `"/></extensionElements></scriptTask>`)
		}},
		{"variables", "MaxVariableBytes", func(s *trial) string {
			return s.incident("hoard", client.Object{"items": numbers(100), "text": text(s.limits.MaxVariableBytes / 16)})
		}},
		{"number of variables", "a quarter of MaxVariables", func(s *trial) string {
			many := client.Object{}
			for i := range s.limits.MaxVariables/4 + 1 {
				many[fmt.Sprint("v", i)] = 1
			}
			return s.refusal(s.start("job", many))
		}},
		{"items", "MaxItems", func(s *trial) string {
			return s.incident("items", client.Object{"items": numbers(s.limits.MaxItems + 1)})
		}},
		{"items at the limit", "completed", (*trial).passAllItems},
		{"entities", "MaxEntities", func(s *trial) string {
			return s.incident("swarm", client.Object{"items": numbers(s.limits.MaxItems)})
		}},
		{"reach", "MaxReach", func(s *trial) string {
			var starts strings.Builder
			for i := range s.limits.MaxReach + 1 {
				fmt.Fprintf(&starts, `<startEvent id="s%d"><conditionalEventDefinition><condition>=true</condition></conditionalEventDefinition></startEvent>`, i)
			}
			check(s.t, s.deployProcess(starts.String()))
			return s.refusal(s.api().Post(s.ctx, "/v2/conditionals/evaluation", client.Object{"variables": client.Object{}}, nil))
		}},
		{"worker's name", "the limit is 4096", func(s *trial) string {
			return s.refusal(s.api().Post(s.ctx, "/v2/jobs/activation", client.Object{"type": "work", "timeout": 1000, "maxJobsToActivate": 1, "worker": text(5000)}, nil))
		}},
		{"call depth", "MaxCallDepth", func(s *trial) string { return s.incident("recursion", nil) }},
		{"expression steps", "MaxExpressionSteps", func(s *trial) string { return s.incident("steps", client.Object{"items": numbers(400)}) }},
		{"expression memory", "MaxExpressionBytes", func(s *trial) string { return s.incident("bytes", nil) }},
		{"hops", "MaxHops", func(s *trial) string { return s.incident("runaway", nil) }},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := startTrial(t)
			if got := c.try(s); !strings.Contains(got, c.want) {
				t.Errorf("got %.500q, want %q in it", got, c.want)
			}
			s.finish()
		})
	}
}

func (s *trial) passAllItems() string {
	deadline, _ := s.ctx.Deadline()
	check(s.t, s.api().Post(s.ctx, "/v2/process-instances", client.Object{
		"processDefinitionId": "items", "variables": client.Object{"items": numbers(s.limits.MaxItems)},
		"awaitCompletion": true, "fetchVariables": []string{"none"}, "requestTimeout": time.Until(deadline).Milliseconds(),
	}, nil))
	return "completed"
}

func TestQueueLimitShedsOnlyWhatItHasNotApplied(t *testing.T) {
	t.Parallel()
	n := startNode(t, must(belay())(t), "serve", "--data", t.TempDir(), "--max-queued=4")
	n.deploy("limits.bpmn")
	var accepted, shed atomic.Int64
	flood := func() bool {
		var clients sync.WaitGroup
		for range 64 {
			clients.Go(func() {
				switch err := n.api().Post(t.Context(), "/v2/process-instances", client.Object{"processDefinitionId": "job"}, nil); {
				case err == nil:
					accepted.Add(1)
				case outcomeOf(err) == retryable && strings.Contains(err.Error(), "MaxQueued"):
					shed.Add(1)
				default:
					t.Error(err)
				}
			})
		}
		clients.Wait()
		return shed.Load() > 0
	}
	if !eventually(patience, flood) {
		t.Fatal("nothing was shed")
	}
	if jobs := (&trial{node: n, ctx: t.Context()}).takeJobs(100_000); int64(jobs) != accepted.Load() {
		t.Errorf("%d starts were accepted, but there are %d jobs", accepted.Load(), jobs)
	}
}
