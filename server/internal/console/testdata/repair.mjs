// Deploys a diagram, repairs an instance and finishes it, as a person would.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { chromium } from 'playwright-core';

const [executablePath, baseURL, password, file] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath,
  args: ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'],
});
try {
  const context = await browser.newContext({ baseURL, httpCredentials: { username: 'worker', password } });
  const complaints = [];
  // Chromium reports a breach of the content security policy here too.
  context.on('console', message => complaints.push(message.text()));
  context.on('weberror', error => complaints.push(String(error.error())));
  const page = await context.newPage();
  const press = (role, name) => page.getByRole(role, { name, exact: true }).first().click();

  await page.goto('/');
  await press('link', 'Deploy a diagram');
  await page.waitForLoadState();
  const dataTransfer = await page.evaluateHandle(text => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], 'refund.bpmn'));
    return transfer;
  }, readFileSync(file, 'utf8'));
  await page.dispatchEvent('.drop', 'drop', { dataTransfer });
  await press('link', 'Start an instance');
  await page.getByLabel('Variables').fill('{"amount": -5}');
  await press('button', 'Start');
  await press('link', 'Overview');
  await press('link', 'Open instance');
  await page.getByRole('heading', { name: 'Incident at <img src=x> Check' }).waitFor();
  await page.waitForLoadState();
  const instance = page.url();
  assert.equal(await page.locator('main img').count(), 0);

  // A live update leaves the typing, the focus and the zoom alone.
  const frame = () => page.locator('.canvas > svg').getAttribute('viewBox');
  const fitted = await frame();
  await page.locator('.canvas').press('+');
  assert.notEqual(await frame(), fitted);
  // A drag pans and selects nothing. A click selects, and keeps the frame.
  const step = page.locator('[data-element-id="check"]'), before = await step.boundingBox();
  await step.hover();
  await page.mouse.down();
  await page.mouse.move(before.x + before.width / 2 + 60, before.y + before.height / 2, { steps: 3 });
  await page.mouse.up();
  assert.ok((await step.boundingBox()).x > before.x + 50);
  assert.equal(page.url(), instance);
  const zoomed = await frame();
  await step.click();
  await page.waitForURL(/element=check/);
  assert.equal(await frame(), zoomed);
  const amount = page.locator('.alarm').getByLabel('Value of amount');
  await amount.fill('4');
  const changed = await context.request.put(`/v2/element-instances/${new URL(instance).pathname.split('/').pop()}/variables`, { data: { variables: { note: 'from elsewhere' } } });
  assert.ok(changed.ok());
  await page.locator('#variables').getByLabel('Value of note').waitFor();
  await page.keyboard.type('0');
  assert.equal(await amount.inputValue(), '40');
  assert.equal(await frame(), zoomed);

  await press('button', 'Save and retry');
  const task = await context.newPage();
  await task.goto(await page.getByRole('link', { name: 'A user task' }).getAttribute('href'));
  await task.getByRole('button', { name: 'Claim' }).click();
  await task.getByRole('button', { name: 'Start work' }).click();
  await task.getByText('Started', { exact: true }).waitFor();
  await task.getByRole('button', { name: 'Complete' }).click();
  await task.getByText('The task is completed').waitFor();

  // The first page learns of it by itself.
  await page.bringToFront();
  await page.locator('.heading').getByText('Completed').waitFor();
  assert.match(await page.locator('#variables').innerText(), /checked\s+40/);
  assert.equal(await page.locator('#waits').count(), 0);
  assert.deepEqual(complaints, []);
  console.log('the instance has completed');
} finally {
  await browser.close();
}
