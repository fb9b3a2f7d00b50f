// The view that labels every row of a file, and hands back a CSV file.

import { post, route, send } from "../api.js";
import { fill, h } from "../dom.js";
import { dropZone } from "../drop_zone.js";
import { count, finePercent, plural, shortened } from "../format.js";
import { answers } from "../models.js";
import { writeCsv } from "../tables/csv.js";
import { tablePanel } from "../tables/panel.js";
import { readTable } from "../tables/reading.js";
import { download, field, loadInto, table } from "../widgets.js";

const BATCH_ROWS = 1000;
const BATCH_CHARS = 1_000_000;
const MOST_LABELS = 20;
const ROWS_SHOWN = 8;

export const labelFile = {
  title: "Label a file",
  about: "Get a CSV file back, with a label and its probability beside each row. Nothing is stored on the server.",
  suits: answers("classify"),
  async answer(model, state) {
    const several = model.spec.params.multi_label;
    const panel = tablePanel({ fields: [model.spec.read.field].flat(), uploads: false });
    const threshold = h("input", { type: "number", min: 0, max: 1, step: "any", value: state.threshold ?? (several ? 0.5 : 0), required: true });
    const result = h("div.stack", { role: "status" });
    const show = loadInto(result);
    const form = h("form.stack", { onsubmit, hidden: true },
      panel.element,
      h("div.row", h("div.wide", field("Least probability", threshold)), h("button.primary", "Label the rows")),
      h("small", "A row whose best label is less probable than this gets none."));
    let file;

    function take(entries) {
      if (!entries.length) return;
      [[, file]] = entries;
      form.hidden = false;
      fill(result, entries.length > 1 && h("p.notice", `One file is labelled at a time, and ${file.name} is the first.`));
      panel.show([file]);
    }

    function onsubmit(event) {
      event.preventDefault();
      const options = { k: several ? MOST_LABELS : 1, threshold: Number(threshold.value) };
      show(async () => labelled(model, file, await panel.read(), options, result));
    }

    return [dropZone("Drop a file here", h("p.muted", "CSV, TSV, JSON Lines, or a text on each line"), take), form, result];
  },
};

async function labelled(model, file, read, options, status) {
  const { columns, rows } = await readTable(file, read);
  if (!rows.length) throw new Error(`${file.name} has no rows to label.`);
  const places = [read.field ?? columns[0]].flat().map((name) => columns.indexOf(name));
  const texts = rows.map((row) => places.map((place) => row[place]).filter(Boolean).join("\n"));
  const found = await classifyAll(model, texts, options, status);
  const cells = found.map((labels) => [labels.map(({ label }) => label).join("|"), labels.map(({ probability }) => probability.toFixed(4)).join("|")]);
  const added = ["predicted_label", "probability"].map((name) => unusedName(name, columns));
  const csv = writeCsv([[...columns, ...added], ...rows.map((row, at) => [...row, ...cells[at]])]);
  const answered = found.filter((labels) => labels.length).length;
  return [
    h("div.actions",
      download(csv, `${file.name.replace(/\.\w+(\.gz)?$/, "")}-labelled.csv`),
      h("span.muted", `${count(answered)} of ${plural(rows.length, "row")} got a label (${finePercent(answered / rows.length)}).`)),
    h("div.prose", table("The first labelled rows", ["Text", "Label", "Probability"],
      texts.slice(0, ROWS_SHOWN).map((text, at) => [shortened(text, 120), ...cells[at]]))),
  ];
}

async function classifyAll(model, texts, options, status) {
  const bar = h("progress", { max: texts.length, value: 0, "aria-label": "Rows labelled" });
  fill(status, bar);
  const found = [];
  // The bar is detached when the user leaves the page or starts a newer run, which stops this loop.
  while (found.length < texts.length && bar.isConnected) {
    let chars = 0;
    const batch = texts.slice(found.length, found.length + BATCH_ROWS).filter((text, at) => (chars += text.length) <= BATCH_CHARS || !at);
    const { results } = await send(post(route`v1/models/${model.ref}/classify`, { texts: batch, ...options }));
    bar.value = found.push(...results);
  }
  if (!bar.isConnected) throw new Error("Labelling was stopped.");
  return found;
}

function unusedName(name, columns) {
  return columns.includes(name) ? unusedName(`new_${name}`, columns) : name;
}
