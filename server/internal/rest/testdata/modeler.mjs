// Makes the calls of Camunda Desktop Modeler with the SDK that it is built on, then runs that SDK's worker.
// Usage: node modeler.mjs BASE_URL, in the folder above this one, against an empty server.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import sdk from '@camunda8/sdk';

const client = new sdk.Camunda8({ ZEEBE_REST_ADDRESS: process.argv[2], CAMUNDA_AUTH_STRATEGY: 'NONE', CAMUNDA_LOG_LEVEL: 'none' }).getCamundaRestClient();
const file = (name) => ({ name, content: readFileSync(`testdata/${name}`) });
const deploy = () => client.deployResources(['claims.bpmn', 'risk.dmn', 'review.form'].map(file));
const definitionKey = async (id) => (await deploy()).processes.find((p) => p.processDefinitionId === id).processDefinitionKey;
const variables = { amount: 42, claimId: 'c' };

async function connectionCheck() {
  assert.match((await client.getTopology()).gatewayVersion, /^8\.9\./);
}

async function deployButton() {
  const { processes, decisions, forms } = await deploy();
  assert.deepEqual([processes.length, decisions[0].decisionDefinitionId, forms[0].formId], [4, 'risk', 'review']);
  const broken = { name: 'broken.bpmn', content: file('work.bpmn').content.toString().replace('type="work"', '') };
  await assert.rejects(client.deployResources([broken]), /broken\.bpmn.*task/s);
}

async function startButton() {
  await deploy();
  const { processInstanceKey } = await client.createProcessInstance({ processDefinitionId: 'appeal', variables });
  assert.equal((await poll(processInstanceKey)).userTasks[0].elementId, 'hear');
}

// poll makes the searches that task testing repeats. Any that fails would abort the test.
async function poll(processInstanceKey) {
  const filter = { processInstanceKey };
  const post = (urlPath) => client.callApiEndpoint({ method: 'POST', urlPath, body: { filter } });
  const searches = {
    instances: client.searchProcessInstances({ filter }),
    children: client.searchProcessInstances({ filter: { parentProcessInstanceKey: processInstanceKey } }),
    elements: client.searchElementInstances({ filter }),
    jobs: post('jobs/search'),
    subscriptions: post('message-subscriptions/search'),
    userTasks: client.searchUserTasks({ filter }),
    variables: client.searchVariables({ filter }),
    incidents: client.searchIncidents({ filter }),
  };
  return Object.fromEntries(await Promise.all(Object.entries(searches).map(async ([name, search]) => [name, (await search).items])));
}

async function testTask(process, elementId, act) {
  const { processInstanceKey } = await client.createProcessInstance({
    processDefinitionKey: await definitionKey(process),
    variables,
    startInstructions: [{ elementId }],
    runtimeInstructions: [{ type: 'TERMINATE_PROCESS_INSTANCE', afterElementId: elementId }],
  });
  await act(await poll(processInstanceKey), processInstanceKey);
  const after = await poll(processInstanceKey);
  assert.equal(after.instances[0].state, 'TERMINATED');
  assert.deepEqual(after.elements.map((e) => [e.elementId, e.state]), [[elementId, 'COMPLETED']]);
  return after;
}

const take = async (type) => (await client.activateJobs({ type, worker: 'w', timeout: 60_000, maxJobsToActivate: 1 }))[0];

async function taskTesting() {
  const after = await testTask('claim', 'check', async ({ jobs }, processInstanceKey) => {
    assert.equal(jobs[0].type, 'check');
    await (await take('check')).fail({ errorMessage: 'no answer', retries: 0 });
    const { instances, incidents } = await poll(processInstanceKey);
    assert.deepEqual([instances[0].hasIncident, incidents[0].errorMessage], [true, 'no answer']);
    await client.updateJob({ jobKey: jobs[0].jobKey, retries: 1 });
    await client.resolveIncident(incidents[0].incidentKey);
    await (await take('check')).complete({ checked: true });
  });
  assert.equal(after.variables.find((v) => v.name === 'checked').value, 'true');

  await testTask('claim', 'rate', () => {});
  await testTask('claim', 'review', async ({ userTasks: [{ userTaskKey }] }) => {
    await client.assignUserTask({ userTaskKey, assignee: 'bo' });
    await client.completeUserTask({ userTaskKey });
  });
  await testTask('claim', 'paid', ({ subscriptions: [{ messageName, correlationKey }] }) => client.publishMessage({ name: messageName, correlationKey }));
  await testTask('intake', 'handle', async ({ children }) => {
    assert.equal(children[0].processDefinitionId, 'claim');
    await (await take('check')).error({ errorCode: 'fraud', errorMessage: 'twice' });
  });
}

async function worker() {
  await client.deployResources([file('work.bpmn')]);
  const running = client.createJobWorker({
    type: 'work', worker: 'sdk', timeout: 60_000, maxJobsToActivate: 5, pollIntervalMs: 10,
    jobHandler: (job) => job.complete({ double: job.variables.amount * 2 }),
  });
  class Result extends sdk.Dto.LosslessDto {}
  const result = await client.createProcessInstanceWithResult({ processDefinitionId: 'work', variables, outputVariablesDto: Result });
  assert.equal(result.variables.double, 84);
  running.stop();
}

for (const part of [connectionCheck, deployButton, startButton, taskTesting, worker]) {
  await part();
  console.log(`OK: ${part.name}`);
}
process.exit(0); // the SDK's timers would keep Node alive
