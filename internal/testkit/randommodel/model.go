// Package randommodel draws valid, nested BPMN diagrams from a seed, for
// property tests.
//
// The diagrams read the variables of StartVariables. Their loops end once
// "again" is false, their conditional events wait for "c" to be true, and some
// of their expressions fail while "ok" is false. Every job has the type JobType.
package randommodel

import (
	"fmt"
	"html"
	"math/rand/v2"
	"strings"
)

// Names that a test needs to run the diagrams.
const (
	ProcessID      = "main"
	JobType        = "work"
	StartVariables = `{"a":true,"b":false,"c":false,"again":true,"ok":true,"key":"k","items":[1,2]}`
)

// XML is a file with the process ProcessID and two processes for it to call.
// The versions of one seed share their elements' ids and flows, but differ in
// events, mappings, listeners and policies, so they serve to test migration.
func XML(seed, version uint64) []byte {
	g := &generator{shape: dice{rand.New(rand.NewPCG(seed, 0))}, detail: dice{rand.New(rand.NewPCG(seed, version+1))}}
	g.saga, g.plain = g.shape.oneIn(3), g.shape.oneIn(4)
	processes := g.process(ProcessID, "child", 4+g.shape.IntN(14)) + g.process("child", "leaf", 3) + g.process("leaf", "missing", 1)
	return []byte(`<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0" id="random">
<error id="E1" errorCode="E1"/><error id="E2" errorCode="belay:abort"/><escalation id="X1" escalationCode="X1"/><signal id="S" name="S"/>
` + g.declarations.String() + processes + "</definitions>\n")
}

type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) pick(choices ...string) string { return choices[d.IntN(len(choices))] }

type generator struct {
	// shape decides what all versions share, and detail the rest.
	shape, detail dice
	// A saga is rich in compensation. A plain diagram has no policies.
	saga, plain  bool
	ids          int
	budget       int
	callee       string
	declarations strings.Builder
}

// node is an XML element under construction.
type node struct {
	tag, id, attributes, extensions, content string
	// catches holds the errors and escalations that its boundary events have taken.
	catches map[string]bool
}

func (n *node) String() string {
	extensions := n.extensions
	if extensions != "" {
		extensions = "<extensionElements>" + extensions + "</extensionElements>"
	}
	return fmt.Sprintf("<%s id=%q%s>%s%s</%s>\n", n.tag, n.id, n.attributes, extensions, n.content, n.tag)
}

func attribute(name, value string) string { return " " + name + `="` + html.EscapeString(value) + `"` }

// scope collects what is directly inside a process or subprocess.
type scope struct {
	tag   string
	depth int
	nodes []*node
	// undoable holds the ids that an activityRef may name.
	undoable []string
}

func (s *scope) String() string {
	var text strings.Builder
	for _, n := range s.nodes {
		text.WriteString(n.String())
	}
	return "\n" + text.String()
}

func (g *generator) add(s *scope, tag string) *node {
	g.ids++
	n := &node{tag: tag, id: fmt.Sprint(tag, g.ids), catches: map[string]bool{}}
	s.nodes = append(s.nodes, n)
	return n
}

func (g *generator) connect(s *scope, from, to *node) *node {
	flow := g.add(s, "sequenceFlow")
	flow.attributes = attribute("sourceRef", from.id) + attribute("targetRef", to.id)
	return flow
}

func (g *generator) process(id, callee string, budget int) string {
	g.callee, g.budget = callee, budget
	process := &node{tag: "process", id: id, attributes: ` isExecutable="true"`}
	g.fill(process, 0, nil)
	g.addListeners(process, "start", "end", "cancel")
	g.addPolicy(process)
	return process.String()
}

// fill gives a scope its content. trigger, if set, makes the start event that of an event subprocess.
func (g *generator) fill(n *node, depth int, trigger func(start *node)) {
	s := &scope{tag: n.tag, depth: depth}
	if n.tag == "adHocSubProcess" {
		g.activity(s)
		for range g.shape.IntN(3) {
			g.block(s)
		}
	} else {
		start := g.add(s, "startEvent")
		if trigger != nil {
			trigger(start)
		}
		g.addListeners(start, "end")
		g.end(s, g.extend(s, start, 1+g.shape.IntN(max(4-depth, 2))))
	}
	for taken := map[string]bool{}; g.budget > 0 && g.shape.oneIn(4); {
		g.eventSubprocess(s, func(start *node) { g.catcher(start, "isInterrupting", true, taken) })
	}
	if n.tag != "process" && trigger == nil && g.shape.oneIn(8) {
		n.catches["compensation"] = true
		g.eventSubprocess(s, func(start *node) { start.content = "<compensateEventDefinition/>" })
	}
	n.content += s.String()
}

func (g *generator) eventSubprocess(s *scope, trigger func(start *node)) {
	g.budget--
	subprocess := g.add(s, "subProcess")
	subprocess.attributes = ` triggeredByEvent="true"`
	g.fill(subprocess, s.depth+1, trigger)
}
