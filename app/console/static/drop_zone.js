// Choosing files, by drag and drop or through the browser's dialog.

import { h } from "./dom.js";

/** Make a drop zone, which calls `add` with the files as [path, file] pairs. */
export function dropZone(title, note, add, { several = false } = {}) {
  function chooseButton(label, attributes) {
    const input = h("input", { type: "file", hidden: true, onchange: take, ...attributes });
    function take() {
      add([...input.files].map((file) => [file.webkitRelativePath || file.name, file]));
      input.value = "";
    }
    return [h("button", { type: "button", onclick: () => input.click() }, label), input];
  }

  function hover(event) {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
  }

  async function drop(event) {
    hover(event);
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    add((await Promise.all(items.map(filesOfItem))).flat());
  }

  const zone = h("div.drop", { ondragover: hover, ondragleave: hover, ondrop: drop },
    h("strong", title),
    note,
    h("div.actions", several
      ? [chooseButton("Choose files", { multiple: true }), chooseButton("Choose a folder", { webkitdirectory: true })]
      : chooseButton("Choose a file")));
  return zone;
}

function filesOfItem(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  return entry?.isDirectory ? filesUnder(entry) : [[file.name, file]];
}

async function filesUnder(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((done, fail) => entry.file(done, fail))]];
  const reader = entry.createReader();
  const found = [];
  // A folder's entries come a hundred at a time.
  for (;;) {
    const entries = await new Promise((done, fail) => reader.readEntries(done, fail));
    if (!entries.length) return found;
    for (const child of entries) found.push(...(await filesUnder(child)));
  }
}
