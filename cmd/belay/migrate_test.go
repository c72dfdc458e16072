package main

import (
	"io"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/server"
)

const migratedDiagram = "../../fixtures/examples/trip-booking/trip-booking.bpmn"

// changeTrips leaves one trip at its flight and two at their hotel, and gives the folder of the manual's changed diagram.
func (s *site) changeTrips() string {
	s.succeeds("deploy " + migratedDiagram)
	for range 3 {
		s.succeeds("start trip-booking")
	}
	jobs, err := s.engine.ActivateJobs(s.Context(), engine.JobRequest{Type: "reserve-flight", Timeout: time.Minute, Max: 2}, 0)
	s.check(err)
	for _, job := range jobs {
		s.check(s.engine.Do(s.Context(), api.CompleteJob{Job: job.Key}))
	}
	folder := s.TempDir()
	copyEdited(s.T, migratedDiagram, folder, `type="reserve-flight"`, `type="reserve-flight"`, `"reserve-flight"`, `"book-flight"`, `type="reserve-hotel"`, `type="book-room"`)
	return folder
}

func TestTheManualsMigration(t *testing.T) {
	s, page := newSite(t, server.Config{}), readPage(t, "../../docs/migrating.md")
	t.Chdir(s.changeTrips())
	examples := regexp.MustCompile("(?m)^\\$ belay (.*)\n([^$`]*)").FindAllStringSubmatch(page, -1)
	if len(examples) != 3 {
		t.Fatalf("the page has %d commands", len(examples))
	}
	for i, status := range []int{0, 1, 0} {
		if got := s.expect(status, shellWords(examples[i][1])); !matchesManual(got, examples[i][2]) {
			t.Errorf("belay %s:\n%s", examples[i][1], got)
		}
	}
	s.succeeds("migrate --process trip-booking", "No instance of trip-booking runs another version than 2")
}

// answering runs a command line with some input.
func (s *site) answering(input io.Reader, line string) (output string, status int) {
	var out transcript
	root := newRootCommand()
	root.SetArgs(shellWords(line))
	root.SetIn(input)
	root.SetOut(&out)
	root.SetErr(&out)
	status = execute(s.Context(), root)
	return out.String(), status
}

func TestAMigrationAsksBeforeItRenewsAndBeforeItMoves(t *testing.T) {
	s := newSite(t, server.Config{})
	s.succeeds("deploy " + s.changeTrips())
	const migrate = "migrate --process trip-booking"
	s.fails("migrate", "name the process")
	s.fails(migrate+" --instance ''", "--instance is empty")
	s.succeeds(migrate+" --from-version 7", "that matches these flags")
	s.fails(migrate+" --map book-flight", "OLD=NEW")
	s.fails(migrate+" --map a=b --map a=c", "twice")
	s.fails(migrate+" --map reserve-flight=book-flihgt", `did you mean "book-flight"`)
	s.fails(migrate, "Replace the jobs", "nothing was done")
	s.succeeds("batches list", "No batches")

	got, status := s.answering(strings.NewReader("y\ny\n"), migrate)
	if status != 1 || !strings.Contains(got, "2 of 2 done") || !strings.Contains(got, "1 instance could not move") {
		t.Fatal(got)
	}
	s.succeeds("jobs list", "book-room")
	s.succeeds(migrate+" --to-version 1 --renew-jobs=false --yes", `keeps its job of the type "book-room"`, "2 of 2 done")
	s.succeeds("batches run reoffer --job-type book-room --yes", "2 of 2 done")
	jobs, err := s.engine.ActivateJobs(s.Context(), engine.JobRequest{Type: "reserve-hotel", Timeout: time.Minute, Max: 9}, 0)
	s.check(err)
	et.Equal(t, "the reoffered jobs", len(jobs), 2)
}

// afterAWhile is a person who says yes once something has happened.
type afterAWhile func()

func (happen afterAWhile) Read(into []byte) (int, error) {
	happen()
	return copy(into, "y\n"), nil
}

func TestAJobThatIsCreatedAfterThePreviewIsRenewedToo(t *testing.T) {
	s := newSite(t, server.Config{})
	take := func(jobType string) []*engine.ActivatedJob {
		return et.Must(s.engine.ActivateJobs(s.Context(), engine.JobRequest{Type: jobType, Timeout: time.Minute, Max: 9}, 0))(t)
	}
	s.succeeds("deploy " + migratedDiagram)
	s.succeeds("start trip-booking")
	flight, folder := take("reserve-flight")[0], t.TempDir()
	copyEdited(t, migratedDiagram, folder, `type="reserve-hotel"`, `type="book-room"`)
	s.succeeds("deploy " + folder)
	got, status := s.answering(afterAWhile(func() { _ = s.engine.Do(s.Context(), api.CompleteJob{Job: flight.Key}) }), "migrate --process trip-booking")
	if renewed, stranded := len(take("book-room")), len(take("reserve-hotel")); status != 0 || renewed != 1 || stranded != 0 {
		t.Errorf("%d jobs have the new type and %d the old:\n%s", renewed, stranded, got)
	}
}

func TestAUserTaskIsCompleted(t *testing.T) {
	s := newSite(t, server.Config{})
	et.Must(s.engine.Deploy(t.Context(), et.Process("loan", et.Step{ID: "review", XML: `<userTask id="review" name="Review"><extensionElements><zeebe:userTask/></extensionElements></userTask>`})))(t)
	s.succeeds("start loan --business-id loan-17")
	s.succeeds("instances list --json", `"businessId": "loan-17"`)
	s.succeeds("tasks list --assignee ada", "No open user tasks")
	var tasks []taskRow
	if s.read("tasks list --process loan", &tasks); len(tasks) != 1 || tasks[0].Name != "Review" {
		t.Fatalf("tasks: %+v", tasks)
	}
	complete := "tasks complete " + tasks[0].Key.String()
	s.succeeds(complete+` --variables '{"approved":true}'`, "Completed task")
	s.succeeds("history "+tasks[0].Instance.String(), "approved")
	s.fails(complete, tasks[0].Key.String())
	s.succeeds("tasks list", "No open user tasks")
}
