// Example queries, shown until the user submits one.

import { get, route, send } from "../api.js";
import { h } from "../dom.js";
import { link } from "../links.js";
import { empty } from "../widgets.js";

const FAMILIAR = [["king", "man", "woman", "river", "piano"], ["北京", "中国", "日本", "音乐", "大学"]];

export function exampleLinks(state, examples) {
  return examples.length > 0 && empty("Try one of these", h("p.chips", examples.map((example) =>
    h("a.chip", { href: link("explore", { ...state, ...example }) }, Object.values(example).join("  ·  ")))));
}

/** Pick example words: familiar ones, then frequent ones from below the very commonest. */
export async function someWords(model) {
  if (!model.queries.includes("vocabulary")) return FAMILIAR[0];
  const path = route`v1/models/${model.ref}/vocabulary`;
  const offset = Math.min(100, Math.floor(model.vocab_size / 4));
  const entryOf = async (prefix) => (await send(get(path, { prefix, limit: 20 }))).data.filter(({ word }) => word === prefix);
  const [common, ...languages] = await Promise.all([
    send(get(path, { offset, limit: 6 })),
    ...FAMILIAR.map(async (words) => (await Promise.all(words.map(entryOf))).flat()),
  ]);
  // Chinese text has some English in it, so the language is the one whose words rank highest.
  const rank = (entries) => Math.min(model.vocab_size, ...entries.map((entry) => entry.index));
  const [familiar] = languages.sort((a, b) => rank(a) - rank(b));
  return [...new Set([...familiar, ...common.data].map((entry) => entry.word))];
}
