package connectors

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/internal/testkit/pgtest"
)

const answerWithVariables = "inbound.responseExpression ={body: correlation.variables}"

func TestAWebhookStartsAnInstance(t *testing.T) {
	r := on(et.Open(t, engine.Config{Limits: engine.Limits{MaxRequestBytes: 5000}}), Config{})
	r.MustDeploy(et.Process("p", webhookStart("orders", "inbound.method post", "synchronousResponse true", answerWithVariables,
		`activationCondition =request.params.skip = null`, "resultExpression ={b: request.body, h: request.headers.`x-shop`, p: request.params.p}",
		`inbound.verificationExpression =if request.params.challenge != null then {body: request.params.challenge, statusCode: 202} else null`)))
	et.Equal(t, "JSON", r.post("orders?p=1", "\uFEFF"+`{"n": 1.00000000000000000001}`, "X-Shop a"), `200 {"b":{"n":1.00000000000000000001},"h":"a","p":"1"}`)
	contains(t, r.post("orders", "a=b+c", "Content-Type application/x-www-form-urlencoded"), `"b":{"a":"b c"}`)
	contains(t, r.post("orders", "<a/>", "Content-Type text/xml"), `"b":"<a/>"`)
	contains(t, r.post("orders", "{", "Content-Type application/json"), "400 ")
	contains(t, r.post("orders", strings.Repeat(" ", 5001)), "413 ", "MaxRequestBytes")
	contains(t, r.post("orders?skip=1", ""), "422 ")
	contains(t, r.post("other", ""), "404 ")
	wrongMethod, _ := r.request(http.MethodGet, "orders", "")
	contains(t, wrongMethod, "405 ")
	challenge, _ := r.request(http.MethodGet, "orders?challenge=abc", "")
	et.Equal(t, "a challenge", challenge, "202 abc")
	et.Equal(t, "instances", r.count("p"), 3)
}

func TestWebhooksOnEveryKindOfEvent(t *testing.T) {
	keyed := []string{"correlationKeyExpression =request.body.id", "resultExpression ={got: request.body.n}"}
	message := et.Message("wait", "m")
	boundary, subprocess := et.Task("work"), et.Task("work")
	boundary.Root, subprocess.Root = message.Root, message.Root
	boundary.Beside = asWebhook(et.Step{XML: strings.ReplaceAll(strings.Replace(message.XML, ">", ` attachedToRef="work">`, 1), "intermediateCatch", "boundary")}, "a", keyed...).XML
	subprocess.Beside = `<subProcess id="sub" triggeredByEvent="true">` + asWebhook(et.Step{XML: strings.ReplaceAll(message.XML, "intermediateCatch", "start")}, "a", keyed...).XML + `</subProcess>`
	receive := et.Step{ID: "wait", XML: `<receiveTask id="wait" messageRef="wait-message"></receiveTask>`, Root: message.Root}
	for _, step := range []et.Step{asWebhook(message, "a", keyed...), asWebhook(receive, "a", keyed...), boundary, subprocess} {
		r := newRig(t)
		r.MustDeploy(et.Process("p", step))
		instance := r.MustStart("p", r.Variables(`{"key": 7}`))
		contains(t, r.post("a", `{"n": 1}`), "422 ", "finds no key")
		et.Equal(t, "the answer", r.post("a", `{"id": 7, "n": 2}`), "200")
		contains(t, r.Result(instance), `"got":2`)
	}

	r := newRig(t)
	r.MustDeploy(et.Process("p", asWebhook(et.Message("start", "m"), "a", "messageIdExpression =request.body.id", "activationCondition =request.body.id > 0", "consumeUnmatchedEvents true")))
	for _, id := range []int{1, 1, 0, 2} {
		et.Equal(t, "the answer", r.post("a", fmt.Sprintf(`{"id": %d}`, id)), "200")
	}
	et.Equal(t, "instances", r.count("p"), 2)
}

func TestWebhooksFollowDeployments(t *testing.T) {
	et.OnEachStore(t, func(t *testing.T, e *et.Rig) {
		r := on(e, Config{})
		waitAt := func(path, message string) et.Step {
			return asWebhook(et.Message("wait", message), path, "correlationKeyExpression =request.body.id")
		}
		r.MustDeploy(et.Process("p", webhookStart("old"), waitAt("gone", "first")))
		instance := r.MustStart("p", r.Variables(`{"key": 1}`))
		et.Equal(t, "the latest version", r.post("gone", `{"id": 9}`), "200")
		_, err := r.Deploy(r.Context(), et.Process("q", webhookStart("old")))
		contains(t, fmt.Sprint(err), `q.bpmn:1: error: start event (start): is a webhook at /inbound/old, which the process "p" has already`)

		r.MustDeploy(et.Process("p", waitAt("kept", "second")))
		second := r.MustStart("p", r.Variables(`{"key": 2}`))
		r.MustDeploy(et.Process("p", waitAt("kept", "third")))
		contains(t, r.post("old", ""), "404 ")
		r.Reopen()
		r.startConnectors()
		et.Equal(t, "older versions", r.post("gone", `{"id": 1}`)+r.post("kept", `{"id": 2}`), "200200")
		r.Result(instance)
		r.Result(second)
		contains(t, r.post("gone", `{"id": 1}`), "404 ")

		taken := r.MustDeploy(et.Process("q", webhookStart("old")))
		et.Equal(t, "a path that was freed", r.post("old", ""), "200")
		r.Check(r.DeleteResource(r.Context(), taken.Definitions[0].Key))
		contains(t, r.post("old", ""), "404 ")
	})
}

func TestEveryNodeAnswersAtOnce(t *testing.T) {
	config := engine.Config{Database: pgtest.Database(t)}
	a, b := on(et.Open(t, config), Config{}), on(et.Open(t, config), Config{})
	for version := range 3 {
		a.MustDeploy(et.Process("p", webhookStart("a", fmt.Sprintf("inbound.responseBodyExpression =%d", version))))
		et.Equal(t, "the other node", b.post("a", ""), fmt.Sprint("200 ", version))
	}
}

func TestAnAnswerIsNoPage(t *testing.T) {
	r := newRig(t)
	r.MustDeploy(et.Process("p", webhookStart("a", `inbound.responseExpression ={statusCode: 201, body: "<script/>", headers: {"content-type": request.params.type,`+
		`"Content-Security-Policy": "", "set-cookie": "a=b", "X-Own": "a\r\nEvil: 1"}}`)))
	for asked, want := range map[string]string{"text/html": "text/html", "text/javascript": "text/plain; charset=utf-8", "": "text/plain; charset=utf-8"} {
		got, header := r.request(http.MethodGet, "a?type="+asked, "")
		et.Equal(t, "the answer", got+header.Get("Set-Cookie")+header.Get("Evil")+header.Get("Content-Type"), "201 <script/>"+want)
		contains(t, header.Get("Content-Security-Policy")+header.Get("X-Content-Type-Options"), "sandbox; default-src 'none'", "nosniff")
	}
}

func TestADiagramCannotSeeTheConsolesCredentials(t *testing.T) {
	r := newRig(t)
	r.MustDeploy(et.Process("p", webhookStart("a", "inbound.responseBodyExpression =[request.headers.authorization, request.headers.cookie]")))
	et.Equal(t, "a browser's", r.post("a", "", "Authorization Basic YTpi", "Cookie session=1"), "200 [null,null]")
	et.Equal(t, "a sender's", r.post("a", "", "Authorization Token t"), `200 ["Token t",null]`)
}

func TestAnUploadBecomesADocument(t *testing.T) {
	r, content := on(et.Open(t, engine.Config{Limits: engine.Limits{MaxRequestBytes: 5000}}), Config{}), strings.Repeat("x", 300_000)
	r.MustDeploy(et.Process("p", webhookStart("a", "activationCondition =request.params.skip = null", "consumeUnmatchedEvents true",
		`inbound.responseBodyExpression =request.body.note + documents[1].metadata.fileName + " " + documents[1].documentId`)))
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	et.Must(io.WriteString(et.Must(form.CreateFormFile("scan", "scan.pdf"))(t), content))(t)
	r.Check(form.WriteField("note", "my "))
	r.Check(form.Close())
	id, _ := strings.CutPrefix(r.post("a", body.String(), "Content-Type "+form.FormDataContentType()), "200 my scan.pdf ")
	_, stored, err := r.OpenDocument(r.Context(), id)
	r.Check(err)
	et.Equal(t, "same content", string(et.Must(io.ReadAll(stored))(t)) == content, true)

	unused, isAnswered := strings.CutPrefix(r.post("a?skip=1", body.String(), "Content-Type "+form.FormDataContentType()), "200 my scan.pdf ")
	_, _, err = r.OpenDocument(r.Context(), unused)
	et.Equal(t, "an upload that triggered nothing is gone", isAnswered && engine.CodeOf(err) == engine.NotFound, true)
}

func TestABodyThatEachVersionRefusesGivesItsRoomBack(t *testing.T) {
	r := newRig(t)
	for _, message := range []string{"first", "second"} {
		r.MustDeploy(et.Process("p", asWebhook(et.Message("wait", message), "a", "correlationKeyExpression =request.body.id")))
		r.MustStart("p", r.Variables(`{"key": 1}`))
	}
	broken := "[" + strings.Repeat("1,", 100_000)
	for range 40 {
		contains(t, r.post("a", broken, "Content-Type application/json"), "400 ")
	}
}

func TestTextWithManyCommasIsNotTakenForManyValues(t *testing.T) {
	r := newRig(t)
	r.MustDeploy(et.Process("p", webhookStart("a")))
	et.Equal(t, "the answer", r.post("a", strings.Repeat("1,", 2_500_000), "Content-Type text/csv"), "200")
}
