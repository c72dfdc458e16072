package console_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server"
	"github.com/belay-bpmn/belay/server/internal/servertest"
)

const kimSecret, leeSecret, samSecret = "kim-secret-123456", "lee-secret-123456", "sam-secret-123456"

// team opens a server, and gives what Kim and Lee see of it.
func team(t *testing.T, config engine.Config) (kim, lee *site) {
	s := servertest.Start(t, config, server.Config{Credentials: servertest.Credentials + " write:kim:" + kimSecret + " write:lee:" + leeSecret + " tasks,@sales,@audit:sam:" + samSecret})
	return &site{Server: s, t: t, secret: kimSecret}, &site{Server: s, t: t, secret: leeSecret}
}

// The two kinds of user task, by what their element holds.
var taskKinds = map[string]string{"managed": "<zeebe:userTask/>", "job": ""}

const noteField = `{"type":"textfield","key":"note","label":"Note","validate":{"required":true}}`

func formFile(components string) engine.Resource {
	return engine.Resource{Name: "f.form", Content: []byte(`{"id":"f","type":"default","components":[` + components + `]}`)}
}

// deployTask deploys the process p, whose first step is the task "ask" with a form.
func (s *site) deployTask(components, extensions string, later ...string) {
	s.t.Helper()
	task := `<userTask id="ask"><extensionElements><zeebe:formDefinition formId="f"/>` + extensions + `</extensionElements></userTask>`
	s.upload(formFile(components), engine.Resource{Name: "p.bpmn", Content: servertest.Diagram("p", append([]string{task}, later...)...)}).status(http.StatusOK)
}

func (s *site) firstTask() response {
	s.t.Helper()
	return s.get(s.get("/tasks?show=all").match(`href="(/tasks/\d+)"`))
}

func TestATaskIsClaimedStartedAndCompletedByItsForm(t *testing.T) {
	s := open(t)
	s.deployExample("loan-approval")
	start := s.get("/processes/loan-approval/start")
	s.post(start, "do", "start", "variables", "[1]").status(http.StatusBadRequest).shows("[1]")
	s.post(start, "do", "start", "businessId", "L-1", "variables", `{"applicant":"Kim","amount":25000,"creditScore":640}`).shows("has started", "Rule 5 matched", "640")
	s.get("/find?q=L-1").shows("which nobody has claimed")

	task := s.get(s.get("/tasks?show=unclaimed").link("Review loan"))
	servertest.Contains(t, task.html, `value="Kim"`)
	servertest.Contains(t, s.post(task, "do", "claim", "f:applicant", "Kim L").shows("Claimed", "worker").html, `value="Kim L"`)
	s.get("/repair?assignee=worker").shows("Reallocate", "1 element")
	s.post(task, "do", "release").shows("Unclaimed")
	s.post(task, "do", "claim")
	servertest.Contains(t, s.post(task, "do", "begin", "f:applicant", "Kim L").shows("Started").html, `value="Kim L"`)

	s.post(task, "do", "complete", "f:applicant", "", "f:amount", "5").status(http.StatusBadRequest).shows("Applicant is required", "Amount must be at least 100")
	s.post(task, "do", "complete", "variables", `{"amount":5}`).status(http.StatusBadRequest).shows("there is a form to fill in")
	s.post(task, "do", "complete", "f:amount", "20000.10", "f:term", `"60"`, "f:firstRepayment", "2030-01-31", "f:approved", "true").shows("The task is completed")
	servertest.Contains(t, string(s.take("pay-out-loan", 1)[0].Variables.JSON()), `"amount":20000.10`, `"term":"60"`, `"approved":true`, `"firstRepayment":"2030-01-31"`)
}

func TestOnlyItsAssigneeCompletesATask(t *testing.T) {
	for name, kind := range taskKinds {
		t.Run(name, func(t *testing.T) {
			kim, lee := team(t, engine.Config{})
			kim.deployTask(noteField, kind)
			instance := kim.start("p", "")
			task := kim.firstTask()
			kim.post(task, "do", "complete").status(http.StatusBadRequest).shows("Note is required", "Unclaimed")
			kim.post(task, "do", "claim").shows("Claimed")
			for _, action := range []string{"complete", "claim", "release", "begin"} {
				lee.post(task, "do", action, "f:note", "Lee's", "assignee", "kim").status(http.StatusConflict).shows("kim has this task; take it over first")
			}
			lee.post(task, "do", "takeover", "from", "sam").status(http.StatusConflict).shows("now with kim")
			lee.post(task, "do", "takeover", "from", "kim").status(http.StatusOK)

			told := kim.post(task, "do", "complete", "mine", "kim", "f:note", "from Kim").status(http.StatusConflict).shows("lee has taken this task over from you")
			servertest.Contains(t, told.html, `value="from Kim"`)
			lee.post(task, "do", "complete", "f:note", "from Lee").shows("The task is completed")
			told = kim.post(task, "do", "complete", "edit", "refresh", "mine", "kim", "f:note", "from Kim").shows("was completed while you had it open")
			servertest.Contains(t, told.html, `value="from Kim"`)
			kim.get("/instances/", instance, "?show=all").shows(map[string]string{"managed": `taken over by "lee"`, "job": "take over"}[name])
		})
	}
}

func TestOnlyWhoLostATaskLearnsWhoTookIt(t *testing.T) {
	for name, kind := range taskKinds {
		t.Run(name, func(t *testing.T) {
			kim, lee := team(t, engine.Config{})
			sam := &site{Server: kim.Server, t: t, secret: samSecret}
			kim.deployTask(noteField, kind)
			kim.start("p", "")
			task := sam.firstTask()
			sam.post(task, "do", "claim").status(http.StatusOK)
			kim.post(task, "do", "takeover", "from", "sam").status(http.StatusOK)
			lee.post(task, "do", "takeover", "from", "kim").status(http.StatusOK)
			sam.post(task, "do", "complete", "f:note", "x").status(http.StatusNotFound).shows("taken over from you by kim", "Go to your tasks").lacks("lee")

			kim.start("p", "")
			other := sam.firstTask()
			kim.post(other, "do", "claim").status(http.StatusOK)
			sam.post(other, "do", "complete", "mine", "sam").status(http.StatusNotFound).shows("you have no user task").lacks("kim")
		})
	}
}

func TestCompletingClaimsAndShowsWhatWasEntered(t *testing.T) {
	const overwrite = `<scriptTask id="later"><extensionElements><zeebe:script expression="=&quot;later&quot;" resultVariable="note"/></extensionElements></scriptTask>`
	const mapping = `<zeebe:ioMapping><zeebe:output source="=note" target="copy"/></zeebe:ioMapping>`
	long := strings.Repeat("long ", 3000)
	for _, extensions := range []string{taskKinds["managed"], taskKinds["job"], taskKinds["managed"] + mapping} {
		kim, _ := team(t, engine.Config{})
		kim.deployTask(noteField+`,{"type":"textarea","key":"story"}`, extensions, overwrite)
		kim.start("p", `{"note":"before","story":"`+long+`"}`)
		task := kim.firstTask().shows(long)
		kim.post(task, "do", "complete", "f:note", "entered").shows("The task is completed")
		kim.secret = servertest.ViewerSecret
		done := kim.get(kim.get("/tasks?show=completed").shows("kim").link("ask")).shows("Assignee kim", long)
		servertest.Contains(t, done.html, `value="entered" readonly`)
	}
}

func TestWithoutCredentialsAPersonGivesTheirName(t *testing.T) {
	s := &site{Server: servertest.Start(t, engine.Config{}, server.Config{}), t: t}
	s.deployTask(noteField, taskKinds["managed"])
	s.start("p", "")
	task := s.firstTask()
	s.post(task, "do", "claim", "assignee", " ").status(http.StatusBadRequest).shows("give your name")
	s.post(task, "do", "claim", "assignee", "kim").shows("Assignee kim")
	s.post(task, "do", "complete", "assignee", "lee", "f:note", "x").status(http.StatusConflict).shows("Take over from kim")
	s.post(task, "do", "complete", "assignee", "kim", "f:note", "x").shows("The task is completed")
}

func TestTheListHasOwnAndOfferedTasksByUrgency(t *testing.T) {
	onEachStore(t, testTaskList)
}

func testTaskList(t *testing.T, config engine.Config) {
	kim, _ := team(t, config)
	add := func(id, extensions string) api.Key {
		kim.Deploy(t, id, `<userTask id="ask" name="`+id+`"><extensionElements>`+extensions+`</extensionElements></userTask>`)
		return kim.start(id, "")
	}
	for name, kind := range taskKinds {
		year := map[string]string{"managed": "2031", "job": "2030"}[name]
		add("due-"+name, kind+`<zeebe:assignmentDefinition candidateUsers="kim"/><zeebe:taskSchedule dueDate="`+year+`-01-01T00:00:00Z"/>`)
		add("lees-"+name, kind+`<zeebe:assignmentDefinition assignee="lee" candidateUsers="kim"/>`)
		add("foreign-"+name, kind+`<zeebe:assignmentDefinition candidateGroups="audit"/>`)
	}
	paused := add("mine", `<zeebe:assignmentDefinition assignee="kim"/>`)
	add("urgent", `<zeebe:userTask/><zeebe:priorityDefinition priority="90"/>`)
	listed := kim.listedTasks
	servertest.Equal(t, "Kim's list", fmt.Sprint(listed("/tasks")), "[urgent due-job due-managed mine]")
	mine := kim.get(kim.get("/tasks").link("Mine")).shows("mine").lacks("urgent")
	servertest.Equal(t, "the unclaimed tasks", len(listed(mine.link("Unclaimed"))), 5)
	servertest.Equal(t, "the tasks of a group", len(listed("/tasks?candidateGroup=audit")), 2)
	servertest.Equal(t, "Lee's tasks", len(listed("/tasks?assignee=lee")), 2)

	kim.check(kim.Engine.Do(t.Context(), api.InterveneInstance{Instance: paused, Action: "suspend"}))
	kim.get(kim.get("/tasks").shows("mine Suspended").link("mine")).shows("is suspended")
	for range 11 {
		kim.start("urgent", "")
		kim.start("mine", "")
	}
	servertest.Equal(t, "the second page", fmt.Sprint(listed(kim.get("/tasks").link("Next"))), "[mine]")
}

func (s *site) listedTasks(address string) (names []string) {
	for _, found := range regexp.MustCompile(`href="/tasks/\d+">([^<]*)`).FindAllStringSubmatch(s.get(address).html, -1) {
		names = append(names, found[1])
	}
	return names
}

func TestTheListHasWhatIsOfferedToAPersonsGroups(t *testing.T) {
	onEachStore(t, func(t *testing.T, config engine.Config) {
		kim, _ := team(t, config)
		for _, name := range []string{"managed", "job"} {
			for _, task := range [][2]string{{"audit", `candidateGroups="legal,audit"`}, {"sales", `candidateGroups="sales"`},
				{"legal", `candidateGroups="legal"`}, {"lees", `candidateGroups="sales" assignee="lee"`}} {
				id := task[0] + "-" + name
				kim.Deploy(t, id, `<userTask id="ask" name="`+id+`"><extensionElements>`+taskKinds[name]+`<zeebe:assignmentDefinition `+task[1]+`/></extensionElements></userTask>`)
				kim.start(id, "")
			}
		}
		sam := &site{Server: kim.Server, t: t, secret: samSecret}
		for address, want := range map[string]string{
			"/tasks":                      "[audit-job audit-managed sales-job sales-managed]",
			"/tasks?show=all":             "[audit-job audit-managed lees-job lees-managed sales-job sales-managed]",
			"/tasks?candidateGroup=legal": "[audit-job audit-managed]",
		} {
			servertest.Equal(t, address, fmt.Sprint(slices.Sorted(slices.Values(sam.listedTasks(address)))), want)
		}
		servertest.Equal(t, "the list of somebody in no group", len(kim.listedTasks("/tasks")), 0)
	})
}

func TestATaskSaysWhichListenerItWaitsFor(t *testing.T) {
	kim, _ := team(t, engine.Config{})
	kim.deployTask(noteField, `<zeebe:userTask/><zeebe:taskListeners><zeebe:taskListener eventType="completing" type="audit"/></zeebe:taskListeners>`)
	kim.start("p", "")
	task := kim.firstTask()
	kim.post(task, "do", "complete", "f:note", "typed").status(http.StatusOK).shows(`completing listener, a job of the type "audit". No worker has taken`)
	kim.get("/tasks").shows("ask completing")
	kim.check(kim.Engine.Do(t.Context(), api.CompleteJob{Job: kim.take("audit", 1)[0].Key, Denied: true, DeniedReason: "too short"}))
	denied := kim.post(task, "do", "complete", "edit", "refresh", "completing", "true", "f:note", "typed").shows("denied a change to this task: too short")
	servertest.Contains(t, denied.html, `value="typed"`)
}

func TestAStartFormIsSentAsItWasShown(t *testing.T) {
	s := open(t)
	process := engine.Resource{Name: "p.bpmn", Content: servertest.Diagram("p", `<startEvent id="start"><extensionElements><zeebe:formDefinition formId="f"/></extensionElements></startEvent>`, "work")}
	s.upload(formFile(`{"type":"textfield","key":"city"},{"type":"number","key":"days"}`), process).status(http.StatusOK)
	page := s.get("/processes/p/start")
	s.upload(formFile(noteField+`,{"type":"textfield","key":"days"}`), process).status(http.StatusOK)
	s.post(page, "do", "start", "form", page.field("form"), "f:city", "Oslo").status(http.StatusConflict).shows("the form has changed")
	s.post(s.get(page.match(`id="entry" method="post" action="([^"]*)"`)), "do", "start", "form", page.field("form"), "f:city", "Oslo", "f:days", "3").status(http.StatusOK)
	servertest.Equal(t, "the variables", string(s.take("work", 1)[0].Variables.JSON()), `{"city":"Oslo","days":3}`)
}

func TestEmbeddedFormsAreDrawn(t *testing.T) {
	s := open(t)
	const form = `<zeebe:formDefinition formKey="camunda-forms:bpmn:f"/>`
	s.upload(engine.Resource{Name: "p.bpmn", Content: []byte(`<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0">
		<process id="p" isExecutable="true">
		<extensionElements><zeebe:userTaskForm id="f">{"components":[{"type":"textfield","key":"city","label":"Destination"}]}</zeebe:userTaskForm></extensionElements>
		<startEvent id="start"><extensionElements>` + form + `</extensionElements></startEvent>
		<userTask id="ask"><extensionElements>` + form + `</extensionElements></userTask>
		<userTask id="confirm"><extensionElements><zeebe:userTask/><zeebe:formDefinition formKey="app:confirm"/></extensionElements></userTask>
		<sequenceFlow id="a" sourceRef="start" targetRef="ask"/><sequenceFlow id="b" sourceRef="ask" targetRef="confirm"/>
		</process></definitions>`)}).status(http.StatusOK)
	s.post(s.get("/processes/p/start").shows("Destination"), "do", "start", "f:city", "Oslo").status(http.StatusOK)
	task := s.firstTask().shows("Destination")
	servertest.Contains(t, task.html, `value="Oslo"`)
	s.post(task, "do", "complete", "f:city", "Bergen").status(http.StatusOK)
	s.firstTask().shows("holds no form with the key app:confirm", `"Bergen"`)
}

func TestAFormThatCannotBeDrawnSaysSo(t *testing.T) {
	s := open(t)
	s.deployTask(`{"type":"signature","key":"sign"}`, taskKinds["managed"])
	key := s.start("p", "")
	s.post(s.firstTask().shows(`"sign" has the unknown type "signature"`), "do", "complete", "variables", `{"sign":"Kim"}`).status(http.StatusOK)
	s.get("/instances/", key).shows("Completed", `"Kim"`)
}

func TestATaskGivesOnlyItsOwnDocuments(t *testing.T) {
	s := open(t)
	store := func(id, contentType string) string {
		metadata := api.DocumentMetadata{FileName: id + ".file", ContentType: contentType}
		stored := servertest.Must(s.Engine.CreateDocument(t.Context(), id, metadata, strings.NewReader("<script>"+id+"</script>")))(t)
		return string(servertest.Must(engine.VariablesOf(stored))(t).JSON())
	}
	page, secret := store("page", "text/html"), store("secret", "image/png")
	s.deployTask(`{"type":"documentPreview","dataSource":"=files"},{"type":"filepicker","key":"scan"}`, taskKinds["managed"])
	s.start("p", `{"files":[`+page+`],"guess":{"documentId":"secret"}}`)
	task := s.firstTask()
	file := s.get(task.link("page.file"))
	servertest.Equal(t, "the content", file.html, "<script>page</script>")
	servertest.Equal(t, "the type", file.Header.Get("Content-Type"), "application/octet-stream")
	s.send(http.MethodGet, task.Request.URL.Path+"?document=secret", "", nil).status(http.StatusNotFound)
	s.post(task, "do", "complete", "f:scan", secret).status(http.StatusBadRequest).shows("pick it again")
}

func TestFormsLoadOnlyFromAllowedSites(t *testing.T) {
	s := &site{Server: servertest.Start(t, engine.Config{}, server.Config{FormSites: []string{"https://a.example"}}), t: t}
	s.deployTask(`{"type":"image","source":"https://a.example/1.png"},{"type":"image","source":"https://b.example/2.png"}`, taskKinds["managed"])
	s.start("p", "")
	task := s.firstTask().shows("Open the image at b.example")
	servertest.Contains(t, task.html, `<img src="https://a.example/1.png"`)
	servertest.Contains(t, task.Header.Get("Content-Security-Policy"), "img-src 'self' https://a.example data:;", "frame-src 'self' https://a.example;")

	_, err := server.Listen(server.Config{HTTP: "127.0.0.1:0", FormSites: []string{"https://a.example; script-src *"}})
	servertest.Contains(t, fmt.Sprint(err), "must be an origin")
}

func TestDoingATaskDoesNotEndASuspension(t *testing.T) {
	for name, kind := range taskKinds {
		t.Run(name, func(t *testing.T) {
			kim, _ := team(t, engine.Config{})
			kim.deployTask(noteField, kind)
			instance := kim.start("p", `{"note":"seen"}`)
			kim.check(kim.Engine.Do(t.Context(), api.InterveneInstance{Instance: instance, Action: "suspend"}))
			task := kim.firstTask().shows("is suspended")
			servertest.Contains(t, (&site{Server: kim.Server, t: t, secret: servertest.ViewerSecret}).firstTask().html, `value="seen" readonly`)
			kim.post(task, "do", "complete", "f:note", "entered").status(http.StatusOK).shows("The task is completed")
			servertest.Equal(t, "it is suspended", servertest.Must(kim.Engine.ProcessInstance(t.Context(), instance))(t).Suspended, true)
			servertest.Contains(t, kim.get(task.Request.URL.Path).html, `value="entered"`)
		})
	}
}
