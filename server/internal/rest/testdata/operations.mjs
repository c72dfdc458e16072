// Calls every operation that Belay has through Camunda's client, which checks
// each response against its schemas.
// Usage: node operations.mjs BASE_URL, in the folder above this one, against an empty server with a controlled clock.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { createCamundaClient } from '@camunda8/orchestration-cluster-api';

const client = createCamundaClient({
  env: {},
  config: { CAMUNDA_REST_ADDRESS: process.argv[2], CAMUNDA_AUTH_STRATEGY: 'NONE', CAMUNDA_SDK_VALIDATION: 'req:none,res:strict' },
});

// Searches see every acknowledged command, so no read waits.
const read = (operation, request = {}) => client[operation](request, { consistency: { waitUpToMs: 0 } });
const list = async (operation, filter) => (await read(operation, { filter })).items;
async function only(operation, filter) {
  const items = await list(operation, filter);
  assert.equal(items.length, 1, `${operation} ${JSON.stringify(filter)}`);
  return items[0];
}
function has(actual, expected) {
  assert.deepEqual(Object.fromEntries(Object.keys(expected).map((name) => [name, actual[name]])), expected);
}
const text = (name) => readFileSync(`testdata/${name}`, 'utf8');
const deploy = (...names) => client.createDeployment({ resources: names.map((name) => new File([text(name)], name)) });
const start = async (processDefinitionId, more = {}) =>
  (await client.createProcessInstance({ processDefinitionId, variables: { amount: 42, claimId: 'c' }, ...more })).processInstanceKey;
const take = async (type) => (await client.activateJobs({ type, worker: 'w', timeout: 60_000, maxJobsToActivate: 1, requestTimeout: 5_000 })).jobs[0];
const stateOf = async (processInstanceKey) => (await read('getProcessInstance', { processInstanceKey })).state;
const activeIn = async (processInstanceKey) => (await list('searchElementInstances', { processInstanceKey, state: 'ACTIVE' })).map((e) => e.elementId);

const deployment = await deploy('claims.bpmn', 'risk.dmn', 'review.form', 'robot.rpa');
const { processDefinitionKey } = deployment.processes.find((p) => p.processDefinitionId === 'claim');
const pinned = '2030-01-01T00:00:00.000Z';

async function cluster() {
  has(await client.getTopology(), { gatewayVersion: '8.9.0', clusterSize: 1 });
  await client.getStatus();
  await client.pinClock({ timestamp: Date.parse(pinned) });
}

async function definitions() {
  const definition = await only('searchProcessDefinitions', { processDefinitionId: 'claim', isLatestVersion: true });
  has(definition, { processDefinitionKey, name: 'Claim', version: 1, versionTag: 'spring', hasStartForm: true, resourceName: 'claims.bpmn' });
  assert.deepEqual(await read('getProcessDefinition', { processDefinitionKey }), definition);
  assert.equal(await read('getProcessDefinitionXml', { processDefinitionKey }), text('claims.bpmn'));
  has(await read('getStartProcessForm', { processDefinitionKey }), { formKey: deployment.forms[0].formKey, schema: text('review.form') });

  const { resourceKey } = deployment.resources[0];
  has(await read('getResource', { resourceKey }), { resourceId: 'robot', resourceName: 'robot.rpa', version: 1 });
  assert.equal(await read('getResourceContent', { resourceKey }), text('robot.rpa'));
}

async function decisions() {
  const { decisionDefinitionKey, decisionRequirementsKey } = deployment.decisions[0];
  const decision = await only('searchDecisionDefinitions', { decisionDefinitionId: 'risk' });
  has(decision, { decisionDefinitionKey, decisionRequirementsKey, name: 'Risk', decisionRequirementsName: 'Risks' });
  assert.deepEqual(await read('getDecisionDefinition', { decisionDefinitionKey }), decision);
  assert.equal(await read('getDecisionDefinitionXml', { decisionDefinitionKey }), text('risk.dmn'));
  assert.deepEqual(await only('searchDecisionRequirements', { decisionRequirementsId: 'risks' }), deployment.decisionRequirements[0]);
  assert.deepEqual(await read('getDecisionRequirements', { decisionRequirementsKey }), deployment.decisionRequirements[0]);
  assert.equal(await read('getDecisionRequirementsXml', { decisionRequirementsKey }), text('risk.dmn'));

  const result = await client.evaluateDecision({ decisionDefinitionId: 'risk', variables: { amount: 500 } });
  has(result, { output: '"high"', failureMessage: null, decisionDefinitionKey, decisionRequirementsId: 'risks' });
  has(result.evaluatedDecisions[0].matchedRules[0], { ruleId: 'large', ruleIndex: 2 });
  const failed = await client.evaluateDecision({ decisionDefinitionKey, variables: { amount: 100 } });
  has(failed, { output: 'null', failedDecisionDefinitionId: 'risk' });

  has(await client.evaluateExpression({ expression: '=a + 0.2', variables: { a: 0.1 } }), { result: 0.3, warnings: [] });
  assert.match((await client.evaluateExpression({ expression: '=absent + 1' })).warnings[0].message, /absent/);
}

async function statisticsOfAFailure(processInstanceKey) {
  const filter = { from: pinned, to: '2030-01-01T01:00:00Z', jobType: 'check' };
  const [once, never] = [{ count: 1, lastUpdatedAt: pinned }, { count: 0, lastUpdatedAt: null }];
  const counts = { created: once, completed: never, failed: once };
  assert.deepEqual(await read('getGlobalJobStatistics', filter), { ...counts, isIncomplete: false });
  assert.deepEqual(await only('getJobTypeStatistics', { ...filter, jobType: { $like: 'ch*' } }), { jobType: 'check', ...counts, workers: 1 });
  has(await only('getJobWorkerStatistics', filter), { worker: 'w', failed: once });
  assert.deepEqual(await only('getJobTimeSeriesStatistics', { ...filter, resolution: 'PT5M' }), { time: pinned, ...counts });
  assert.deepEqual(await only('getJobErrorStatistics', { ...filter, errorMessage: { $like: 'no *' } }), { errorCode: '', errorMessage: 'no answer', workers: 1 });

  const { errorHashCode, ...error } = await only('getProcessInstanceStatisticsByError');
  assert.deepEqual(error, { errorMessage: 'no answer', activeInstancesWithErrorCount: 1 });
  has(await only('getProcessInstanceStatisticsByDefinition', { errorHashCode }), { processDefinitionKey, activeInstancesWithErrorCount: 1 });
  has(await only('searchProcessInstances', { incidentErrorHashCode: errorHashCode }), { processInstanceKey });

  const failing = { processDefinitionId: 'claim', activeInstancesWithIncidentCount: 1, activeInstancesWithoutIncidentCount: 0 };
  const sort = [{ field: 'activeInstancesWithIncidentCount', order: 'DESC' }, { field: 'processDefinitionId' }];
  has((await read('getProcessDefinitionInstanceStatistics', { sort, page: { limit: 1 } })).items[0], { ...failing, hasMultipleVersions: false });
  has(await only('getProcessDefinitionInstanceVersionStatistics', { processDefinitionId: 'claim' }), { ...failing, processDefinitionKey });
  const elements = async (filter) => (await read('getProcessDefinitionStatistics', { processDefinitionKey, filter })).items;
  assert.deepEqual((await elements({ hasIncident: true }))[0], { elementId: 'check', active: 0, canceled: 0, incidents: 1, completed: 0 });
  assert.deepEqual(await elements({ $or: [{ state: 'COMPLETED' }, { hasIncident: false }] }), []);
}

async function failAndRepair(root, processInstanceKey) {
  const job = await take('check');
  const { jobKey, elementInstanceKey } = job;
  has(job, { processInstanceKey, rootProcessInstanceKey: root, customHeaders: { region: 'north' }, retries: 2, deadline: Date.parse(pinned) + 60_000 });
  await client.failJob({ jobKey, retries: 0, errorMessage: 'no answer' });

  const incident = await only('searchIncidents', { jobKey });
  const { incidentKey } = incident;
  has(incident, { errorType: 'JOB_NO_RETRIES', errorMessage: 'no answer', state: 'ACTIVE', elementInstanceKey, creationTime: pinned });
  assert.deepEqual(await read('getIncident', { incidentKey }), incident);
  assert.deepEqual((await read('searchProcessInstanceIncidents', { processInstanceKey: root })).items, [incident]);
  assert.deepEqual((await read('searchElementInstanceIncidents', { elementInstanceKey })).items, [incident]);
  has(await read('getElementInstance', { elementInstanceKey }), { elementName: 'Check the claim', type: 'SERVICE_TASK', hasIncident: true, incidentKey });
  has(await only('searchJobs', { jobKey }), { state: 'FAILED', worker: 'w', errorMessage: 'no answer', customHeaders: { region: 'north' } });

  await statisticsOfAFailure(processInstanceKey);

  await client.createElementInstanceVariables({ elementInstanceKey, variables: { hint: 'again' }, local: true, operationReference: 1 });
  const variable = await only('searchVariables', { name: 'hint' });
  has(variable, { value: '"again"', scopeKey: elementInstanceKey, isTruncated: false });
  has(await read('getVariable', { variableKey: variable.variableKey }), { name: 'hint', value: '"again"' });
  await client.updateJob({ jobKey, changeset: { retries: 1 } });
  await client.resolveIncident({ incidentKey });
  await client.completeJob({ jobKey: (await take('check')).jobKey, variables: { checked: true } });
}

async function review(processInstanceKey) {
  const { userTaskKey } = await only('searchUserTasks', { processInstanceKey, candidateGroup: 'clerks' });
  await client.assignUserTask({ userTaskKey, assignee: 'bo' });
  await assert.rejects(client.assignUserTask({ userTaskKey, assignee: 'cy', allowOverride: false }), { status: 409 });
  await client.updateUserTask({ userTaskKey, changeset: { priority: 80, dueDate: pinned, candidateUsers: ['cy'] } });
  has(await read('getUserTask', { userTaskKey }), { name: 'Review the claim', assignee: 'bo', priority: 80, dueDate: pinned, candidateUsers: ['cy'] });
  await client.unassignUserTask({ userTaskKey });
  has(await read('getUserTask', { userTaskKey }), { assignee: null, state: 'CREATED' });
  has(await read('getUserTaskForm', { userTaskKey }), { formId: 'review', schema: text('review.form') });

  const amounts = async (operation) => (await read(operation, { userTaskKey, filter: { name: 'amount' } })).items.map((v) => v.value).sort();
  assert.deepEqual(await amounts('searchUserTaskVariables'), ['42', '84']);
  assert.deepEqual(await amounts('searchUserTaskEffectiveVariables'), ['84']);
  await client.completeUserTask({ userTaskKey, variables: { approved: true } });
}

async function wholeClaim() {
  const root = await start('intake', { tags: ['urgent'], businessId: 'b-1' });
  const { processInstanceKey } = await only('searchProcessInstances', { parentProcessInstanceKey: root });
  has(await read('getProcessInstance', { processInstanceKey: root }), { tags: ['urgent'], businessId: 'b-1', startDate: pinned, endDate: null });
  assert.deepEqual((await read('getProcessInstanceCallHierarchy', { processInstanceKey })).map((i) => i.processDefinitionName), ['intake', 'Claim']);
  await failAndRepair(root, processInstanceKey);

  const evaluation = await only('searchDecisionInstances', { processInstanceKey });
  has(evaluation, { result: '"low"', state: 'EVALUATED', decisionDefinitionType: 'DECISION_TABLE' });
  const { decisionEvaluationInstanceKey } = evaluation;
  has(await read('getDecisionInstance', { decisionEvaluationInstanceKey }), { evaluatedInputs: [{ inputId: 'amount', inputName: 'Amount', inputValue: '42' }] });
  await review(processInstanceKey);

  has(await only('searchMessageSubscriptions', { processInstanceKey }), { messageName: 'payment', correlationKey: 'c', messageSubscriptionState: 'CREATED' });
  has(await only('getProcessDefinitionMessageSubscriptionStatistics', { processInstanceKey }), { processDefinitionKey, activeSubscriptions: 1 });
  await assert.rejects(client.correlateMessage({ name: 'payment', correlationKey: 'other' }), { status: 404 });
  const { messageKey } = await client.correlateMessage({ name: 'payment', correlationKey: 'c' });
  has(await only('searchCorrelatedMessageSubscriptions', { messageKey }), { processInstanceKey, elementId: 'paid', correlationTime: pinned });
  assert.equal(await stateOf(root), 'COMPLETED');

  const flows = (await read('getProcessInstanceSequenceFlows', { processInstanceKey })).items.map((f) => f.elementId);
  assert.deepEqual(flows, ['to-check', 'to-paid', 'to-rate', 'to-review', 'to-settled']);
  const check = { elementId: 'check', active: 0, canceled: 0, incidents: 0, completed: 1 };
  assert.deepEqual((await read('getProcessInstanceStatistics', { processInstanceKey })).items[0], check);
  assert.deepEqual((await read('getProcessDefinitionStatistics', { processDefinitionKey })).items[0], check);
}

async function events() {
  const thrown = await start('claim');
  await client.throwJobError({ jobKey: (await take('check')).jobKey, errorCode: 'fraud', errorMessage: 'twice' });
  await only('searchElementInstances', { processInstanceKey: thrown, elementId: 'rejected' });

  await client.publishMessage({ name: 'payment', correlationKey: 'c', timeToLive: 60_000, messageId: 'm', variables: { sum: 7 } });
  const result = await client.createProcessInstance({
    processDefinitionKey, variables: { claimId: 'c' }, startInstructions: [{ elementId: 'paid' }], awaitCompletion: true, fetchVariables: ['sum'],
  });
  assert.deepEqual(result.variables, { sum: 7 });

  await client.broadcastSignal({ signalName: 'storm' });
  assert.equal((await client.evaluateConditionals({ variables: { level: 5 } })).processInstances.length, 1);
  const first = await read('searchProcessInstances', { filter: { processDefinitionId: 'warning' }, page: { limit: 1 } });
  const second = await read('searchProcessInstances', { filter: { processDefinitionId: 'warning' }, page: { after: first.page.endCursor } });
  assert.deepEqual([first.page.totalItems, second.items.length], [2, 1]);
  assert.notEqual(first.items[0].processInstanceKey, second.items[0].processInstanceKey);
}

async function listenersAndAdHoc() {
  const processInstanceKey = await start('appeal');
  const { userTaskKey } = await only('searchUserTasks', { processInstanceKey });
  const denied = assert.rejects(client.completeUserTask({ userTaskKey }), { status: 409, detail: /too soon/ });
  const job = await take('audit');
  has(job, { kind: 'TASK_LISTENER', listenerEventType: 'COMPLETING' });
  has(job.userTask, { userTaskKey, action: 'complete', assignee: null });
  await client.completeJob({ jobKey: job.jobKey, result: { type: 'userTask', denied: true, deniedReason: 'too soon' } });
  await denied;

  const completed = client.completeUserTask({ userTaskKey });
  await client.completeJob({ jobKey: (await take('audit')).jobKey, result: { type: 'userTask', corrections: { assignee: 'di', priority: 9 } } });
  await completed;
  has(await read('getUserTask', { userTaskKey }), { state: 'COMPLETED', assignee: 'di', priority: 9 });

  const { elementInstanceKey } = await only('searchElementInstances', { processInstanceKey, elementId: 'investigate' });
  await client.activateAdHocSubProcessActivities({ adHocSubProcessInstanceKey: elementInstanceKey, elements: [{ elementId: 'visit' }] });
  assert.equal(await stateOf(processInstanceKey), 'COMPLETED');
}

const secondVersion = async () => {
  const { processes } = await client.createDeployment({ resources: [new File([text('claims.bpmn').replace('spring', 'summer')], 'claims.bpmn')] });
  return processes.find((p) => p.processDefinitionId === 'claim').processDefinitionKey;
};

// The client refuses a whole answer for one name that it does not know.
async function listenerBeforeAll() {
  await deploy('before-all.bpmn');
  const processInstanceKey = await start('prepared');
  const job = await take('prepare');
  has(job, { kind: 'EXECUTION_LISTENER', listenerEventType: 'START' });
  has(await only('searchJobs', { processInstanceKey }), { listenerEventType: 'START' });
  await client.completeJob({ jobKey: job.jobKey });
}

async function changeOneInstance() {
  const processInstanceKey = await start('claim', { processDefinitionVersion: 1 });
  await client.modifyProcessInstance({
    processInstanceKey,
    terminateInstructions: [{ elementId: 'check' }],
    activateInstructions: [{ elementId: 'paid', ancestorElementInstanceKey: '-1', variableInstructions: [{ variables: { claimId: 'd' } }] }],
  });
  has(await only('searchMessageSubscriptions', { processInstanceKey }), { correlationKey: 'd' });
  await client.modifyProcessInstance({
    processInstanceKey,
    moveInstructions: [{
      sourceElementInstruction: { sourceType: 'byId', sourceElementId: 'paid' }, targetElementId: 'check', ancestorScopeInstruction: { ancestorScopeType: 'inferred' },
    }],
  });
  assert.deepEqual(await activeIn(processInstanceKey), ['check']);

  const targetProcessDefinitionKey = await secondVersion();
  await client.migrateProcessInstance({ processInstanceKey, targetProcessDefinitionKey, mappingInstructions: [{ sourceElementId: 'check', targetElementId: 'check' }] });
  has(await read('getProcessInstance', { processInstanceKey }), { processDefinitionVersion: 2, processDefinitionVersionTag: 'summer' });
  await client.cancelProcessInstance({ processInstanceKey });
  assert.equal(await stateOf(processInstanceKey), 'TERMINATED');
}

async function finished({ batchOperationKey }) {
  for (;; await sleep(10)) {
    const batch = await read('getBatchOperation', { batchOperationKey });
    if (batch.endDate) return batch;
  }
}

async function batches() {
  const tagged = { processDefinitionVersion: 1, tags: ['bulk'] };
  const keys = [await start('claim', tagged), await start('claim', tagged)];
  const filter = { tags: ['bulk'] };
  const run = async (operation, request, batchOperationType, count = 2) =>
    has(await finished(await client[operation](request)), { batchOperationType, state: 'COMPLETED', operationsTotalCount: count, operationsCompletedCount: count });

  for (const _ of keys) await client.failJob({ jobKey: (await take('check')).jobKey });
  await run('resolveProcessInstanceIncidents', { processInstanceKey: keys[0] }, 'RESOLVE_INCIDENT', 1);
  await run('resolveIncidentsBatchOperation', { filter }, 'RESOLVE_INCIDENT', 1);
  assert.deepEqual(await list('searchIncidents', { state: 'ACTIVE' }), []);

  await run('modifyProcessInstancesBatchOperation', { filter, moveInstructions: [{ sourceElementId: 'check', targetElementId: 'paid' }] }, 'MODIFY_PROCESS_INSTANCE');
  assert.deepEqual(await activeIn(keys[1]), ['paid']);
  const migrationPlan = { targetProcessDefinitionKey: await secondVersion(), mappingInstructions: [{ sourceElementId: 'paid', targetElementId: 'paid' }] };
  await run('migrateProcessInstancesBatchOperation', { filter, migrationPlan }, 'MIGRATE_PROCESS_INSTANCE');
  await run('cancelProcessInstancesBatchOperation', { filter: { ...filter, processDefinitionVersion: 2 } }, 'CANCEL_PROCESS_INSTANCE');
  const { batchOperationKey } = await only('searchBatchOperations', { operationType: 'CANCEL_PROCESS_INSTANCE' });
  assert.deepEqual((await list('searchBatchOperationItems', { batchOperationKey })).map((i) => [i.itemKey, i.state]), keys.map((key) => [key, 'COMPLETED']));

  await client.deleteProcessInstance({ processInstanceKey: keys[0] });
  await run('deleteProcessInstancesBatchOperation', { filter }, 'DELETE_PROCESS_INSTANCE', 1);
  assert.deepEqual(await list('searchProcessInstances', filter), []);
}

// Starts a batch and steers it. The test's server stops a batch of this size after its first few items.
async function interrupt(operation) {
  const keys = [];
  for (let i = 0; i < 40; i++) keys.push(await start('idler'));
  const { batchOperationKey } = await client.modifyProcessInstancesBatchOperation({
    filter: { processInstanceKey: { $in: keys } }, moveInstructions: [{ sourceElementId: 'idle', targetElementId: 'end' }],
  });
  await client[operation]({ batchOperationKey });
  return { batchOperationKey };
}

async function steerBatch() {
  await deploy('idle.bpmn');
  const suspended = await interrupt('suspendBatchOperation');
  has(await read('getBatchOperation', suspended), { state: 'SUSPENDED', operationsTotalCount: 40, endDate: null });
  await client.resumeBatchOperation(suspended);
  has(await finished(suspended), { operationsCompletedCount: 40 });

  const canceled = await interrupt('cancelBatchOperation');
  has(await read('getBatchOperation', canceled), { state: 'CANCELED' });
  await assert.rejects(client.resumeBatchOperation(canceled), { status: 409 });
}

async function deletion() {
  const { resourceKey } = deployment.resources[0];
  assert.deepEqual(await client.deleteResource({ resourceKey }), { resourceKey, batchOperation: null });
  await assert.rejects(read('getResource', { resourceKey }), { status: 404 });

  const warning = deployment.processes.find((p) => p.processDefinitionId === 'warning').processDefinitionKey;
  const { batchOperation } = await client.deleteResource({ resourceKey: warning, deleteHistory: true });
  has(await finished(batchOperation), { operationsCompletedCount: 2 });
  assert.deepEqual(await list('searchProcessInstances', { processDefinitionId: 'warning' }), []);
}

async function documents() {
  const metadata = { contentType: 'text/plain', fileName: 'note.txt', customProperties: { urgent: true } };
  const { documentId, contentHash, ...created } = await client.createDocument({ file: new File(['hello'], 'upload'), metadata });
  has(created.metadata, metadata);
  assert.equal(await client.getDocument({ documentId, contentHash }), 'hello');
  await client.deleteDocument({ documentId });
  const batch = await client.createDocuments({ files: [new File(['a'], 'a'), new File(['b'], 'b')], metadataList: [metadata, { customProperties: {} }] });
  assert.deepEqual(batch.createdDocuments.map((d) => d.metadata.fileName), ['note.txt', 'b']);
}

async function realTime() {
  await client.resetClock();
  assert.notEqual((await read('getProcessInstance', { processInstanceKey: await start('appeal') })).startDate, pinned);
}

for (const part of [cluster, definitions, decisions, wholeClaim, events, listenersAndAdHoc, listenerBeforeAll, changeOneInstance, batches, steerBatch, deletion, documents, realTime]) {
  await part();
  console.log(`OK: ${part.name}`);
}
