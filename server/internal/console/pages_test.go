package console_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
	"github.com/belay-bpmn/belay/server"
	"github.com/belay-bpmn/belay/server/internal/servertest"
)

const eachItem = `<serviceTask id="each"><extensionElements><zeebe:taskDefinition type="each"/></extensionElements><multiInstanceLoopCharacteristics>` +
	`<extensionElements><zeebe:loopCharacteristics inputCollection="=items" inputElement="item"/></extensionElements></multiInstanceLoopCharacteristics></serviceTask>`

func items(n int) string { return `{"items":[` + strings.Repeat("1,", n-1) + `1]}` }

func TestAnEmptyServerExplainsItself(t *testing.T) {
	s := open(t)
	s.get("/").shows("Nothing is deployed yet", "belay serve --demo")
	s.get("/tasks").shows("No tasks are here")
	s.get("/batches").shows("no batches yet")
	s.get("/publish").shows("No instance waits for a message")
	s.get("/find?q=12").shows("Nothing was found")
	for _, address := range []string{"/instances/5", "/instances/x", "/processes/none", "/tasks/5", "/batches/5", "/variables/5", "/elements/5/repair", "/repair?like=5",
		"/instances/5/incidents", "/scopes/5/variables", "/publish?for=5"} {
		s.send(http.MethodGet, address, "", nil).status(http.StatusNotFound).shows("This page cannot be shown")
	}
	s.post(s.get("/deploy"), "do", "nothing").status(http.StatusBadRequest)
}

func TestOverviewGroupsIncidentsAndNamesMissingWorkers(t *testing.T) {
	s := open(t)
	s.Deploy(t, "pay", "charge")
	s.Deploy(t, "idle", "nobody")
	s.start("idle", "")
	for _, message := range []string{"rare", "common", "common"} {
		s.start("pay", "")
		s.fail("charge", message)
	}
	page := s.get("/").shows("Instances with an incident 3", "2 charge pay common abort", "1 charge pay rare", "nobody Waiting for", "Job types with no worker 1")
	if strings.Index(page.html, "common") > strings.Index(page.html, "rare") {
		t.Error("the largest group is not first")
	}
	s.get(page.link("Open oldest")).shows("Incident at charge", "common")
}

func TestProcessListsAreFilteredAndPaged(t *testing.T) {
	s := open(t)
	s.Deploy(t, "pay", "charge", "ship")
	var keys []string
	for i := range 30 {
		keys = append(keys, fmt.Sprint(" ", s.start("pay", fmt.Sprintf(`{"order":"o-%d"}`, i)), " "))
	}
	s.fail("charge", "declined")
	s.complete("charge")
	s.Deploy(t, "pay", "charge", "ship", "bill")

	page := s.get("/processes/pay").shows("All 30", "With incident 1", "v1 30 running", keys[29]).lacks(keys[0])
	s.get(page.link("Older")).shows(keys[0]).lacks(keys[29])
	s.get(page.link("With incident")).shows(keys[0]).lacks(keys[1])
	s.get("/processes/pay?element=ship").shows(keys[1]).lacks(keys[2], "declined")
	s.get("/processes/pay?variable=order&value=o-7").shows(keys[7]).lacks(keys[8])
	s.get("/processes/pay?version=2").shows("No instance matches")
}

func TestInstanceShowsWaitsCallsAndCompensation(t *testing.T) {
	s := open(t)
	for _, name := range []string{"invoice-reminders", "bulk-shipment", "trip-booking"} {
		s.deployExample(name)
	}
	invoice := s.start("invoice-reminders", `{"invoiceId":"i-7"}`)
	s.complete("send-invoice")
	page := s.get("/instances/", invoice).shows("The message invoice-paid with the key i-7", "The timer", "due in")
	publish := s.get(page.link("Publish it"))
	s.post(publish, "do", "publish", "message", "other", "key", "typed").status(http.StatusNotFound)
	s.post(publish, "do", "publish", "message", "other", "minutes", "5").shows("It is kept")
	s.post(publish, "do", "deliver").shows("has reached this instance", `"Await payment" completed`)

	shipment := s.start("bulk-shipment", "")
	s.complete("plan-shipment")
	s.fail("print-label", "no paper")
	page = s.get("/instances/", shipment).shows("in the called instance", "no paper")
	s.get(page.link("Ship parcel ")).shows(fmt.Sprint("Bulk shipment ", shipment))

	trip := s.start("trip-booking", "")
	s.complete("reserve-flight")
	s.post(s.get("/instances/", trip, "/repair"), "do", "apply", "action", "compensate").status(http.StatusOK)
	s.complete("cancel-flight")
	page = s.get("/instances/", trip).shows("Terminated", "worker applied compensate", "to undo")
	servertest.Contains(t, page.html, "bpmn-compensated", "bpmn-visited")
}

func TestALongHistoryIsSummarised(t *testing.T) {
	s := open(t)
	s.Deploy(t, "many", eachItem)
	key := s.start("many", items(1500))
	s.check(s.Engine.Settle(t.Context()))
	s.fail("each", "item refused")
	page := s.get("/instances/", key).shows("this is its summary", "The first few of 1,500 tokens", "item refused")
	s.get(page.link("Older")).shows(`"each" started`)
	s.get(page.link("Incidents")).shows(`"each" failed (abort): item refused`)
	s.get(page.link("Read every attempt")).shows("attempt 1 failed: item refused")

	s.get("/instances/", key, "?element=each").shows("1,499 active, 1 with an incident", "item refused")
	s.get("/").shows("Job types with no worker 0")
	s.Deploy(t, "idle", strings.ReplaceAll(eachItem, `type="each"`, `type="idle"`))
	s.start("idle", items(1001))
	s.check(s.Engine.Settle(t.Context()))
	s.get("/").shows("Over 1,000 jobs")

	variable := s.get(page.link("Open all"))
	s.post(variable, "do", "save", "subject", variable.field("subject"), "name", "items", "value", "[42]", "was", variable.field("was")).shows("saved", "[42]")
}

func TestRefusedFilesHaveTheirErrorsOnTheDiagram(t *testing.T) {
	s := open(t)
	page := s.upload(engine.Resource{Name: "bad.bpmn", Content: servertest.Diagram("bad", `<serviceTask id="untyped"/>`)}, engine.Resource{Name: "text.bpmn", Content: []byte("hello")})
	page.status(http.StatusBadRequest).shows("nothing was deployed", "bad.bpmn", "untyped", "text.bpmn")
	servertest.Contains(t, page.html, "bpmn-error")
	s.upload().status(http.StatusBadRequest).shows("choose at least one file")
}

// everyPage fills a server with things that all bear one name, and lists the pages that then show it.
func everyPage(s *site, name string) []string {
	xml := html.EscapeString(name)
	form := fmt.Sprintf(`{"id":"f","components":[{"type":"textfield","key":"v","label":%[1]q},{"type":"text","text":%[1]q}]}`, name)
	diagram := servertest.Diagram("p", `<serviceTask id="work" name="`+xml+`"><extensionElements><zeebe:taskDefinition type="work"/></extensionElements></serviceTask>`,
		`<userTask id="ask" name="`+xml+`"><extensionElements><zeebe:userTask/><zeebe:formDefinition formId="f"/></extensionElements></userTask>`)
	diagram = []byte(strings.Replace(string(diagram), `isExecutable=`, `name="`+xml+`" isExecutable=`, 1))
	deployed := s.upload(engine.Resource{Name: "p.bpmn", Content: diagram}, engine.Resource{Name: "f.form", Content: []byte(form)}).status(http.StatusOK)
	variables := fmt.Sprintf(`{"v":%[1]q,%[1]q:1}`, name)
	s.start("p", variables)
	s.complete("work")
	failed := s.start("p", variables)
	job := s.fail("work", name)
	batch := servertest.Must(s.Engine.StartBatch(s.t.Context(), engine.NewBatch{Filter: engine.BatchFilter{ElementID: "work"}, Command: engine.Intervene{Action: "incident", Actor: name, Reason: name}}))(s.t)
	s.check(s.Engine.Settle(s.t.Context()))
	variable := servertest.Must(s.Engine.SearchVariables(s.t.Context(), engine.Query{Filter: engine.Filter{api.Equal("name", "v")}}))(s.t).Items[0]
	return []string{
		"/", "/processes/p", "/processes/p/start", "/tasks", s.get("/tasks").match(`href="(/tasks/\d+)"`), deployed.Request.URL.RequestURI(),
		fmt.Sprint("/instances/", failed, "?show=all"), fmt.Sprint("/instances/", failed, "/repair"), fmt.Sprint("/elements/", job.Element, "/repair"),
		"/repair?process=p&element=work", "/batches", fmt.Sprint("/batches/", batch.Key), fmt.Sprint("/variables/", variable.Key),
		"/instances", fmt.Sprint("/instances/", failed, "/incidents"), fmt.Sprint("/scopes/", failed, "/variables"),
		"/find?q=" + url.QueryEscape(name), "/processes/p?element=" + url.QueryEscape(name),
	}
}

func TestMarkupShowsAsText(t *testing.T) {
	const markup = `</textarea></title>'><script>x</script><img/src=x>`
	s := open(t)
	for _, address := range everyPage(s, markup) {
		page := s.get(address).shows(markup)
		if strings.Contains(page.html, "<script>") || strings.Contains(page.html, "<img/") || strings.Contains(page.html, " style=") {
			t.Errorf("%s has markup that is not the console's:\n%s", address, page.html)
		}
		servertest.Contains(t, page.Header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "style-src 'self';", "frame-ancestors 'none'")
	}
}

func TestEveryPageOnPostgreSQL(t *testing.T) {
	s := &site{Server: servertest.Start(t, engine.Config{Database: pgtest.Database(t)}, server.Config{}), t: t}
	for _, address := range everyPage(s, "Größe") {
		s.get(address).shows("Größe")
	}
	s.Deploy(t, "idle", "nobody")
	s.start("idle", "")
	s.get("/").shows("nobody Waiting for", "1 job")
}

func TestAReaderSeesNothingToPress(t *testing.T) {
	s := open(t)
	addresses := append(everyPage(s, "plain"), "/publish")
	s.secret = servertest.ViewerSecret
	for _, address := range addresses {
		page := s.get(address)
		for _, part := range []string{`name="do"`, `href="/repair`, `/repair"`, `/start"`, `href="/deploy"`} {
			if strings.Contains(page.html, part) && !strings.Contains(address, "repair") || strings.Contains(page.html, `name="do"`) {
				t.Errorf("%s offers a reader %s", address, strconv.Quote(part))
			}
		}
	}
	s.post(s.get("/processes/p/start"), "do", "start").status(http.StatusForbidden)
	s.secret = "not-a-secret"
	s.send(http.MethodGet, "/", "", nil).status(http.StatusUnauthorized)
}
