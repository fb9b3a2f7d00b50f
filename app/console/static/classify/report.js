// How good a classifier is: on the rows that it held out, or on a labelled file.

import { fill, h } from "../dom.js";
import { count, finePercent } from "../format.js";
import { adminOnly } from "../key.js";
import { link } from "../links.js";
import { answers, picker } from "../models.js";
import { empty, facts, field, section, select, table } from "../widgets.js";
import { confusionMatrix } from "./confusion.js";
import { thresholdSlider } from "./threshold.js";

const HELD_OUT = "Rows held out of training";
const ORDERS = {
  "Weakest first": (a, b) => a.f1 - b.f1,
  "Commonest first": (a, b) => b.count - a.count,
  "By name": (a, b) => a.label.localeCompare(b.label),
};

export const report = {
  title: "Report",
  about: "How often the classifier is right, and where it goes wrong.",
  suits: answers("labels"),
  family: "report",
  answer: ofMeasurement((model, { accuracy, f1, total, thresholds, labels, confused }) => [
    facts({ Accuracy: finePercent(accuracy), "Mean F1": finePercent(f1), Rows: count(total), Labels: count(labels.length) }),
    thresholds && section("Answer less, and be right more", "A threshold leaves the doubtful rows to a person.", thresholdSlider(model, thresholds)),
    section("Confusion matrix", "Each line is a true label, and each column the label that its rows were given.", confusionMatrix(labels, confused)),
    section("Each label", "Precision is how often a label is right when given; recall, how many of its rows get it. F1 joins the two.", labelTable(labels)),
  ]),
};

export const mislabelled = {
  title: "Mislabelled",
  about: "The rows whose label the classifier disputes most. Correct those that are wrong, and train again.",
  suits: answers("labels"),
  family: "report",
  answer: ofMeasurement(({ ref, redacted }, { mislabelled: rows }) => {
    if (redacted) return adminOnly("Training rows");
    if (!rows.length) return empty("No row is in doubt", "The classifier agrees with every label that it was tested on.");
    return h("ol.hits", { "aria-label": "Rows" }, rows.map(({ file, row, text, labels, predicted, probability }) =>
      h("li",
        text && h("p.passage", { dir: "auto" }, h("a", { href: link("explore", { ref, view: "classify", text }) }, text)),
        h("div.chips",
          h("span.muted", "Labelled"), labels.length ? labels.map((label) => h("span.chip", label)) : "with nothing",
          h("span.muted", "but looks like"), h("span.chip.changed", predicted), h("span.number", finePercent(probability))),
        h("small.word", `${file}, row ${count(row)}`))));
  }),
};

/** Wrap `draw` as a view's `answer`, with a picker for the held-out rows or an evaluation file. */
function ofMeasurement(draw) {
  return (model, state) => {
    const { validation, evaluation = {} } = model.metrics;
    const all = new Map([[HELD_OUT, validation], ...Object.entries(evaluation)].filter(([, score]) => score?.labels));
    if (!all.size) {
      return empty("This version has not been measured", h("p", "No rows were held out of its training."),
        h("a.button", { href: link("explore", { ref: model.ref, view: "scores" }) }, "Score it on a labelled file"));
    }
    const names = [...all.keys()];
    const name = all.has(state.on) ? state.on : names[0];
    return [
      h("div.row", h("div.wider", picker("Measured on", names, name, (on) => link("explore", { ...state, on })))),
      draw(model, all.get(name)),
    ];
  };
}

function labelTable(labels) {
  const list = h("div.numbers.tall");
  const order = select({ onchange: draw }, Object.keys(ORDERS));
  function draw() {
    fill(list, table("Scores by label", ["Label", "Rows", "Precision", "Recall", "F1"], labels.toSorted(ORDERS[order.value]).map((line) =>
      [line.label, count(line.count), ...[line.precision, line.recall, line.f1].map(finePercent)])));
  }
  draw();
  return [h("div.row", h("div.wide", field("Order", order))), list];
}
