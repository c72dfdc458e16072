package rest

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/belay-bpmn/belay/internal/testkit/nodetest"
)

func TestSmokeScript(t *testing.T) {
	t.Parallel()
	nodetest.Run(t, nodetest.Shared(t, "clients/rest-smoke.mjs"), newServer(t).URL)
}

func TestEveryOperationWithCamundasClient(t *testing.T) {
	t.Parallel()
	s := newSteerableServer(t)
	nodetest.Run(t, "testdata/operations.mjs", s.URL)
	s.wantAllCalled(camundaRoutes)
}

func TestModelerAndWorkersWithCamundasSDK(t *testing.T) {
	t.Parallel()
	nodetest.Run(t, "testdata/modeler.mjs", newServer(t).URL)
}

func TestTheListOfOperationsIsTheClients(t *testing.T) {
	call := regexp.MustCompile(`(?s)var (\w+) = \(options\) => \{\s+return \(options\??\.client \?\? client\)\.(\w+)\(.*?url: "(.+?)"`)
	source := readFile(t, filepath.Join(nodetest.Modules(t), "@camunda8/orchestration-cluster-api/dist/index.cjs"))
	calls := call.FindAllStringSubmatch(source, -1)
	if len(calls) != len(camundaOperations()) {
		t.Errorf("the client has %d operations, and the list %d", len(calls), len(camundaOperations()))
	}
	for _, match := range calls {
		if line := match[1] + " " + strings.ToUpper(match[2]) + " " + match[3]; !strings.Contains(operationsText, "\n"+line+"\n") {
			t.Errorf("the list lacks %s", line)
		}
	}
}
