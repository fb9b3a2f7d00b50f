// The views that take whole texts.

import { post, route, send } from "../api.js";
import { h } from "../dom.js";
import { figure, plural } from "../format.js";
import { answers } from "../models.js";
import { bars, empty, field, select } from "../widgets.js";
import { keyOf, lookUp } from "./lookup.js";

const WEIGHTINGS = [["tfidf", "tf-idf"], ["bm25", "BM25"], "count", "binary"];
const CHIPS = { vocabulary: "span.chip", subwords: "span.chip.guessed", missing: "del.chip.unknown" };

export const compare = {
  title: "Compare",
  about: "How alike two words or two texts are: the cosine of their vectors, where 1 is the same direction.",
  suits: answers("similarity"),
  controls: (model, { a, b }) => [textBox("First word or text", "a", a), textBox("Second word or text", "b", b)],
  examples: ([a, b]) => (b ? [{ a, b }] : []),
  async answer(model, { a, b }, ask) {
    const sides = await Promise.all([a, b].map((text) => readSide(model, text.trim())));
    const pair = sides.map(({ query }) => query);
    const from = (source) => sides.flatMap(({ tokens }) => tokens).filter((token) => token.source === source).length;
    const { scores: [score] } = await ask(post(route`v1/models/${model.ref}/similarity`, { pairs: [pair] }));
    return h("div.stack",
      h("div.score",
        h("output", { "aria-label": "Similarity" }, score.toFixed(3)),
        h("span.bar", { "--share": Math.max(0, score) })),
      h("div.columns", sides.map(({ tokens }) => h("p.chips", tokens.map(({ word, source }) => h(CHIPS[source], word))))),
      from("missing") > 0 && h("p.notice", `The score leaves out ${plural(from("missing"), "unknown word")}, struck through above.`),
      from("subwords") > 0 && h("small", "A word with a dashed edge is not in the vocabulary. Its vector comes from its spelling."));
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

/**
 * Return the API's query for a word or a text, and its tokens with the sources of their vectors.
 */
async function readSide(model, text) {
  if (!answers("tokenize")(model)) return { query: { text }, tokens: [] };
  const hasVectors = answers("vectors")(model);
  const key = hasVectors && (await keyOf(model, text));
  if (key) return { query: text, tokens: [{ word: key, source: "vocabulary" }] };
  const { data: [words] } = await send(post(route`v1/models/${model.ref}/tokenize`, { texts: [text] }));
  return { query: { text }, tokens: await (hasVectors ? lookUp(model, words) : amongTerms(model, text, words)) };
}

/** Mark which words occur in a tf-idf model's terms, which are word or character n-grams. */
async function amongTerms(model, text, words) {
  const { data: [{ terms }] } = await send(post(route`v1/models/${model.ref}/tfidf`, { texts: [text], weighting: "count" }));
  const parts = new Set(terms.flatMap((term) => [term, ...term.split(" ")]).filter(Boolean));
  const isKnown = (word) => (model.spec.params.analyzer === "word" ? parts.has(word) : [...parts].some((part) => word.includes(part)));
  return words.map((word) => ({ word, source: isKnown(word) ? "vocabulary" : "missing" }));
}

export function textBox(label, name, text) {
  return field(label, h("textarea", { name, rows: 3, required: true }, text));
}
