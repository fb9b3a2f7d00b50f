// A confusion matrix, from each label's scores and the pairs that were confused most.

import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { field, select } from "../widgets.js";

const SIZES = [12, 24, 100];

export function confusionMatrix(labels, confused, pairs) {
  const frame = h("div.scroll", { tabindex: 0, role: "region", "aria-label": "Labels against predictions" });
  const sizes = [...new Set(SIZES.map((size) => Math.min(size, labels.length)))];
  const size = select({ onchange: draw }, sizes.map((n) => [n, n < labels.length ? `The ${n} most confused` : `All ${n}`]));
  function draw() {
    fill(frame, matrix(mostConfused(labels, confused, Number(size.value)), confused, pairs > confused.length));
  }
  draw();
  return [sizes.length > 1 && h("div.row", h("div.wide", field("Labels", size))), frame];
}

/** Choose the `size` most confused labels, ordered so that each confused pair is adjacent. */
function mostConfused(labels, confused, size) {
  const lines = new Map(labels.map((line) => [line.label, line]));
  const names = new Set([...confused.flatMap(({ label, predicted }) => [label, predicted]), ...lines.keys()]);
  return [...names].slice(0, size).map((name) => lines.get(name));
}

function matrix(lines, confused, isPartial) {
  const mistakes = Map.groupBy(confused, ({ label }) => label);
  const rows = lines.map(({ label, count: total, recall }) => {
    const given = new Map((mistakes.get(label) ?? []).map((pair) => [pair.predicted, pair.count])).set(label, Math.round(total * recall));
    const cells = lines.map((column) => given.get(column.label) ?? 0);
    const hasUncounted = isPartial && [...given.values()].reduce((sum, rows) => sum + rows) < total;
    return { label, total, cells, hasUncounted, rest: total - cells.reduce((sum, cell) => sum + cell) };
  });
  const hasRest = rows.some(({ rest }) => rest > 0);
  const cell = ({ label, total, hasUncounted }, rows, predicted) => h(predicted === label ? "td.right" : "td.wrong",
    { "--share": Math.sqrt(rows / (total || 1)), title: rows > 0 && `${label} → ${predicted ?? "another label, or none"}: ${count(rows)}` },
    rows > 0 ? count(rows) : hasUncounted && predicted !== label && "?");
  return h("table.matrix",
    h("thead", h("tr", h("td"),
      lines.map(({ label }, at) => h("th", { scope: "col", title: label, "aria-label": label }, at + 1)),
      hasRest && h("th", { scope: "col" }, "Other"))),
    h("tbody", rows.map((row, at) => h("tr",
      h("th", { scope: "row", title: row.label }, h("div", h("span.word", row.label), h("span.number", at + 1))),
      row.cells.map((rows, column) => cell(row, rows, lines[column].label)),
      hasRest && cell(row, row.rest)))));
}
