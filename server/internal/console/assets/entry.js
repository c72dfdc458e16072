// Has a Camunda form follow the typing. The server evaluates everything: this posts the form
// as it stands, and changes what differs in the answer. Without it the form works a post at a time.

const typingRestMillis = 120;
const watchMillis = 3000;
const patienceMillis = 60000;

const work = document.getElementById('work');
const form = document.getElementById('entry');
const problem = document.getElementById('problem');
const trouble = Object.assign(document.createElement('div'), { className: 'banner bad', role: 'alert', hidden: true });
const restored = document.getElementById('restored');
document.querySelector('main').before(trouble);

// An answer is used only if nothing has been typed or sent since its question.
let edits = 0, editsWhenSent, timer, isAsking = false;
// The buttons that were pressed and wait for their turn.
const pressed = [];

// The draft is the whole form as it would be posted, so it also says which fields were touched and what they showed before.
// At the next visit it is posted in the form's place, and the form takes no input until the answer has put it back.
const shelf = `entry of ${document.body.dataset.person} at ${location.pathname} as ${new URLSearchParams(location.search).get('as') ?? 'form'}`;
let returning = JSON.parse(sessionStorage.getItem(shelf)), hasDraft = Boolean(returning);
form.inert = hasDraft;

function keepDraft() {
  sessionStorage.removeItem(shelf);
  if (!hasDraft || !form.dataset.follows) return;
  try {
    sessionStorage.setItem(shelf, JSON.stringify([...new FormData(form)].filter(([, value]) => typeof value === 'string')));
  } catch {
    // It is too large to store, so it lasts only as long as this page.
  }
}

function dropDraft() {
  hasDraft = false;
  restored.hidden = true;
  keepDraft();
}

function fieldsToPost() {
  if (!returning) return new FormData(form);
  const fields = new FormData();
  for (const [name, value] of returning) fields.append(name, value);
  return fields;
}

// The policy of the page allows no styles in its text, so those of HTML views are applied from here.
// Each sheet is parsed before it is put into its scope, which it therefore cannot close.
const viewStyles = new CSSStyleSheet();
document.adoptedStyleSheets.push(viewStyles);
function applyStyles() {
  for (const element of work.querySelectorAll('[data-style], [style]')) element.style.cssText = element.dataset.style ?? '';
  viewStyles.replaceSync([...work.querySelectorAll('[data-sheet]')].map(view => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(view.dataset.sheet);
    return `@scope (#${view.id}) { ${[...sheet.cssRules].map(rule => rule.cssText).join('\n')} }`;
  }).join('\n'));
}

const identity = node => [node.nodeName, node.getAttribute?.('id'), node.getAttribute?.('type')].join(' ');
const isPersons = name => ['style', 'open', 'data-asking'].includes(name);

function update(old, fresh) {
  if (!(old instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  const { value, checked } = fresh;
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !isPersons(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  updateChildren(old, fresh);
  // A name is sent back without the spaces around it, which must not vanish under the typing.
  const isBeingTyped = old === document.activeElement && old.name === 'assignee';
  if (old.matches('input, textarea, select') && !isBeingTyped) {
    if (old.value !== value) old.value = value;
    if (old.checked !== checked) old.checked = checked;
  }
}

// What stays is not moved, since that would take its focus away.
function updateChildren(parent, fresh) {
  const unused = Map.groupBy(parent.childNodes, identity);
  const pairs = [...fresh.childNodes].map(node => [unused.get(identity(node))?.shift(), node]);
  for (const node of [...unused.values()].flat()) node.remove();
  let place = parent.firstChild;
  for (const [old, node] of pairs) {
    if (old?.contains(document.activeElement)) place = old;
    if (old && old === place) place = place.nextSibling;
    else parent.insertBefore(old ?? node, place);
    if (old) update(old, node);
  }
}

function show(fresh, button) {
  const container = button?.parentElement?.closest('fieldset, .card');
  update(work, fresh);
  applyStyles();
  restored.hidden = !form.dataset.follows || restored.hidden && !returning;
  returning = null;
  if (button?.value === 'reset') dropDraft();
  else keepDraft();
  const controls = 'input:not([type=hidden], [readonly], :disabled), textarea, select, button:not([hidden]), summary';
  if (button?.value.startsWith('add ')) {
    [...container.querySelectorAll(':scope > .item')].at(-1)?.querySelector(controls)?.focus();
  } else if (button && !button.isConnected) {
    (container?.querySelector(':scope > div > [id$="-add"]') ?? container?.querySelector(controls))?.focus();
  }
}

function tell(text) {
  if (trouble.textContent !== text) trouble.textContent = text;
  trouble.hidden = !text || problem.textContent.includes(text);
}

async function post(name, value) {
  const body = fieldsToPost();
  body.set('zone', Intl.DateTimeFormat().resolvedOptions().timeZone);
  body.set(name, value);
  const response = await fetch(form.getAttribute('action'), { method: 'POST', body, signal: AbortSignal.timeout(patienceMillis) });
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  const refusal = page.querySelector('#problem .banner, main p')?.textContent.trim();
  return response.ok && page.getElementById('work') ? { fresh: page.getElementById('work') } : { refusal: refusal || response.statusText };
}

async function ask() {
  if (isAsking || !form.dataset.follows && !returning) return;
  isAsking = true;
  const asked = edits, press = pressed.shift(), began = performance.now();
  const picked = [...form.querySelectorAll('input[type=file]')].filter(input => input.value);
  try {
    const { fresh, refusal } = await post(press?.name ?? 'edit', press?.value ?? 'refresh');
    if (refusal) {
      for (const input of picked) input.value = '';
      tell(refusal);
      restored.hidden &&= !returning; // so that a draft which is refused can be discarded
      trouble.dataset.lasts = press || picked.length ? 'true' : '';
    } else if (asked === edits && !document.body.ariaBusy) {
      show(fresh, press?.button);
      if (press || !trouble.dataset.lasts) tell('');
    } else if (press?.name === 'edit') {
      pressed.unshift(press);
    }
  } catch {
    tell('The server does not answer. What you typed is still here.');
    trouble.dataset.lasts = '';
  }
  isAsking = false;
  if ((pressed.length > 0 || asked !== edits) && !document.body.ariaBusy) {
    schedule(typingRestMillis);
  } else {
    work.removeAttribute('data-asking');
    if (form.dataset.follows === 'task' || !trouble.hidden || document.body.ariaBusy) timer = setTimeout(watch, Math.max(watchMillis, 10 * (performance.now() - began)));
  }
}

function watch() {
  if (document.body.ariaBusy) timer = setTimeout(watch, watchMillis);
  else if (!document.hidden) ask();
}

function schedule(millis) {
  clearTimeout(timer);
  if (!form.dataset.follows && !returning) return work.removeAttribute('data-asking');
  work.setAttribute('data-asking', '');
  timer = setTimeout(ask, millis);
}

form.addEventListener('input', () => {
  edits++;
  hasDraft = true;
  keepDraft();
  // The refusal of the last post is about what has now been changed.
  problem.replaceChildren();
  schedule(typingRestMillis);
});

// Buttons that have a name keep the person on the page.
form.addEventListener('click', event => {
  const button = event.target.closest('button[name]');
  if (!button) return;
  event.preventDefault();
  hasDraft ||= /^(add|remove) /.test(button.value);
  pressed.push({ button, name: button.name, value: button.value });
  schedule(0);
});

form.addEventListener('submit', event => {
  // A browser sends a date that is half typed as none.
  const unfinished = [...form.elements].find(control => control.validity?.badInput);
  if (unfinished) {
    event.preventDefault();
    unfinished.reportValidity();
  }
});

// send.js sends the form itself, and hands over the page if that was refused or has to wait.
document.addEventListener('sending', () => { editsWhenSent = ++edits; });
document.addEventListener('entry-served', ({ detail: page }) => {
  if (page.getElementById('work') && edits === editsWhenSent) {
    show(page.getElementById('work'));
    document.getElementById('form-errors')?.focus();
  }
  edits++;
  schedule(typingRestMillis);
});

document.addEventListener('applied', dropDraft);
restored.querySelector('button').addEventListener('click', () => {
  dropDraft();
  location.reload();
});

document.addEventListener('visibilitychange', () => document.hidden || schedule(0));
applyStyles();
// The first answer has the times in the browser's zone.
schedule(0);
