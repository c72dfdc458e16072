package neighbours

import (
	"encoding/base64"
	"fmt"
	"html"
	"math/rand/v2"
	"strings"

	"github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

type step = enginetest.Step

var (
	process = enginetest.Process
	task    = enginetest.Task
	timer   = enginetest.Timer
	signal  = enginetest.Signal
	message = enginetest.Message
)

func element(tag, id, inside string) step {
	return step{ID: id, XML: fmt.Sprintf(`<%s id=%q>%s</%s>`, tag, id, inside, tag)}
}

func extensions(inside string) string { return "<extensionElements>" + inside + "</extensionElements>" }

// input is an input mapping, as an extension.
func input(target, expression string) string { return inputs(1, target, expression) }

// inputs repeats an input mapping. All of them are one step, which cannot be sliced.
func inputs(n int, target, expression string) string {
	one := fmt.Sprintf(`<zeebe:input source="=%s" target=%q/>`, html.EscapeString(expression), target)
	return "<zeebe:ioMapping>" + strings.Repeat(one, n) + "</zeebe:ioMapping>"
}

// script sets a variable. more is XML for its extension elements.
func script(id, variable, expression string, more ...string) step {
	return element("scriptTask", id, extensions(fmt.Sprintf(`<zeebe:script expression="=%s" resultVariable=%q/>`, html.EscapeString(expression), variable)+strings.Join(more, "")))
}

func userTask(id, more string) step {
	return element("userTask", id, extensions("<zeebe:userTask/>"+more))
}

// call passes on all variables, or none.
func call(id, called string, passes bool) step {
	return element("callActivity", id, extensions(fmt.Sprintf(`<zeebe:calledElement processId=%q propagateAllParentVariables="%t" propagateAllChildVariables="false"/>`, called, passes)))
}

// throw sends a signal. more is XML for its extension elements.
func throw(id, name string, more ...string) step {
	s := element("intermediateThrowEvent", id, extensions(strings.Join(more, ""))+fmt.Sprintf(`<signalEventDefinition signalRef="%s-signal"/>`, id))
	s.Root = fmt.Sprintf(`<signal id="%s-signal" name=%q/>`, id, name)
	return s
}

// each makes a step parallel over the numbers from 1 to the variable n. It collects the variable result in results.
func each(s step) step {
	end := strings.LastIndex(s.XML, "</")
	s.XML = s.XML[:end] + "<multiInstanceLoopCharacteristics>" +
		extensions(`<zeebe:loopCharacteristics inputCollection="=for i in 1..n return i" inputElement="item" outputCollection="results" outputElement="=result"/>`) +
		"</multiInstanceLoopCharacteristics>" + s.XML[end:]
	return s
}

// backTo goes back to an earlier step while a condition holds.
func backTo(target, condition string) []step {
	return []step{{ID: "again", XML: `<exclusiveGateway id="again" default="again-out"/>`, Beside: fmt.Sprintf(
		`<sequenceFlow id="back" sourceRef="again" targetRef=%q><conditionExpression>=%s</conditionExpression></sequenceFlow>`, target, html.EscapeString(condition)),
	}, element("task", "out", "")}
}

// while repeats steps while a condition holds.
func while(condition string, steps ...step) []step {
	return append(steps, backTo(steps[0].ID, condition)...)
}

// tasks is a row of tasks whose jobs have the type work.
func tasks(n int) []step {
	steps := make([]step, n)
	for i := range steps {
		steps[i] = element("serviceTask", fmt.Sprint("task", i), extensions(`<zeebe:taskDefinition type="work"/>`+input("a", fmt.Sprintf("x + %d", i))))
	}
	return steps
}

// list is JSON with n items, each made by a format from its index.
func list(n int, format string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return "[" + strings.Join(items, ",") + "]"
}

// repeated is a JSON list of one item, n times.
func repeated(n int, item string) string { return "[" + strings.Repeat(item+",", n-1) + item + "]" }

// text is a JSON string of so many kilobytes.
func text(kilobytes int) string { return `"` + strings.Repeat("a", kilobytes*1000) + `"` }

// noise is text that PostgreSQL cannot store in less room.
func noise(kilobytes int) string {
	random := make([]byte, kilobytes*750)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random) // which never fails
	return `"` + base64.StdEncoding.EncodeToString(random) + `"`
}

// sized gives the variable n, for each.
func sized(n int) string { return fmt.Sprintf(`{"n":%d}`, n) }
