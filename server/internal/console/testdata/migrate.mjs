// Maps an element on the two diagrams, migrates, and then moves a token, as a person would.
import assert from 'node:assert/strict';
import { chromium } from 'playwright-core';

const [executablePath, baseURL] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath,
  args: ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'],
});
try {
  const context = await browser.newContext({ baseURL });
  const complaints = [];
  context.on('console', message => complaints.push(message.text()));
  context.on('weberror', error => complaints.push(String(error.error())));
  const page = await context.newPage();
  const press = (role, name) => page.getByRole(role, { name }).first().click();
  const see = async text => {
    await page.getByText(text).first().waitFor();
    await page.waitForLoadState();
  };

  await page.goto('/processes/parcel');
  await press('link', 'Migrate…');
  await see('1 of 2 instances can move');
  await page.locator('#source [data-element-id="pack"]').click();
  await see('Where does');
  await page.locator('#target [data-element-id="wrap"]').click();
  await see('2 of 2 instances can move');
  await see('gets a job of the type "wrap"');

  // A choice that has not been previewed cannot be confirmed.
  await page.locator('[name="map.pack"]').selectOption('');
  assert.ok(await page.locator('#preview').evaluate(preview => preview.inert));
  await press('button', 'Update the preview');
  await see('1 of 2 instances can move');
  await page.locator('[name="map.pack"]').selectOption('wrap');
  await press('button', 'Update the preview');
  await press('button', 'Move 2 instances to v2');
  await see('2 of 2 done');

  await press('link', /^Instance \d+/);
  await see('Version 2');
  await press('link', 'Move…');
  await see('Click the element');
  await page.locator('[data-element-id="post"]').click();
  await page.getByLabel('Variables').fill('{"packed": "by hand"}');
  await press('button', 'Move the token');
  await see('The token has been moved.');
  assert.match(await page.locator('#waits').innerText(), /The job post waits/);
  assert.match(await page.locator('#variables').innerHTML(), /by hand/);
  assert.deepEqual(complaints, []);
  console.log('OK: migrated and moved');
} finally {
  await browser.close();
}
