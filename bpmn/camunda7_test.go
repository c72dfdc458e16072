package bpmn_test

import (
	"html"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/bpmn"
)

const (
	camunda7 = ` xmlns:c="http://camunda.org/schema/1.0/bpmn" `
	platform = ` xmlns:m="http://camunda.org/schema/modeler/1.0" m:executionPlatform=`
)

// readWithRoot reads a file without the catalogue. In it, « and » are braces.
func readWithRoot(root, body, after string) (*bpmn.File, bpmn.Problems) {
	text, _, _ := strings.Cut(string(file(body)), "<message ")
	text = strings.Replace(text, ">", root+">", 1) + after + "</definitions>"
	return bpmn.Read("f", []byte(strings.NewReplacer("«", "{", "»", "}").Replace(text)))
}

func TestCamunda7(t *testing.T) {
	const refused = " of Camunda 7, which Belay would ignore; "
	for _, c := range []struct{ root, task, want string }{
		{camunda7, `<serviceTask id="a" c:class="Pay"/>`, "error: is a Camunda 7 diagram"},
		{` xmlns:c="http://activiti.org/bpmn" `, `<userTask id="a" c:formKey="f"/>`, "error: user task (a): has the setting camunda:formKey"},
		{platform + `"Camunda Platform"`, `<serviceTask id="a"/>`, "error: is a Camunda 7 diagram"},
		{camunda7, `<serviceTask id="a" c:type="external" c:topic="pay"/>`, "camunda:topic" + refused + `set the job type "pay"`},
		{camunda7, `<userTask id="a" c:assignee="ann"/>`, "error: user task (a): has the setting camunda:assignee" + refused + `set assignee to "ann"`},
		{camunda7, `<userTask id="a" c:assignee="$«order.owner»"/>`, "set assignee to `= order.owner`"},
		{camunda7, `<task id="a">{<c:executionListener event="end" class="Audit"/>}</task>`, "error: task (a): has the setting camunda:executionListener"},
		{camunda7, `<task id="a">{<c:inputOutput><c:outputParameter name="x">1</c:outputParameter></c:inputOutput>}</task>`, "camunda:inputOutput" + refused},
		{camunda7, `<task id="a">{<c:properties><c:property name="belay.timeout" value="PT1S"/></c:properties>}</task>`, "make it a zeebe:property"},
		{camunda7, `<task id="a" c:novel="1"/>`, "camunda:novel" + refused},
		{camunda7, `<task id="a" c:asyncBefore="true" c:assignee="">{<c:inputOutput/><c:properties><c:property name="x"/></c:properties>}</task>`, "f:1: warning: is a Camunda 7 diagram"},
		{camunda7 + platform + `"Camunda Cloud"`, `<task id="a" c:assignee="ann"/>`, "warning: task (a): has the setting camunda:assignee of Camunda 7, which has no effect"},
		{camunda7 + platform + `"Camunda Cloud"`, `<task id="a" c:asyncBefore="true"/>`, ""},
		{camunda7 + `c:diagramRelationId="1"`, `<task id="a"/>`, ""},
	} {
		_, problems := readWithRoot(c.root, around(c.task), "")
		if got := problems.String(); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: want %q, got %s", c.task, c.want, got)
		}
	}
}

func TestCamunda7NameThatIsComputed(t *testing.T) {
	_, problems := readWithRoot(platform+`"Camunda Platform"`, a("intermediateThrowEvent", signal), `<signal id="stop" name="$«topic»"/>`)
	if got := problems.Errors().String(); !strings.Contains(got, "write it in FEEL, as `= topic`") {
		t.Errorf("got %s", got)
	}
}

// A stored diagram is read again whatever its problems, and must then be whole.
func TestRefusedCamunda7SettingsLeaveTheGraphWhole(t *testing.T) {
	_, plain := readWithRoot("", around(`<userTask id="a"/>`), "")
	f, problems := readWithRoot(camunda7, around(`<userTask id="a" c:assignee="ann">{<c:taskListener event="create" class="Mail"/>}</userTask>`), "")
	if plain.HasErrors() || len(problems.Errors()) != 3 {
		t.Fatalf("got %s and %s", plain, problems)
	}
	for _, n := range f.Processes[0].Nodes {
		if n.ID == "a" && len(n.Incoming) == 1 && len(n.Outgoing) == 1 {
			return
		}
	}
	t.Error("the task is not in the graph")
}

func TestCamunda7ConditionsAreTranslated(t *testing.T) {
	const general = "write it as a FEEL expression that starts with ="
	for juel, want := range map[string]string{
		`$«a && !b»`:                        "`= a and not(b)`",
		`#« !(n gt 1.5 || o.kind == 'x') »`: "`= not(n > 1.5 or o.kind = \"x\")`",
		`$«not ok and n != -1»`:             "`= not(ok) and n != -1`",
		`$«s == 'a && b'»`:                  "`= s = \"a && b\"`",
		`$«bean.check(x)»`:                  general,
		`$«xs[0] == 1»`:                     general,
		`$«empty xs»`:                       general,
		`$«a ? b : c»`:                      general,
		`$«(a»`:                             general,
	} {
		flow := `<sequenceFlow id="f" sourceRef="a" targetRef="e"><conditionExpression>` + html.EscapeString(juel) + `</conditionExpression></sequenceFlow>`
		_, problems := readWithRoot("", `<startEvent id="s"/><exclusiveGateway id="a"/><endEvent id="e"/> s->a `+flow, "")
		if got := problems.Errors().String(); !strings.HasSuffix(got, want) {
			t.Errorf("%s: want %s, got %s", juel, want, got)
		}
	}
}
