package rest

import (
	"net/url"

	"github.com/belay-bpmn/belay/engine"
	et "github.com/belay-bpmn/belay/internal/testkit/enginetest"
)

// finished waits for a batch to have had its turns, and shows it.
func (s *testServer) finished(batch string) answer {
	s.t.Helper()
	s.settle()
	return s.call("GET /belay/v1/batches/"+batch, "")
}

func (s *testServer) runBatch(body string) answer {
	s.t.Helper()
	return s.finished(s.call("POST /belay/v1/batches", body).at("batchKey"))
}

func repairInBatches(s *testServer) {
	first, _, _ := s.failedClaim("disk full")
	second, _, _ := s.failedClaim("disk full")
	const full = `"filter":{"processDefinitionId":"claim","failureKind":"abort","errorMessage":"disk full","startedAfter":"2020-01-01T00:00:00Z"}`
	s.call("POST /belay/v1/batches", `{`+full+`,"action":"retry","dryRun":true}`).want("state", "DRY_RUN", "total", "2")
	s.call("POST /belay/v1/batches", `{"filter":{"processInstanceKeys":[]},"action":"terminate","dryRun":true}`).want("total", "0")
	s.call("POST /belay/v1/batches", `{"filter":{"jobType":"check","startedBefore":"1970-01-01T00:00:00Z"},"action":"terminate","dryRun":true}`).want("total", "0")
	s.call("GET /belay/v1/batches", "").want("items", "[]")

	s.runBatch(`{`+full+`,"action":"retry","retries":7,"variables":{"disk":"b"}}`).want("state", "COMPLETED", "completed", "2", "actor", "ann")
	s.activate("check", 5000).want("jobs.0.retries", "7", "jobs.0.variables.disk", "b")

	both := `"filter":{"elementId":"check","processInstanceKeys":["` + first + `","` + second + `"]}`
	s.runBatch(`{`+both+`,"action":"report","message":"recalled"}`).want("completed", "2")
	refused := s.runBatch(`{`+both+`,"action":"reallocate"}`).want("state", "PARTIALLY_COMPLETED", "failed", "2").at("batchKey")
	failures := s.call("GET /belay/v1/batches/"+refused+"/items?state=FAILED&limit=1", "").want("items.#", "1", "items.0.processInstanceKey", first)
	s.call("GET /belay/v1/batches/"+refused+"/items?state=FAILED&after="+url.QueryEscape(failures.at("page.endCursor")), "").want("items.0.processInstanceKey", second)
	s.runBatch(`{`+both+`,"action":"terminate","reason":"recalled"}`).want("completed", "2")
	s.call("GET /v2/process-instances/"+second, "").want("state", "TERMINATED")
	s.call("GET /belay/v1/batches?state=COMPLETED", "").want("items.#", "3", "items.0.action", "terminate")

	// Camunda's clients would refuse the types of the others.
	s.call("POST /v2/batch-operations/search", "").want("items.#", "1", "items.0.batchOperationType", "RESOLVE_INCIDENT")
	s.call("POST /v2/batch-operation-items/search", "").want("items.#", "2")
	s.try("GET /v2/batch-operations/"+refused, "").wantProblem(404, "NOT_FOUND", "/belay/v1/batches/"+refused)
}

func cancelBatch(s *testServer) {
	s.deploy("testdata/idle.bpmn")
	for range heldItems {
		s.start("idler", `{}`)
	}
	idle := engine.NewBatch{Filter: engine.BatchFilter{JobType: "idle"}, Command: engine.Intervene{Action: "complete"}}
	et.Must(s.engine.StartBatch(s.t.Context(), idle))(s.t)
	batch := s.call("GET /belay/v1/batches?state=ACTIVE", "").want("items.0.total", "40").at("items.0.batchKey")
	for s.call("GET /belay/v1/batches/"+batch, "").at("completed") == "0" {
		continue // after a slow round, requests come before the batch's first step
	}
	s.call("POST /belay/v1/batches/"+batch+"/cancellation", "")
	s.finished(batch).want("state", "CANCELED")
	s.call("GET /belay/v1/batches/"+batch+"/items", "").want("items.0.state", "COMPLETED", "items.39.state", "CANCELED")
	s.try("POST /belay/v1/batches/"+batch+"/cancellation", "").wantProblem(409, "INVALID_STATE")
}
