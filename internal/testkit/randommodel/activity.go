package randommodel

import (
	"fmt"

	"github.com/belay-bpmn/belay/bpmn"
)

func isScope(n *node) bool {
	return n.tag == "process" || n.tag == "subProcess" || n.tag == "transaction" || n.tag == "adHocSubProcess"
}

func (g *generator) activity(s *scope) *node {
	tag := g.shape.pick("serviceTask", "serviceTask", "serviceTask", "sendTask", "userTask", "userTask", "scriptTask",
		"businessRuleTask", "receiveTask", "callActivity", "subProcess", "subProcess", "subProcess", "transaction", "adHocSubProcess")
	if s.tag == "adHocSubProcess" && len(s.nodes) == 0 {
		tag = "serviceTask"
	}
	return g.activityOf(s, tag)
}

func (g *generator) activityOf(s *scope, tag string) *node {
	n := g.add(s, tag)
	switch tag {
	case "serviceTask", "sendTask":
		n.extensions = g.job()
	case "userTask":
		g.userTask(n)
	case "scriptTask":
		n.extensions = `<zeebe:script resultVariable="result"` + attribute("expression", g.fragile("count(items)")) + "/>"
	case "businessRuleTask":
		n.extensions = `<zeebe:calledDecision decisionId="decision" resultVariable="result"/>`
	case "receiveTask":
		n.attributes = attribute("messageRef", g.message(n))
	case "callActivity":
		n.extensions = "<zeebe:calledElement" + attribute("processId", g.detail.pick(g.callee, g.callee, g.callee, g.callee, "missing")) + attribute("propagateAllChildVariables", g.detail.pick("true", "false")) + "/>"
	case "adHocSubProcess":
		g.adHoc(n, s.depth+1)
	case "subProcess", "transaction":
		g.fill(n, s.depth+1, nil)
	}
	events := []string{"start", "end"}
	if g.shape.oneIn(5) {
		g.multiInstance(n)
		events = append(events, "beforeAll")
	} else if g.shape.oneIn(10) {
		n.content += "<standardLoopCharacteristics" + attribute("testBefore", g.detail.pick("true", "false")) +
			g.detail.pick("", ` loopMaximum="2"`) + ">" + condition("loopCondition", "again = true") + "</standardLoopCharacteristics>"
	}
	g.addMappings(n, true)
	g.addListeners(n, events...)
	g.addPolicy(n)
	return n
}

// fragile is an expression that, now and then, fails while "ok" is false.
func (g *generator) fragile(feel string) string {
	if g.detail.oneIn(4) {
		return "=assert(" + feel + ", ok)"
	}
	return "=" + feel
}

func (g *generator) job() string {
	return "<zeebe:taskDefinition" + attribute("type", g.fragile(`"`+JobType+`"`)) + attribute("retries", g.detail.pick("1", "2")) + "/>"
}

func (g *generator) userTask(n *node) {
	if g.detail.oneIn(2) {
		n.extensions = "<zeebe:assignmentDefinition" + attribute("assignee", g.fragile(`"ann"`)) + "/>"
	}
	if !g.shape.oneIn(5) {
		n.extensions += "<zeebe:userTask/>" + g.listeners("taskListener", 4, "creating", "assigning", "updating", "completing", "canceling")
	}
}

func (g *generator) adHoc(n *node, depth int) {
	first := fmt.Sprint("serviceTask", g.ids+1)
	g.fill(n, depth, nil)
	settings := g.detail.pick("", ` outputCollection="results"`+attribute("outputElement", g.fragile("result")))
	if g.detail.oneIn(3) {
		n.extensions = g.job()
	} else {
		settings += g.detail.pick("", attribute("activeElementsCollection", g.fragile(`["`+first+`"]`)))
		n.attributes = attribute("cancelRemainingInstances", g.detail.pick("true", "false"))
		n.content += g.detail.pick("", "<completionCondition>"+g.fragile("again = false")+"</completionCondition>")
	}
	n.extensions += "<zeebe:adHoc" + settings + "/>"
}

func (g *generator) multiInstance(n *node) {
	settings := attribute("inputCollection", g.fragile(g.detail.pick("items", "items", "[1]", "[]")))
	if g.shape.oneIn(2) {
		settings += ` inputElement="item" outputCollection="results"` + attribute("outputElement", g.fragile("result"))
	}
	n.content += "<multiInstanceLoopCharacteristics" + attribute("isSequential", g.shape.pick("true", "false")) +
		"><extensionElements><zeebe:loopCharacteristics" + settings + "/></extensionElements>" +
		g.detail.pick("", "", "<completionCondition>"+g.fragile("a")+"</completionCondition>") + "</multiInstanceLoopCharacteristics>"
}

func (g *generator) addMappings(n *node, withInput bool) {
	mappings := ""
	if withInput && g.detail.oneIn(4) {
		mappings = "<zeebe:input" + attribute("source", g.fragile("a")) + attribute("target", g.detail.pick("local", "b", "c")) + "/>"
	}
	if g.detail.oneIn(4) {
		mappings += "<zeebe:output" + attribute("source", g.fragile("true")) + attribute("target", g.detail.pick("result", "deep.field", "a", "c")) + "/>"
	}
	if mappings != "" {
		n.extensions += "<zeebe:ioMapping>" + mappings + "</zeebe:ioMapping>"
	}
}

func (g *generator) addListeners(n *node, events ...string) {
	n.extensions += g.listeners("executionListener", 12, events...)
}

func (g *generator) listeners(tag string, rarity int, events ...string) string {
	list := ""
	for _, event := range events {
		if g.detail.oneIn(rarity) {
			list += "<zeebe:" + tag + attribute("eventType", event) + attribute("type", g.fragile(`"`+JobType+`"`)) + "/>"
		}
	}
	if list == "" {
		return ""
	}
	return "<zeebe:" + tag + "s>" + list + "</zeebe:" + tag + "s>"
}

func property(name, value string) string {
	return "<zeebe:property" + attribute("name", "belay."+name) + attribute("value", value) + "/>"
}

func (g *generator) addPolicy(n *node) {
	if g.plain || g.detail.oneIn(2) {
		return
	}
	// An expression may name an action that could never apply, which a literal may not.
	action := func() string { return `="` + string(bpmn.Actions[g.detail.IntN(len(bpmn.Actions))]) + `"` }
	choices := [][2]string{
		{"onFailure." + string(bpmn.FailureKinds[g.detail.IntN(len(bpmn.FailureKinds))]), action()},
		{"deadline", g.fragile(`"PT5M"`)}, {"handler", "leaf"}, {"undoIfUnknown", g.detail.pick("true", "false")},
	}
	if n.tag != "process" {
		choices = append(choices, [][2]string{{"require", "=ok"}, {"ensure", "=ok"}, {"fallback", g.fragile("{result: 0}")}}...)
	}
	if isScope(n) || n.tag == "serviceTask" {
		choices = append(choices, [][2]string{{"timeout", "PT30S"}, {"retry.delay", g.fragile(`"PT10S"`)}}...)
	}
	if isScope(n) || n.tag == "serviceTask" || n.tag == "userTask" {
		choices = append(choices, [][2]string{{"pickup", "PT2M"}, {"reallocateTo", "bob"}}...)
	}
	list := property("onFailure", action())
	for _, choice := range choices {
		if g.detail.oneIn(3) {
			list += property(choice[0], choice[1])
		}
	}
	n.extensions += "<zeebe:properties>" + list + "</zeebe:properties>"
}
