package server_test

import (
	"database/sql"
	"fmt"
	"mime/multipart"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server"
	. "github.com/belay-bpmn/belay/server/internal/servertest"
)

// office has a task of each kind for each way of assigning one. Ann is in the group sales.
type office struct {
	*Server
	t *testing.T
	// tasks has the keys by the tasks' ids. Those of jobs begin with job-.
	tasks map[string]engine.Key
}

var assignments = map[string]string{
	"anns": `assignee="ann"`, "offered": `candidateUsers="ann,bob"`, "sales": `candidateGroups="sales"`, "anybodys": ``,
	"taken": `assignee="bob" candidateGroups="sales"`, "bobs": `assignee="bob"`, "legal": `candidateGroups="legal" candidateUsers="bob"`,
}

var annSees = []string{"anns", "anybodys", "offered", "sales", "taken"}

func newOffice(t *testing.T) *office { return newOfficeWith(t, engine.Config{}) }

func newOfficeWith(t *testing.T, config engine.Config) *office {
	credentials := credentialsOf("tasks,@sales:ann", "tasks,read:auditor")
	o := &office{Start(t, config, server.Config{Credentials: credentials}), t, map[string]engine.Key{}}
	for name, assignment := range assignments {
		if assignment != "" {
			assignment = `<zeebe:assignmentDefinition ` + assignment + `/>`
		}
		for id, kind := range map[string]string{name: `<zeebe:userTask/>`, "job-" + name: ``} {
			o.Deploy(t, "p-"+id, fmt.Sprintf(`<userTask id=%q><extensionElements>%s%s</extensionElements></userTask>`, id, kind, assignment), "later")
			document := Must(o.Engine.CreateDocument(t.Context(), "of-"+id, api.DocumentMetadata{}, strings.NewReader("content of "+id)))(t)
			variables := Must(api.ParseVariables(Must(json.Marshal(map[string]any{"secret": "data of " + id, "file": document}))(t)))(t)
			Must(o.Engine.Start(t.Context(), engine.NewInstance{ProcessID: "p-" + id, Variables: variables}))(t)
		}
	}
	for _, task := range Must(o.Engine.SearchUserTasks(t.Context(), engine.Query{}))(t).Items {
		o.tasks[task.ElementID] = task.Key
	}
	for _, job := range Must(o.Engine.SearchJobs(t.Context(), engine.Query{}))(t).Items {
		o.tasks[job.ElementID] = job.ElementKey
	}
	return o
}

// as makes a request. KEY in the path stands for the task's.
func (o *office) as(name, method, path, task, body string) answer {
	o.t.Helper()
	contentType := "application/json"
	if !strings.HasPrefix(path, "/v2/") && !strings.HasPrefix(path, "/belay/") {
		contentType = "application/x-www-form-urlencoded"
	}
	return call(o.t, method, o.URL()+strings.ReplaceAll(path, "KEY", fmt.Sprint(o.tasks[task])), body, "Authorization", bearerOf(name), "Content-Type", contentType)
}

func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	slices.Sort(found)
	return found
}

func TestTasksRoleFindsOnlyItsOwn(t *testing.T) {
	o := newOffice(t)
	search := func(name, filter string) []string {
		return matches(`"elementId":"(.*?)"`, o.as(name, "POST", "/v2/user-tasks/search", "", `{"filter":`+filter+`}`).body)
	}
	Equal(t, "a search", search("ann", `{}`), annSees)
	Equal(t, "a search for another's", search("ann", `{"assignee":"bob"}`), "[taken]")
	Equal(t, "a search by a reader", len(search("auditor", `{}`)), len(assignments))
	Contains(t, o.as("ann", "POST", "/v2/user-tasks/search", "", "{}").body, `"totalItems":5`)
	for query, want := range map[string]string{
		"": "[anns anybodys offered sales]", "?show=all": fmt.Sprint(annSees), "?assignee=bob": "[taken]", "?candidateGroup=legal": "[]",
	} {
		page := o.as("ann", "GET", "/tasks"+query, "", "").body
		Equal(t, "the list "+query, matches(`href="/tasks/\d+">(\w+)<`, page), want)
		Equal(t, "the jobs in the list "+query, matches(`href="/tasks/\d+">job-(\w+)<`, page), want)
		Equal(t, "links to what is forbidden", matches(`(?:href|action)="(/(?:instances|find|repair|publish|batches))`, page), "[]")
	}

	const byVariable = `{"processInstanceVariables":[{"name":"secret","value":"\"data of anns\""}]}`
	Equal(t, "a search by a variable", search("ann", byVariable), "[anns]")
	Equal(t, "completing", o.as("ann", "POST", "/v2/user-tasks/KEY/completion", "anns", "{}").status, 204)
	Equal(t, "that search once the task has ended", search("ann", byVariable), "[]")
	Equal(t, "its variables then", o.as("ann", "POST", "/v2/user-tasks/KEY/effective-variables/search", "anns", "{}").status, 403)
}

func TestTasksRoleReadsOnlyItsOwn(t *testing.T) {
	o := newOffice(t)
	for id := range o.tasks {
		want, routes := 404, []string{"GET /tasks/KEY", "GET /tasks/KEY?document=of-" + id}
		if slices.Contains(annSees, strings.TrimPrefix(id, "job-")) {
			want = 200
		}
		if !strings.HasPrefix(id, "job-") {
			routes = append(routes, "GET /v2/user-tasks/KEY", "POST /v2/user-tasks/KEY/variables/search", "POST /v2/user-tasks/KEY/effective-variables/search")
		}
		for _, route := range routes {
			method, path, _ := strings.Cut(route, " ")
			got := o.as("ann", method, path, id, "")
			Equal(t, route+" of "+id, got.status, want)
			Equal(t, route+" tells of "+id, want == 404 && strings.Contains(got.body, " of "+id), false)
		}
	}
	Equal(t, "another's form", o.as("ann", "GET", "/v2/user-tasks/KEY/form", "bobs", "").status, 404)
	Equal(t, "another's document by way of one's own task", o.as("ann", "GET", "/tasks/KEY?document=of-bobs", "anns", "").status, 404)
}

func TestTasksRoleFetchesOnlyItsOpenTasksDocuments(t *testing.T) {
	o := newOffice(t)
	fetch := func(id string) answer {
		d, _, err := o.Engine.OpenDocument(t.Context(), "of-"+id)
		Equal(t, "opening "+id, err, nil)
		return o.as("ann", "GET", "/v2/documents/of-"+id+"?contentHash="+d.Hash, "", "")
	}
	for id := range assignments {
		got := fetch(id)
		Equal(t, id+got.body, got.body == "content of "+id, slices.Contains(annSees, id))
	}
	for _, id := range []string{"of-anns", "of-bobs", "absent"} {
		Contains(t, o.as("ann", "GET", "/v2/documents/"+id, "", "").body, `"status":404`, "none of your open tasks")
	}
	Equal(t, "completing", o.as("ann", "POST", "/v2/user-tasks/KEY/completion", "anns", "{}").status, 204)
	Equal(t, "once the task has ended", fetch("anns").status, 404)

	late := Must(o.Engine.CreateDocument(t.Context(), "of-late", api.DocumentMetadata{Instance: 1}, strings.NewReader("late")))(t)
	long := Must(api.ParseVariables(Must(json.Marshal(map[string]any{"long": []any{strings.Repeat("x", 20_000), late}}))(t)))(t)
	Must(o.Engine.Start(t.Context(), engine.NewInstance{ProcessID: "p-anns", Variables: long}))(t)
	Equal(t, "at the end of a long value", fetch("late").body, "late")
}

func TestTasksRoleDoesOnlyItsOwn(t *testing.T) {
	o := newOffice(t)
	const complete, assign = "/v2/user-tasks/KEY/completion", "/v2/user-tasks/KEY/assignment"
	for _, c := range []struct {
		name, method, path, task, body string
		want                           int
	}{
		{"ann", "POST", complete, "bobs", "{}", 404},
		{"ann", "POST", assign, "legal", `{"assignee":"ann"}`, 404},
		{"ann", "POST", "/tasks/KEY", "legal", "do=complete", 404},
		{"ann", "POST", "/tasks/KEY", "job-bobs", "do=takeover&from=bob", 404},
		{"auditor", "POST", complete, "legal", "{}", 403},
		{"auditor", "POST", "/tasks/KEY", "legal", "do=complete", 409},
		{"ann", "POST", assign, "sales", `{"assignee":"bob"}`, 403},
		{"ann", "POST", complete, "taken", "{}", 409},
		{"ann", "DELETE", "/v2/user-tasks/KEY/assignee", "taken", "", 409},
		{"ann", "POST", assign, "taken", `{"assignee":"ann","allowOverride":false}`, 409},
		{"ann", "POST", assign, "taken", `{"assignee":"ann"}`, 204},
		{"ann", "POST", "/belay/v1/user-tasks/KEY/start", "taken", "{}", 204},
		{"ann", "POST", complete, "taken", "{}", 204},
		{"ann", "POST", "/tasks/KEY", "sales", "do=complete", 200},
		{"ann", "POST", "/tasks/KEY", "job-offered", "do=complete", 200},
	} {
		Equal(t, fmt.Sprint(c), o.as(c.name, c.method, c.path, c.task, c.body).status, c.want)
	}
	Equal(t, "completed", matches(`href="/tasks/\d+">(.*?)<`, o.as("auditor", "GET", "/tasks?show=completed", "", "").body), "[job-offered sales taken]")
}

func TestTasksRoleStoresFilesOnlyForWhatItMayFillIn(t *testing.T) {
	folder := t.TempDir()
	o := newOfficeWith(t, engine.Config{Folder: folder})
	db := Must(sql.Open("sqlite", filepath.Join(folder, "belay.db")))(t)
	defer db.Close()
	drafts := func() (n int) {
		Equal(t, "counting", db.QueryRow(`SELECT count(*) FROM belay_document WHERE id LIKE 'draft-%'`).Scan(&n), nil)
		return n
	}
	pick := func(name, path, action, edit string) {
		var body strings.Builder
		form := multipart.NewWriter(&body)
		fmt.Fprint(Must(form.CreateFormField("do"))(t), action)
		if edit != "" {
			fmt.Fprint(Must(form.CreateFormField("edit"))(t), edit)
		}
		fmt.Fprint(Must(form.CreateFormFile("upload:file", "a.txt"))(t), "content")
		Equal(t, "closing the form", form.Close(), nil)
		call(t, "POST", o.URL()+path, body.String(), "Authorization", bearerOf(name), "Content-Type", form.FormDataContentType())
	}
	task := func(id string) string { return fmt.Sprint("/tasks/", o.tasks[id]) }
	Equal(t, "completing", o.as("ann", "POST", "/v2/user-tasks/KEY/completion", "sales", "{}").status, 204)
	for _, c := range []struct{ name, path, action string }{
		{"ann", task("bobs"), "complete"}, {"ann", task("job-bobs"), "claim"}, {"ann", "/tasks/1", "complete"}, {"ann", task("sales"), "complete"},
		{"auditor", task("legal"), "complete"}, {"ann", "/processes/absent/start", "start"}, {"auditor", "/processes/p-anns/start", "start"},
	} {
		pick(c.name, c.path, c.action, "")
		pick(c.name, c.path, c.action, "refresh")
		Equal(t, fmt.Sprint("drafts after ", c), drafts(), 0)
	}
	pick("ann", task("anns"), "complete", "refresh")
	Equal(t, "drafts for her own task", drafts(), 1)
}

func TestTasksRoleStartsOnlyByAForm(t *testing.T) {
	o := &office{Start(t, engine.Config{}, server.Config{Credentials: credentialsOf("tasks:ann")}), t, nil}
	form := `{"id":"ask","type":"default","components":[{"id":"days","type":"number","key":"days","label":"Days"}]}`
	Must(o.Engine.Deploy(t.Context(), engine.Resource{Name: "ask.form", Content: []byte(form)}))(t)
	o.Deploy(t, "leave", `<startEvent id="start"><extensionElements><zeebe:formDefinition formId="ask"/></extensionElements></startEvent>`)
	o.Deploy(t, "payout")
	o.Deploy(t, "outside", `<startEvent id="start"><extensionElements><zeebe:formDefinition formKey="elsewhere"/></extensionElements></startEvent>`)
	embedded := strings.Replace(string(Diagram("embedded", `<startEvent id="start"><extensionElements><zeebe:formDefinition formKey="camunda-forms:bpmn:own"/></extensionElements></startEvent>`)),
		"<startEvent", `<extensionElements><zeebe:userTaskForm id="own">`+form+`</zeebe:userTaskForm></extensionElements><startEvent`, 1)
	Must(o.Engine.Deploy(t.Context(), engine.Resource{Name: "embedded.bpmn", Content: []byte(embedded)}))(t)
	Contains(t, o.as("ann", "GET", "/processes/embedded/start", "", "").body, "Days")
	Equal(t, "offered", matches(`href="/processes/(\w+)/start"`, o.as("ann", "GET", "/", "", "").body), "[embedded leave]")
	post := url.Values{"do": {"start"}, "variables": {`{"approved":true}`}}.Encode()
	for _, path := range []string{"/processes/payout/start", "/processes/absent/start", "/processes/leave/start?as=json"} {
		Contains(t, o.as("ann", "GET", path, "", "").body, "here is no start form")
		Equal(t, path, o.as("ann", "POST", path, "", post).status, 404)
	}
	Equal(t, "JSON in place of the form", o.as("ann", "POST", "/processes/leave/start", "", post).status, 400)
	Equal(t, "by the form", o.as("ann", "POST", "/processes/leave/start", "", "do=start").status, 200)
	Equal(t, "instances", o.Engine.Stats(t.Context()).InstancesStarted, 1)
}
