// The views whose answer is a ranked list of words.

import { get, post, route } from "../api.js";
import { h } from "../dom.js";
import { count } from "../format.js";
import { link } from "../links.js";
import { answers } from "../models.js";
import { bars, empty, field, pager, problem, select } from "../widgets.js";
import { SUM, TEXT, WORD_OR_SUM, wordBox } from "./completion.js";
import { asTerm, isSum, maybeSum, withWholeWords } from "./lookup.js";

const PAGE = 50;

const hasNeighbors = answers("neighbors");
export const neighborsLink = (ref, q) => link("explore", { ref, view: "neighbors", q });

export const neighbors = {
  title: "Neighbours",
  about: "The words that are used most like a word. You can also type a sum of words here.",
  suits: hasNeighbors,
  controls: (model, state) => searchControls("Word", WORD_OR_SUM, model, state, "A word"),
  examples: (words) => words.slice(0, 6).map((q) => ({ q })),
  async answer(model, { q, k = 10 }, ask) {
    if (await isSum(model, q.trim())) {
      return [h("p.muted", "The vocabulary has no such word, so this was read as a sum."), await analogy.answer(model, { q, k }, ask)];
    }
    const asSum = h("p", h("a", { href: link("explore", { ref: model.ref, view: "analogy", q, k }) }, "Read it as a sum"));
    return ask(get(route`v1/models/${model.ref}/neighbors`, { word: q.trim(), k })).then(
      ({ results }) => scoredWords(model, results),
      (error) => (error.code === "unknown_word" && maybeSum(q) ? [problem(error), asSum] : Promise.reject(error)));
  },
};

export const analogy = {
  title: "Analogy",
  about: "Add and subtract words, and see where the sum lands. Put quotes around a word that holds + or -.",
  suits: answers("analogy"),
  controls: (model, state) => searchControls("Sum of words", SUM, model, state, "king - man + woman"),
  examples: ([a, b, c]) => (c ? [{ q: `${asTerm(a)} - ${asTerm(b)} + ${asTerm(c)}` }] : []),
  async answer(model, { q, k = 10 }, ask) {
    const body = { queries: [{ expression: await withWholeWords(model, q) }], k: Number(k) };
    const { results } = await ask(post(route`v1/models/${model.ref}/analogy`, body));
    return scoredWords(model, results[0]);
  },
};

export const nextWords = {
  title: "Next word",
  about: "The words that the model expects after a text, or the items that it expects in a basket.",
  suits: answers("next-words"),
  controls: (model, state) => searchControls("Text so far", TEXT, model, state, "The first few words"),
  examples: (words) => words.slice(0, 3).map((q) => ({ q })),
  async answer(model, { q, k = 10 }, ask) {
    const { results } = await ask(post(route`v1/models/${model.ref}/next-words`, { text: q, k: Number(k) }));
    return scoredWords(model, results.map(({ word, probability }) => ({ word, score: probability })));
  },
};

export const vocabulary = {
  title: "Vocabulary",
  about: "Every word that the model knows, with how often it was seen.",
  suits: answers("vocabulary"),
  controls: (model, { q }) => [field("Starts with", h("input", { name: "q", value: q, autocomplete: "off" }))],
  async answer(model, { q = "", offset = 0 }, ask) {
    const call = get(route`v1/models/${model.ref}/vocabulary`, { prefix: q, offset, limit: PAGE });
    const { total, data } = await ask(call);
    if (!total) return empty("No word starts like that", "Try fewer letters, or lower case.");
    const most = Math.log1p(Math.max(...data.map((entry) => entry.count ?? 0))) || 1;
    const page = { offset: Number(offset), shown: data.length, size: PAGE, total };
    return [
      bars("Words", data.map((entry) => ({
        label: hasNeighbors(model) ? h("a", { href: neighborsLink(model.ref, entry.word) }, entry.word) : entry.word,
        share: Math.log1p(entry.count ?? 0) / most,
        text: entry.count === null ? "" : count(entry.count),
      }))),
      pager(page, "word", (to) => link("explore", { ref: model.ref, view: "vocabulary", q, offset: to })),
    ];
  },
};

function searchControls(label, holds, model, { q, k = 10 }, placeholder) {
  return [
    field(label, wordBox(model, holds, { name: "q", value: q, required: true, placeholder })),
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
