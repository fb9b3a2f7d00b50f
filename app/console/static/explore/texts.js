// The views that take whole texts.

import { post, route, send } from "../api.js";
import { h } from "../dom.js";
import { figure } from "../format.js";
import { bars, empty, field, select } from "../widgets.js";
import { answers, isDense } from "./words.js";

const WEIGHTINGS = [["tfidf", "tf-idf"], ["bm25", "BM25"], "count", "binary"];

export const compare = {
  title: "Compare",
  about: "How alike two words or two texts are: the cosine of their vectors, where 1 is the same direction.",
  suits: () => true,
  controls: (model, { a, b }) => [textBox("First word or text", "a", a), textBox("Second word or text", "b", b)],
  examples: ([a, b]) => (b ? [{ a, b }] : []),
  async answer(model, { a, b }, ask) {
    const texts = [a.trim(), b.trim()];
    // Chinese has no spaces, so only the model's tokenizer can tell a word from a text.
    const { data: tokens } = await send(post(route`v1/models/${model.ref}/tokenize`, { texts }));
    const pair = texts.map((text, side) => (isDense(model) && tokens[side].length < 2 ? text : { text }));
    const { scores: [score] } = await ask(post(route`v1/models/${model.ref}/similarity`, { pairs: [pair] }));
    return h("div.stack",
      h("div.score",
        h("output", { "aria-label": "Similarity" }, score.toFixed(3)),
        h("span.bar", { "--share": Math.max(0, score) })),
      h("div.columns", tokens.map((side) => h("p.chips", side.map((token) => h("span.chip", token))))));
  },
};

export const weights = {
  title: "Weights",
  about: "Which terms set a text apart from the documents that the model was fitted on.",
  suits: answers("tfidf"),
  controls: (model, { text, weighting }) => [
    textBox("Text", "text", text),
    h("div.narrow", field("Weighting", select({ name: "weighting" }, WEIGHTINGS, weighting))),
  ],
  examples: (words) => [{ text: words.slice(0, 6).join(" ") }],
  async answer(model, { text, weighting = "tfidf" }, ask) {
    const { data: [row] } = await ask(post(route`v1/models/${model.ref}/tfidf`, { texts: [text], weighting }));
    if (!row.terms.length) return empty("No known term", "The model has none of this text’s words.");
    const terms = row.terms.map((term, at) => [term, row.values[at]]).sort((x, y) => y[1] - x[1]);
    return bars("Weights", terms.map(([label, value]) => ({ label, share: value / terms[0][1], text: figure(value) })));
  },
};

function textBox(label, name, text) {
  return field(label, h("textarea", { name, rows: 3, required: true }, text));
}
