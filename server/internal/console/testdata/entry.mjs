// Fills in a form that has every component, while a colleague takes its task over.
import assert from 'node:assert/strict';
import { chromium } from 'playwright-core';

const [executablePath, baseURL, kimSecret, leeSecret, samSecret, screenshots] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath,
  args: ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'],
});
const complaints = [];
async function openTask(username, password, options) {
  const context = await browser.newContext({ baseURL, httpCredentials: { username, password }, timezoneId: 'Europe/Oslo', ...options });
  // Chromium reports a breach of the content security policy here too.
  context.on('console', message => /status of 40[04]/.test(message.text()) || complaints.push(message.text()));
  context.on('weberror', error => complaints.push(String(error.error())));
  await context.route(url => url.origin !== baseURL, route => {
    complaints.push('a request to ' + route.request().url());
    return route.abort();
  });
  const page = await context.newPage();
  page.setDefaultTimeout(20000);
  await page.goto('/tasks?show=all');
  await page.getByRole('link', { name: 'Check the order' }).click();
  await page.getByText('Europe/Oslo').waitFor();
  return page;
}
const photograph = (page, name) => screenshots && page.screenshot({ path: `${screenshots}/${name}.png`, fullPage: true });

try {
  const first = await openTask('sam', samSecret);
  await first.getByLabel('E-mail').fill('sam@example.com');
  await first.getByRole('button', { name: 'Claim' }).click();
  await first.getByText('Claimed', { exact: true }).waitFor();

  const page = await openTask('kim', kimSecret);
  const role = (role, name) => page.getByRole(role, { name, exact: true });
  const settled = () => page.locator('#work:not([data-asking])').waitFor();
  const focused = () => page.evaluate(() => document.activeElement.labels?.[0]?.firstChild.textContent.trim() ?? document.activeElement.ariaLabel);
  assert.equal(await page.locator('.total b').evaluate(b => getComputedStyle(b).color + getComputedStyle(b).fontSize), 'rgb(0, 128, 0)18px');
  await page.waitForFunction(() => document.querySelector('img[alt="contract.png"]').naturalWidth > 0);
  assert.doesNotMatch(await page.locator('#sheet').ariaSnapshot(), /- (textbox|checkbox|radio|combobox|button)\b(?! ")/, 'a control has no name');

  // Rows, conditions and sums follow the keyboard, which keeps its place.
  await role('button', 'Add to Items').press('Enter');
  await role('textbox', 'Item 3').waitFor();
  assert.equal(await focused(), 'Item 3');
  for (const key of [...'Chalk', 'Tab', '4', 'Tab', ...'.5', 'Enter']) await page.keyboard.press(key, { delay: 70 });
  await page.getByText('EUR 67').waitFor();
  assert.equal(await focused(), 'Price');
  await role('button', 'Remove Items 1').press('Enter');
  await page.getByText('EUR 42').waitFor();
  assert.equal(await focused(), 'Add to Items');
  await role('checkbox', 'Urgent').press('Space');
  await role('textbox', 'Reason for the hurry').waitFor();
  await role('combobox', 'Country').selectOption('Norway');
  await role('combobox', 'City').selectOption('Bergen');
  await role('checkbox', 'Cold').check();
  await page.getByLabel('Delivery day').fill('2099-07-01');
  await page.getByLabel('Delivery time').fill('14:30');
  await page.getByLabel('Scans').setInputFiles({ name: 'scan.pdf', mimeType: 'application/pdf', buffer: Buffer.from('a scan') });
  await role('checkbox', 'scan.pdf').waitFor();
  await role('textbox', 'Postcode').fill('!!');

  // All of that, with its rows and its file, lasts through a visit to another page.
  await page.getByRole('link', { name: 'Tasks' }).first().click();
  await page.waitForURL('/tasks');
  await page.goBack();
  await page.getByText('You typed into this form earlier').waitFor();
  assert.equal(await role('textbox', 'Postcode').inputValue(), '!!');
  await page.getByText('sam has this task').click();
  await role('button', 'Take over from sam').click();
  await role('button', 'Start work').click();
  await page.getByText('Started', { exact: true }).waitFor();

  // Sam has only the role tasks, and so may no longer see the task.
  await first.getByRole('button', { name: 'Complete' }).click();
  await first.locator('#problem').getByText('taken over from you by kim').waitFor();
  assert.equal(await first.getByLabel('E-mail').inputValue(), 'sam@example.com');
  await first.close();

  // All errors show at once, and each goes as it is corrected.
  await role('button', 'Complete').click();
  await page.locator('#form-errors:focus').waitFor();
  assert.deepEqual(await page.locator('.error').allInnerTexts(), ['We do not deliver there.', 'Reason for the hurry is required.']);
  await photograph(page, 'desktop');
  await role('link', 'We do not deliver there.').press('Enter');
  assert.equal(await focused(), 'Postcode');
  await role('textbox', 'Postcode').fill('AB-12');
  await role('textbox', 'Reason for the hurry').fill('A birthday\nparty');
  await page.locator('#form-errors').waitFor({ state: 'detached' });

  const phone = await openTask('lee', leeSecret, { viewport: { width: 375, height: 700 }, isMobile: true, hasTouch: true });
  assert.equal(await phone.evaluate(() => document.documentElement.scrollWidth), 375);
  await phone.getByText('kim has this task').tap();
  await photograph(phone, 'phone');
  await phone.getByRole('button', { name: 'Take over from kim' }).tap();
  await page.getByText('lee has taken this task over from you').waitFor();
  await page.getByText('lee has this task').press('Enter');
  await role('button', 'Take over from lee').press('Enter');
  await role('button', 'Complete').waitFor();
  await settled();
  await role('textbox', 'Postcode').press('Control+Enter');
  await page.getByText('The task is completed').waitFor();
  assert.deepEqual(complaints, []);
} finally {
  await browser.close();
}
