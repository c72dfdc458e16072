// Plays trials in form-js, the viewer that Camunda's own Tasklist uses, and writes what it shows and submits.
import { readFileSync, writeFileSync } from 'node:fs';
import { buildSync } from 'esbuild';
import { chromium } from 'playwright-core';

const [executablePath, timezoneId, trialsFile, resultsFile] = process.argv.slice(2);
const viewer = buildSync({
  stdin: { contents: `export { Form } from '@bpmn-io/form-js-viewer'`, resolveDir: import.meta.dirname },
  bundle: true, write: false, globalName: 'viewer',
}).outputFiles[0].text;

async function play({ Schema, Variables, Steps }) {
  const container = document.body.appendChild(document.createElement('div'));
  const form = new viewer.Form({ container, debounce: false });
  const rest = async () => {
    for (let i = 0; i < 12; i++) await new Promise(soon);
  };
  await form.importSchema(Schema, Variables);
  await rest();
  const instances = () => form.get('formFieldInstanceRegistry').getAll();
  const fieldOf = instance => form.get('formFieldRegistry').get(instance.id);
  const elementID = instance => [`fjs-form-${form._id}-${instance.id}`, ...Object.values(instance.indexes ?? {})].join('_');
  const type = async (input, text) => {
    input.value = text;
    input.dispatchEvent(new Event('input', { bubbles: true }));
    await rest();
    for (const name of ['blur', 'focusout']) input.dispatchEvent(new Event(name));
  };

  for (const { Path, Texts, Remove } of Steps) {
    const instance = instances().find(each => each.valuePath.join('.') === Path && fieldOf(each).type !== 'group');
    if (!instance) throw new Error(`it shows no ${Path}`);
    const field = fieldOf(instance), id = elementID(instance), control = document.getElementById(id);
    if (field.type === 'dynamiclist') {
      const rows = form._getState().data, list = instance.valuePath.reduce((value, step) => value[step], rows);
      const indexes = { ...instance.indexes, [field.id]: list.length };
      form._update({ fieldInstance: instance, value: Remove ? list.toSpliced(Remove - 1, 1) : [...list, form._getInitializedFieldData(rows, { container: field, indexes })] });
    } else if (field.type === 'checkbox') {
      if (control.checked !== (Texts.length > 0)) control.click();
    } else if (field.type === 'datetime') {
      if (field.subtype !== 'time') document.getElementById(id + '-date')._flatpickr.setDate(new Date(Texts[0] + 'T00:00'), true);
      await rest();
      if (field.subtype !== 'date') await type(document.getElementById(id + '-time'), Texts.at(-1));
    } else if (['textfield', 'textarea', 'number'].includes(field.type)) {
      await type(control, Texts[0]);
    } else {
      const values = Texts.map(text => JSON.parse(text));
      form._update({ fieldInstance: instance, value: ['radio', 'select'].includes(field.type) ? values[0] : values });
    }
    await rest();
  }

  const { data, errors } = form.submit();
  const result = { Fields: {}, Errors: {}, Data: data, Texts: [...container.querySelectorAll('.fjs-form-field-text, .fjs-form-field-html')].map(view => view.innerText) };
  for (const instance of form.get('formFieldInstanceRegistry').getAllKeyed()) {
    const path = instance.valuePath.join('.'), id = elementID(instance);
    const ofOptions = `.fjs-form-field:has([id="${id}-0"]):not(:has(.fjs-form-field)) > label:not([for])`;
    const labels = container.querySelectorAll(['', '-date', '-time'].map(end => `label[for="${id}${end}"]`).concat(ofOptions).join());
    result.Fields[path] = [...labels].map(label => label.textContent.replace(/\*$/, '')).join(' ');
    result.Errors[path] = [instance.id, ...Object.values(instance.indexes ?? {})].reduce((found, step) => found?.[step], errors) ?? [];
  }
  form.destroy();
  container.remove();
  return result;
}

const browser = await chromium.launch({ executablePath, args: ['--disable-gpu', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'] });
try {
  const page = await browser.newPage({ timezoneId, offline: true });
  // Forms name real sites, which a test must not call.
  await page.setContent(`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'">`);
  // The viewer runs its effects after the next frame, for which there is no need to wait.
  await page.evaluate(() => {
    const soon = work => { const channel = new MessageChannel(); channel.port1.onmessage = () => work(); channel.port2.postMessage(0); };
    const later = setTimeout;
    window.requestAnimationFrame = soon;
    window.setTimeout = (work, millis) => millis ? later(work, millis) : soon(work);
    window.soon = soon;
  });
  await page.addScriptTag({ content: viewer });
  const results = [];
  for (const trial of JSON.parse(readFileSync(trialsFile, 'utf8'))) {
    results.push(await page.evaluate(play, trial).catch(error => ({ Refusal: error.message })));
  }
  writeFileSync(resultsFile, JSON.stringify(results));
} finally {
  await browser.close();
}
