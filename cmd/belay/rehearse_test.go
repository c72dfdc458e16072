package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/internal/rehearse"
	"github.com/belay-bpmn/belay/server"
)

const rehearsedDiagram = "../../fixtures/examples/order-fulfilment/order-fulfilment.bpmn"

// recordOrders finishes four orders and starts a fifth, whose key it gives.
func (s *site) recordOrders() (last engine.Key) {
	s.succeeds("deploy " + rehearsedDiagram)
	start := func(total int) {
		variables, err := api.ParseVariables(fmt.Appendf(nil, `{"order": {"total": %d}, "card": "4111"}`, total))
		s.check(err)
		instance, err := s.engine.Start(s.Context(), engine.NewInstance{ProcessID: "order-fulfilment", Variables: variables})
		s.check(err)
		last = instance.Key
	}
	for _, total := range []int{20, 30, 150, 400} {
		start(total)
	}
	for _, jobType := range []string{"check-stock", "pack-parcel", "post-parcel", "collect-payment", "confirm-order"} {
		jobs, err := s.engine.ActivateJobs(s.Context(), engine.JobRequest{Type: jobType, Timeout: time.Minute, Max: 10}, 0)
		s.check(err)
		for _, job := range jobs {
			s.check(s.engine.Do(s.Context(), api.CompleteJob{Job: job.Key}))
		}
	}
	start(50)
	return last
}

func TestTheManualsRehearsals(t *testing.T) {
	s, folder := newSite(t, server.Config{}), t.TempDir()
	running := s.recordOrders()
	copyEdited(t, rehearsedDiagram, folder, "=order.express = true", "=order.express = true or order.total > 100")
	pages := []string{readPage(t, "../../README.md"), readPage(t, "../../docs/rehearsing.md")}
	t.Chdir(folder)
	example, key := regexp.MustCompile("(?m)^\\$ belay ((?:rehearse|history) .*)\n([^$`]*)"), regexp.MustCompile(`\b\d+000\b`)
	for _, page := range pages {
		examples := example.FindAllStringSubmatch(page, -1)
		if len(examples) == 0 {
			t.Fatal("a page has no example")
		}
		for _, example := range examples {
			got := key.ReplaceAllString(s.succeeds(key.ReplaceAllString(example[1], fmt.Sprint(running))), "KEY")
			if want, varies := strings.CutSuffix(key.ReplaceAllString(example[2], "KEY"), "...\n"); got != want && (!varies || !strings.HasPrefix(got, want)) {
				t.Errorf("belay %s:\n%s", example[1], got)
			}
		}
	}
}

func TestRehearsing(t *testing.T) {
	data, folder := t.TempDir(), t.TempDir()
	s := reopenSite(t, data, server.Config{})
	running := s.recordOrders()
	var report rehearse.Report
	if s.read("rehearse --data "+data+" "+rehearsedDiagram, &report); report.Same != 5 || report.Migration.CanMigrate != 1 {
		t.Errorf("a folder that is being served: %+v", report)
	}
	s.succeeds("rehearse --since P1D --limit 2 "+rehearsedDiagram, "Rehearsed 2 instances")
	s.succeeds("rehearse --since 2999-01-01 "+rehearsedDiagram, "No recorded instance")
	s.fails("rehearse --since soon "+rehearsedDiagram, "--since must be")
	s.fails("rehearse --return 'nothing={}' "+rehearsedDiagram, "nothing")
	s.fails("rehearse --data "+folder+" "+rehearsedDiagram, "is not a data folder")
	t.Setenv("BELAY_DATA", folder)
	s.succeeds("rehearse --server "+s.server.URL()+" "+rehearsedDiagram, "Rehearsed 5 instances")
	t.Setenv("BELAY_DATA", "")

	broken, page := copyEdited(t, rehearsedDiagram, folder, "=inStock = true", "=inStock > tier"), filepath.Join(folder, "paths.html")
	s.fails("rehearse --html "+page+" "+broken, `4  failed: incident at "In stock?"`, "tier")
	if html := readPage(t, page); !strings.Contains(html, "As it ran</h3><svg") || !strings.Contains(html, "As it would run</h3><svg") {
		t.Errorf("the page lacks a path:\n%.2000s", html)
	}

	s.fails("history 999000 --scenario", "no process instance has the key 999000")
	s.check(os.WriteFile(filepath.Join(folder, "recorded.scenario.yaml"), []byte(s.succeeds(fmt.Sprint("history --scenario ", running), "4111")), 0o666))
	s.succeeds("test "+folder, "1 passed")

	second, err := s.engine.Deploy(s.Context(), engine.Resource{Name: "../../order.bpmn", Content: []byte(readPage(t, broken))})
	s.check(err)
	s.check(s.engine.Do(s.Context(), api.Migrate{Instance: running, Definition: second.Definitions[0].Key, Automatic: true}))
	s.fails(fmt.Sprint("history --scenario ", running), "--write DIR")
	saved := t.TempDir()
	s.succeeds(fmt.Sprint("history --scenario --write ", saved, " ", running))
	s.succeeds("test "+saved, "1 passed")
	s.fails(fmt.Sprint("history --scenario --write ", saved, " ", running), "exists; nothing was written")
}
