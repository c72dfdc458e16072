// Tries the rules that hold on every page, as an operator would, while workers and colleagues go on.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';

const [executablePath, baseURL, folder] = process.argv.slice(2);

async function call(method, path, body) {
  const isJSON = !(body instanceof FormData);
  const response = await fetch(baseURL + path, { method, body: isJSON ? JSON.stringify(body) : body, headers: isJSON ? { 'Content-Type': 'application/json' } : {} });
  const text = await response.text();
  assert.ok(response.ok, `${path}: ${text}`);
  return text && JSON.parse(text);
}

const task = (id, more = '', loop = '') => `<serviceTask id="${id}"><extensionElements><zeebe:taskDefinition type="${id}"/>${more}</extensionElements>${loop}</serviceTask>`;
const policy = (name, value) => `<zeebe:properties><zeebe:property name="belay.${name}" value="${value}"/></zeebe:properties>`;
const forEachItem = '<multiInstanceLoopCharacteristics><extensionElements><zeebe:loopCharacteristics inputCollection="=items" inputElement="item"/></extensionElements></multiInstanceLoopCharacteristics>';
const diagram = (id, step, name = id) => `<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:zeebe="http://camunda.org/schema/zeebe/1.0">
  <message id="m" name="paid"><extensionElements><zeebe:subscription correlationKey="=key"/></extensionElements></message>
  <process id="${id}" name="${name}" isExecutable="true"><startEvent id="start"/>${step}<sequenceFlow id="flow" sourceRef="start" targetRef="${step.match(/id="(.*?)"/)[1]}"/></process></definitions>`;

function deploy(id, ...rest) {
  const files = new FormData();
  files.append('resources', new Blob([diagram(id, ...rest)]), `${id}.bpmn`);
  return call('POST', '/v2/deployments', files);
}

const start = async (processDefinitionId, variables = {}, businessId) => (await call('POST', '/v2/process-instances', { processDefinitionId, variables, businessId })).processInstanceKey;
const startMany = (n, ...how) => Promise.all(Array.from({ length: n }, () => start(...how)));
const take = async (type, most = 1) => (await call('POST', '/v2/jobs/activation', { type, worker: 'w', timeout: 600000, maxJobsToActivate: most, requestTimeout: 5000 })).jobs;
const fail = async (type, most = 1) => Promise.all((await take(type, most)).map(job => call('POST', `/v2/jobs/${job.jobKey}/failure`, { retries: 0, errorMessage: `bank refused order ${job.jobKey}` })));
const set = (key, variables) => call('PUT', `/v2/element-instances/${key}/variables`, { variables });
const search = async (what, filter) => (await call('POST', `/v2/${what}/search`, { filter })).items;
const variablesOf = async scopeKey => Object.fromEntries((await search('variables', { scopeKey })).map(v => [v.name, JSON.parse(v.value)]));
const incidentsOf = processInstanceKey => search('incidents', { processInstanceKey, state: 'ACTIVE' });
const retryElsewhere = async instance => call('POST', `/belay/v1/incidents/${(await incidentsOf(instance))[0].incidentKey}/retry`, {});

let page, context;
const button = (name, within = page) => within.getByRole('button', { name, exact: true }).first();
const sees = text => page.getByText(text).locator('visible=true').first().waitFor();
const refresh = () => page.evaluate(() => document.dispatchEvent(new Event('visibilitychange')));
const loading = action => Promise.all([page.waitForEvent('load'), action()]);
const follow = (name, within = page) => loading(() => within.getByRole('link', { name, exact: true }).first().click());
const apply = (name, within) => loading(() => button(name, within).click());
const card = () => page.locator('.alarm').first();
const variables = () => page.locator('#variables form').first();
const valueOf = (name, within) => within.getByLabel(`Value of ${name},`);

async function refused(name, why, within) {
  await button(name, within).click();
  await page.locator('#problem').getByText(why).waitFor();
}

const rules = {
  async 'a save writes only what was changed, and only if that is still as it was seen'() {
    await deploy('order', task('pack'));
    const key = await start('order', { status: 'new', note: '', name: 'Kim' });
    await page.goto(`/instances/${key}?show=all`);
    await valueOf('status', variables()).fill('"held"');
    await apply('Save', variables());
    await set(key, { status: 'shipped' });
    await page.goBack();
    await valueOf('note', variables()).fill('"fragile"');
    await apply('Save', variables());
    assert.deepEqual(await variablesOf(key), { status: 'shipped', note: 'fragile', name: 'Kim' });

    await valueOf('status', variables()).fill('"lost"');
    await set(key, { status: 'delivered' });
    await refused('Save', 'status has changed meanwhile', variables());
    await sees('It has changed meanwhile, to "delivered"');
    await apply('Save', variables());
    await variables().getByLabel('Name of a new variable').fill('name ');
    await valueOf('the new variable', variables()).fill('"Lee"');
    await refused('Save', 'name exists already', variables());
    assert.deepEqual(await variablesOf(key), { status: 'lost', note: 'fragile', name: 'Kim' });

    await valueOf('note', variables()).fill('"too late"');
    await page.route('**/instances/*', route => route.request().method() === 'POST' ? route.continue() : route.abort());
    await call('POST', `/v2/jobs/${(await take('pack'))[0].jobKey}/completion`, {});
    await refused('Save', 'may have ended', variables());
    assert.match(await page.locator('#variables').innerText(), /"fragile"/);
    assert.match(await page.locator('#unsent').innerText(), /"Lee"[^]*"too late"/);
  },

  async 'a correction stays with its iteration, and each incident can be reached'() {
    await deploy('many', task('each', '', forEachItem));
    const key = await start('many', { items: [...'abcdef'] });
    await fail('each', 6);
    await page.goto(`/instances/${key}?show=all`);
    await valueOf('item', card()).fill('"corrected"');
    await apply('Save and retry', card());
    await page.goBack();
    const second = JSON.parse(await valueOf('item', card()).inputValue());
    await apply('Save and retry', card());
    assert.match(second, /^[a-f]$/);
    assert.deepEqual((await take('each', 2)).map(job => job.variables.item).sort(), ['corrected', second].sort());

    const last = (await incidentsOf(key)).at(-1).incidentKey;
    await page.locator('#find').fill(`"${last}",`);
    await loading(() => page.keyboard.press('Enter'));
    assert.ok((await card().locator('header').innerText()).includes(last));
    await follow('See them all');
    assert.equal(await page.locator('.list li').count(), 4);
  },

  async 'nothing typed is lost, and an action meets what was seen'() {
    await deploy('post', task('send', '<zeebe:ioMapping><zeebe:input source="=postcode" target="zip"/></zeebe:ioMapping>'));
    const key = await start('post', { postcode: 'old' });
    await fail('send');
    await page.goto(`/instances/${key}`);
    await valueOf('postcode', variables()).fill('"new"');
    await card().getByLabel('Reason').fill('moved');
    await loading(() => page.locator('[data-element-id="send"]').click());
    await follow('Other actions…');
    await follow('Complete');
    await page.getByLabel('Variables').fill('{"by": "hand"}');
    await follow('Retry');
    assert.equal(await valueOf('postcode', page).inputValue(), '"new"');
    await follow('Complete');
    assert.equal(await page.getByLabel('Variables').inputValue(), '{"by": "hand"}');
    await retryElsewhere(key);
    const [job] = await take('send');
    await refused('Complete', 'with the worker "w"');
    await call('POST', `/v2/jobs/${job.jobKey}/failure`, { retries: 0 });

    await page.goto(`/instances/${key}`);
    assert.match(await card().innerText(), /In send\s+zip[^]*In post\s+postcode/);
    await page.route('**/instances/*', route => route.abort());
    await refused('Save and retry', 'No answer came');
    await page.route('**/instances/*', () => {});
    await button('Save and retry').click();
    await page.keyboard.press('Escape');
    await sees('No answer came');
    await page.route('**/instances/*', route => route.request().method() === 'POST' ? route.continue() : route.abort());
    await retryElsewhere(key);
    await fail('send');
    await refused('Save and retry', 'has changed meanwhile');
    await page.unrouteAll({ behavior: 'ignoreErrors' });
    assert.equal(await card().getByLabel('Reason').inputValue(), 'moved');
    await apply('Save and retry');
    await page.locator('#notice .good').waitFor();
    const [again] = await take('send');
    assert.equal(again.variables.zip, 'new');

    await page.evaluate(() => getSelection().selectAllChildren(document.querySelector('h1')));
    await call('POST', `/v2/jobs/${again.jobKey}/failure`, { retries: 0 });
    await refresh();
    await sees('does not refresh while text is selected');
    await page.evaluate(() => getSelection().empty());
    await page.locator('#notice .warn').getByText('A step has failed since').waitFor();
  },

  async 'a retry leaves out no correction'() {
    await deploy('mail', task('stamp', '<zeebe:ioMapping><zeebe:input source="=postcode" target="zip"/><zeebe:input source="=town" target="town"/></zeebe:ioMapping>'));
    const key = await start('mail', { postcode: 'old', town: 'Old' });
    await fail('stamp');
    await page.goto(`/instances/${key}`);
    await valueOf('postcode', variables()).fill('"new"');
    await valueOf('town', variables()).fill('"New"');
    await refused('Save and retry', 'Save or undo that first');
    await apply('Save', variables());
    await variables().getByLabel('Name of a new variable').fill('express');
    await valueOf('the new variable', variables()).fill('true');
    await apply('Save and retry');
    assert.deepEqual((await take('stamp'))[0].variables, { postcode: 'new', zip: 'new', town: 'New', express: true });
    assert.equal(await variables().getByLabel('Name of a new variable').inputValue(), '');
  },

  async 'what is typed to start an instance or do a task lasts until it is sent or discarded'() {
    await deploy('ask', '<userTask id="answer"><extensionElements><zeebe:userTask/></extensionElements></userTask>');
    const json = page.getByLabel('Variables'), address = '/processes/ask/start';
    const comeBack = async (path, text) => {
      await page.goto('/jobs');
      await page.goto(path);
      await page.locator('#work:not([data-asking]) #entry:not([inert])').waitFor();
      assert.equal(await json.inputValue(), text);
    };
    await page.goto(address);
    await json.fill('{"wrong": 1}');
    await comeBack(address, '{"wrong": 1}');
    await apply('Discard it');
    await comeBack(address, '');
    await json.fill('{"right": 1}');
    await comeBack(address, '{"right": 1}');
    await apply('Start');
    await follow('A user task');
    const path = new URL(page.url()).pathname;
    await json.fill('{"late": 1}');
    await comeBack(address, '');
    await call('POST', `/v2/user-tasks/${path.split('/').at(-1)}/completion`, {});
    await comeBack(path, '{"late": 1}');
    await sees('has not been sent');
    await follow('See how it ended');
    await sees('This task is completed');
  },

  async 'a batch takes what was counted, and a suspension is a pause'() {
    await deploy('pay', task('charge'));
    await startMany(5, 'pay');
    await fail('charge', 2);
    await page.goto('/processes/pay');
    await sees('bank refused order *');
    await follow('Repair all…');
    await follow('Terminate');
    await fail('charge', 2);
    await page.getByLabel('Reason').fill('outage');
    await apply('Terminate all 2');
    await sees('2 of 2 done');
    await sees('outage');
    const running = await search('process-instances', { processDefinitionId: 'pay', state: 'ACTIVE' });
    assert.equal(running.length, 3);

    await page.goto('/repair?process=pay');
    assert.equal(await page.getByRole('link', { name: 'Resume' }).count(), 0);
    await apply('Suspend all 3');
    await sees('3 of 3 done');
    assert.equal((await search('incidents', { processDefinitionId: 'pay', state: 'ACTIVE' })).length, 2);
    await page.goto(`/instances/${running.find(i => i.hasIncident).processInstanceKey}`);
    await apply('Save and retry');
    assert.equal(await page.locator('.alarm').count(), 0);
    await follow('Resume…', page.locator('#pause'));
    await apply('Resume');
    await sees('waits for a worker');
  },

  async 'a retry that fails again says so, and a held result can be corrected'() {
    await deploy('check', task('rate', policy('ensure', '=score &gt; 0')));
    const [key] = await startMany(2, 'check');
    for (const job of await take('rate', 2)) await call('POST', `/v2/jobs/${job.jobKey}/completion`, { variables: { score: -1 } });
    await page.goto('/repair?process=check&element=rate');
    await page.getByLabel('Variables').fill('{"scroe": 1}');
    await apply('Retry all 2');
    await page.locator('.heading .badge.bad').waitFor();
    assert.match(await page.locator('main').innerText(), /{"scroe":\s?1}[^]*failed again, with incident/);
    await page.goto(`/instances/${key}`);
    await sees('in the held result');
    await valueOf('score', card()).fill('5');
    await apply('Save and retry');
    assert.equal((await variablesOf(key)).score, 5);
  },

  async 'a message reaches the instance that was chosen'() {
    await deploy('bill', '<receiveTask id="wait" messageRef="m"/>');
    const first = await start('bill', { key: 'k' }), second = await start('bill', { key: 'k' });
    await page.goto('/publish');
    await page.getByLabel('Variables').fill('{"amount": 3}');
    await follow('Fill in', page.locator('li', { hasText: first }));
    await page.goto(`/instances/${second}`);
    await follow('Publish it');
    await apply('Publish');
    assert.deepEqual([await variablesOf(first), await variablesOf(second)], [{ key: 'k' }, { key: 'k', amount: 3 }]);
  },

  async 'a dropped folder is deployed without its other files'() {
    mkdirSync(join(folder, 'inner', '.hidden'), { recursive: true });
    writeFileSync(join(folder, 'inner', 'dropped.BPMN'), diagram('dropped', task('drop')));
    for (const name of ['a.scenario.yaml', 'inner/.hidden/broken.bpmn']) writeFileSync(join(folder, name), 'no diagram');
    const session = await context.newCDPSession(page);
    for (const files of [[folder], [join(folder, 'a.scenario.yaml'), join(folder, 'inner', 'dropped.BPMN')]]) {
      await page.goto('/deploy');
      await loading(async () => {
        for (const type of ['dragEnter', 'dragOver', 'drop']) await session.send('Input.dispatchDragEvent', { type, x: 400, y: 200, data: { items: [], files, dragOperationsMask: 1 } });
      });
      await sees('process in dropped.BPMN');
    }
    await sees('Left out: 1 file');
  },

  async 'a phone shows all of a page, keeps its place and pinches a diagram'() {
    await deploy('long', task('slow'), 'Unbroken'.repeat(12));
    const key = await start('long', {}, 'B-1');
    await startMany(25, 'long');
    await fail('slow', 2);
    await page.setViewportSize({ width: 360, height: 640 });
    for (const path of ['/', `/instances/${key}`, '/instances', '/processes/long']) {
      await page.goto(path);
      const cut = await page.evaluate(() => [...document.querySelectorAll('html, .card, nav')].filter(e => e.scrollWidth > e.clientWidth + 1 && e.clientWidth).map(e => e.outerHTML.slice(0, 80)));
      assert.deepEqual(cut, [], path);
    }
    const step = page.locator('[data-element-id="slow"]');
    await step.scrollIntoViewIfNeeded();
    const before = await step.boundingBox(), x = before.x + before.width / 2, y = before.y + before.height / 2;
    const session = await context.newCDPSession(page);
    for (const [type, gap] of [['touchStart', 20], ['touchMove', 30], ['touchMove', 40], ['touchEnd']]) {
      await session.send('Input.dispatchTouchEvent', { type, touchPoints: gap ? [{ x: x - gap, y }, { x: x + gap, y }] : [] });
    }
    const after = await step.boundingBox();
    assert.ok(after.width > 1.4 * before.width && Math.abs(after.x + after.width / 2 - x) < 10, JSON.stringify([before, after]));

    await page.getByLabel('Business id', { exact: true }).fill('B-1');
    await button('Filter').scrollIntoViewIfNeeded();
    const top = await page.evaluate(() => scrollY);
    await loading(() => page.keyboard.press('Enter'));
    assert.ok(top > 0);
    assert.equal(await page.evaluate(() => scrollY), top);
    assert.equal(await page.locator('#instances tbody tr').count(), 1);
  },
};

const browser = await chromium.launch({
  executablePath,
  args: ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'],
});
try {
  for (const [name, rule] of Object.entries(rules)) {
    context = await browser.newContext({ baseURL, hasTouch: name.includes('phone') });
    context.setDefaultTimeout(20000);
    const complaints = [];
    context.on('weberror', error => complaints.push(String(error.error())));
    page = await context.newPage();
    try {
      await rule();
      assert.deepEqual(complaints, []);
      console.log('OK:', name);
    } catch (error) {
      process.exitCode = 1;
      console.log('FAILED:', name, error, complaints, await page.locator('body').innerText());
    }
    await context.close();
  }
} finally {
  await browser.close();
}
