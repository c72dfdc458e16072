// Drops a changed diagram on the Deploy page, reads its rehearsal, and then deploys it.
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
  context.on('console', message => complaints.push(message.text()));
  context.on('weberror', error => complaints.push(String(error.error())));
  const page = await context.newPage();
  const versions = async () => (await (await context.request.post('/v2/process-definitions/search', { data: {} })).json()).items.length;

  await page.goto('/deploy');
  await page.getByLabel('Rehearse first').check();
  const dataTransfer = await page.evaluateHandle(text => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], 'order.bpmn'));
    return transfer;
  }, readFileSync(file, 'utf8'));
  await page.dispatchEvent('.drop', 'drop', { dataTransfer });

  // If the page opens on the progress bar, the report takes its place with no reload.
  await page.getByRole('heading', { name: '1 failed' }).waitFor();
  assert.equal(await page.locator('progress').count(), 0);
  assert.match(await page.locator('main').innerText(), /Incident at "In stock\?"/);
  const pictures = page.locator('.canvas');
  assert.equal(await pictures.count(), 2);
  const frame = () => pictures.last().locator('> svg').getAttribute('viewBox');
  await page.waitForLoadState();
  const fitted = await frame();
  await pictures.last().press('+');
  assert.notEqual(await frame(), fitted);
  assert.equal(await versions(), 1);

  await page.getByRole('button', { name: 'Deploy these files' }).click();
  await page.getByRole('heading', { name: 'Deployed' }).waitFor();
  assert.equal(await versions(), 2);
  assert.deepEqual(complaints, []);
  console.log('OK: rehearsed, and then deployed');
} finally {
  await browser.close();
}
