package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
	"github.com/belay-bpmn/belay/server"
)

func TestTheOutagePagesCommands(t *testing.T) {
	s := newSite(t, server.Config{})
	et.Must(s.engine.Deploy(t.Context(), et.Process("order", et.Task("charge-card"))))(t)
	instance := et.Must(s.engine.Start(t.Context(), engine.NewInstance{ProcessID: "order"}))(t)
	page := et.Must(os.ReadFile("../../docs/outages.md"))(t)
	blocks := regexp.MustCompile("(?s)```console(\n.*?)\n```").FindAllStringSubmatch(string(page), -1)
	et.Equal(t, "examples", len(blocks), 3)
	for _, block := range blocks {
		for _, step := range strings.Split(block[1], "\n$ ")[1:] {
			line, want, _ := strings.Cut(step, "\n")
			s.expectOutput(shellWords(manualKey.ReplaceAllString(line, fmt.Sprint(instance.Key)))[1:], want)
		}
	}
	s.expect(0, []string{"jobs", "set", "charge-card", "--break-after=0", "--json"}, `"breakFor": 0`, `"paused": true`)
	s.expect(0, []string{"jobs", "resume", "charge-card", "--json"}, `"paused": false`)
	s.expect(0, []string{"jobs", "reset", "io.camunda:http-json:1", "--for-host=api.example.com", "--json"}, `"inherited": true`)
	s.expect(1, []string{"jobs", "set", "charge-card"}, "give --max-active")
	s.expect(1, []string{"jobs", "pause", "charge-card", "--for-host="}, "must not be empty")
}
