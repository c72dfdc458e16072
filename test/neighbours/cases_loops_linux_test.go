package neighbours

import "fmt"

var (
	fewHops  = []string{"--max-hops=2000"}
	fewBytes = []string{"--max-loop-bytes=4000000"}
)

// The first of these feed themselves. Those that follow only look as if they did.
var loopCases = []heavyCase{
	{name: "own-signal", title: "A process that throws its own start signal twice", lowered: fewHops, run: func(t *trial, _ int) {
		t.deploy(process("p", signal("start", "go"), throw("first", "go"), throw("second", "go")))
		t.post("/v2/signals/broadcast", `{"signalName":"go"}`)
		t.awaitRunaway("MaxHops")
		t.until(func() bool { return t.isStill("p") })
		t.noteStored()
	}},
	{name: "late-signal", title: "A process that throws its own start signal with 1 MB, after a timer that is due", lowered: fewBytes, run: func(t *trial, _ int) {
		t.deploy(process("p", signal("start", "go"), timer("pause", "PT0S"), throw("throw", "go", input("x", "x"))))
		t.post("/v2/signals/broadcast", `{"signalName":"go","variables":{"x":`+noise(1000)+`}}`)
		t.awaitRunaway("MaxLoopBytes")
	}},
	{name: "ring", title: "Three instances that signal each other", lowered: fewHops, run: func(t *trial, _ int) {
		for i := range 3 {
			id := fmt.Sprint("p", i)
			t.deploy(process(id, while("true", signal("wait", id), throw("throw", fmt.Sprint("p", (i+1)%3)))...))
			t.start(id, "{}")
		}
		t.post("/v2/signals/broadcast", `{"signalName":"p0"}`)
		t.awaitRunaway("MaxHops")
	}},
	{name: "past-timer", title: "A loop over a timer in the past", lowered: fewHops, run: func(t *trial, _ int) {
		past := element("intermediateCatchEvent", "pause", "<timerEventDefinition><timeDate>2020-01-01T00:00:00Z</timeDate></timerEventDefinition>")
		t.deploy(process("p", while("true", past)...))
		t.start("p", "{}")
		t.awaitRunaway("MaxHops")
	}},
	{name: "start-cycle", title: "A start timer that repeats a billion times without an interval", run: func(t *trial, _ int) {
		t.deploy(process("p", timer("start", "R1000000000/PT0S")))
		t.awaitRunaway("MaxHops")
	}},
	{name: "rewrite", title: "A loop that rewrites 1 MB", lowered: fewBytes, run: func(t *trial, _ int) {
		t.deploy(process("p", while("true", script("count", "i", "i + 1"), script("write", "y", "x + string(i)"))...))
		t.start("p", `{"i":0,"x":`+noise(1000)+`}`)
		t.awaitRunaway("MaxLoopBytes")
	}},
	{name: "heavy-loop", title: "A loop that writes little, and compares 1,200 lines with each other in each round", lowered: []string{"--max-loop-bytes=1000000"}, run: func(t *trial, _ int) {
		t.deploy(process("p", while("true", script("match", "found", "count(for a in lines return lines[sku = a.sku])"))...))
		t.start("p", `{"lines":`+list(1200, `{"sku":"s%d"}`)+`}`)
		t.awaitRunaway("MaxLoopBytes")
	}},
	{name: "recursion", title: "A process that calls itself twice, 40 deep, with 10 kB", lowered: fewBytes, run: func(t *trial, _ int) {
		stop := step{ID: "deep", XML: `<exclusiveGateway id="deep" default="deep-left"/>`,
			Beside: `<sequenceFlow id="stop" sourceRef="deep" targetRef="end"><conditionExpression>=depth = 40</conditionExpression></sequenceFlow>`}
		t.deploy(process("p", script("count", "depth", "depth + 1"), stop, call("left", "p", true), call("right", "p", true)))
		t.start("p", `{"depth":0,"x":`+text(10)+`}`)
		t.awaitRunaway("MaxLoopBytes")
	}},

	{name: "long-loop", title: "An honest loop of %s rounds", small: 600, full: 30_000, lowered: fewHops, run: func(t *trial, n int) {
		t.deploy(process("p", while("i < n", script("count", "i", "i + 1"), timer("pause", "PT0S"))...))
		t.equal("the rounds", t.result(t.start("p", fmt.Sprintf(`{"i":0,"n":%d}`, n)), "i"), fmt.Sprint(n))
	}},
	{name: "fan-out", title: "A signal to %s instances, each of which signals on", small: 300, full: 20_000, lowered: []string{"--max-hops=100", "--max-loop-bytes=10000"}, run: func(t *trial, n int) {
		t.deploy(process("first", throw("throw", "a")), process("second", signal("wait", "a"), throw("throw", "b")), process("third", signal("start", "b"), throw("throw", "c")))
		t.startMany(n, "second", "{}")
		t.start("first", "{}")
		t.awaitCompleted("second", n)
		t.awaitCompleted("third", n)
	}},
	{name: "fast-timer", title: "A loop of %s rounds over a timer of 1 ms, which signals each time", small: 100, full: 2000, lowered: []string{"--max-hops=50", "--max-loop-bytes=1000"}, run: func(t *trial, n int) {
		t.deploy(process("p", while("i < n", script("count", "i", "i + 1"), timer("pause", "PT0.001S"), throw("throw", "tick"))...),
			process("cycle", timer("start", fmt.Sprintf("R%d/PT0.001S", n))))
		t.equal("the rounds", t.result(t.start("p", fmt.Sprintf(`{"i":0,"n":%d}`, n)), "i"), fmt.Sprint(n))
		t.awaitCompleted("cycle", n)
	}},
}

// isStill reports whether no instance of a process starts between two looks.
func (t *trial) isStill(process string) bool {
	latest := func() string {
		return keyIn(t.post("/v2/process-instances/search",
			`{"filter":{"processDefinitionId":"`+process+`"},"sort":[{"field":"processInstanceKey","order":"DESC"}],"page":{"limit":1}}`), "processInstanceKey")
	}
	before := latest()
	return latest() == before
}
