// Choosing the files to train on: by dropping them, or through the browser's dialog.

import { fill, h } from "../dom.js";
import { bytes, plural } from "../format.js";

const LISTED = 200;
const LEFT_BY_SYSTEMS = /(^|\/)(\.|(thumbs\.db|desktop\.ini|__macosx|__pycache__|wordkiln-data)(\/|$))/i;

/** Returns {element, files}: `files` maps each chosen file's path to the file. */
export function fileChooser(onChange) {
  const files = new Map();
  const list = h("ul.files", { "aria-label": "Chosen files" });
  const summary = h("p.muted", { role: "status" });

  function add(entries) {
    for (const [path, file] of entries.toSorted(([a], [b]) => (a < b ? -1 : 1))) {
      if (!(path.includes("/") && LEFT_BY_SYSTEMS.test(path))) files.set(path, file);
    }
    changed();
  }

  function changed() {
    const size = [...files.values()].reduce((sum, file) => sum + file.size, 0);
    fill(summary, files.size ? `${plural(files.size, "file")}, ${bytes(size)}` : "Text, JSON Lines or CSV, compressed or not");
    fill(list, [...files].slice(0, LISTED).map(([path, file]) =>
      h("li", h("span.word", path), h("span.number", bytes(file.size)),
        h("button.quiet", { type: "button", "aria-label": `Remove ${path}`, onclick: () => remove(path) }, "Remove"))));
    onChange(files);
  }

  function remove(path) {
    files.delete(path);
    changed();
    zone.querySelector("button").focus();
  }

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
    h("strong", "Drop files or a folder here"),
    summary,
    h("div.actions", chooseButton("Choose files", { multiple: true }), chooseButton("Choose a folder", { webkitdirectory: true })));
  changed();
  return { element: h("div.stack", zone, list), files };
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
