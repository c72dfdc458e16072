// Pans and zooms diagrams, by pointer, keyboard and buttons.

const step = 1.25;
// A small diagram is shown no larger than this.
const largestFit = 1.1;
const dragPixels = 4;

const viewOf = svg => svg.viewBox.baseVal;
const scaleOf = svg => svg.getScreenCTM().a;

// Each picture's own frame, and whether the reader has left it.
const frames = new WeakMap();

// A frame outlasts the click on an element, which loads the page anew.
const storageKey = svg => `view ${location.pathname} ${svg.parentElement.id}`;

function show(svg, x, y, width, height) {
  svg.setAttribute('viewBox', `${x} ${y} ${width} ${height}`);
}

function move(svg, ...box) {
  show(svg, ...box);
  sessionStorage.setItem(storageKey(svg), JSON.stringify(box));
}

function fit(svg) {
  const { x, y, width, height } = frames.get(svg);
  const w = Math.max(width, svg.clientWidth / largestFit), h = Math.max(height, svg.clientHeight / largestFit);
  show(svg, x - (w - width) / 2, y - (h - height) / 2, w, h);
  sessionStorage.removeItem(storageKey(svg));
}

function pan(svg, right, down) {
  const v = viewOf(svg), scale = scaleOf(svg);
  move(svg, v.x + right / scale, v.y + down / scale, v.width, v.height);
}

function zoom(svg, factor, pointer) {
  const v = viewOf(svg), scale = scaleOf(svg) * factor;
  if (factor > 1 && scale > 6 || factor < 1 && scale < 0.03) return;
  const at = pointer
    ? new DOMPoint(pointer.clientX, pointer.clientY).matrixTransform(svg.getScreenCTM().inverse())
    : new DOMPoint(v.x + v.width / 2, v.y + v.height / 2);
  move(svg, at.x - (at.x - v.x) / factor, at.y - (at.y - v.y) / factor, v.width / factor, v.height / factor);
}

const commands = {
  '+': svg => zoom(svg, step), '=': svg => zoom(svg, step), '-': svg => zoom(svg, 1 / step), '0': fit,
  f: svg => document.fullscreenElement ? document.exitFullscreen() : svg.closest('.picture').requestFullscreen(),
  ArrowLeft: svg => pan(svg, -60, 0), ArrowRight: svg => pan(svg, 60, 0),
  ArrowUp: svg => pan(svg, 0, -60), ArrowDown: svg => pan(svg, 0, 60),
};

const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

// One pointer pans. Two pinch: the diagram follows the point between them, and grows with their distance.
function followPointers(svg) {
  const pressed = new Map();
  svg.addEventListener('pointerdown', event => {
    if (event.isPrimary) pressed.clear();
    pressed.set(event.pointerId, event);
  });
  svg.addEventListener('pointermove', event => {
    const last = pressed.get(event.pointerId), other = [...pressed.values()].find(pointer => pointer !== last);
    if (event.buttons !== 1 || !last) return;
    if (!other && distance(last, event) < dragPixels) return;
    // With the pointer captured, the drag ends in no click on an element.
    svg.setPointerCapture(event.pointerId);
    pressed.set(event.pointerId, event);
    pan(svg, (last.clientX - event.clientX) / pressed.size, (last.clientY - event.clientY) / pressed.size);
    if (other && distance(last, other) > 0 && distance(event, other) > 0) {
      zoom(svg, distance(event, other) / distance(last, other), { clientX: (event.clientX + other.clientX) / 2, clientY: (event.clientY + other.clientY) / 2 });
    }
  });
  for (const end of ['pointerup', 'pointercancel']) svg.addEventListener(end, event => pressed.delete(event.pointerId));
  // Otherwise the browser takes an upright pinch for scrolling.
  svg.addEventListener('touchmove', event => event.touches.length > 1 && event.cancelable && event.preventDefault(), { passive: false });
  svg.addEventListener('dragstart', event => event.preventDefault());
}

function prepare(svg) {
  const { x, y, width, height } = viewOf(svg);
  frames.set(svg, { x, y, width, height });
  const kept = JSON.parse(sessionStorage.getItem(storageKey(svg)));
  if (kept) show(svg, ...kept); else fit(svg);
  followPointers(svg);
  // The plain wheel is left to scroll the page. A pinch arrives with ctrlKey.
  svg.addEventListener('wheel', event => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(svg, step ** -Math.max(-1, Math.min(1, event.deltaY / 30)), event);
  }, { passive: false });
}

function prepareAll() {
  for (const svg of document.querySelectorAll('.canvas > svg')) {
    if (!frames.has(svg)) prepare(svg);
  }
}

document.addEventListener('keydown', event => {
  const svg = event.target.closest('.canvas')?.querySelector('svg');
  if (!svg || !commands[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  commands[event.key](svg);
});
document.addEventListener('click', event => {
  const button = event.target.closest('[data-zoom]');
  if (button) commands[button.dataset.zoom](button.closest('.picture').querySelector('.canvas > svg'));
});
document.addEventListener('refreshed', prepareAll);
prepareAll();
