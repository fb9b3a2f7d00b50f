// The rows whose label a classifier disputes, each of which can be corrected in place.

import { get, route, send } from "../api.js";
import { fill, h } from "../dom.js";
import { count, finePercent } from "../format.js";
import { excerpt } from "../highlight.js";
import { adminOnly } from "../key.js";
import { link } from "../links.js";
import { answers, canGrow } from "../models.js";
import { empty, pager } from "../widgets.js";
import { labelBox, notebookOf, trainingBar } from "./notebook.js";
import { HELD_OUT, ofMeasurement } from "./report.js";

const PAGE = 50;

export const mislabelled = {
  title: "Mislabelled",
  about: "The rows whose label the classifier disputes most. Correct those that are wrong, and train again.",
  suits: answers("labels"),
  family: "report",
  answer: ofMeasurement(async (model, score, state, name, signal) => {
    if (model.redacted) return adminOnly("Training rows");
    const offset = Number(state.offset ?? 0);
    // A test file's rows are in its report, as are those of a version of release 0.2.0.
    const isOwn = name === HELD_OUT && "mislabelled_total" in score;
    const { total, data } = isOwn
      ? await send(get(route`v1/models/${model.ref}/mislabelled`, { offset, limit: PAGE }))
      : { total: score.mislabelled.length, data: score.mislabelled.slice(offset, offset + PAGE) };
    if (!total) return empty("No row is in doubt", "The classifier agrees with every label that it checked.");
    const names = isOwn && canGrow(model) && score.labels.map(({ label }) => label);
    return [
      names && trainingBar(model, signal),
      h("ol.hits", { "aria-label": "Rows" }, data.map((row) => h("li", described(row), names && correction(model, row, names)))),
      pager({ offset, shown: data.length, size: PAGE, total }, "row", (to) => link("explore", { ...state, offset: to })),
      score.mislabelled_total > total &&
        h("small", `These are the first of ${count(score.mislabelled_total)}. “Label a file” gives the answer to every row.`),
    ];
  }),
};

function described({ file, row, id, text, labels, predicted, probability }) {
  return [
    text && excerpt(text),
    h("div.chips",
      h("span.muted", "Labelled"), labels.length ? labels.map((label) => h("span.chip", label)) : "with nothing",
      h("span.muted", "but looks like"), h("span.chip.changed", predicted), h("span.number", finePercent(probability))),
    h("small.word", `${file}, row ${count(row)}`, id && `, id ${id}`),
  ];
}

function correction(model, { text, id, predicted }, names) {
  const notebook = notebookOf(model);
  const box = labelBox(model, names, { value: predicted, "aria-label": "The right label" });
  const form = h("form.actions", { onsubmit });

  function onsubmit(event) {
    event.preventDefault();
    if (form.contains(box.input)) notebook.give({ text, label: box.given(), id });
    else notebook.takeBack(text);
    draw().querySelector("button").focus();
  }

  function draw() {
    const given = notebook.read().rows.find((row) => row.text === text);
    return fill(form, given
      ? [h("span.word.succeeded", `Corrected to ${[given.label].flat().join(", ")}`), h("button.small", "Undo")]
      : [box.control, h("button.small", "Correct")]);
  }

  return draw();
}
