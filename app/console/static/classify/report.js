// How good a classifier is: on the rows that it held out, or on a labelled file.

import { fill, h } from "../dom.js";
import { count, finePercent } from "../format.js";
import { link } from "../links.js";
import { answers, picker } from "../models.js";
import { empty, facts, field, loadInto, section, select, table } from "../widgets.js";
import { confusionMatrix } from "./confusion.js";
import { thresholdSlider } from "./threshold.js";

export const HELD_OUT = "Rows held out of training";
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
  answer: ofMeasurement((model, { accuracy, f1, total, thresholds, labels, confused, confused_total, all_rows }) => [
    model.algorithm === "topics" && h("p.notice", "These labels were discovered. The figures say how well they can be told apart, and not whether they are right."),
    facts({ Accuracy: finePercent(accuracy), "Mean F1": finePercent(f1), Rows: count(total), Labels: count(labels.length) }),
    all_rows && h("small", `That is on the rows that the model began with. With the later ones, which may be harder, accuracy is ${finePercent(all_rows.accuracy)}.`),
    thresholds && section("Answer less, and be right more", "A threshold leaves the doubtful rows to a person.", thresholdSlider(model, thresholds)),
    section("Confusion matrix", "Each line is a true label, and each column the label that its rows were given.", confusionMatrix(labels, confused, confused_total),
      confused_total > confused.length && h("small", `Only the commonest ${count(confused.length)} of ${count(confused_total)} confused pairs are counted. A cell with ? may hold a few rows, and Mislabelled lists them.`)),
    section("Each label", "Precision is how often a label is right when given; recall, how many of its rows get it. F1 joins the two.", labelTable(labels)),
  ]),
};

/** Wrap `draw` as a view's `answer`, with a picker for the held-out rows or an evaluation file. */
export function ofMeasurement(draw) {
  return (model, state, ask, signal) => {
    const { validation, evaluation = {} } = model.metrics;
    const all = new Map([[HELD_OUT, validation], ...Object.entries(evaluation)].filter(([, score]) => score?.labels));
    if (!all.size) {
      return empty("This version has not been measured", h("p", "No rows were held out of its training."),
        h("a.button", { href: link("explore", { ref: model.ref, view: "scores" }) }, "Score it on a labelled file"));
    }
    const names = [...all.keys()];
    const name = all.has(state.on) ? state.on : names[0];
    const body = h("div.stack");
    loadInto(body)(async () => draw(model, all.get(name), state, name, signal));
    return [
      h("div.row", h("div.wider", picker("Measured on", names, name, (on) => link("explore", { ...state, on, offset: null })))),
      body,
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
