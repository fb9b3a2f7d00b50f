// The list of files to train on.

import { fill, h } from "../dom.js";
import { dropZone } from "../drop_zone.js";
import { bytes, count, plural } from "../format.js";

const LISTED = 200;
const LEFT_BY_SYSTEMS = /(^|\/)(\.|(thumbs\.db|desktop\.ini|__macosx|__pycache__|wordkiln-data)(\/|$))/i;

/** Returns {element, files, replace}: `files` maps each chosen file's path to the file. */
export function fileChooser(onChange) {
  const files = new Map();
  const list = h("ul.files", { "aria-label": "Chosen files" });
  const summary = h("p.muted", { role: "status" });
  let listed = LISTED;

  function add(entries) {
    for (const [path, file] of entries.toSorted(([a], [b]) => (a < b ? -1 : 1))) {
      if (!(path.includes("/") && LEFT_BY_SYSTEMS.test(path))) files.set(path, file);
    }
    changed();
  }

  function changed() {
    draw();
    onChange(files);
  }

  function draw() {
    const size = [...files.values()].reduce((sum, file) => sum + (file.size ?? 0), 0);
    fill(summary, files.size ? [plural(files.size, "file"), size > 0 && `, ${bytes(size)}`] : "Tables, web pages, PDF, office files or plain text, compressed or not");
    fill(list, [...files].slice(0, listed).map(([path, file]) =>
      h("li", h("span.word", path), h("span.number", file.stored ? "uploaded" : bytes(file.size)),
        h("button.quiet", { type: "button", "aria-label": `Remove ${path}`, onclick: () => remove(path) }, "Remove"))),
    files.size > listed && h("li", h("button.quiet", { type: "button", onclick: () => ((listed = Infinity), draw()) }, `Show all ${count(files.size)}`)));
  }

  function remove(path) {
    files.delete(path);
    changed();
    zone.querySelector("button").focus();
  }

  const zone = dropZone("Drop files or a folder here", summary, add, { several: true });
  draw();
  return { element: h("div.stack", zone, list), files, replace: (entries) => (files.clear(), add(entries)) };
}
