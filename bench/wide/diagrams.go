package main

import (
	"fmt"
	"html"
	"strings"

	"github.com/belay-bpmn/belay/engine"
)

// mainProcess is the id of the process that a case starts.
const mainProcess = "main"

// node is the XML of an element, and its id.
type node struct{ id, xml string }

func element(tag, id, content string) node {
	return node{id, fmt.Sprintf(`<%s id=%q>%s</%[1]s>`, tag, id, content)}
}

func extension(format string, args ...any) string {
	return "<extensionElements>" + fmt.Sprintf(format, args...) + "</extensionElements>"
}

func task(id, jobType string, more ...string) node {
	return element("serviceTask", id, extension(`<zeebe:taskDefinition type=%q/>`, jobType)+strings.Join(more, ""))
}

func script(variable, expression string, more ...string) node {
	return element("scriptTask", variable,
		extension(`<zeebe:script expression="=%s" resultVariable=%q/>`, html.EscapeString(expression), variable)+strings.Join(more, ""))
}

func catch(definition string) node { return element("intermediateCatchEvent", "wait", definition) }

// forEachItem makes an activity multi-instance: for each item of items, it collects result in results.
func forEachItem(sequential bool) string {
	return fmt.Sprintf(`<multiInstanceLoopCharacteristics isSequential="%t">%s</multiInstanceLoopCharacteristics>`, sequential,
		extension(`<zeebe:loopCharacteristics inputCollection="=items" inputElement="item" outputCollection="results" outputElement="=result"/>`))
}

func flow(from, to, condition string) string {
	if condition != "" {
		condition = "<conditionExpression>=" + html.EscapeString(condition) + "</conditionExpression>"
	}
	return fmt.Sprintf(`<sequenceFlow id="%s-%s" sourceRef=%[1]q targetRef=%[2]q>%s</sequenceFlow>`, from, to, condition)
}

// line joins nodes by flows.
func line(nodes ...node) string {
	var xml strings.Builder
	for i, n := range nodes {
		if xml.WriteString(n.xml); i > 0 {
			xml.WriteString(flow(nodes[i-1].id, n.id, ""))
		}
	}
	return xml.String()
}

var begin, end = element("startEvent", "begin", ""), element("endEvent", "end", "")

// diagram is the main process. It may use the message "message", correlated by key, and the signal "signal".
func diagram(parts ...string) engine.Resource {
	return engine.Resource{Name: "main.bpmn", Content: fmt.Appendf(nil,
		`<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0" id="wide" targetNamespace="urn:wide">
		<message id="message" name="message">%s</message><signal id="signal" name="signal"/>
		<process id=%q isExecutable="true">%s</process></definitions>`,
		extension(`<zeebe:subscription correlationKey="=key"/>`), mainProcess, strings.Join(parts, ""))}
}

// steps is a diagram whose nodes follow each other.
func steps(nodes ...node) engine.Resource {
	return diagram(line(append(append([]node{begin}, nodes...), end)...))
}

// items is the variables that hold the numbers from 1 to n.
func items(n int) string {
	list := []byte("1")
	for i := 2; i <= n; i++ {
		list = fmt.Append(append(list, ','), i)
	}
	return `{"items":[` + string(list) + `]}`
}
