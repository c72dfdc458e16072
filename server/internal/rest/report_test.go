package rest

import "testing"

func TestAReportFitsItsDescription(t *testing.T) {
	s := newServer(t)
	s.deployClaims()
	const report = "GET /belay/v1/report?processDefinitionId=claim"
	s.call(report, "").want("started", "0", "outcomes", "[]", "elements", "[]")
	instance := s.call("POST /v2/process-instances", `{"processDefinitionId":"claim","startInstructions":[{"elementId":"settled"}]}`).at("processInstanceKey")
	s.call("GET /v2/process-instances/"+instance, "").want("outcome", "settled")
	s.call(report+"&processDefinitionVersion=1&from=1970-01-01T00:00:00Z", "").
		want("completed", "1", "outcomes.0.outcome", "settled", "outcomes.0.time.count", "1", "elements.0.type", "END_EVENT")
	s.try(report+"&processDefinitionVersion=2", "").wantProblem(404, "NOT_FOUND", "no version 2")
	s.try(report+"&to=tomorrow", "").wantProblem(400, "INVALID_ARGUMENT", `"tomorrow"`)
}
