// What every page has: its keys, its address and its scroll position.

// The notice of what was just done is no part of an address to share.
const address = new URL(location);
const hasNotice = address.searchParams.has('done');
if (hasNotice) {
  address.searchParams.delete('done');
  address.searchParams.delete('at');
  history.replaceState(null, '', address);
}

// Back must show the present. A page from the browser's memory has values and counts that are no longer true.
addEventListener('pageshow', event => event.persisted && location.reload());

// Filtering, paging and selecting load the same page anew, and leave the reader where they were.
addEventListener('pagehide', () => sessionStorage.setItem('scroll', JSON.stringify([location.pathname, scrollY])));
const [path, top] = JSON.parse(sessionStorage.getItem('scroll')) ?? [];
if (path === location.pathname && !hasNotice && performance.getEntriesByType('navigation')[0]?.type === 'navigate') {
  document.body.style.minHeight = `calc(100vh + ${top}px)`;
  scrollTo(0, top);
}

document.addEventListener('keydown', event => {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) {
    event.target.form?.requestSubmit();
  } else if (event.key === '/' && !event.target.matches('input, textarea, select')) {
    event.preventDefault();
    document.getElementById('find').focus();
  }
});

// What a page says about a form's values must not be acted on once they have changed.
document.addEventListener('change', ({ target: { form } }) => {
  if (form?.dataset.outdates) document.getElementById(form.dataset.outdates).inert = true;
});
