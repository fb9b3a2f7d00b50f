// The labels that a person has given and no version has learned yet. The browser keeps them.

import { get, route, send } from "../api.js";
import { fill, h } from "../dom.js";
import { finePercent, plural } from "../format.js";
import { link } from "../links.js";
import { nextVersion } from "../train/next_version.js";
import { withUploads } from "../train/uploading.js";
import { labelChanges } from "../versions/score_changes.js";
import { facts, loadInto, oneAtATime, suggesting } from "../widgets.js";

const NOTHING = { rows: [], queue: [] };

/** `rows` are {text, label, id}, and `queue` has the texts that are still to be labelled. */
export function notebookOf({ model }) {
  const item = `wordkiln.labels.${location.pathname}${model}`;
  // It is read afresh each time, since another tab may have added to it.
  const read = () => JSON.parse(localStorage.getItem(item)) ?? NOTHING;
  function change(parts) {
    localStorage.setItem(item, JSON.stringify({ ...read(), ...parts }));
    dispatchEvent(new Event("labelschange"));
  }
  const without = (text) => read().rows.filter((row) => row.text !== text);
  return { read, change, give: (row) => change({ rows: [...without(row.text), row] }), takeBack: (text) => change({ rows: without(text) }) };
}

/** A box for a label. `given()` is a name, or a list if the model gives several. */
export function labelBox(model, names, attributes) {
  const control = suggesting({ required: true, pattern: ".*\\S.*", maxlength: 1000, ...attributes }, names);
  const input = control.firstChild;
  const given = () => (model.spec.params.multi_label ? input.value.split("|").map((name) => name.trim()).filter(Boolean) : input.value.trim());
  return { control, input, given };
}

/** The count of waiting labels, and the button that trains the model's next version on them. */
export function trainingBar(model, signal) {
  const notebook = notebookOf(model);
  const [waiting, result] = [h("strong"), h("div.stack", { role: "status" })];
  const show = loadInto(result);
  const button = h("button.primary", { onclick: oneAtATime(() => show(train)) }, "Train again");
  let latest = model;

  function draw() {
    const { length } = notebook.read().rows;
    fill(waiting, `${plural(length, "new label")} to learn`);
    button.disabled = !length;
  }

  async function train() {
    const [before, { rows }] = [latest, notebook.read()];
    const file = new File(rows.map((row) => `${JSON.stringify(row)}\n`), `${model.model}/labels-${Date.now()}.jsonl`);
    const after = await nextVersion(before, await withUploads({ algorithm: "classifier", files: [file] }, result), result);
    const learned = new Set(rows.map((row) => JSON.stringify(row)));
    notebook.change({ rows: notebook.read().rows.filter((row) => !learned.has(JSON.stringify(row))) });
    return improvement(before, (latest = after));
  }

  addEventListener("labelschange", draw, { signal });
  draw();
  return h("div.stack", h("div.actions.spread", waiting, button), result);
}

async function improvement(before, after) {
  const { labels } = await send(get(route`v1/models/${after.ref}/compare`, { to: before.ref, limit: 1000 }));
  const accuracy = ({ algorithm, metrics }) => (algorithm === "topics" ? "–" : finePercent(metrics.accuracy ?? null));
  return [
    h("p.notice", `${after.ref} has learned them.`, h("a", { href: link("explore", { ref: after.ref, view: "label" }) }, `Go on with ${after.ref}`)),
    facts({ [`Accuracy of @${before.version}`]: accuracy(before), [`Accuracy of @${after.version}`]: accuracy(after) }),
    labelChanges(labels, before, after),
  ];
}
