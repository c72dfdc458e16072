package trial_test

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/trial"
)

type one = []string

func example(name string) string {
	return filepath.Join("..", "..", "fixtures", "examples", name, name+".bpmn")
}

func run(t *testing.T, path, variables string, options trial.Options) (*trial.Result, error) {
	t.Helper()
	var loader project.Loader
	files, err := loader.Files(path)
	if err == nil {
		options.Variables, err = project.ReadVariables(variables)
	}
	if err != nil {
		t.Fatal(err)
	}
	options.MaxSteps = cmp.Or(options.MaxSteps, 200)
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	return trial.Run(ctx, loader.WithNeeded(files), options)
}

func TestRuns(t *testing.T) {
	const loops, events, steps = "testdata/loops.bpmn", "testdata/events.bpmn", "../scenario/testdata/steps.bpmn"
	trip := example("trip-booking")
	for name, c := range map[string]struct {
		path, start, variables string
		plan                   trial.Plan
		maxSteps               int
		outcome                trial.Outcome
		says                   string
	}{
		"a loop without a wait":  {path: loops, start: "spin", outcome: trial.CutOff, says: "was reached"},
		"a loop of jobs":         {path: loops, start: "poll", outcome: trial.CutOff, says: "was reached"},
		"a loop of timers":       {path: loops, start: "tick", outcome: trial.CutOff, says: "1s later"},
		"a loop of signals":      {path: loops, start: "echo", outcome: trial.CutOff, says: "signalled again"},
		"endless calls":          {path: loops, start: "recurse", maxSteps: trial.DefaultMaxSteps, outcome: trial.Incident, says: "MaxCallDepth"},
		"a quick, long run":      {path: loops, start: "recurse", outcome: trial.CutOff, says: "was reached"},
		"results in turn":        {path: loops, start: "poll", plan: trial.Plan{Return: one{"ask={}", `ask={"done":true}`}}, outcome: trial.Completed, says: "ready → to ask"},
		"the first event":        {path: events, outcome: trial.Completed, says: "received accepted"},
		"a chosen signal":        {path: events, plan: trial.Plan{Choose: one{"no"}}, outcome: trial.Completed, says: "received declined"},
		"a chosen timer":         {path: events, plan: trial.Plan{Choose: one{"expired"}}, outcome: trial.Completed, says: "timer expired ended over Completed after 3d"},
		"events that never come": {path: events, plan: trial.Plan{Ignore: one{"yes", "declined"}}, outcome: trial.Completed, says: "timer expired"},
		"a timer start":          {path: events, start: "starts", outcome: trial.Completed, says: "started nightly"},
		"a timer with variables": {path: events, start: "starts", variables: `{"a":1}`, outcome: trial.Completed, says: "brings no variables"},
		"a signal start":         {path: events, start: "by-signal", outcome: trial.Completed, says: "started by-signal"},
		"a true condition":       {path: events, start: "when-full", variables: `{"level":10}`, outcome: trial.Completed, says: "started when-full"},
		"a false condition":      {path: events, start: "when-full", outcome: trial.Completed, says: "do not make its condition true"},
		"a condition for ever":   {path: events, start: "watch", outcome: trial.Waiting, says: "risen: condition"},
		"a message start":        {path: example("payment-confirmation"), start: "payment-requested", outcome: trial.Completed, says: "started Payment requested"},
		"ad-hoc work":            {path: steps, outcome: trial.Completed, says: "done search done fetch"},
		"chosen ad-hoc work":     {path: steps, plan: trial.Plan{Choose: one{"fetch", "note"}}, outcome: trial.Completed, says: "entered tools done fetch done tools entered agent done note"},
		"a listener fails":       {path: steps, plan: trial.Plan{Fail: one{"audit"}}, outcome: trial.Incident, says: "TASK_LISTENER_NO_RETRIES"},
		"a shared job type":      {path: steps, plan: trial.Plan{Ignore: one{"search"}, Hang: one{"fetch"}}, outcome: trial.Waiting, says: `search: job "web" (ready, retries: 3) fetch: job "web" (locked`},
		"a called process":       {path: example("bulk-shipment"), outcome: trial.Completed, says: "Print label"},
		"a decision and a form":  {path: example("loan-approval"), outcome: trial.Completed, says: `loan-risk → "medium"`},
		"no matching rule":       {path: "testdata/size.bpmn", variables: `{"weight":50}`, outcome: trial.Completed, says: "size → null (no rule matched)"},
		"a handler":              {path: example("global-handler"), plan: trial.Plan{Fail: one{"send-welcome"}}, outcome: trial.Incident, says: "ended Failure handled"},
		"a timeout":              {path: example("slow-model"), plan: trial.Plan{Hang: one{"summarise-ticket"}}, outcome: trial.Completed, says: "failed (timeout)"},
		"a boundary timer":       {path: example("invoice-reminders"), plan: trial.Plan{Choose: one{"sending-stalled"}}, outcome: trial.Completed, says: "1h later stopped Send invoice"},
		"a few failures":         {path: trip, plan: trial.Plan{Fail: one{"Charge card=2"}}, outcome: trial.Completed, says: "attempt 2 (retries left: 1) done Charge card"},
		"a kind of failure":      {path: trip, plan: trial.Plan{Fail: one{"charge-card=3:unknown"}}, outcome: trial.Incident, says: "(unknown)"},
		"an uncaught error":      {path: trip, plan: trial.Plan{Throw: one{"charge-card=ODD"}}, outcome: trial.Incident, says: "(uncaught)"},
		"a report":               {path: trip, plan: trial.Plan{Report: one{"charge-card"}}, outcome: trial.Incident, says: "(external)"},
		"a retry":                {path: trip, plan: trial.Plan{Fail: one{"charge-card=3"}, Intervene: one{"charge-card=retry"}}, outcome: trial.Completed, says: "→ retry"},
		"an operator's error":    {path: trip, plan: trial.Plan{Intervene: one{"charge-card=throw:PAYMENT_DECLINED"}}, outcome: trial.Completed, says: "Trip cancelled"},
		"another worker":         {path: trip, plan: trial.Plan{Hang: one{"charge-card"}, Intervene: one{"charge-card=reallocate:ann", "charge-card=complete"}}, outcome: trial.Completed, says: "reallocate to ann"},
		"undoing an instance":    {path: trip, plan: trial.Plan{Ignore: one{"reserve-car"}, Intervene: one{"trip-booking=compensate"}}, outcome: trial.Terminated, says: "undone Reserve hotel"},
		"a pause":                {path: trip, plan: trial.Plan{Intervene: one{"charge-card=suspend", "trip-booking=resume"}}, outcome: trial.Completed, says: "→ resume"},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := run(t, c.path, c.variables, trial.Options{Plan: c.plan, Start: c.start, MaxSteps: c.maxSteps})
			if err != nil {
				t.Fatal(err)
			}
			text := strings.Join(slices.Concat(result.Story, result.Summary, result.Unused, result.Refusals), "\n")
			if result.Outcome != c.outcome || !strings.Contains(strings.Join(strings.Fields(text), " "), c.says) || len(result.Unused)+len(result.Refusals) > 0 {
				t.Errorf("expected %s with %q, found %s:\n%.3000s", c.outcome, c.says, result.Outcome, text)
			}
		})
	}
}

func TestATimerStartsNoInstanceBesideTheRun(t *testing.T) {
	result, err := run(t, "testdata/events.bpmn", "", trial.Options{Plan: trial.Plan{Choose: one{"expired"}}})
	if err != nil || strings.Contains(strings.Join(result.Story, "\n"), "nightly") {
		t.Errorf("found %v, %v", result, err)
	}
}

func TestMistakesInAPlanAreRefused(t *testing.T) {
	for message, plan := range map[string]trial.Plan{
		`did you mean "charge-card"?`: {Hang: one{"charge-cart"}},
		"expected an error code":      {Throw: one{"charge-card"}},
		`did you mean "timeout"?`:     {Fail: one{"charge-card=2:timeot"}},
		"from 1":                      {Fail: one{"charge-card=0"}},
		`did you mean "reoffer"?`:     {Intervene: one{"charge-card=reofer"}},
		"expected variables":          {Return: one{"charge-card"}},
		"with no value":               {Choose: one{"charge-card=1"}},
	} {
		if _, err := run(t, example("trip-booking"), "", trial.Options{Plan: plan}); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("expected %q, found %v", message, err)
		}
	}
}
