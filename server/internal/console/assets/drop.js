// Deploys what is dropped anywhere on the page. Of a folder it takes what belay deploy does.

const zone = () => document.querySelector('.drop');

const isSkipped = ({ name }) => name.startsWith('.') || name === 'node_modules';
const isToDeploy = ({ name }) => zone().dataset.endings.split(' ').some(ending => name.toLowerCase().endsWith(ending));

async function* filesIn(folder) {
  const reader = folder.createReader();
  // A reader gives a folder's entries in parts.
  for (let entries; (entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length > 0;) {
    for (const entry of entries.filter(entry => !isSkipped(entry))) {
      if (entry.isDirectory) yield* filesIn(entry);
      else if (isToDeploy(entry)) yield await new Promise((resolve, reject) => entry.file(resolve, reject));
    }
  }
}

async function deploy(dropped) {
  const chosen = new DataTransfer(), input = zone().querySelector('input');
  try {
    for (const { entry, file } of dropped) {
      for await (const each of entry?.isDirectory ? filesIn(entry) : [file]) chosen.items.add(each);
    }
    input.setCustomValidity(chosen.files.length > 0 ? '' : 'There is no diagram, decision or form in what was dropped.');
  } catch (error) {
    input.setCustomValidity(`The folder cannot be read: ${error.message}`);
  }
  input.files = chosen.files;
  input.form.requestSubmit();
}

if (zone()) {
  document.addEventListener('dragover', event => {
    event.preventDefault();
    zone().classList.add('over');
  });
  document.addEventListener('dragleave', () => zone().classList.remove('over'));
  document.addEventListener('change', event => event.target.setCustomValidity(''));
  document.addEventListener('drop', event => {
    event.preventDefault();
    zone().classList.remove('over');
    // The items can be read only during the event.
    deploy([...event.dataTransfer.items].filter(item => item.kind === 'file').map(item => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() })));
  });
}
