// A form that takes one file, shows how it is read, and does something with it.

import { fill, h } from "../dom.js";
import { dropZone } from "../drop_zone.js";
import { loadInto, oneAtATime } from "../widgets.js";
import { tablePanel } from "./panel.js";

/** `use(file, read)` resolves to what is shown below. `stored` is an upload to begin with. */
export function oneFileForm(model, controls, use, stored) {
  const panel = tablePanel({ fields: [model.spec.read.field ?? "text"].flat(), uploads: false });
  const result = h("div.stack", { role: "status" });
  const show = loadInto(result);
  const onsubmit = oneAtATime(() => show(async () => use(file, await panel.read())));
  const form = h("form.stack", { onsubmit, hidden: true }, panel.element, controls);
  let file;

  function take(entries, earlier) {
    if (!entries.length) return;
    [[, file]] = entries;
    form.hidden = false;
    fill(result, entries.length > 1 && h("p.notice", `One file is taken at a time, and ${file.name} is the first.`));
    panel.show([file], ["field"], earlier);
  }

  if (stored) take([[stored, { name: stored, stored: true }]], model.spec.read);
  return [dropZone("Drop a file here", h("p.muted", "A spreadsheet, CSV, JSON, Parquet, a document, or a text on each line"), take), form, result];
}
