package randommodel

import "fmt"

// wait adds a catch event or a receive task.
func (g *generator) wait(s *scope) *node {
	if g.shape.oneIn(4) {
		n := g.add(s, "receiveTask")
		n.attributes = attribute("messageRef", g.message(n))
		return n
	}
	n := g.add(s, "intermediateCatchEvent")
	n.content = g.trigger(n, g.shape.IntN(subscribedTriggers), true)
	g.addMappings(n, false)
	g.addListeners(n, "start", "end")
	return n
}

func (g *generator) message(n *node) string {
	fmt.Fprintf(&g.declarations, `<message id="m_%[1]s" name="m_%[1]s"><extensionElements><zeebe:subscription%s/></extensionElements></message>`+"\n",
		n.id, attribute("correlationKey", g.fragile("key")))
	return "m_" + n.id
}

const subscribedTriggers = 4

// trigger is the definition of a message, signal, conditional or timer event.
func (g *generator) trigger(n *node, which int, once bool) string {
	switch which {
	case 0:
		return "<messageEventDefinition" + attribute("messageRef", g.message(n)) + "/>"
	case 1:
		fmt.Fprintf(&g.declarations, `<signal id="s_%[1]s" name="s_%[1]s"/>`+"\n", n.id)
		return `<signalEventDefinition signalRef="s_` + n.id + `"/>`
	case 2:
		return "<conditionalEventDefinition>" + condition("condition", "c = true") + "</conditionalEventDefinition>"
	}
	timer := "<timeDuration>" + g.fragile(g.detail.pick(`"PT0S"`, `"PT1M"`, `"PT1H"`)) + "</timeDuration>"
	if !once && g.detail.oneIn(2) {
		timer = "<timeCycle>" + g.fragile(`"R3/PT1M"`) + "</timeCycle>"
	}
	return "<timerEventDefinition>" + timer + "</timerEventDefinition>"
}

// catcher defines a boundary event or the start of an event subprocess. taken
// holds the definitions of its siblings, which it may not repeat.
func (g *generator) catcher(n *node, flag string, escalates bool, taken map[string]bool) {
	interrupts := g.detail.oneIn(2)
	definition := g.detail.pick("<errorEventDefinition/>", `<errorEventDefinition errorRef="E1"/>`, `<errorEventDefinition errorRef="E2"/>`)
	isError := !escalates || !g.detail.oneIn(3)
	if !isError {
		definition = g.detail.pick("<escalationEventDefinition/>", `<escalationEventDefinition escalationRef="X1"/>`)
	}
	if taken[definition] || !g.detail.oneIn(3) {
		definition, isError = g.trigger(n, g.detail.IntN(subscribedTriggers), interrupts), false
	}
	taken[definition] = true
	n.attributes += attribute(flag, fmt.Sprint(interrupts || isError))
	n.content = definition
	g.addMappings(n, false)
}

// throw defines a throw or end event.
func (g *generator) throw(s *scope, n *node, kind string) {
	switch kind {
	case "message":
		n.content, n.extensions = "<messageEventDefinition/>", g.job()
	case "signal":
		n.content = `<signalEventDefinition signalRef="S"/>`
	case "error":
		n.content = `<errorEventDefinition errorRef="E1"/>`
	case "escalation":
		n.content = `<escalationEventDefinition escalationRef="X1"/>`
	case "terminate":
		n.content = "<terminateEventDefinition/>"
	case "compensation":
		g.throwCompensation(s, n)
	}
	g.addListeners(n, "start")
}

func (g *generator) throwCompensation(s *scope, n *node) {
	n.content = "<compensateEventDefinition/>"
	if len(s.undoable) > 0 && g.detail.oneIn(4) {
		n.content = "<compensateEventDefinition" + attribute("activityRef", g.detail.pick(s.undoable...)) + "/>"
	}
	if g.detail.oneIn(4) {
		n.extensions += "<zeebe:properties>" + property("compensation", "parallel") + "</zeebe:properties>"
	}
}

// addBoundaries returns the node from which the activity's path goes on.
func (g *generator) addBoundaries(s *scope, host *node) (exit *node) {
	exit = host
	if host.tag == "transaction" {
		event := g.boundary(s, host)
		event.content = "<cancelEventDefinition/>"
		g.end(s, g.extend(s, event, g.shape.IntN(2)))
	}
	for g.budget > 0 && g.shape.oneIn(3) {
		g.budget--
		event := g.boundary(s, host)
		g.catcher(event, "cancelActivity", isScope(host) || host.tag == "callActivity", host.catches)
		g.addListeners(event, "end")
		if last := g.extend(s, event, g.shape.IntN(2)); g.shape.oneIn(2) {
			g.end(s, last)
		} else {
			merge := g.add(s, g.shape.pick("exclusiveGateway", "inclusiveGateway"))
			g.connect(s, exit, merge)
			g.connect(s, last, merge)
			exit = merge
		}
	}
	if !host.catches["compensation"] && (g.saga || g.shape.oneIn(5)) {
		g.addHandler(s, host)
	}
	return exit
}

func (g *generator) boundary(s *scope, host *node) *node {
	event := g.add(s, "boundaryEvent")
	event.attributes = attribute("attachedToRef", host.id)
	return event
}

func (g *generator) addHandler(s *scope, host *node) {
	event := g.boundary(s, host)
	event.content = "<compensateEventDefinition/>"
	handler := g.activityOf(s, g.shape.pick("serviceTask", "serviceTask", "serviceTask", "task", "userTask", "callActivity", "subProcess"))
	handler.attributes += ` isForCompensation="true"`
	g.add(s, "association").attributes = attribute("sourceRef", event.id) + attribute("targetRef", handler.id)
	s.undoable = append(s.undoable, host.id)
}
