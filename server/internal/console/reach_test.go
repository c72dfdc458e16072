package console_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server"
	"github.com/belay-bpmn/belay/server/internal/servertest"
)

func TestAllVersionsMeansAllOfThem(t *testing.T) {
	onEachStore(t, func(t *testing.T, config engine.Config) {
		s := openOn(t, config)
		s.Deploy(t, "pay", "charge")
		for i := range 25 {
			s.start("pay", fmt.Sprintf(`{"odd":%t}`, i%2 == 1))
		}
		var newest int64
		for i := range 7 {
			newest = s.Deploy(t, "pay", fmt.Sprint("step", i))
		}
		page := s.get("/processes/pay").shows("25 tokens at charge in v1", "Act on all running").lacks("Older")
		servertest.Contains(t, s.get(page.link("v2")).html, `data-element-id="step0"`)
		odd := s.get("/processes/pay?variable=odd&value=true").shows("All 12", "Running 12", "Completed 0")
		s.get(odd.link("Act on all running")).shows("Suspend all 12")

		s.check(s.Engine.DeleteResource(t.Context(), engine.Key(newest)))
		s.post(s.get(s.get("/processes/pay").link("Start an instance")), "do", "start").shows("has started", "Version 7")
	})
}

func TestInstancesAreFoundByTimeAndBusinessID(t *testing.T) {
	onEachStore(t, func(t *testing.T, config engine.Config) {
		config.ControlledClock = true
		s := &site{Server: servertest.Start(t, config, server.Config{}), t: t}
		s.Deploy(t, "pay", "charge")
		for day := 1; day <= 3; day++ {
			s.check(s.Engine.PinClock(t.Context(), time.Date(2031, 1, day, 12, 0, 0, 0, time.UTC)))
			if day > 1 {
				s.complete("charge")
			}
			servertest.Must(s.Engine.Start(t.Context(), engine.NewInstance{ProcessID: "pay", BusinessID: fmt.Sprint("day-", day)}))(t)
		}
		s.get("/instances?startedFrom=2031-01-02T00:00&startedTo=2031-01-03T00:00").shows("All 1", "day-2").lacks("day-1", "day-3")
		s.get("/processes/pay?endedTo=2031-01-03T00:00").shows("day-1").lacks("day-2", "day-3")
		s.get("/instances?businessId=day-3").shows("Running 1").lacks("day-1")
		s.get("/find?q=%22day-2%22,").shows("pay day-2")
		batch := servertest.Must(s.Engine.StartBatch(t.Context(), engine.NewBatch{Filter: engine.BatchFilter{ProcessID: "pay"}, Command: engine.Cancel{}}))(t)
		s.get("/find?q=", batch.Key).shows("Cancel all", "process pay")
	})
}

func TestEveryGroupIsCountedAndReached(t *testing.T) {
	onEachStore(t, func(t *testing.T, config engine.Config) {
		s := openOn(t, config)
		s.Deploy(t, "pay", "charge")
		for i := range 32 {
			s.start("pay", "")
			s.fail("charge", strings.Repeat("x", i+1)+" failed")
		}
		last := strings.Repeat("x", 32)
		s.get(s.get("/").shows("(32) Overview").lacks(last).link("Show more groups")).shows(last).lacks("Show more")
	})
}

func TestEveryVariableIsReached(t *testing.T) {
	onEachStore(t, func(t *testing.T, config engine.Config) {
		s := openOn(t, config)
		s.Deploy(t, "pay", "charge")
		var variables []string
		for i := range 101 {
			variables = append(variables, fmt.Sprintf(`"v%03d":%d`, i, i))
		}
		all := s.get(s.get("/instances/", s.start("pay", "{"+strings.Join(variables, ",")+"}")).link("See all variables"))
		s.get(all.link("Next")).shows("v025").lacks("v024")
		last := s.get(all.Request.URL.Path, "?name=v100")
		s.post(last, "do", "save", "subject", last.field("subject"), "name", "v100", "value", "4242", "was", last.field("was")).shows("saved", "4242")
	})
}

func TestACallerLeadsToWhatHasFailedBelowIt(t *testing.T) {
	onEachStore(t, func(t *testing.T, config engine.Config) {
		s := openOn(t, config)
		s.Deploy(t, "child", "work")
		s.Deploy(t, "parent", `<subProcess id="part"><startEvent id="begin"/><sequenceFlow id="inner" sourceRef="begin" targetRef="call"/>`+
			`<callActivity id="call"><extensionElements><zeebe:calledElement processId="child"/></extensionElements><multiInstanceLoopCharacteristics>`+
			`<extensionElements><zeebe:loopCharacteristics inputCollection="=items"/></extensionElements></multiInstanceLoopCharacteristics></callActivity></subProcess>`)
		key := s.start("parent", items(30))
		jobs := s.take("work", 30)
		failed := jobs[29]
		s.check(s.Engine.Do(t.Context(), engine.FailJob{Job: failed.Key, Message: "no ink"}))

		page := s.get("/instances/", key, "?show=failures").shows("called have 1 open incident", fmt.Sprint("See all child ", failed.Instance)).lacks("Nothing of this kind")
		s.get(s.get(page.link("See all")).link("With incident 1")).shows(fmt.Sprint(failed.Instance))
		s.get(page.link("The instance that it called")).shows("is with the worker")
		s.get("/instances/", key, "?element=call").shows(fmt.Sprint("child ", failed.Instance))
		s.get("/instances/", key, "?element=part").shows("1 active, 1 incident inside")

		for _, job := range jobs[:3] {
			s.check(s.Engine.Do(t.Context(), engine.FailJob{Job: job.Key, Message: "no ink"}))
		}
		s.get(s.get("/instances/", key).link("by cause")).shows("no ink", "Repair all")
	})
}
