package main

import (
	"net/http"
	"os"
	"strings"
	"testing"
)

func TestDemoRunsTheExamplesAndWritesNothing(t *testing.T) {
	p := startServeProcess(t, nil, "--demo")
	if found := p.post("/v2/process-instances/search", "application/json", "{}", http.StatusOK); !strings.Contains(found, "order-fulfilment") {
		t.Errorf("no example is running: %s", found)
	}
	p.terminate()
	if files, _ := os.ReadDir(p.command.Dir); len(files) > 0 {
		t.Errorf("the demo left %v behind", files)
	}
	if output, err := serveCommand(t, nil, "--demo", "--data", "real").CombinedOutput(); err == nil || !strings.Contains(string(output), "runs in memory") {
		t.Errorf("a demo on a data folder: %v: %s", err, output)
	}
}
