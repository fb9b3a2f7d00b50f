// One whole document, and the form that adds, changes or deletes it.

import { get, post, route, send } from "../api.js";
import { confirmed } from "../dialog.js";
import { fill, h } from "../dom.js";
import { verbatim } from "../format.js";
import { link } from "../links.js";
import { answers } from "../models.js";
import { field, loadInto, oneAtATime } from "../widgets.js";
import { keptFields } from "./filters.js";

const NO_FILE = "0".repeat(64);

export const wholeDocument = {
  title: "Document",
  about: "All that the index holds of one document.",
  isUnlisted: true,
  suits: answers("documents"),
  async answer(model, { id, start, end }, ask) {
    if (id === undefined) return editor(model, { id: "", text: "", fields: {} });
    const { data: [found] } = await ask(get(route`v1/models/${model.ref}/documents`, { id }));
    const [body, status] = [h("div.stack"), h("div.stack")];
    const show = loadInto(status);
    const edit = () => fill(body, editor(model, found)).querySelector("textarea").focus();
    const remove = oneAtATime(() => show(async () =>
      (await confirmed(`Delete ${id}?`, "Delete", "It leaves this index at once.")) && write(model, { remove: [id] }, { view: "documents" })));
    return fill(body,
      h("div.actions.spread", h("h2", found.title ?? id),
        canWrite(model) && h("div.actions", found.text !== null && h("button.small", { onclick: edit }, "Edit"), h("button.small", { onclick: remove }, "Delete"))),
      status,
      h("p.chips", [["id", id], ...Object.entries(found.fields)].filter(([, value]) => value !== null).map(([name, value]) =>
        h("span.chip", h("span.muted", name), " ", verbatim(value)))),
      found.text === null ? h("p.muted", "The index does not store text.") : withPassage(found.text, Number(start ?? 0), Number(end ?? 0)));
  },
};

/** A write moves an alias, so only a version that has one takes it. */
export const canWrite = (model) => model.aliases.length > 0;

function withPassage(text, start, end) {
  const letters = [...text];
  const [before, cited, after] = [[0, start], [start, end], [end]].map((ends) => letters.slice(...ends).join(""));
  const passage = cited && (before || after) ? h("span.cited", cited) : cited;
  if (start > 0) setTimeout(() => passage.scrollIntoView?.({ block: "center" }), 50);
  return h("p.passage", { dir: "auto" }, before, passage, after);
}

function editor(model, old) {
  const shown = (value) => (value === null || value === undefined ? "" : verbatim(value));
  const id = h("input", { value: old.id, required: true, readonly: old.id !== "", maxlength: 1000 });
  const [title, text] = [h("input", { value: old.title }), h("textarea", { rows: 14, required: true }, old.text)];
  const inputs = keptFields(model, [old]).map((name) => [name, h("input", { value: shown(old.fields[name]) })]);
  const status = h("div.stack");
  const show = loadInto(status);

  async function save() {
    const isTaken = !old.id && await send(get(route`v1/models/${model.ref}/documents`, { id: id.value })).then(() => true, () => false);
    if (isTaken && !(await confirmed(`Replace ${id.value}?`, "Replace", "The index has a document with this id."))) return null;
    // A field that was left alone keeps its value's type.
    const fields = inputs.map(([name, { value }]) => [name, value === shown(old.fields[name]) ? (old.fields[name] ?? null) : value || null]);
    const parsed = { id: id.value, title: title.value || null, text: text.value, fields: Object.fromEntries(fields), sha256: NO_FILE };
    return write(model, { parsed: [parsed] }, { view: "document", id: id.value });
  }

  return h("form.stack", { onsubmit: oneAtATime(() => show(save)) },
    h("div.columns", field("Id", id), field("Title", title), inputs.map(([name, input]) => field(name, input))),
    field("Text", text, old.id && "It is saved as plain text, so its hits will have no section or page."),
    h("div.actions", h("button.primary", "Save")), status);
}

async function write({ model, aliases }, change, next) {
  const alias = aliases.includes("live") ? "live" : aliases[0];
  const { version } = await send(post(route`v1/admin/models/${model}/documents`, { ...change, alias }));
  location.hash = link("explore", { ref: `${model}@${version}`, ...next });
}
