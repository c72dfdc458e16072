package rehearse

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/project"
	"github.com/belay-bpmn/belay/internal/sandbox"
)

const order = `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:z="http://camunda.org/schema/zeebe/1.0">
<process id="order" isExecutable="true">
  <startEvent id="start"/><sequenceFlow id="f1" sourceRef="start" targetRef="price"/>
  <serviceTask id="price" name="Price"><extensionElements><z:taskDefinition type="price"/></extensionElements></serviceTask>
  <boundaryEvent id="late" name="Late" attachedToRef="price"><timerEventDefinition><timeDuration>PT2H</timeDuration></timerEventDefinition></boundaryEvent>
  <sequenceFlow id="f2" sourceRef="price" targetRef="tag"/>
  <scriptTask id="tag" name="Tag"><extensionElements><z:script expression="={id: uuid(), due: total * 2}" resultVariable="tag"/></extensionElements></scriptTask>
  <sequenceFlow id="f3" sourceRef="tag" targetRef="large"/>
  <exclusiveGateway id="large" name="Large?" default="no"/>
  <sequenceFlow id="yes" sourceRef="large" targetRef="review"><conditionExpression>=total > 1000</conditionExpression></sequenceFlow>
  <sequenceFlow id="no" sourceRef="large" targetRef="end"/>
  <serviceTask id="review" name="Review"><extensionElements><z:taskDefinition type="review"/></extensionElements></serviceTask>
  <endEvent id="end" name="Done"/>
</process></definitions>`

func variables(json string) api.Variables { return must(api.ParseVariables([]byte(json))) }

// record runs an order for each total, whose price takes an hour. Those above 1000 wait for their review.
func record(t testing.TB, diagram string, totals ...int) (e *engine.Engine, last api.Key) {
	return recordIn(t, engine.Config{}, diagram, totals...)
}

func recordIn(t testing.TB, config engine.Config, diagram string, totals ...int) (e *engine.Engine, last api.Key) {
	ctx := t.Context()
	e = must(sandbox.Open(ctx, config, sandbox.Epoch))
	t.Cleanup(func() { _ = e.Close() })
	must(e.Deploy(ctx, engine.Resource{Name: "order.bpmn", Content: []byte(diagram)}))
	for range totals {
		last = must(e.Start(ctx, engine.NewInstance{ProcessID: "order", Variables: variables(`{"card": "secret"}`)})).Key
	}
	must(0, e.PinClock(ctx, sandbox.Epoch.Add(time.Hour)))
	for _, total := range totals {
		job := must(e.ActivateJobs(ctx, engine.JobRequest{Type: "price", Timeout: time.Minute, Max: 1}, 0))[0]
		must(0, e.Do(ctx, api.CompleteJob{Job: job.Key, Variables: variables(fmt.Sprintf(`{"total": %d}`, total))}))
	}
	return e, last
}

func edited(edits ...string) []*project.File {
	return project.InMemory(engine.Resource{Name: "order.bpmn", Content: []byte(strings.NewReplacer(edits...).Replace(order))})
}

func TestWhatAChangeWouldDo(t *testing.T) {
	e, _ := record(t, order, 10, 20, 500, 2000)
	returns := Options{Returns: map[string][]api.Variables{"Review": {nil}}}
	for _, c := range []struct {
		name    string
		edits   []string
		options Options
		want    string
	}{
		{"nothing", nil, Options{}, "4 the same|Of 1 running instance, 1 can migrate."},
		{"a step without an answer", []string{"> 1000", "> 100"}, Options{}, `3 the same|1 unknown: at "Large?" they now take "Review", which has no recorded answer`},
		{"a step that is given one", []string{"> 1000", "> 100"}, returns, `3 the same|1 changed: at "Large?" they now take "Review" (`},
		{"another way", []string{"> 1000", "> 5000"}, Options{}, `3 the same|1 changed: at "Large?" they now take "Done"`},
		{"a variable", []string{"total * 2", "total * 3"}, Options{}, `0 the same|4 changed: the variable "tag" ends otherwise`},
		{"a shorter timer", []string{"PT2H", "PT30M"}, Options{}, `0 the same|4 changed: they now reach "Late"`},
		{"a longer timer", []string{"PT2H", "PT3H"}, Options{}, `4 the same`},
		{"a missing variable", []string{"> 1000", "> tier"}, Options{}, `0 the same|4 failed: incident at "Large?": `},
		{"another id", []string{`"review"`, `"check"`}, Options{}, `0 can migrate; 1 waits at "Review", whose id is no longer "review".`},
		{"a step that is gone", []string{`"review"`, `"check"`, `"Review"`, `"Check"`}, Options{}, `0 can migrate; 1 waits at "Review", which is gone.`},
		{"a random number", []string{"> 1000", "> random number()"}, Options{}, `0 the same|4 unknown: random number() is called`},
		{"the newest", nil, Options{Limit: 3}, "Rehearsed 3 instances of order."},
		{"none since", nil, Options{Since: sandbox.Epoch.Add(time.Second)}, "No recorded instance has used order."},
		{"all since", nil, Options{Since: sandbox.Epoch}, "4 the same"},
	} {
		report := must(Run(t.Context(), e, edited(c.edits...), c.options))
		if got := regexp.MustCompile(`\| +`).ReplaceAllString(strings.Join(report.Lines(), "|"), "|"); !strings.Contains(strings.ReplaceAll(got, "  ", " "), c.want) {
			t.Errorf("%s: got %s", c.name, got)
		}
	}
}

func TestAnAnswerWaitsForAStepThatComesLater(t *testing.T) {
	e, _ := record(t, order, 10)
	pause := `targetRef="pause"/><intermediateCatchEvent id="pause"><timerEventDefinition><timeDuration>P1D</timeDuration></timerEventDefinition></intermediateCatchEvent>
		<sequenceFlow id="f0" sourceRef="pause" targetRef="price"/>`
	if report := must(Run(t.Context(), e, edited(`targetRef="price"/>`, pause), Options{})); report.Changed != 1 || report.Groups[0].Text != `they now reach "pause"` {
		t.Fatal(report.Lines())
	}
}

func TestMoreInstancesThanAPageHolds(t *testing.T) {
	e, _ := record(t, order, make([]int, 300)...)
	var done, total int
	report := must(Run(t.Context(), e, edited(), Options{Progress: func(d, n int) { done, total = d, n }}))
	if report.Same != 300 || done != 300 || total != 300 {
		t.Fatalf("%v, and a progress of %d of %d", report.Lines(), done, total)
	}
	if must(Run(t.Context(), e, edited(), Options{Limit: 10, Progress: func(d, n int) { done, total = d, n }})); done != total {
		t.Errorf("with a limit, the progress ends at %d of %d", done, total)
	}
}

func TestAMinimalScenarioLeavesOutWhatNothingReads(t *testing.T) {
	e, instance := record(t, order, 2000)
	for _, isMinimal := range []bool{false, true} {
		if text := string(must(Scenario(t.Context(), e, instance, isMinimal))); strings.Contains(text, "secret") == isMinimal || !strings.Contains(text, "{total: 2000}") {
			t.Errorf("minimal is %v:\n%s", isMinimal, text)
		}
	}
}

func TestADamagedHistoryIsUnknown(t *testing.T) {
	e, _ := record(t, order, 10)
	page := must(e.Recordings(t.Context(), api.RecordingQuery{}))
	s, whole := must(newStage(t.Context(), e, page, newChange(edited()), Options{})), page.Recordings[0]
	for _, recording := range []api.Recording{{Root: whole.Root, Records: whole.Records[:len(whole.Records)/2|1]}, {Root: whole.Root, Records: whole.Records, IsCut: true}} {
		if r := s.rehearse(t.Context(), recording); r.verdict != Unknown {
			t.Errorf("got %q: %s", r.verdict, r.what)
		}
	}
}

func TestAPictureShowsWhatHasNotEndedAndTheFlowsToAJoin(t *testing.T) {
	joined := strings.NewReplacer(`targetRef="tag"/>`, `targetRef="join"/><parallelGateway id="join"/><sequenceFlow id="f4" sourceRef="join" targetRef="tag"/>
		<sequenceFlow id="f5" sourceRef="start" targetRef="join"/>`).Replace(order)
	e, _ := record(t, joined, 500)
	changed := project.InMemory(engine.Resource{Name: "order.bpmn", Content: []byte(strings.Replace(joined, "> 1000", "> 100", 1))})
	marks := must(Run(t.Context(), e, changed, Options{})).Groups[0].after.marks
	if review := marks["review"]; review.Visited || review.Active != 1 || !marks["f2"].Visited || !marks["f5"].Visited || marks["no"].Visited {
		t.Errorf("%+v", marks)
	}
}
