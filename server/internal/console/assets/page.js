// Conveniences. Every form also works without them.

// The notice of what was just done is no part of an address to share.
const address = new URL(location);
if (address.searchParams.has('done')) {
  address.searchParams.delete('done');
  history.replaceState(null, '', address);
}

// A double click must not start two instances.
document.addEventListener('submit', event => {
  if (event.target.hasAttribute('aria-busy')) event.preventDefault();
  event.target.setAttribute('aria-busy', 'true');
});
addEventListener('pageshow', () => {
  for (const form of document.querySelectorAll('form[aria-busy]')) form.removeAttribute('aria-busy');
});

document.addEventListener('keydown', event => {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) {
    event.target.form?.requestSubmit();
  } else if (event.key === '/' && !event.target.matches('input, textarea, select')) {
    event.preventDefault();
    document.getElementById('find').focus();
  }
});

// Files may be dropped anywhere on the page that deploys them.
const drop = document.querySelector('.drop');
if (drop) {
  document.addEventListener('dragover', event => {
    event.preventDefault();
    drop.classList.add('over');
  });
  document.addEventListener('dragleave', () => drop.classList.remove('over'));
  document.addEventListener('drop', event => {
    event.preventDefault();
    drop.classList.remove('over');
    const input = drop.querySelector('input');
    input.files = event.dataTransfer.files;
    input.form.requestSubmit();
  });
}
