// Keeps a page up to date: fetches it again, and changes only what differs.

const restMillis = 2000;
const longestRestMillis = 30000;

const main = document.querySelector('main');
const offline = document.getElementById('offline'), paused = document.getElementById('paused');
// An answer that was asked for before the page last changed would be a step back.
let timer, fetching = false, failures = 0, changedAt = 0;

// The reader, not the server, decides how a diagram is framed and what is unfolded. Typing is put back by drafts.js.
const isReaders = (element, name) => name === 'open' || name === 'viewBox' && element.matches('.canvas > svg');

function updateAttributes(old, fresh) {
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !isReaders(old, name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value && !isReaders(old, name)) old.setAttribute(name, value);
  }
}

const identity = node => node.nodeName + '#' + (node.getAttribute?.('id') ?? node.dataset?.draft ?? '');

function update(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
  } else {
    updateAttributes(old, fresh);
    updateChildren(old, fresh);
  }
}

// Elements that stay are moved only if their order has changed, since moving one takes its focus away.
function updateChildren(parent, fresh) {
  const unused = Map.groupBy(parent.childNodes, identity);
  const pairs = [...fresh.childNodes].map(node => [unused.get(identity(node))?.shift(), node]);
  for (const node of [...unused.values()].flat()) node.remove();
  let nextElement = null;
  for (const [old, node] of pairs.toReversed()) {
    if (old) update(old, node);
    if (!(node instanceof Element)) continue;
    const inOrder = old && (!nextElement || old.compareDocumentPosition(nextElement) & Node.DOCUMENT_POSITION_FOLLOWING);
    if (!inOrder && !old?.contains(document.activeElement)) parent.insertBefore(old ?? node, nextElement);
    nextElement = old ?? node;
  }
  // Text then goes between them.
  let next = null;
  for (const [old, node] of pairs.toReversed()) {
    const child = old ?? node;
    if (!(child instanceof Element) && (!old || old.nextSibling !== next)) parent.insertBefore(child, next);
    next = child;
  }
}

function show(page) {
  for (const id of ['main', 'notice']) update(document.getElementById(id), page.getElementById(id));
  document.title = page.title;
  changedAt = performance.now();
  document.dispatchEvent(new Event('refreshed'));
}

const isSelecting = () => getSelection().type === 'Range' && !document.activeElement.matches('input, textarea');

async function refresh() {
  fetching = true;
  const began = performance.now();
  try {
    const response = await fetch(new URL(main.dataset.live, location.origin), { signal: AbortSignal.timeout(longestRestMillis) });
    if (!response.ok) throw new Error(response.statusText);
    const page = new DOMParser().parseFromString(await response.text(), 'text/html');
    // Text that is being selected or clicked must not move.
    paused.hidden = !isSelecting();
    if (paused.hidden && !main.matches(':active') && !document.body.ariaBusy && began > changedAt) show(page);
    failures = 0;
  } catch {
    failures++;
  }
  offline.hidden = failures === 0;
  fetching = false;
  // A slow server is asked less often.
  schedule(Math.min(longestRestMillis, Math.max(restMillis * 2 ** failures, 10 * (performance.now() - began))));
}

function schedule(millis) {
  clearTimeout(timer);
  if (main.dataset.live && !document.hidden && !fetching) timer = setTimeout(refresh, millis);
}

document.addEventListener('visibilitychange', () => schedule(0));
document.addEventListener('selectionchange', () => {
  if (paused.hidden || isSelecting()) return;
  paused.hidden = true;
  schedule(0);
});
document.addEventListener('served', event => {
  show(event.detail);
  schedule(restMillis);
});
schedule(restMillis / 2);
