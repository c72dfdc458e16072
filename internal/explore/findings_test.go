package explore_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/internal/explore"
)

// planted copies an example, and replaces patterns in its files.
func planted(t *testing.T, example string, edits ...string) string {
	folder, found := t.TempDir(), map[string]bool{}
	for _, path := range must(filepath.Glob(examples + example + "/*"))(t) {
		content := string(must(os.ReadFile(path))(t))
		for i := 0; i < len(edits); i += 2 {
			pattern := regexp.MustCompile("(?s)" + edits[i])
			found[edits[i]] = found[edits[i]] || pattern.MatchString(content)
			content = pattern.ReplaceAllString(content, edits[i+1])
		}
		writeFile(t, filepath.Join(folder, filepath.Base(path)), content)
	}
	for pattern, isFound := range found {
		if !isFound {
			t.Fatalf("%s has no %s", example, pattern)
		}
	}
	return filepath.Join(folder, example+".bpmn")
}

// condition gives a default flow a condition instead.
func condition(flow, feel string) []string {
	return []string{` default="` + flow + `"`, "", `(<bpmn:sequenceFlow id="` + flow + `"[^>]*)/>`,
		"${1}><bpmn:conditionExpression>=" + feel + "</bpmn:conditionExpression></bpmn:sequenceFlow>"}
}

func TestPlantedFaultsAreFound(t *testing.T) {
	for name, test := range map[string]struct {
		example string
		edits   []string
		want    string
		// moves is the length of the shortest scenario, without its expectation.
		moves int
	}{
		"a choice before a parallel join": {"loan-approval", []string{`exclusiveGateway( id="granted".*?)exclusiveGateway`, "parallelGateway${1}parallelGateway"}, "dead-join at granted", 1},
		"an exclusive merge of parallel branches": {"order-fulfilment", []string{`parallelGateway( id="join".*?)parallelGateway`, "exclusiveGateway${1}exclusiveGateway"},
			"runs-twice at confirm-order", 5},
		"a gap between numbers":         {"claim-handling", condition("outcome_accepted", "amount &lt; 10000"), "no-way-out at outcome", 3},
		"a result of a decision":        {"loan-approval", condition("which-risk_review-loan", `risk = "unknown"`), "no-way-out at which-risk", 1},
		"a gap in a decision":           {"loan-approval", []string{`<text>-</text>(\s*</inputEntry>\s*<inputEntry[^>]*>\s*<text>-<)`, "<text>0</text>$1", `risk = "low"`, `risk &lt; "m"`}, "no-way-out at which-risk", 1},
		"a catcher for another code":    {"claim-handling", []string{`(fraud-reported-definition" errorRef=")error-fraud`, "${1}error-policy-lapsed"}, "uncaught-error at fraud-suspected", 3},
		"a throw that undoes only part": {"trip-booking", []string{`id="undo-reservations-definition"`, `$0 activityRef="reserve-car"`}, "not-undone at reserve-flight, not-undone at reserve-hotel", 6},
		"a reservation without a handler": {"trip-booking", []string{`<bpmn:boundaryEvent id="reserve-hotel-compensation".*?</bpmn:serviceTask>`, "",
			`<bpmn:association id="reserve-hotel[^>]*>`, ""}, "not-undone at reserve-hotel", 7},
		"a condition that cannot hold": {"invoice-reminders", []string{`(id="chargeback-period".*?)<bpmn:timerEventDefinition.*?</bpmn:timerEventDefinition>`,
			"${1}<bpmn:conditionalEventDefinition><bpmn:condition>=days &gt; 2 and days &lt; 1</bpmn:condition></bpmn:conditionalEventDefinition>"}, "endless-wait at chargeback-period", 4},
	} {
		t.Run(name, func(t *testing.T) {
			report := run(t, explore.Options{}, planted(t, test.example, test.edits...))
			if got := findings(report); got != test.want || !report.Complete {
				t.Fatalf("expected %s, found %q; complete: %t", test.want, got, report.Complete)
			}
			if steps := report.Findings[0].Steps(); strings.Count(steps, "  - ")-1 != test.moves {
				t.Errorf("expected %d moves in\n%s", test.moves, steps)
			}
			replay(t, report, false)
		})
	}
}

const (
	fork     = `<parallelGateway id="fork"/> start -> fork; `
	join     = `<parallelGateway id="join"/> join -> end; `
	choice   = `<exclusiveGateway id="choice"/> `
	everyDay = `<timerEventDefinition><timeCycle>R/P1D</timeCycle></timerEventDefinition>`
	// throwsCode follows the step a with an event that throws the variable code.
	throwsCode = `<endEvent id="thrown"><errorEventDefinition errorRef="V"/></endEvent> <exclusiveGateway id="choice" default="choice_end"/>
		start -> a; a -> choice; choice -> end; choice -> thrown if failed`
	signalS = `<signalEventDefinition signalRef="S"/>`
)

func TestWhatIsAFindingAndWhatIsNot(t *testing.T) {
	for name, test := range map[string]struct{ body, want string }{
		"an error leaves a branch before its join": {fork + join + `[a] [b] fork -> a; fork -> b; a -> join; b -> join;
			<boundaryEvent id="failed" attachedToRef="b"><errorEventDefinition errorRef="E"/></boundaryEvent> failed -> end`, "dead-join at join"},
		"a signal that is thrown too early": {fork + join + `[a] <intermediateThrowEvent id="throw">` + signalS + `</intermediateThrowEvent> [b]
			<intermediateCatchEvent id="catch">` + signalS + `</intermediateCatchEvent> fork -> a; a -> throw; throw -> join; fork -> b; b -> catch; catch -> join`, "endless-wait at catch"},
		"branches merge in a loop": {`<parallelGateway id="fork"/> [first] [a] [b] [c] <exclusiveGateway id="choice" default="choice_end"/> start -> first; first -> fork;
			fork -> a; fork -> b; a -> c; b -> c; c -> choice; choice -> end; choice -> first if again`, "runs-twice at c"},
		"a connector's error": {`<serviceTask id="a"><extensionElements><zeebe:taskDefinition type="a"/><zeebe:taskHeaders>
			<zeebe:header key="errorExpression" value='=bpmnError("GONE", "gone")'/></zeebe:taskHeaders></extensionElements></serviceTask> start -> a; a -> end`, "uncaught-error at a"},
		"a code that the diagram computes": {`<scriptTask id="a"><extensionElements><zeebe:script expression='="GONE"' resultVariable="code"/></extensionElements></scriptTask>` + throwsCode,
			"uncaught-error at thrown"},
		"one named value": {choice + `start -> choice; choice -> end if kind = "a"`, "no-way-out at choice"},

		"a list of named values":          {choice + `[a] start -> choice; choice -> end if kind = "a"; choice -> a if kind = "b"; a -> end`, ""},
		"branches that only end together": {fork + `[a] [b] fork -> a; fork -> b; a -> end; b -> end`, ""},
		"a reminder that shares a step": {`[wait] [mail] start -> wait; wait -> mail; mail -> end;
			<boundaryEvent id="daily" attachedToRef="wait" cancelActivity="false">` + everyDay + `</boundaryEvent> daily -> mail`, ""},
		"a handler's own job": {`[a] start -> a; a -> end; <subProcess id="handler" triggeredByEvent="true">
			<startEvent id="caught"><errorEventDefinition errorRef="E"/></startEvent> [tidy] caught -> tidy </subProcess>`, ""},
		"two gateways that agree": {`<exclusiveGateway id="one" default="one_c"/> <exclusiveGateway id="two" default="two_end"/> <parallelGateway id="fork"/>` + join +
			`[a] [c] start -> one; one -> c; one -> fork if big; fork -> a; a -> join; fork -> c; c -> two; two -> end; two -> join if big`, ""},
		"a retry with a count": {`<scriptTask id="count"><extensionElements><zeebe:script expression="=if n = null then 1 else n + 1" resultVariable="n"/></extensionElements></scriptTask>
			<exclusiveGateway id="choice" default="choice_end"/> [try] start -> try; try -> count; count -> choice; choice -> end; choice -> try if n < 5 and not(ok)`, ""},
		"a variable that steps use in turn": {`[a] [b] [c] <exclusiveGateway id="one" default="one_end"/> <exclusiveGateway id="two" default="two_end"/>
			start -> a; a -> one; one -> end; one -> b if status = "new"; b -> two; two -> end; two -> c if status = "paid"; c -> end`, ""},
		"an ad-hoc subprocess": {`<adHocSubProcess id="any"> [a] [b] <completionCondition>=done</completionCondition></adHocSubProcess> start -> any; any -> end`, ""},
		"a condition and a message": {`<intermediateCatchEvent id="ready"><conditionalEventDefinition><condition>=stock.count > 9</condition></conditionalEventDefinition></intermediateCatchEvent>
			<receiveTask id="paid" messageRef="M"/> start -> ready; ready -> paid; paid -> end`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			report := run(t, explore.Options{}, diagram(t, test.body))
			if p := report.Processes[0]; findings(report) != test.want || !p.Complete || len(p.Unreached) > 0 {
				t.Errorf("expected %q, found %q; bounds %v, unreached %v", test.want, findings(report), p.Bounds, p.Unreached)
			}
			replay(t, report, true)
		})
	}
}

func TestACodeFromOutsideIsANoteAndNoFinding(t *testing.T) {
	report := run(t, explore.Options{}, diagram(t, `[a] <boundaryEvent id="failed" attachedToRef="a"><errorEventDefinition errorRef="E"/></boundaryEvent> failed -> end;`+throwsCode))
	if notes := strings.Join(report.Processes[0].Notes, "\n"); findings(report) != "" || !strings.Contains(notes, `"thrown" throws an error whose code comes from outside`) {
		t.Errorf("found %q, with the notes %q", findings(report), notes)
	}
}

func TestAConnectorsErrorIsJudgedWithTheCaller(t *testing.T) {
	called := diagram(t, `<serviceTask id="a"><extensionElements><zeebe:taskDefinition type="a"/><zeebe:taskHeaders>
		<zeebe:header key="errorExpression" value='=bpmnError("E", "gone")'/></zeebe:taskHeaders></extensionElements></serviceTask> start -> a; a -> end`)
	const call = `<callActivity id="call"><extensionElements><zeebe:calledElement processId="p"/></extensionElements></callActivity> start -> call; call -> end; `
	for body, want := range map[string]string{
		call: "uncaught-error at a",
		call + `<boundaryEvent id="failed" attachedToRef="call"><errorEventDefinition errorRef="E"/></boundaryEvent> failed -> end`: "",
	} {
		caller := diagram(t, body)
		writeFile(t, caller, strings.Replace(string(must(os.ReadFile(caller))(t)), `<process id="p"`, `<process id="caller"`, 1))
		if got := findings(run(t, explore.Options{}, called, caller)); got != want {
			t.Errorf("expected %q, found %q", want, got)
		}
	}
}
