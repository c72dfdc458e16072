package connectors

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

func TestOnlyTheDiagramsOwnTextNamesSecrets(t *testing.T) {
	r := newRig(t)
	r.setSecret("KEY", "from-a-file")
	t.Setenv("BELAY_SECRET_OTHER_ONE", "from-the-environment")
	const variables = `{"user": "{{secrets.KEY}}", "name": "KEY", "body": "outer", "half": "{{secr", "rest": "ets.KEY}}"}`
	for want, s := range map[string]settings{
		"\nfrom-a-file from-the-environment //secrets.example.com": {"body {{ secrets.KEY }} secrets.OTHER-ONE //secrets.example.com"},
		`{"a":"from-a-file","b":["{{secrets.KEY}}"]}`:              {`body ={a: "{{secrets.KEY}}", b: [user]}`},
		"\n{{secrets.KEY}} from-a-file {{secrets.KEY}}":            {`body =user + " {{secrets.KEY}} " + half + rest`},
		"\n{{secrets.KEY}}!":                                       {"unused {{secrets.KEY}}", `body ="{{secrets." + name + "}}!"`},
		"\nfrom-a-file/{{secrets.KEY}}":                            {"base {{secrets.KEY}}", `longer =base + "/"`, "body =longer + user"},
		"\nouter from-a-file":                                      {`body =body + " {{secrets.KEY}}"`},
		"\nfrom-a-file 0":                                          {`body ="{{secrets.KEY}} " + uuid()`},
		"\n{{secrets.KEY}}?":                                       {"body {{secrets.KEY}}?", `body =user + "?"`},
		"\n{{secrets.KEY}}.":                                       {`body =(if false then "{{secrets.KEY}}" else user) + "."`},
	} {
		service := newRecorder(t, http.StatusOK)
		contains(t, r.run(restTask(append(s, "method POST", "url "+service.url)...), variables)+service.String(), want)
	}
	service := newRecorder(t, http.StatusOK)
	contains(t, r.run(restTask("method POST", "url "+service.url, `body ="{{secrets.KEY}}" + user + uuid()`), variables), "incident: ", "cannot be told apart")
	contains(t, r.run(restTask("url "+service.url+"/{{secrets.PATH}}", "#errorExpression =ignoreError()"), "{}"), "incident: the secret PATH is missing; set BELAY_SECRET_PATH")
	et.Equal(t, "requests", service.String(), "")
}

func TestNoSecretReachesTheStore(t *testing.T) {
	r := on(et.Open(t, engine.Config{Folder: t.TempDir()}), Config{})
	r.setSecret("KEY", `s3cr3t "a/b+c" s3cr3t`)
	sent := settings{
		"method POST", `queryParameters ={k: "{{secrets.KEY}}"}`, `headers ={k: "{{secrets.KEY}}"}`, `body ={k: "{{secrets.KEY}}"}`, "#resultVariable all",
		"authentication.type basic", "authentication.username u", "authentication.password {{secrets.KEY}}",
	}
	good, bad := newRecorder(t, http.StatusOK), newRecorder(t, http.StatusBadRequest)
	contains(t, r.run(restTask(append(sent, "url "+good.url+"/{{secrets.KEY}}")...), "{}"), "K: {{secrets.KEY}}", "Basic ***")
	contains(t, r.run(restTask(append(sent, "url "+bad.url)...), "{}"), "incident: ", "?k={{secrets.KEY}}")
	contains(t, r.run(restTask(append(sent, "url "+good.url, "storeResponse true")...), "{}"), "documentId")
	contains(t, r.run(restTask("url {{secrets.KEY}}"), "{}"), `the input url is "{{secrets.KEY}}"`)
	r.MustDeploy(et.Process("hook", webhookStart("hook", "resultVariable all", "inbound.auth.type APIKEY", "inbound.auth.apiKey {{secrets.KEY}}",
		"inbound.auth.apiKeyLocator =request.headers.k", "inbound.responseExpression ={body: request.headers.k}")))
	et.Equal(t, "the webhook's answer", r.post("hook", "", `K s3cr3t "a/b+c" s3cr3t`), "200 {{secrets.KEY}}")
	contains(t, good.String(), "K: s3cr3t")

	r.Check(r.Close())
	stored := r.log.String()
	for _, file := range et.Must(filepath.Glob(filepath.Join(r.Config.Folder, "*")))(t) {
		stored += string(et.Must(os.ReadFile(file))(t))
	}
	contains(t, stored, "Basic ***")
	if at := strings.Index(stored, "s3cr3t"); at >= 0 {
		t.Errorf("the store has %q", stored[at-50:at+50])
	}
}

func TestSecretsAreMaskedAsTheyWereSent(t *testing.T) {
	r, service := newRig(t), newRecorder(t, http.StatusOK)
	r.setSecret("PIN", "4711")
	r.setSecret("ODD", `s3cr3t?b "c`)
	r.setSecret("URL", strings.Replace(service.url, "//", "//ann:s3cr3t@", 1))
	all := "#resultExpression ={echo: body}"
	contains(t, r.run(restTask(all, "url "+service.url+"/pin{{secrets.PIN}}x"), "{}"), "GET /pin{{secrets.PIN}}x")
	contains(t, r.run(restTask(all, "url "+service.url+"/{{secrets.ODD}}"), "{}"), "GET /{{secrets.ODD}}")
	contains(t, r.run(restTask(all, "url {{secrets.URL}}"), "{}"), "Basic ***")
	refusing := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"wrong4711": "\u00733cr3t?b \"c", "pin": 4711}`, http.StatusForbidden)
	})
	contains(t, r.run(restTask("url "+refusing, `headers ={a: "{{secrets.PIN}}", b: "{{secrets.ODD}}"}`), "{}"),
		`{"wrong{{secrets.PIN}}":"{{secrets.ODD}}","pin":{{secrets.PIN}}}`)
}
