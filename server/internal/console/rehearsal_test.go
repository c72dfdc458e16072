package console_test

import (
	"bytes"
	"mime/multipart"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/internal/testkit/nodetest"
	"github.com/belay-bpmn/belay/server/internal/servertest"
)

// breakingChange runs an order, and gives a diagram in which it would fail.
func (s *site) breakingChange() []byte {
	s.deployExample("order-fulfilment")
	s.start("order-fulfilment", `{}`)
	s.complete("check-stock")
	diagram, err := os.ReadFile("../../../fixtures/examples/order-fulfilment/order-fulfilment.bpmn")
	s.check(err)
	return bytes.Replace(diagram, []byte("=inStock = true"), []byte("=inStock > limit"), 1)
}

func TestARehearsalInABrowser(t *testing.T) {
	chromium, s, file := nodetest.Chromium(t), open(t), filepath.Join(t.TempDir(), "order.bpmn")
	s.check(os.WriteFile(file, s.breakingChange(), 0o600))
	servertest.Contains(t, nodetest.Run(t, "testdata/rehearse.mjs", chromium, s.URL(), s.secret, file), "OK: rehearsed")
}

func TestFilesAreRehearsedBeforeTheyAreDeployed(t *testing.T) {
	s := open(t)
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	s.check(form.WriteField("do", "deploy"))
	s.check(form.WriteField("rehearse", "true"))
	file, err := form.CreateFormFile("files", "order.bpmn")
	s.check(err)
	_, err = file.Write(s.breakingChange())
	s.check(err)
	s.check(form.Close())

	s.get("/deploy").shows("Rehearse first")
	page := s.send("POST", "/deploy", form.FormDataContentType(), &body)
	for !strings.Contains(page.text(), "Rehearsed") {
		time.Sleep(10 * time.Millisecond)
		page = s.get(page.shows("looked at").Request.URL.Path)
	}
	page.shows("1 failed", "In stock?", "As it ran", "As it would run", "1 can migrate")
	s.get("/processes/order-fulfilment").lacks("v2")
	s.post(page, "do", "deploy").shows("Deployed", "v2")
	s.send("GET", "/rehearsals/other", "", nil).status(404)
}
