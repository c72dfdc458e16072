package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func migrationOf(process string) engine.Migration {
	return engine.Migration{Filter: engine.BatchFilter{ProcessID: process}}
}

// previewed gives a preview's figures, and the kind, element and count of each finding.
func previewed(r *et.Rig, m engine.Migration) string {
	r.T.Helper()
	p := et.Must(r.PreviewMigration(r.Context(), m))(r.T)
	text := fmt.Sprintf("%d of %d", p.CanMove, p.Running)
	for _, f := range append(p.Obstacles, p.Caveats...) {
		text += fmt.Sprintf(", %s %s %d", f.Kind, f.ElementID, f.Instances)
	}
	return text
}

// mustMigrate moves the instances that can move, as a person would.
func mustMigrate(r *et.Rig, m engine.Migration) {
	r.T.Helper()
	p := et.Must(r.PreviewMigration(r.Context(), m))(r.T)
	m.ToVersion, m.Counted = p.Version, p.Counted
	batch := et.Must(r.StartMigration(r.Context(), m))(r.T)
	et.Equal(r.T, "the batch", batchProgress(r, batch.Key), fmt.Sprintf("COMPLETED: %d done, 0 skipped, 0 failed of %[1]d", p.CanMove))
}

func ofType(jobType string, step et.Step) et.Step {
	step.XML = strings.Replace(step.XML, fmt.Sprintf("type=%q", step.ID), fmt.Sprintf("type=%q", jobType), 1)
	return step
}

func TestAMigrationMovesWhatItsPreviewCounted(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Task("a"), et.Task("b")), et.Process("caller", callTo("p")))
		r.MustStart("p", nil)
		r.Complete(r.Take("a"))
		r.MustStart("caller", nil)
		r.MustDeploy(et.Process("p", et.Task("a"), et.Task("c")))
		r.MustStart("p", nil)
		r.MustDeploy(et.Process("p", et.Task("a"), ofType("b", et.Task("d"))))
		r.MustStart("p", nil)

		m := migrationOf("p")
		et.Equal(t, "by ids", previewed(r, m), "2 of 3, UNMAPPED b 1")
		mustMigrate(r, m)
		et.Equal(t, "what is left", previewed(r, m), "0 of 1, UNMAPPED b 1")
		m.Mapping = map[string]string{"b": "d", "c": "d"}
		mustMigrate(r, m)
		et.Equal(t, "at last", previewed(r, m), "0 of 0")
		et.Equal(t, "the job's element", r.Take("b").ElementID, "d")

		back := migrationOf("p")
		back.ToVersion = 1
		et.Equal(t, "back", previewed(r, back), "3 of 4, UNMAPPED d 1")
	})
}

func TestAMigrationThatCannotBeMeantIsRefused(t *testing.T) {
	r := et.Open(t, engine.Config{})
	r.MustDeploy(et.Process("p", et.Task("pack")))
	r.MustDeploy(et.Process("p", et.Task("wrap")))
	p := engine.BatchFilter{ProcessID: "p"}
	for want, m := range map[string]engine.Migration{
		"name the process":           {},
		`no process with the id "q"`: migrationOf("q"),
		"version 3 of":               {Filter: p, ToVersion: 3},
		"counted from 1":             {Filter: p, ToVersion: -1},
		`did you mean "pack"`:        {Filter: p, Mapping: map[string]string{"pakc": "wrap"}},
		`did you mean "wrap"`:        {Filter: p, Mapping: map[string]string{"pack": "warp"}},
	} {
		_, previewErr := r.PreviewMigration(r.Context(), m)
		_, startErr := r.StartMigration(r.Context(), m)
		if !strings.Contains(fmt.Sprint(previewErr), want) || fmt.Sprint(previewErr) != fmt.Sprint(startErr) {
			t.Errorf("expected %q, but got %v and %v", want, previewErr, startErr)
		}
	}
	_, err := r.StartMigration(r.Context(), engine.Migration{Filter: p, Counted: et.Must(r.PreviewMigration(r.Context(), migrationOf("p")))(t).Counted})
	et.Equal(t, "a count without its version", engine.CodeOf(err), engine.InvalidArgument)
}

func TestJobsOfARenamedTypeAreRenewed(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, r *et.Rig) {
		r.MustDeploy(et.Process("p", et.Task("ship")))
		r.MustStart("p", nil)
		r.Check(r.Do(r.Context(), engine.FailJob{Job: r.Take("ship").Key, Message: "retired"}))
		r.MustStart("p", nil)
		held := r.Take("ship")
		r.MustStart("p", nil)
		r.MustDeploy(et.Process("p", ofType("post", et.Task("ship", `<zeebe:taskHeaders><zeebe:header key="class" value="first"/></zeebe:taskHeaders>`))))

		m := migrationOf("p")
		et.Equal(t, "as they are", previewed(r, m), "3 of 3, OLD_JOB_TYPE ship 3")
		m.RenewJobs = true
		et.Equal(t, "renewed", previewed(r, m), "2 of 3, REFUSED  1, RENEWED_JOB ship 2")
		mustMigrate(r, m)
		renewed := r.Ready("post")
		et.Equal(t, "the new jobs", len(renewed), 2)
		et.Equal(t, "their header", renewed[0].Headers["class"], "first")
		et.Equal(t, "the old jobs", len(r.Ready("ship")), 0)
		r.Complete(append(renewed, held)...)
		et.Equal(t, "what still runs", previewed(r, engine.Migration{Filter: m.Filter, ToVersion: 1}), "0 of 0")
	})
}

func taskFor(groups string) et.Step {
	return et.Step{ID: "review", XML: `<userTask id="review"><extensionElements><zeebe:userTask/><zeebe:assignmentDefinition candidateGroups="` + groups + `"/></extensionElements></userTask>`}
}

func TestReofferTakesTheDiagramsPresentSettings(t *testing.T) {
	r := et.Open(t, engine.Config{Folder: t.TempDir()})
	r.MustDeploy(et.Process("job", et.Task("ship")), et.Process("task", taskFor("sales")))
	withJob, withTask := r.MustStart("job", nil), r.MustStart("task", nil)
	r.MustDeploy(et.Process("job", ofType("=carrier", et.Task("ship"))), et.Process("task", taskFor("legal")))
	mustMigrate(r, migrationOf("job"))
	mustMigrate(r, migrationOf("task"))
	token := func(instance engine.Key) api.Token { return et.Must(r.Position(r.Context(), instance, 0))(t).Tokens[1] }
	reoffer := func(instance engine.Key, variables engine.Variables) api.Token {
		r.Check(r.Do(r.Context(), engine.Intervene{Element: token(instance).Key, Action: "reoffer", Variables: variables}))
		return token(instance)
	}
	if failed := reoffer(withJob, nil); failed.Incident == nil || !strings.Contains(failed.Incident.Message, "the job type") {
		t.Errorf("a type that cannot be evaluated leaves %+v", failed)
	}
	reoffer(withJob, r.Variables(`{"carrier": "post"}`))
	r.Complete(r.Take("post"))

	groups := func(token api.Token) string {
		return fmt.Sprint(et.Must(r.UserTask(r.Context(), token.Task.Key))(t).CandidateGroups)
	}
	et.Equal(t, "once migrated", groups(token(withTask)), "[sales]")
	r.Reopen()
	et.Equal(t, "once reoffered", groups(reoffer(withTask, nil)), "[legal]")
	r.Check(r.Do(r.Context(), engine.UpdateTask{Task: token(withTask).Task.Key, Changes: api.TaskChanges{CandidateGroups: &[]string{"audit"}}}))
	et.Equal(t, "what a person has chosen since", groups(reoffer(withTask, nil)), "[audit]")
}

func TestThePreviewNamesWorkThatKeepsItsSettings(t *testing.T) {
	charge := func(bank string) et.Step {
		return et.Task("charge", `<zeebe:taskHeaders><zeebe:header key="bank" value="`+bank+`"/></zeebe:taskHeaders>`)
	}
	for _, step := range []func(string) et.Step{charge, taskFor, callTo} {
		r := et.Open(t, engine.Config{})
		r.MustDeploy(et.Process("old", et.Task("a")), et.Process("p", step("old")))
		r.MustStart("p", nil)
		r.MustDeploy(et.Process("p", step("old"), et.Task("added")))
		et.Equal(t, "with the same settings", previewed(r, migrationOf("p")), "1 of 1")
		r.MustDeploy(et.Process("p", step("new")))
		et.Equal(t, "with others", previewed(r, migrationOf("p")), "1 of 1, OLD_SETTINGS "+step("old").ID+" 1")
	}
}

func undoneBy(handler string, step et.Step) et.Step {
	step.Beside = fmt.Sprintf(`<boundaryEvent id="undoable" attachedToRef=%q><compensateEventDefinition/></boundaryEvent>`+
		`<serviceTask id=%q isForCompensation="true"><extensionElements><zeebe:taskDefinition type=%[2]q/></extensionElements></serviceTask>`+
		`<association id="link" sourceRef="undoable" targetRef=%[2]q/>`, step.ID, handler)
	return step
}

func TestCompletedWorkFollowsItsActivity(t *testing.T) {
	for _, c := range []struct {
		activity        string
		mapping         map[string]string
		preview, undoer string
	}{
		{"book", nil, "1 of 1", "refund"},
		{"book", map[string]string{"book": ""}, "1 of 1, OLD_HANDLER book 1", "cancel"},
		{"reserve", nil, "1 of 1, OLD_HANDLER book 1", "cancel"},
		{"reserve", map[string]string{"book": "reserve"}, "1 of 1", "refund"},
	} {
		r := et.Open(t, engine.Config{})
		r.MustDeploy(et.Process("p", undoneBy("cancel", et.Task("book")), et.Task("pay")))
		instance := r.MustStart("p", nil)
		r.Complete(r.Take("book"))
		r.MustDeploy(et.Process("p", undoneBy("refund", et.Task(c.activity)), et.Task("pay")))
		m := migrationOf("p")
		m.Mapping = c.mapping
		et.Equal(t, fmt.Sprint(c), previewed(r, m), c.preview)
		mustMigrate(r, m)
		r.Check(r.Do(r.Context(), engine.InterveneInstance{Instance: instance, Action: "compensate"}))
		et.Equal(t, fmt.Sprint(c), len(r.Ready(c.undoer)), 1)
	}
}

func withTimer(duration string, step et.Step) et.Step {
	step.Beside = fmt.Sprintf(`<boundaryEvent id="late" attachedToRef=%q><timerEventDefinition><timeDuration>%s</timeDuration></timerEventDefinition></boundaryEvent>`, step.ID, duration)
	return step
}

func TestAnEventKeepsItsTimeOnlyWithItsHost(t *testing.T) {
	a, b, mapped := et.Task("a"), et.Task("b"), et.Task("a", `<zeebe:ioMapping><zeebe:input source="=1" target="n"/></zeebe:ioMapping>`)
	for _, c := range []struct {
		steps        []et.Step
		mapping      map[string]string
		preview, due string
	}{
		{[]et.Step{withTimer("PT2H", a), b}, nil, "1 of 1, OLD_EVENT late 1", "[1h0m0s]"},
		{[]et.Step{withTimer("PT2H", a), b}, map[string]string{"late": ""}, "1 of 1, CLOSED_EVENT late 1", "[2h0m0s]"},
		{[]et.Step{a, withTimer("PT1H", b)}, nil, "1 of 1, CLOSED_EVENT late 1", "[]"},
		{[]et.Step{withTimer("PT1H", mapped), b}, nil, "1 of 1, OLD_INPUTS a 1", "[1h0m0s]"},
	} {
		r, start := et.Open(t, engine.Config{ControlledClock: true}), time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)
		r.Check(r.PinClock(r.Context(), start))
		r.MustDeploy(et.Process("p", withTimer("PT1H", a), b))
		instance := r.MustStart("p", nil)
		r.MustDeploy(et.Process("p", c.steps...))
		m := migrationOf("p")
		m.Mapping = c.mapping
		et.Equal(t, "the preview", previewed(r, m), c.preview)
		mustMigrate(r, m)
		var due []time.Duration
		for _, wait := range et.Must(r.Position(r.Context(), instance, 0))(t).Tokens[1].Waits {
			due = append(due, wait.Due.Sub(start))
		}
		et.Equal(t, c.preview, fmt.Sprint(due), c.due)
	}
}
