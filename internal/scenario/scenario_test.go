package scenario

import (
	"encoding/xml"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/belay-bpmn/belay/internal/project"
)

var examples = filepath.Join("..", "..", "fixtures", "examples")

// play runs a text as if it were the scenario file of an example.
func play(t *testing.T, example, text string) (results []Result) {
	t.Helper()
	for _, s := range parse(filepath.Join(examples, example, example+".scenario.yaml"), []byte(text), &project.Loader{}) {
		results = append(results, s.Run(t.Context(), Options{}))
	}
	return results
}

func expectFailure(t *testing.T, result Result, line int, message string) {
	t.Helper()
	if f := result.Failure; f == nil || f.Line != line || !strings.Contains(f.Error(), message) {
		t.Errorf("expected a failure at line %d with %q, found %v", line, message, f)
	}
}

func TestAStepThatDoesNotHoldFailsAtItsLine(t *testing.T) {
	const before = "steps:\n- start:\n  variables: {price: 0.10000000000000000001}\n- complete: reserve-flight\n- "
	for step, message := range map[string]string{
		"expect: completed":                                     "expected trip-booking to be completed, but it is active",
		"expect: {active: reserve-car}":                         "found:    [reserve-hotel]",
		"expect: {active: []}":                                  `reserve-hotel: job "reserve-hotel" (ready, retries: 3)`,
		"expect: {joining: reserve-car_charge-card}":            "wait at joins",
		"expect: {path: [trip-requested, reserve-hotel]}":       "another path",
		"expect: {order: [reserve-hotel, reserve-flight]}":      "reserve-flight was not reached after reserve-hotel",
		"expect: {completed: reserve-hotel}":                    "reserve-hotel was not completed",
		"expect: {reached: reserve-car_charge-card}":            "to have been reached",
		"expect: {never: reserve-flight_reserve-hotel}":         "never to be reached",
		"expect: {counts: {reserve-flight: 2}}":                 "to be 2, found 1",
		"expect: {terminated: reserve-flight}":                  "were terminated",
		"expect: {compensated: reserve-flight}":                 "were undone",
		"expect: {variables: {price: 0.1}}":                     "found:    0.10000000000000000001",
		"expect: {variables: {cost: null}}":                     "no such variable",
		"expect: {scope: reserve-hotel, variables: {price: 1}}": "no such variable",
		"expect: {absent: price}":                               "expected no variable price",
		"expect: {history: [succeeded, was offered, began]}":    `to say "began"`,
		"expect: {instances: {trip-booking: 2}}":                "to be 2, found 1",
		"expect: {time: 1s}":                                    "found 2030-01-01T09:00:00Z",
		"expect: {jobs: []}":                                    "[{type: reserve-hotel}]",
		"expect: {jobs: [{retries: 2}]}":                        "retries: 3",
		"expect: {tasks: reserve-hotel}":                        "user tasks differ",
		"expect: {incidents: reserve-hotel}":                    "incidents differ",
		"expect: {waiting: payment-declined}":                   "awaited events differ",
		"expect: {instance: trip-booking#2, state: active}":     "not an instance that has been started",
		"complete: reserve-flight":                              "expected a job for reserve-flight, but there is none",
		"{complete: reserve-hotel, iteration: 1}":               "in iteration 1, but there is none",
		"{complete: reserve-hotel, refused: NOT_FOUND}":         "it was accepted",
		"{complete: reserve-flight, refused: INVALID_STATE}":    "found NOT_FOUND",
		"{complete: reserve-flight, refused: {message: zzz}}":   `says "zzz"`,
		"{complete: misspelt, refused: NOT_FOUND}":              "but there is none",
		"{updateJob: reserve-hotel, retries: -1}":               "refused with INVALID_ARGUMENT",
		"take: reserve-car":                                     "but it got 0",
		"{take: reserve-hotel, expect: {headers: {a: b}}}":      `found {header a: ""}`,
		"{take: reserve-hotel, expect: {absent: price}}":        "expected no variable price",
		"{fail: reserve-hotel, retries: 0}":                     "reserve-hotel had an incident that no step expects",
		"advance: 2020-01-01T00:00:00Z":                         "only jump sets it back",

		"complet3: reserve-hotel":                    `did you mean "complete"?`,
		"complete: reserve-hotl":                     `did you mean "reserve-hotel"?`,
		"{complete: reserve-hotel, variablez: {}}":   `did you mean "variables"?`,
		"expect: {never: trip-boked}":                `did you mean "trip-booked"?`,
		"expect: {actve: reserve-hotel}":             `did you mean "active"?`,
		"expect: {jobs: [{retrys: 1}]}":              `did you mean "retries"?`,
		"expect: {}":                                 "expects nothing",
		"publish: paid":                              "there is none",
		"throw: reserve-hotel":                       `"code" is missing`,
		"{intervene: reserve-hotel, action: reofer}": `did you mean "reoffer"?`,
		"advance: soon":                              "expected a duration",
		"{start: trip-booking, variables: [1]}":      "expected a mapping, found a list",
		"{start: trip-booking, times: 0}":            "from 1",
		"set: *nothing":                              "has no anchor",
		"set: {a: 1, a: 2}":                          "not valid YAML",
		"set: " + strings.Repeat("[", 100_000):       "nested 256 deep",
	} {
		t.Run(fmt.Sprintf("%.60s", step), func(t *testing.T) { expectFailure(t, play(t, "trip-booking", before+step)[0], 5, message) })
	}
}

func TestAMistakeFailsOnlyItsOwnScenario(t *testing.T) {
	results := play(t, "trip-booking", "---\nstep: [start]\n---\n# nothing\n---\nsteps: [start]\n---\n")
	if len(results) != 2 || results[1].Failure != nil {
		t.Fatalf("expected two scenarios of which the second passes, found %+v", results)
	}
	expectFailure(t, results[0], 2, `did you mean "steps"?`)
}

func TestAliasesCannotBlowUp(t *testing.T) {
	text := "a0: &a0 [x, x]\n"
	for i := range 40 {
		text += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	if f := play(t, "trip-booking", text)[0].Failure; f == nil || !strings.Contains(f.Message, "too large") {
		t.Errorf("expected a refusal, found %v", f)
	}
}

func TestAFileAsWindowsSavesIt(t *testing.T) {
	const text = "# Zoë\r\nsteps:\r\n  - start:\r\n    variables: {who: Zoë}\r\n  - expect: {history: who = \"Zoë\"}\r\n  - expect: completed\r\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{text, "\ufeff" + text, wide} {
		expectFailure(t, play(t, "trip-booking", saved)[0], 6, "to be completed")
	}
}

func TestReports(t *testing.T) {
	results := play(t, "trip-booking", "scenario: <b>one</b>\nsteps: [start, {expect: completed}]\n---\nsteps: [start, {complete: reserve-flight}]")
	coverage := Cover(results)[0]
	if coverage.Elements.Reached != 3 || coverage.Flows.Reached != 2 || !slices.Contains(coverage.Elements.Missed, "cancel-car") {
		t.Errorf("wrong coverage: %+v %+v", coverage.Elements, coverage.Flows)
	}

	junit, err := JUnit(results)
	var report struct {
		Suite junitSuite `xml:"testsuite"`
	}
	if err != nil || xml.Unmarshal(junit, &report) != nil || report.Suite.Tests != 2 || report.Suite.Failures != 1 || report.Suite.Cases[0].Name != "<b>one</b>" {
		t.Errorf("wrong JUnit report (%v): %s", err, junit)
	}

	page, err := HTML(results)
	for _, part := range []string{"&lt;b&gt;one&lt;/b&gt;", "to be completed", "No scenario reaches cancel-car", `data-element-id="reserve-flight"`} {
		if err != nil || !strings.Contains(string(page), part) {
			t.Errorf("the page lacks %q (%v)", part, err)
		}
	}
}

func TestTheManualsScenariosPass(t *testing.T) {
	manual, err := os.ReadFile("../../docs/testing.md")
	blocks := strings.Split(string(manual), "```yaml\n")[1:]
	if err != nil || len(blocks) == 0 {
		t.Fatalf("no examples: %v", err)
	}
	for _, block := range blocks {
		text, _, _ := strings.Cut(block, "```")
		if failure := play(t, "trip-booking", text)[0].Failure; failure != nil {
			t.Error(failure)
		}
	}
	for verb := range verbs {
		if !strings.Contains(string(manual), "`"+verb) {
			t.Errorf("the manual does not have the step %s", verb)
		}
	}
}

func FuzzParse(f *testing.F) {
	seeds, _ := project.Find([]string{examples, "testdata"}, suffix.MatchString)
	for _, path := range seeds {
		content, _ := os.ReadFile(path)
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		scenarios := parse("fuzz.scenario.yaml", content, nil)
		if len(scenarios) == 0 {
			t.Error("neither a scenario nor an error")
		}
		for _, s := range scenarios {
			if s.broken == nil && len(s.steps) == 0 {
				t.Error("a scenario without steps was accepted")
			}
		}
	})
}

// BenchmarkThousandScenarios reads and runs 1,000 scenarios of seven steps, as belay test does.
func BenchmarkThousandScenarios(b *testing.B) {
	text := strings.Repeat(`---
steps:
  - start:
    variables: {traveller: Ada}
  - complete: reserve-flight
  - complete: reserve-hotel
  - expect: {active: reserve-car}
  - complete: reserve-car
  - complete: charge-card
  - expect: {state: completed, reached: trip-booked, variables: {traveller: Ada}}
`, 1000)
	for b.Loop() {
		results, err := RunAll(b.Context(), parse(filepath.Join(examples, "trip-booking", "trip-booking.scenario.yaml"), []byte(text), &project.Loader{}))
		if err != nil || len(results) != 1000 || slices.ContainsFunc(results, func(r Result) bool { return r.Failure != nil }) {
			b.Fatalf("not all passed: %v", err)
		}
	}
}
