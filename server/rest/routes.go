package rest

import "net/http"

var camundaRoutes = []route{
	get("/v2/topology", (*api).topology),
	get("/v2/status", (*api).status),
	change(http.MethodPut, "/v2/clock", (*api).pinClock),
	post("/v2/clock/reset", (*api).resetClock),

	post("/v2/deployments", (*api).deploy),

	post("/v2/process-instances", (*api).createInstance),
	post("/v2/process-instances/:key/cancellation", do[cancellation]),
	post("/v2/process-instances/:key/modification", do[modification]),
	post("/v2/process-instances/:key/migration", do[migration]),

	change(http.MethodPut, "/v2/element-instances/:key/variables", do[variableUpdate]),
	post("/v2/element-instances/ad-hoc-activities/:key/activation", do[adHocActivation]),

	post("/v2/jobs/activation", (*api).activateJobs),
	change(http.MethodPatch, "/v2/jobs/:key", do[jobUpdate]),
	post("/v2/jobs/:key/completion", do[jobCompletion]),
	post("/v2/jobs/:key/failure", do[jobFailure]),
	post("/v2/jobs/:key/error", do[jobError]),

	post("/v2/incidents/:key/resolution", do[resolution]),

	change(http.MethodPatch, "/v2/user-tasks/:key", withListeners(do[taskUpdate])),
	post("/v2/user-tasks/:key/assignment", withListeners(do[taskAssignment])),
	change(http.MethodDelete, "/v2/user-tasks/:key/assignee", withListeners(do[taskUnassignment])),
	post("/v2/user-tasks/:key/completion", withListeners(do[taskCompletion])),

	post("/v2/messages/publication", (*api).publishMessage),
	post("/v2/messages/correlation", (*api).correlateMessage),
	post("/v2/signals/broadcast", (*api).broadcastSignal),
	post("/v2/conditionals/evaluation", (*api).evaluateConditionals),
}

var belayRoutes = []route{
	post("/belay/v1/element-instances/:key/intervention", do[intervention]),
	post("/belay/v1/element-instances/:key/failure", do[failureReport]),
	post("/belay/v1/user-tasks/:key/start", do[taskStart]),
	post("/belay/v1/process-instances/:key/intervention", do[instanceIntervention]),
	post("/belay/v1/incidents/:key/retry", do[retry]),
}
