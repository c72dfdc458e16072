package console_test

import (
	"io"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/testkit/nodetest"
	"github.com/belay-bpmn/belay/server/internal/servertest"
)

// With BELAY_SCREENSHOTS set to a folder, the test leaves pictures of the form there.
func TestAFormIsFilledInInABrowser(t *testing.T) {
	chromium := nodetest.Chromium(t)
	s, _ := team(t, engine.Config{})
	read := func(name string) []byte { return servertest.Must(os.ReadFile(name))(t) }
	task := `<userTask id="ask" name="Check the order"><extensionElements><zeebe:userTask/><zeebe:formDefinition formId="order"/></extensionElements></userTask>`
	s.upload(engine.Resource{Name: "order.form", Content: read("internal/form/testdata/order.form")}, engine.Resource{Name: "p.bpmn", Content: servertest.Diagram("p", task, "ship")})
	picture := strings.NewReader(string(read("../../../docs/console.png")))
	contract := servertest.Must(s.Engine.CreateDocument(t.Context(), "", api.DocumentMetadata{FileName: "contract.png", ContentType: "image/png"}, picture))(t)
	s.start("p", strings.Replace(string(read("internal/form/testdata/order.json")), "{", `{"contract":[`+string(servertest.Must(json.Marshal(contract))(t))+`],`, 1))

	nodetest.Run(t, "testdata/entry.mjs", chromium, s.URL(), kimSecret, leeSecret, samSecret, os.Getenv("BELAY_SCREENSHOTS"))

	variables := s.take("ship", 1)[0].Variables
	servertest.Contains(t, string(variables.JSON()), `"customer":{"id":7,"name":"Kim Lee","address":{"zip":"AB-12","street":"Main Street"}`,
		`"items":[{"name":"Helmet","count":1,"price":40},{"name":"Chalk","count":4,"price":0.5}]`, `"total":42`,
		`"reason":"A birthday\nparty"`, `"city":"Bergen"`, `"tags":["cold"]`, `"delivery":"2099-07-01T14:30+02:00"`)
	var scans []api.Document
	s.check(json.Unmarshal(variables.Get("scans"), &scans))
	servertest.Equal(t, "the scans", len(scans), 1)
	scan, content, err := s.Engine.OpenDocument(t.Context(), scans[0].ID)
	s.check(err)
	servertest.Equal(t, "the scan", string(servertest.Must(io.ReadAll(content))(t)), "a scan")
	servertest.Equal(t, "the scan lasts", scan.Metadata.ExpiresAt.IsZero(), true)
}
