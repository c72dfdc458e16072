package bpmn_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/boundary"
	"github.com/belay-bpmn/belay/bpmn"
	"github.com/belay-bpmn/belay/expressions"
)

const definitions = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:z="http://camunda.org/schema/zeebe/1.0">`

// catalogue holds what the tests' events refer to.
const catalogue = `
<message id="paid" name="paid">{<z:subscription correlationKey="=order"/>}</message>
<message id="keyless" name="keyless"/>
<message id="staticKey" name="static">{<z:subscription correlationKey="order"/>}</message>
<message id="nameless">{<z:subscription correlationKey="=order"/>}</message>
<signal id="stop" name="stop"/><signal id="unnamed"/>
<error id="late" errorCode="LATE"/><error id="codeless" errorCode=""/><error id="computed" errorCode="=code"/>
<escalation id="help" escalationCode="HELP"/>`

// Pieces of diagrams.
const (
	job        = `{<z:taskDefinition type="work"/>}`
	message    = `<messageEventDefinition messageRef="paid"/>`
	signal     = `<signalEventDefinition signalRef="stop"/>`
	late       = `<errorEventDefinition errorRef="late"/>`
	anyError   = `<errorEventDefinition/>`
	escalation = `<escalationEventDefinition escalationRef="help"/>`
	compensate = `<compensateEventDefinition/>`
	cancel     = `<cancelEventDefinition/>`
	hour       = `<timerEventDefinition><timeDuration>PT1H</timeDuration></timerEventDefinition>`
	hourly     = `<timerEventDefinition><timeCycle>R/PT1H</timeCycle></timerEventDefinition>`
	inside     = `<startEvent id="s2"/><endEvent id="e2"/> s2->e2 `
)

var arrow = regexp.MustCompile(`(\w+)->(\w+)(?:\[([^\]]*)\])?`)

// file wraps the body of the process "p". In it, a->b is the flow a_b, a->b[x]
// is one with a condition, and braces enclose extension elements.
func file(body string) []byte {
	text := definitions + "\n" + `<process id="p" isExecutable="true">` + body + `</process>` + catalogue + `</definitions>`
	text = arrow.ReplaceAllString(text, `<sequenceFlow id="${1}_$2" sourceRef="$1" targetRef="$2"><conditionExpression>$3</conditionExpression></sequenceFlow>`)
	return []byte(strings.NewReplacer("{", "<extensionElements>", "}", "</extensionElements>").Replace(text))
}

// around puts the element "a", and whatever comes with it, between a start and an end.
func around(elements string) string {
	return `<startEvent id="s"/><endEvent id="e"/> s->a a->e ` + elements
}

func element(tag, id, attributes, content string) string {
	return fmt.Sprintf(`<%s id="%s" %s>%s</%s>`, tag, id, attributes, content, tag)
}

// a is the element "a" between a start and an end.
func a(tag, content string) string { return around(element(tag, "a", "", content)) }

// on is a boundary event of "a" that leads to the end.
func on(id, attributes, definition string) string {
	return element("boundaryEvent", id, `attachedToRef="a" `+attributes, definition) + id + "->e "
}

// undoneBy is a compensation boundary event of "a".
func undoneBy(handler string) string {
	return element("boundaryEvent", "for_"+handler, `attachedToRef="a"`, compensate) +
		fmt.Sprintf(`<association sourceRef="for_%s" targetRef="%s"/>`, handler, handler)
}

// when is an event subprocess whose start event is id+"s".
func when(id, attributes, definition string) string {
	return element("subProcess", id, `triggeredByEvent="true"`,
		element("startEvent", id+"s", attributes, definition)+element("endEvent", id+"e", "", "")+id+"s->"+id+"e")
}

// properties writes each name=value as a zeebe:property.
func properties(pairs ...string) string {
	var list strings.Builder
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		fmt.Fprintf(&list, `<z:property name="%s" value="%s"/>`, name, value)
	}
	return `{<z:properties>` + list.String() + `</z:properties>}`
}

func read(body string) (*bpmn.File, bpmn.Problems) {
	return bpmn.Read("order.bpmn", file(body), boundary.Check)
}

// mustRead returns a process that has no problem at all.
func mustRead(t *testing.T, body string) *bpmn.Process {
	t.Helper()
	f, problems := read(body)
	if len(problems) > 0 {
		t.Fatalf("unexpected problems:\n%s", problems)
	}
	return f.Processes[0]
}

// show spells an expression as a diagram would.
func show(e *expressions.Expression) string {
	if e == nil {
		return "unset"
	}
	if text, static := e.Literal(); static {
		return text
	}
	return "=" + e.Source()
}

// expect compares got, printed with a space between its members, to want.
func expect(t *testing.T, want string, got ...any) {
	t.Helper()
	for i, v := range got {
		switch v := v.(type) {
		case *expressions.Expression:
			got[i] = show(v)
		case *bpmn.Node:
			got[i] = "none"
			if v != nil {
				got[i] = v.ID
			}
		}
	}
	if text := strings.TrimSuffix(fmt.Sprintln(got...), "\n"); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}
