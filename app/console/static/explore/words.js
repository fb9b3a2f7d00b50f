// The views whose answer is a ranked list of words.
//
// A view has a title, says which models it suits, makes its form's controls, offers examples from
// some of the model's words, and answers the form's values. `ask` sends a call and shows its curl.

import { get, post, route } from "../api.js";
import { h } from "../dom.js";
import { count, plural } from "../format.js";
import { link } from "../links.js";
import { bars, empty, field, select } from "../widgets.js";
import { wordBox } from "./completion.js";

const PAGE = 50;
const OPERATOR = /\s[-+−－＋]\s|\p{sc=Han}[-+−－＋]\p{sc=Han}/u;

export const answers = (query) => (model) => model.queries.includes(query);
export const isDense = answers("vectors");
export const neighborsLink = (ref, q) => link("explore", { ref, view: "neighbors", q });

export const neighbors = {
  title: "Neighbours",
  about: "The words that are used most like a word. You can also type a sum of words here.",
  suits: isDense,
  controls: (model, state) => searchControls("Word", model, state, "A word"),
  examples: (words) => words.slice(0, 6).map((q) => ({ q })),
  async answer(model, { q, k = 10 }, ask) {
    if (OPERATOR.test(q)) return analogy.answer(model, { q, k }, ask);
    const { results } = await ask(get(route`v1/models/${model.ref}/neighbors`, { word: q.trim(), k }));
    return scoredWords(model, results);
  },
};

export const analogy = {
  title: "Analogy",
  about: "Add and subtract words, and see where the sum lands. Put quotes around a word that holds + or -.",
  suits: isDense,
  controls: (model, state) => searchControls("Sum of words", model, state, "king - man + woman"),
  examples: ([a, b, c]) => (c ? [{ q: [quoted(a), "-", quoted(b), "+", quoted(c)].join(" ") }] : []),
  async answer(model, { q, k = 10 }, ask) {
    const body = { queries: [{ expression: q }], k: Number(k) };
    const { results } = await ask(post(route`v1/models/${model.ref}/analogy`, body));
    return scoredWords(model, results[0]);
  },
};

export const nextWords = {
  title: "Next word",
  about: "The words that the language model expects after a text.",
  suits: (model) => model.algorithm === "nnlm",
  controls: (model, state) => searchControls("Text so far", model, state, "The first few words"),
  examples: (words) => words.slice(0, 3).map((q) => ({ q })),
  async answer(model, { q, k = 10 }, ask) {
    const { results } = await ask(post(route`v1/models/${model.ref}/next-words`, { text: q, k: Number(k) }));
    return scoredWords(model, results.map(({ word, probability }) => ({ word, score: probability })));
  },
};

export const vocabulary = {
  title: "Vocabulary",
  about: "Every word that the model knows, with how often it was seen.",
  suits: () => true,
  controls: (model, { q }) => [field("Starts with", h("input", { name: "q", value: q, autocomplete: "off" }))],
  async answer(model, { q = "", offset = 0 }, ask) {
    const call = get(route`v1/models/${model.ref}/vocabulary`, { prefix: q, offset, limit: PAGE });
    const { total, data } = await ask(call);
    if (!data.length) return empty("No word starts like that", "Try fewer letters, or lower case.");
    const most = Math.log1p(Math.max(...data.map((entry) => entry.count ?? 0))) || 1;
    const first = Number(offset);
    const turn = (label, to) =>
      h("a.button", { href: link("explore", { ref: model.ref, view: "vocabulary", q, offset: to }) }, label);
    return [
      bars("Words", data.map((entry) => ({
        label: isDense(model) ? h("a", { href: neighborsLink(model.ref, entry.word) }, entry.word) : entry.word,
        share: Math.log1p(entry.count ?? 0) / most,
        text: entry.count === null ? "" : count(entry.count),
      }))),
      h("div.actions",
        first > 0 && turn("Previous", Math.max(0, first - PAGE)),
        first + PAGE < total && turn("Next", first + PAGE),
        h("span.muted", `${count(first + 1)} to ${count(first + data.length)} of ${plural(total, "word")}`)),
    ];
  },
};

function searchControls(label, model, { q, k = 10 }, placeholder) {
  return [
    field(label, wordBox(model, { name: "q", value: q, required: true, placeholder })),
    h("div.narrow", field("How many", select({ name: "k" }, [10, 20, 50, 100], k))),
  ];
}

function scoredWords(model, results) {
  return bars("Results", results.map(({ word, score }) => ({
    label: h("a", { href: neighborsLink(model.ref, word) }, word),
    share: score,
    text: score.toFixed(3),
  })));
}

function quoted(word) {
  return /[-+\s]/.test(word) ? `"${word}"` : word;
}
