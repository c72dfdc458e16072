// Sends forms without leaving the page, so that a server which is away or hangs takes nothing with it.
// It tells other scripts by the events sending, applied and refused. Every form also works without it.

const patienceMillis = 3000;

const sending = document.getElementById('sending'), sent = document.getElementById('sent');
let underWay;

const announce = (name, detail) => document.dispatchEvent(new CustomEvent(name, { detail }));

function complain(text, ...links) {
  const banner = Object.assign(document.createElement('div'), { className: 'banner bad', role: 'alert' });
  banner.append(Object.assign(document.createElement('span'), { textContent: text }), ...links);
  document.getElementById('problem').replaceChildren(banner);
}

async function post(form, submitter) {
  const fields = new FormData(form, submitter);
  const target = new URL(form.getAttribute('action') ?? location.pathname + location.search, location.origin);
  const body = form.enctype === 'multipart/form-data' ? fields : new URLSearchParams(fields);
  const response = await fetch(target, { method: 'POST', body, headers: { 'Belay-Sent-By': 'script' }, signal: underWay.signal });
  return { response, text: await response.text() };
}

function showRefusal(form, response, text) {
  const page = new DOMParser().parseFromString(text, 'text/html');
  if (!page.getElementById('problem')) {
    // This is a proxy's answer, or a Notice, whose link leads to signing in again.
    const links = [...page.querySelectorAll('main a[target]')];
    for (const link of links) link.remove();
    return complain(`That did not work (${response.status}): ${(page.querySelector('main') ?? page.body).textContent.trim().slice(0, 300)}`, ...links);
  }
  document.getElementById('problem').replaceChildren(...page.getElementById('problem').childNodes);
  // A server in trouble has nothing better to show than the page that is there.
  if (response.status >= 500) return;
  // A Camunda form has a script of its own, which knows what to keep.
  if (form.id === 'entry') return announce('entry-served', page);
  announce('served', page);
  announce('refused', form);
}

// send gives the address to go to, if the form was applied.
async function send(form, submitter) {
  try {
    const { response, text } = await post(form, submitter);
    if (response.status === 204) return response.headers.get('Location');
    showRefusal(form, response, text);
  } catch {
    complain('No answer came from the server, so this may or may not have been done. What you typed is still here.');
  }
}

document.addEventListener('submit', async event => {
  const form = event.target;
  if (!form.matches('main form[method=post]') || event.defaultPrevented) return;
  event.preventDefault();
  // A double click must not start two instances.
  if (underWay) return;
  underWay = new AbortController();
  document.body.setAttribute('aria-busy', 'true');
  document.getElementById('problem').replaceChildren();
  announce('sending', form);
  const timer = setTimeout(() => { sending.hidden = false; }, patienceMillis);
  const next = await send(form, event.submitter);
  clearTimeout(timer);
  sending.hidden = true;
  if (next) {
    announce('applied', form);
    sent.querySelector('a').href = next;
    setTimeout(() => { sent.hidden = false; }, patienceMillis);
    location.assign(next);
  } else {
    underWay = null;
    document.body.removeAttribute('aria-busy');
  }
});

document.addEventListener('withheld', ({ detail: { label, value, path } }) => {
  const links = path === location.pathname ? [] : [Object.assign(document.createElement('a'), { href: path, textContent: 'Go there' })];
  complain(`Nothing was sent, since this form would leave out what you typed under Variables (${label}: ${value.slice(0, 80)}). Save or undo that first.`, ...links);
});

sending.querySelector('button').addEventListener('click', () => underWay?.abort());
document.addEventListener('keydown', event => event.key === 'Escape' && underWay?.abort());
