package rest

import (
	"net/http"

	"github.com/labstack/echo/v4"

	"github.com/belay-bpmn/belay/api"
	"github.com/belay-bpmn/belay/engine"
	"github.com/belay-bpmn/belay/server/internal/access"
)

var camundaRoutes = []route{
	get("/v2/topology", (*service).topology).needs(access.Connecting),
	get("/v2/status", (*service).status).needs(access.Public),
	change(http.MethodPut, "/v2/clock", (*service).pinClock),
	post("/v2/clock/reset", (*service).resetClock),

	post("/v2/deployments", (*service).deploy).needs(access.Owning),
	post("/v2/resources/:key/deletion", (*service).deleteResource).needs(access.Owning),
	get("/v2/resources/:key", show(source(api.ResourceKind), resourceOf)),
	get("/v2/resources/:key/content", file(api.ResourceKind, echo.MIMETextPlain)),

	query("/v2/process-definitions/search", search((*engine.Engine).SearchProcessDefinitions, processDefinitionOf)),
	get("/v2/process-definitions/:key", show((*engine.Engine).ProcessDefinition, processDefinitionOf)),
	get("/v2/process-definitions/:key/xml", file(api.ProcessKind, echo.MIMETextXML)),
	get("/v2/process-definitions/:key/form", showForm((*engine.Engine).StartForm)),
	query("/v2/process-definitions/:key/statistics/element-instances", (*service).definitionStatistics),
	query("/v2/process-definitions/statistics/message-subscriptions", search((*engine.Engine).SubscriptionCounts, subscriptionCountOf)),
	query("/v2/process-definitions/statistics/process-instances", counts(listProcessCounts, processCountOrders)),
	query("/v2/process-definitions/statistics/process-instances-by-version", counts(listVersionCounts, versionCountOrders)),

	post("/v2/process-instances", (*service).createInstance).needs(access.Working),
	post("/v2/process-instances/:key/cancellation", do[cancellation]),
	post("/v2/process-instances/:key/modification", do[modification]),
	post("/v2/process-instances/:key/migration", do[migration]),
	post("/v2/process-instances/:key/deletion", act((*engine.Engine).DeleteInstance)).needs(access.Owning),
	post("/v2/process-instances/:key/incident-resolution", (*service).resolveIncidentsOfInstance),
	query("/v2/process-instances/search", search((*engine.Engine).SearchProcessInstances, processInstanceOf)),
	get("/v2/process-instances/:key", show((*engine.Engine).ProcessInstance, processInstanceOf)),
	get("/v2/process-instances/:key/call-hierarchy", show((*engine.Engine).CallHierarchy, callHierarchyOf)),
	get("/v2/process-instances/:key/sequence-flows", (*service).sequenceFlows),
	get("/v2/process-instances/:key/statistics/element-instances", show((*engine.Engine).InstanceElementCounts, elementCountsOf)),
	query("/v2/process-instances/:key/incidents/search", incidentsIn((*engine.Engine).ProcessInstance)),

	post("/v2/process-instances/cancellation", startBatch[batchCancellation]),
	post("/v2/process-instances/modification", startBatch[batchModification]),
	post("/v2/process-instances/migration", startBatch[batchMigration]),
	post("/v2/process-instances/deletion", startBatch[batchDeletion]).needs(access.Owning),
	post("/v2/process-instances/incident-resolution", startBatch[batchResolution]),
	post("/v2/batch-operations/:key/cancellation", act((*engine.Engine).CancelBatch)),
	post("/v2/batch-operations/:key/suspension", act((*engine.Engine).SuspendBatch)),
	post("/v2/batch-operations/:key/resumption", act((*engine.Engine).ResumeBatch)),
	query("/v2/batch-operations/search", search(ofCamundaBatches((*engine.Engine).SearchBatches), batchOperationOf)),
	get("/v2/batch-operations/:key", show(findBatchOperation, batchOperationOf)),
	query("/v2/batch-operation-items/search", search(ofCamundaBatches((*engine.Engine).SearchBatchItems), batchOperationItemOf)),

	change(http.MethodPut, "/v2/element-instances/:key/variables", do[variableUpdate]),
	post("/v2/element-instances/ad-hoc-activities/:key/activation", do[adHocActivation]),
	query("/v2/element-instances/search", search((*engine.Engine).SearchElementInstances, elementInstanceOf)),
	get("/v2/element-instances/:key", show((*engine.Engine).ElementInstance, elementInstanceOf)),
	query("/v2/element-instances/:key/incidents/search", incidentsIn((*engine.Engine).ElementInstance)),

	query("/v2/variables/search", (*service).searchVariables, truncateValues),
	get("/v2/variables/:key", show((*engine.Engine).Variable, variableOf)),

	post("/v2/jobs/activation", (*service).activateJobs).needs(access.Working),
	change(http.MethodPatch, "/v2/jobs/:key", do[jobUpdate]).needs(access.Working),
	post("/v2/jobs/:key/completion", do[jobCompletion]).needs(access.Working),
	post("/v2/jobs/:key/failure", do[jobFailure]).needs(access.Working),
	post("/v2/jobs/:key/error", do[jobError]).needs(access.Working),
	query("/v2/jobs/search", search((*engine.Engine).SearchJobs, jobOf)),
	get("/v2/jobs/statistics/global", (*service).globalJobStatistics, "from", "to", "jobType"),
	query("/v2/jobs/statistics/by-types", jobStatistics(api.JobsByType, jobTypeCountsOf)),
	query("/v2/jobs/statistics/by-workers", jobStatistics(api.JobsByWorker, workerCountsOf)),
	query("/v2/jobs/statistics/time-series", jobStatistics(api.JobsByTime, stepCountsOf)),
	query("/v2/jobs/statistics/errors", jobStatistics(api.JobsByError, jobErrorCountsOf)),

	post("/v2/incidents/:key/resolution", do[resolution]),
	query("/v2/incidents/search", search((*engine.Engine).SearchIncidents, incidentOf)),
	get("/v2/incidents/:key", show((*engine.Engine).Incident, incidentOf)),
	query("/v2/incidents/statistics/process-instances-by-error", counts(listErrorCounts, errorCountOrders)),
	query("/v2/incidents/statistics/process-instances-by-definition", counts(listDefinitionErrorCounts, definitionErrorCountOrders)),

	change(http.MethodPatch, "/v2/user-tasks/:key", withListeners(do[taskUpdate])),
	post("/v2/user-tasks/:key/assignment", withListeners(doTask[taskAssignment])).needs(access.DoingTasks),
	change(http.MethodDelete, "/v2/user-tasks/:key/assignee", withListeners(doTask[taskUnassignment])).needs(access.DoingTasks),
	post("/v2/user-tasks/:key/completion", withListeners(doTask[taskCompletion])).needs(access.DoingTasks),
	query("/v2/user-tasks/search", search(searchOwnTasks, userTaskOf)).needs(access.SeeingTasks),
	get("/v2/user-tasks/:key", show((*engine.Engine).UserTask, userTaskOf)).needs(access.SeeingTasks),
	get("/v2/user-tasks/:key/form", showForm(taskForm)).needs(access.SeeingTasks),
	query("/v2/user-tasks/:key/variables/search", taskVariables((*engine.Engine).SearchScopeVariables), truncateValues).needs(access.SeeingTasks),
	query("/v2/user-tasks/:key/effective-variables/search", taskVariables((*engine.Engine).SearchVisibleVariables), truncateValues).needs(access.SeeingTasks),

	post("/v2/messages/publication", (*service).publishMessage).needs(access.Working),
	post("/v2/messages/correlation", (*service).correlateMessage).needs(access.Working),
	post("/v2/signals/broadcast", (*service).broadcastSignal).needs(access.Working),
	post("/v2/conditionals/evaluation", (*service).evaluateConditionals).needs(access.Working),
	query("/v2/message-subscriptions/search", search((*engine.Engine).SearchMessageSubscriptions, messageSubscriptionOf)),
	query("/v2/correlated-message-subscriptions/search", search((*engine.Engine).SearchCorrelatedMessages, correlatedMessageOf)),

	change(http.MethodPost, "/v2/documents", (*service).createDocument, "storeId", "documentId").needs(access.Working),
	change(http.MethodPost, "/v2/documents/batch", (*service).createDocuments, "storeId").needs(access.Working),
	get("/v2/documents/:key", (*service).downloadDocument, "storeId", "contentHash").needs(access.Fetching),
	change(http.MethodDelete, "/v2/documents/:key", (*service).deleteDocument, "storeId").needs(access.Owning),

	query("/v2/expression/evaluation", (*service).evaluateExpression),
	query("/v2/decision-definitions/evaluation", (*service).evaluateDecision),
	query("/v2/decision-definitions/search", search((*engine.Engine).SearchDecisionDefinitions, decisionDefinitionOf)),
	get("/v2/decision-definitions/:key", show((*engine.Engine).DecisionDefinition, decisionDefinitionOf)),
	get("/v2/decision-definitions/:key/xml", file(api.DecisionKind, echo.MIMETextXML)),
	query("/v2/decision-requirements/search", search((*engine.Engine).SearchDecisionRequirements, decisionRequirementsOf)),
	get("/v2/decision-requirements/:key", show((*engine.Engine).DecisionRequirements, decisionRequirementsOf)),
	get("/v2/decision-requirements/:key/xml", file(api.RequirementsKind, echo.MIMETextXML)),
	query("/v2/decision-instances/search", search((*engine.Engine).SearchDecisionInstances, decisionInstanceOf)),
	get("/v2/decision-instances/:key", (*service).showDecisionInstance),
}

// belayRoutes are described in openapi.yaml.
var belayRoutes = []route{
	post("/belay/v1/process-instances/:key/intervention", do[instanceIntervention]),
	get("/belay/v1/process-instances/:key/position", (*service).position, "limit"),
	get("/belay/v1/process-instances/:key/history", (*service).history, "after", "limit"),
	get("/belay/v1/process-instances/:key/result", (*service).result, "requestTimeout"),

	post("/belay/v1/element-instances/:key/intervention", do[intervention]),
	post("/belay/v1/element-instances/:key/failure", do[failureReport]),
	post("/belay/v1/user-tasks/:key/start", doTask[taskStart]).needs(access.DoingTasks),

	post("/belay/v1/incidents/:key/retry", do[retry]),
	get("/belay/v1/incidents/groups", (*service).incidentGroups, append(incidentGroupFilters, "limit")...),
	get("/belay/v1/report", (*service).report, reportParameters...),

	query("/belay/v1/recordings/search", (*service).recordings),
	get("/belay/v1/recordings/files/:key", (*service).recordedFile),
	post("/belay/v1/batches", (*service).createBatch),
	get("/belay/v1/batches", (*service).listBatches, listParameters...),
	get("/belay/v1/batches/:key", show((*engine.Engine).Batch, batchOf)),
	get("/belay/v1/batches/:key/items", (*service).listBatchItems, listParameters...),
	post("/belay/v1/batches/:key/cancellation", act((*engine.Engine).CancelBatch)),

	query("/belay/v1/migrations/preview", (*service).previewMigration),
	post("/belay/v1/migrations", (*service).startMigration),

	get("/belay/v1/job-types", (*service).listJobTypes),
	get("/belay/v1/job-types/:type", (*service).showJobType, "host"),
	change(http.MethodPut, "/belay/v1/job-types/:type", (*service).setJobType, "host"),

	get("/belay/v1/export", (*service).export, "after", "skipExpired", "processDefinitionId", "limit"),
	get("/belay/v1/variable-indexes", (*service).listVariableIndexes),
	change(http.MethodPut, "/belay/v1/variable-indexes/:name", (*service).indexVariable).needs(access.Owning),
	change(http.MethodDelete, "/belay/v1/variable-indexes/:name", (*service).removeVariableIndex).needs(access.Owning),

	get("/belay/v1/events", (*service).events, "after"),
	get("/belay/v1/openapi.yaml", (*service).description).needs(access.Connecting),
}
