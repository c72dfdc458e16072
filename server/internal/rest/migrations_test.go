package rest

import et "github.com/belay-bpmn/belay/internal/testkit/enginetest"

func migrateByPlan(s *testServer) {
	deploy := func(steps ...et.Step) { et.Must(s.engine.Deploy(s.t.Context(), et.Process("parcel", steps...)))(s.t) }
	deploy(et.Task("pack"))
	instance := s.call("POST /v2/process-instances", `{"processDefinitionId":"parcel"}`).at("processInstanceKey")
	deploy(et.Task("wrap"))

	const parcels, mapped = `"filter":{"processDefinitionId":"parcel"}`, `,"mapping":{"pack":"wrap"}`
	s.try("POST /belay/v1/migrations", `{"filter":{"jobType":"pack"}}`).wantProblem(400, "INVALID_ARGUMENT", "name the process")
	s.call("POST /belay/v1/migrations/preview", `{`+parcels+`}`).
		want("running", "1", "canMove", "0", "caveats", "[]", "obstacles.0.kind", "UNMAPPED", "obstacles.0.exampleProcessInstanceKey", instance)
	preview := s.call("POST /belay/v1/migrations/preview", `{`+parcels+mapped+`}`).want("canMove", "1", "targetVersion", "2", "caveats.0.kind", "OLD_JOB_TYPE")

	// Camunda's operation maps nothing by itself.
	deploy(et.Task("pack"), et.Task("post"))
	third := s.call("POST /belay/v1/migrations/preview", `{`+parcels+`}`).want("canMove", "1").at("targetProcessDefinitionKey")
	s.try("POST /v2/process-instances/"+instance+"/migration", `{"targetProcessDefinitionKey":"`+third+`","mappingInstructions":[]}`).
		wantProblem(409, "INVALID_STATE", "does not say where it goes")

	batch := s.call("POST /belay/v1/migrations", `{`+parcels+mapped+`,"renewJobs":true,"targetVersion":2,"counted":"`+preview.at("counted")+`"}`)
	s.finished(batch.at("batchKey")).want("completed", "1", "actor", "ann", "selection", "process parcel, to move to version 2")
	s.activate("wrap", 5000).want("jobs.0.processInstanceKey", instance, "jobs.0.processDefinitionVersion", "2")
}
