package main

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/belay-bpmn/belay/engine"
)

type benchCase struct {
	name, title string
	// size is the larger of the two sizes. A case with none runs once.
	size       int
	run        func(t *trial, n int)
	movesClock bool
	notVia     []string
}

var cases = []benchCase{
	{name: "parallel", title: "Parallel iterations, a job each", size: 100_000, run: parallelIterations},
	{name: "sequential", title: "Sequential iterations, a script each", size: 100_000, run: sequentialIterations},
	{name: "loop", title: "Passes of a gateway loop, a job each", size: 10_000, run: gatewayLoop},
	{name: "buffer", title: "Buffered messages, distinct keys", size: 50_000, run: messages(true, true)},
	{name: "buffer-one-key", title: "Buffered messages, one key", size: 50_000, run: messages(true, false)},
	{name: "subscribers", title: "Messages for waiting instances", size: 50_000, run: messages(false, true)},
	{name: "beside-jobs", title: "Messages while as many jobs have no worker", size: 4000, run: messagesBesideJobs},
	{name: "timers", title: "Timers due at once", size: 100_000, run: timers, movesClock: true},
	{name: "signal", title: "Instances that get one signal", size: 100_000, run: signalToAll},
	{name: "calls", title: "Depth of 10 call chains", size: 1000, run: callChains},
	{name: "saga", title: "Steps that a saga compensates", size: 5000, run: saga},
	{name: "incidents", title: "Incidents, retried by one batch", size: 30_000, run: incidentStorm},
	{name: "variables", title: "Bytes of a variable, in 100 instances", size: 1_000_000, run: largeVariables},
	{name: "job-types", title: "Job types and workers, 20 jobs each", size: 1000, run: workers(true)},
	{name: "workers", title: "Workers of one type, 20 jobs each", size: 1000, run: workers(false)},
	{name: "chain", title: "Tasks in a chain", size: 5000, run: chain},
	{name: "fork", title: "Tasks before a parallel join", size: 5000, run: fork("parallelGateway", "")},
	{name: "inclusive", title: "Tasks before an inclusive join", size: 5000, run: fork("inclusiveGateway", "true")},
	{name: "versions", title: "Deployed versions, an instance each", size: 10_000, run: versions},
	{name: "feel", title: "Items in FEEL expressions", size: 100_000, run: feel},
	{name: "mix", title: "Instances of camunda-8-benchmark", size: 6000, run: mix, movesClock: true},
	{name: "migrate", title: "Running instances, previewed and migrated", size: 50_000, run: migrate, notVia: notViaGRPC},
	{name: "export", title: "Finished instances, exported", size: 50_000, run: export, notVia: notViaGRPC},
	{name: "report", title: "Finished instances, in a report", size: 50_000, run: report, notVia: notViaGRPC},
	{name: "rehearse", title: "Finished instances, rehearsed", size: 50_000, run: rehearse, notVia: []string{viaLibrary, viaGRPC}},
	{name: "searches", title: "Searches during full load", run: searchesUnderLoad},
	{name: "busy-timers", title: "Timers started, and firing, during full load", run: timersUnderLoad},
	{name: "beside-waiting", title: "Full load beside 100,000 waiting instances", run: loadBesideWaiting},
	{name: "overload-2", title: "Twice the capacity on offer", run: func(t *trial, _ int) { overload(t, 2) }},
	{name: "overload", title: "Ten times the capacity on offer", run: func(t *trial, _ int) { overload(t, 10) }},
	{name: "outage", title: "A service that is down for a minute", run: outage, notVia: notViaServer},
	{name: "breaker", title: "Full load with closed circuit breakers", run: breakerUnderLoad, notVia: notViaServer},
	{name: "transactions", title: "Starts in the application's transactions", run: startsInTransactions, notVia: notViaServer},
	{name: "idle", title: "Idle with 1,000 workers and 1,000 timers", run: idle},
	{name: "start-up", title: "Start-up of the commands", run: startUp, notVia: []string{viaLibrary, viaGRPC}},
}

func sumUpTo(n int) int { return n * (n + 1) / 2 }

func (t *trial) returnItem(j job) error {
	t.expect(len(j.variables) == 1, "a job has %d variables, not just its item", len(j.variables))
	return t.driver.complete(t.ctx, j.key, strings.Replace(string(j.variables.JSON()), "item", "result", 1))
}

func parallelIterations(t *trial, n int) {
	t.deploy(steps(task("each", "work", forEachItem(false)), script("outcome", "sum(results)")))
	t.work("work", inFlight, []string{"item"}, t.returnItem)
	t.runOne(items(n), sumUpTo(n))
}

func sequentialIterations(t *trial, n int) {
	t.deploy(steps(script("result", "2 * item", forEachItem(true)), script("outcome", "sum(results)")))
	t.runOne(items(n), 2*sumUpTo(n))
}

func gatewayLoop(t *trial, n int) {
	t.deploy(diagram(line(begin, task("pass", "work"), script("outcome", "outcome + 1"), element("exclusiveGateway", "again", "")),
		end.xml, flow("again", "pass", "outcome < n"), flow("again", "end", "outcome >= n")))
	t.work("work", 1, nil, t.complete)
	t.runOne(fmt.Sprintf(`{"outcome":0,"n":%d}`, n), n)
}

func messages(buffered, distinctKeys bool) func(*trial, int) {
	key := func(i int) string {
		if !distinctKeys {
			i = 0
		}
		return fmt.Sprint(i)
	}
	return func(t *trial, n int) {
		t.deploy(steps(catch(`<messageEventDefinition messageRef="message"/>`)))
		first := func(i int) error { return t.driver.start(t.ctx, mainProcess, `{"key":"`+key(i)+`"}`) }
		second := func(i int) error { return t.driver.publish(t.ctx, "message", key(i)) }
		if buffered {
			first, second = second, first
		}
		t.each(n, first)
		t.each(n, second)
		t.finish(n)
	}
}

func messagesBesideJobs(t *trial, n int) {
	t.deploy(steps(task("unserved", "work")))
	t.start(n)
	t.each(n, func(i int) error { return t.driver.publish(t.ctx, "message", fmt.Sprint(i)) })
	t.work("work", inFlight, nil, t.complete)
	t.finish(n)
}

var waitADay = catch(`<timerEventDefinition><timeDuration>P1D</timeDuration></timerEventDefinition>`)

// leaveWaiting starts instances that wait at an event, before the measurement.
func (t *trial) leaveWaiting(n int, event node) {
	t.deploy(steps(event))
	before := t.counts().completed
	t.start(n)
	t.expect(t.search("ACTIVE") > 0 && t.counts().completed == before, "the instances do not wait")
	t.begin()
}

func timers(t *trial, n int) {
	now := time.Now()
	t.check(t.driver.pinClock(t.ctx, now))
	t.leaveWaiting(n, waitADay)
	t.check(t.driver.pinClock(t.ctx, now.Add(24*time.Hour)))
	t.finish(n)
}

func signalToAll(t *trial, n int) {
	t.leaveWaiting(n, catch(`<signalEventDefinition signalRef="signal"/>`))
	t.check(t.driver.broadcast(t.ctx, "signal"))
	t.finish(n)
}

func callChains(t *trial, depth int) {
	const chains = 10
	call := element("callActivity", "call", extension(`<zeebe:calledElement processId=%q propagateAllChildVariables="true"/>`, mainProcess))
	t.deploy(diagram(line(begin, script("outcome", "outcome + 1"), element("exclusiveGateway", "deeper", "")),
		line(call, end), task("bottom", "work").xml, flow("bottom", "end", ""),
		flow("deeper", "call", "outcome < n"), flow("deeper", "bottom", "outcome >= n")))
	t.work("work", chains, nil, t.complete)
	t.each(chains, func(int) error {
		reached, err := t.driver.run(t.ctx, mainProcess, fmt.Sprintf(`{"outcome":0,"n":%d}`, depth))
		t.expect(err != nil || reached == fmt.Sprint(depth), "a chain reached the depth %s", reached)
		return err
	})
	t.finish(chains)
}

func saga(t *trial, n int) {
	undo := strings.Replace(task("undo", "undo").xml, " ", ` isForCompensation="true" `, 1)
	t.deploy(diagram(line(begin, task("step", "work"), script("outcome", "outcome + 1"), element("exclusiveGateway", "again", "")),
		line(element("intermediateThrowEvent", "regret", "<compensateEventDefinition/>"), end), undo,
		`<boundaryEvent id="undoable" attachedToRef="step"><compensateEventDefinition/></boundaryEvent>`,
		`<association id="undone-by" sourceRef="undoable" targetRef="undo"/>`,
		flow("again", "step", "outcome < n"), flow("again", "regret", "outcome >= n")))
	var undone atomic.Int64
	t.work("work", 1, nil, t.complete)
	t.work("undo", 1, nil, func(j job) error {
		undone.Add(1)
		return t.complete(j)
	})
	t.runOne(fmt.Sprintf(`{"outcome":0,"n":%d}`, n), n)
	t.expect(int(undone.Load()) == n, "%d of %d steps were undone", undone.Load(), n)
}

func incidentStorm(t *trial, n int) {
	t.deploy(steps(task("flaky", "work")))
	var mended atomic.Bool
	t.work("work", inFlight, nil, func(j job) error {
		if mended.Load() {
			return t.complete(j)
		}
		return t.driver.giveUp(t.ctx, j.key)
	})
	t.start(n)
	t.until(func(c counts) bool { return c.failedJobs == n })
	mended.Store(true)
	t.check(t.driver.retryIncidents(t.ctx, mainProcess))
	t.finish(n)
}

func largeVariables(t *trial, size int) {
	const instances = 100
	t.deploy(steps(task("first", "work"), task("second", "work"), task("third", "work")))
	t.work("work", instances, []string{"document"}, func(j job) error {
		t.expect(len(j.variables) == 1 && len(j.variables[0].JSON) > size, "a job lacks the document")
		return t.complete(j)
	})
	variables := `{"document":"` + strings.Repeat("x", size) + `"}`
	t.eachOf(instances, fewAtOnce, func(int) error { return t.driver.start(t.ctx, mainProcess, variables) })
	t.finish(instances)
}

// workers has many workers wait, and gives them jobs a few at a time, so that most are idle.
func workers(distinctTypes bool) func(*trial, int) {
	return func(t *trial, n int) {
		const jobsEach = 20
		types := 1
		if distinctTypes {
			types = n
		}
		t.deploy(steps(task("any", "=kind")))
		for i := range n {
			t.work(fmt.Sprint("type", i%types), 4, nil, t.complete)
		}
		t.eachOf(n*jobsEach, fewAtOnce, func(i int) error {
			_, err := t.driver.run(t.ctx, mainProcess, fmt.Sprintf(`{"kind":"type%d"}`, i%types))
			return err
		})
		t.finish(n * jobsEach)
	}
}

// runTasks deploys and runs a diagram in which n tasks must each be worked on once.
func (t *trial) runTasks(n int, file engine.Resource) {
	t.deploy(file)
	var worked atomic.Int64
	t.work("work", inFlight, nil, func(j job) error {
		worked.Add(1)
		return t.complete(j)
	})
	t.runOne("{}", "null")
	t.expect(int(worked.Load()) == n, "%d of %d tasks were worked on", worked.Load(), n)
}

func tasks(n int) (nodes []node) {
	for i := range n {
		nodes = append(nodes, task(fmt.Sprint("task", i), "work"))
	}
	return nodes
}

func chain(t *trial, n int) { t.runTasks(n, steps(tasks(n)...)) }

func fork(gateway, condition string) func(*trial, int) {
	return func(t *trial, n int) {
		parts := []string{line(begin, element(gateway, "fork", "")), line(element(gateway, "join", ""), end)}
		for _, branch := range tasks(n) {
			parts = append(parts, branch.xml, flow("fork", branch.id, condition), flow(branch.id, "join", ""))
		}
		t.runTasks(n, diagram(parts...))
	}
}

func versions(t *trial, n int) {
	for version := 1; version <= n && t.ctx.Err() == nil; version++ {
		t.deploy(steps(script("outcome", fmt.Sprint(version))))
		ran, err := t.driver.run(t.ctx, mainProcess, "{}")
		t.check(err)
		t.expect(ran == fmt.Sprint(version), "version %s ran instead of %d", ran, version)
	}
	t.finish(n)
}

func feel(t *trial, n int) {
	t.deploy(steps(
		script("orders", `for i in items return {id: i, name: "order " + string(i), even: even(i)}`),
		script("sorted", `sort(orders[even].id, function(a, b) a > b)`),
		script("names", `count(distinct values(orders.name))`),
		script("outcome", `if (every i in sorted satisfies i > 0) then sorted[1] + names else 0`)))
	t.runOne(items(n), n-n%2+n)
}
