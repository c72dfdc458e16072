package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/belay-bpmn/belay/internal/project"
)

var shop = filepath.Join("testdata", "shop")

func runFolder(t *testing.T, folder string) []Result {
	t.Helper()
	scenarios, err := Load(folder)
	if err != nil {
		t.Fatal(err)
	}
	results, err := RunAll(t.Context(), scenarios)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

func expectPasses(t *testing.T, results []Result, count int) {
	t.Helper()
	if len(results) != count {
		t.Errorf("expected %d results, found %d", count, len(results))
	}
	for _, result := range results {
		if result.Failure != nil {
			t.Errorf("%s: %v", result.Name, result.Failure)
		}
	}
}

// playCases runs a text as if it were a test file in a folder.
func playCases(t *testing.T, folder, text string) (results []Result) {
	t.Helper()
	a, err := readApplication(folder, &project.Loader{})
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range a.parse(filepath.Join(folder, "a.test.json"), []byte(text)) {
		results = append(results, s.Run(t.Context(), Options{}))
	}
	return results
}

func TestEveryInstructionOfCamundasRuns(t *testing.T) {
	results := runFolder(t, shop)
	expectPasses(t, results, 9)
	coverage := Cover(results)
	if len(coverage) != 3 {
		t.Errorf("expected the coverage of three diagrams and of no mock, found %d", len(coverage))
	}
	for _, c := range coverage {
		if len(c.Elements.Missed) > 0 {
			t.Errorf("%s: missed %v", c.File, c.Elements.Missed)
		}
	}
	if _, err := HTML(results); err != nil {
		t.Error(err)
	}
	cases, _ := os.ReadFile(results[0].File)
	for name := range instructions {
		if !strings.Contains(string(cases), `"`+name+`"`) && name != "ASSERT_VARIABLE_SATISFIES_JUDGE" {
			t.Errorf("no test case has %s", name)
		}
	}
}

func TestAnInstructionThatDoesNotHoldFailsAtItsLine(t *testing.T) {
	const file = `{"testCases": [{"name": "a", "instructions": [
		{"type": "CREATE_PROCESS_INSTANCE", "processDefinitionSelector": {"processDefinitionId": "order"}, "variables": {"total": 120}},
		{"type": "COMPLETE_JOB", "jobSelector": {"jobType": "payment"}},
		{"type": %s}]}]}`
	const (
		order    = `, "processInstanceSelector": {"processDefinitionId": "order"}, `
		instance = `"ASSERT_PROCESS_INSTANCE"` + order
		element  = `"ASSERT_ELEMENT_INSTANCE"` + order + `"elementSelector": {"elementId": "charge"}, `
		elements = `"ASSERT_ELEMENT_INSTANCES"` + order + `"elementSelectors": [{"elementName": "Charge card"}, {"elementId": "rate"}], "state": `
		message  = `"ASSERT_PROCESS_INSTANCE_MESSAGE_SUBSCRIPTION"` + order + `"messageSelector": {"messageName": "arrived"}, "state": `
		task     = `"ASSERT_USER_TASK", "userTaskSelector": {"elementId": "approve"}, `
		decision = `"ASSERT_DECISION", "decisionSelector": {"decisionDefinitionId": "discount"}, `
	)
	for _, c := range [][2]string{
		{instance + `"state": "IS_COMPLETED"`, "but it is active"},
		{instance + `"hasActiveIncidents": true`, "it has none"},
		{element + `"state": "IS_COMPLETED", "amount": 2`, "to be 2, found 1"},
		{element + `"state": "IS_ACTIVE"`, "to be 1, found 0"},
		{elements + `"IS_TERMINATED"`, "expected the element {name: Charge card, state: terminated}"},
		{elements + `"IS_NOT_ACTIVATED"`, "to be 0, found 1"},
		{elements + `"IS_ACTIVE_EXACTLY"`, "other elements are active"},
		{elements + `"IS_COMPLETED_IN_ORDER"`, "in this sequence"},
		{message + `"IS_WAITING"`, "to be waiting"},
		{message + `"IS_CORRELATED"`, "to be correlated"},
		{task + `"state": "IS_COMPLETED"`, "found {state: created}"},
		{task + `"candidateGroups": ["sales", "legal"]`, "lacks a candidate group"},
		{decision + `"output": 11`, "found:    10"},
		{decision + `"matchedRules": [2]`, "other rules"},
		{decision + `"notMatchedRules": [1]`, "not to match"},
		{decision + `"noMatchedRules": true`, "expected no rule"},
		{`"ASSERT_DECISION", "decisionSelector": {"decisionDefinitionName": "Other"}`, "only these were evaluated"},
		{`"ASSERT_VARIABLES"` + order + `"variableNames": ["amount"]`, "expected a variable amount"},
		{`"ASSERT_VARIABLES"` + order + `"variables": {"total": "120"}`, "total differs"},
		{`"COMPLETE_JOB", "jobSelector": {"elementId": "approve"}`, "expected a job for {element: approve}"},
		{`"COMPLETE_USER_TASK", "userTaskSelector": {"elementId": "approve", "processDefinitionId": "stock"}`, "there is none"},
		{`"RESOLVE_INCIDENT", "incidentSelector": {"elementId": "approve"}`, "there is none"},

		{`"RELEASE_JOB"`, `"RELEASE_JOB" is not an instruction`},
		{`"ASSERT_VARIABLE_SATISFIES_JUDGE"`, "ASSERT_VARIABLE_SATISFIES_JUDGE asks a language model"},
		{instance + `"stat": "IS_ACTIVE"`, `did you mean "state"?`},
		{elements + `"IS_DONE"`, `"IS_DONE" is not a state`},
		{`"COMPLETE_JOB"`, `"jobSelector" is missing`},
		{`"COMPLETE_JOB", "jobSelector": {}`, "needs one of jobType"},
		{`"SET_TIME", "time": "noon"`, "expected a duration"},
		{`"SET_TIME",, `, "not valid JSON"},
		{strings.Repeat("[", 100_000), "nested 256 deep"},
	} {
		t.Run(c[1], func(t *testing.T) { expectFailure(t, playCases(t, shop, fmt.Sprintf(file, c[0]))[0], 4, c[1]) })
	}
}

func TestAnInstructionWithoutItsKeysIsRefused(t *testing.T) {
	for name := range instructions {
		for _, rest := range []string{"", `, "processInstanceSelector": 1, "jobSelector": [], "state": {}, "elementSelectors": [null], "runtimeInstructions": [1]`} {
			text := fmt.Sprintf(`{"testCases": [{"name": "a", "instructions": [{"type": %q%s}]}]}`, name, rest)
			if scenarios := new(application).parse("a.test.json", []byte(text)); scenarios[0].broken == nil {
				t.Errorf("accepted: %s", text)
			}
		}
	}
	for _, text := range []string{"", "[]", "{}", `{"testCases": []} {}`, `{"testCases": [1]}`, `{"testCases": [{"name": "a", "instructions": [null]}]}`} {
		if failure := playCases(t, shop, text)[0].Failure; failure == nil || failure.Line != 1 {
			t.Errorf("%s: expected a failure at line 1, found %v", text, failure)
		}
	}
}

func TestATestFileFindsTheNearestDiagramAndNoCopyOfABuild(t *testing.T) {
	const process = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" id="d"><process id="p" isExecutable="true"><startEvent id="%s"/></process></definitions>`
	const cases = `{"testCases": [{"name": "Zoë", "instructions": [{"type": "CREATE_PROCESS_INSTANCE", "processDefinitionSelector": {"processDefinitionId": "p"}},` + "\r\n" +
		`{"type": "ASSERT_ELEMENT_INSTANCE", "processInstanceSelector": {"processDefinitionId": "p"}, "elementSelector": {"elementId": "%s"}, "state": "IS_COMPLETED"}]}]}`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(fmt.Sprintf(cases, "b"))
	if err != nil {
		t.Fatal(err)
	}
	folder := t.TempDir()
	for name, content := range map[string]string{
		"a/p.bpmn": fmt.Sprintf(process, "a"), "a/test/src/p.test.json": "\ufeff" + fmt.Sprintf(cases, "a"), "a/test/pom.xml": "",
		"a/test/target/p.bpmn": fmt.Sprintf(process, "old"), "a/test/target/p.test.json": fmt.Sprintf(cases, "old"),
		"b/p.bpmn": fmt.Sprintf(process, "b"), "b/P.TEST.JSON": wide, "b/draft.bpmn": "<",
		"c/p.bpmn": fmt.Sprintf(process, "c"), "c/test/src/test/resources/scenarios/p.test.json": fmt.Sprintf(cases, "c"),
		"d/src/main/resources/p.bpmn": fmt.Sprintf(process, "e"), "d/src/test/resources/test-cases/p.json": fmt.Sprintf(cases, "e"),
		"d/src/test/resources/test-cases/order.json": `{"instructions": "Leave at the door"}`,
	} {
		path := filepath.Join(folder, name)
		if os.MkdirAll(filepath.Dir(path), 0o777) != nil || os.WriteFile(path, []byte(content), 0o666) != nil {
			t.Fatal("cannot write", path)
		}
	}
	expectPasses(t, runFolder(t, folder), 4)
	expectPasses(t, runFolder(t, filepath.Join(folder, "c/test/src/test/resources/scenarios/p.test.json")), 1)
	expectPasses(t, runFolder(t, filepath.Join(folder, "d/src/test")), 1)
	expectFailure(t, runFolder(t, filepath.Join(folder, "a", "test"))[0], 1, `has the process "p"`)
}

func TestTheManualsTestCasePasses(t *testing.T) {
	manual, _ := os.ReadFile("../../docs/testing.md")
	_, block, _ := strings.Cut(string(manual), "```json\n")
	text, _, _ := strings.Cut(block, "```")
	expectPasses(t, playCases(t, filepath.Join(examples, "trip-booking"), text), 1)
}
