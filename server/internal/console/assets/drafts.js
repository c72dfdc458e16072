// Keeps what is typed until it has been applied: through refreshes, refusals and visits to other pages.
//
// A field belongs to the nearest element with data-draft, which names what it is about, such as one
// variable of one instance. So a draft never lands in another field that has come to be in its place, and
// all the fields for one thing show the same. The server's page holds only the present values.

const fields = ':is(input:not([type=hidden], [type=file]), textarea, select)';
const unsent = document.getElementById('unsent');
// Somebody else may sign in at this tab.
const shelf = `drafts of ${document.body.dataset.person}`;

// Each has the value, the field's label, and the page and any scope's form in which it was typed. That of a variable also has the
// digest of the value that was shown at first, and the one with which it is sent.
const drafts = new Map(JSON.parse(sessionStorage.getItem(shelf)));

const fieldsIn = parent => [...parent.querySelectorAll(`[data-draft] ${fields}`)];
const ownerOf = field => field.closest('[data-draft]');
const keyOf = field => `${ownerOf(field).dataset.draft} ${field.name}`;
const propertyOf = field => field.type === 'checkbox' ? 'checked' : 'value';
const labelOf = field => field.ariaLabel ?? field.labels[0]?.querySelector('span')?.firstChild.textContent ?? field.labels[0]?.textContent;

function servedValue(field) {
  if (field.type === 'checkbox') return field.defaultChecked;
  return field.defaultValue ?? (field.querySelector('[selected]') ?? field.options[0])?.value;
}

function showField(field) {
  const draft = drafts.get(keyOf(field)), value = draft?.value ?? servedValue(field), owner = ownerOf(field);
  if (field[propertyOf(field)] !== value) field[propertyOf(field)] = value;
  if (!owner.dataset.was) return;
  owner.toggleAttribute('data-edited', Boolean(draft));
  owner.querySelector('[name=was]').value = draft?.was ?? owner.dataset.was;
  owner.querySelector('.outdated').hidden = !draft || draft.first === owner.dataset.was;
}

// strays are the drafts whose fields have left this page, as those of an instance do when it ends.
function strays() {
  const present = new Set(fieldsIn(document).map(keyOf));
  return [...drafts].filter(([key, draft]) => draft.path === location.pathname && !present.has(key));
}

function show() {
  fieldsIn(document).forEach(showField);
  const lines = strays().flatMap(([, { label, value }]) => [['dt', label], ['dd', String(value)]]), list = unsent.querySelector('dl');
  unsent.hidden = lines.length === 0;
  if (list.textContent === lines.map(([, text]) => text).join('')) return;
  list.replaceChildren(...lines.map(([tag, textContent]) => Object.assign(document.createElement(tag), { textContent })));
}

function store() {
  try {
    sessionStorage.setItem(shelf, JSON.stringify([...drafts]));
  } catch {
    sessionStorage.removeItem(shelf); // too large to store, so they last only as long as this page
  }
}

function forget(keys) {
  for (const key of keys) drafts.delete(key);
  store();
}

document.addEventListener('input', ({ target: field }) => {
  if (!field.matches(`[data-draft] ${fields}`)) return;
  const key = keyOf(field), value = field[propertyOf(field)], { was } = ownerOf(field).dataset;
  drafts.set(key, { first: was, was, ...drafts.get(key), value, label: labelOf(field), path: location.pathname, scope: field.form?.dataset.scope });
  forget(value === servedValue(field) ? [key] : []);
  show();
});

document.addEventListener('click', ({ target }) => {
  if (target.matches('[data-undo]')) forget(fieldsIn(ownerOf(target)).map(keyOf));
  else if (target.matches('#unsent button')) forget(strays().map(([key]) => key));
  else return;
  show();
});

// A repair must not go ahead without a correction that it has no field for, such as one to a variable that an inner one hides.
document.addEventListener('submit', event => {
  const form = event.target, scopes = form.dataset.scopes?.split(' ') ?? [], own = new Set(fieldsIn(form).map(keyOf));
  const [, left] = [...drafts].find(([key, draft]) => scopes.includes(draft.scope) && !own.has(key)) ?? [];
  if (!left) return;
  event.preventDefault();
  document.dispatchEvent(new CustomEvent('withheld', { detail: left }));
}, { capture: true });

// A refresh may take the form away while it is being sent, so its keys are noted beforehand.
const beingSent = new WeakMap();
document.addEventListener('sending', ({ detail: form }) => beingSent.set(form, fieldsIn(form).map(keyOf)));
document.addEventListener('applied', ({ detail: form }) => forget(beingSent.get(form)));

// The person has now been shown what has changed, so sending again replaces that.
document.addEventListener('refused', ({ detail: form }) => {
  for (const field of fieldsIn(document)) {
    const draft = drafts.get(keyOf(field));
    if (draft && beingSent.get(form).includes(keyOf(field))) draft.was = ownerOf(field).dataset.was;
  }
  store();
  show();
});

document.addEventListener('refreshed', show);
show();
// By now the browser has put back, by their positions, the values that fields had at the last visit.
addEventListener('pageshow', show);
