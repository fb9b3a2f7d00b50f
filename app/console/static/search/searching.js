// The views that search an index: in one mode, and in all of them side by side.

import { get, post, route, send } from "../api.js";
import { h } from "../dom.js";
import { exampleLinks } from "../explore/examples.js";
import { excerpt } from "../highlight.js";
import { answers } from "../models.js";
import { empty, field, select } from "../widgets.js";
import { documents } from "./documents.js";
import { facetLists } from "./facets.js";
import { filterControls, filterOf } from "./filters.js";
import { documentList } from "./hits.js";

export const MODES = { hybrid: "Hybrid", bm25: "BM25", dense: "Vectors" };
const SIDE_BY_SIDE = { bm25: "Shares the query’s words.", dense: "Is near the query in meaning.", hybrid: "Both, and the default." };
const EXAMPLES = 4;
const COLUMN_EXCERPT = 130;

const hasVectors = (model) => model.dim > 0;
const hasQuery = ({ q, like }) => Boolean(q?.trim() || like);
const searchDefaults = { verb: "Search", family: "search", isAsked: hasQuery, opening };

export const search = {
  ...searchDefaults,
  title: "Search",
  about: "The documents that best match a question or some words.",
  suits: answers("search"),
  isLive: true,
  isAsked: (state) => hasQuery(state) || Boolean(filterOf(state)),
  controls: (model, state) => controls(model, state,
    hasVectors(model) && h("div.narrow", field("Mode", select({ name: "mode" }, Object.entries(MODES), state.mode)))),
  async answer(model, state, ask) {
    if (!hasQuery(state)) return documents.answer(model, state, ask);
    const [hits, source] = await Promise.all([find(model, state, hasVectors(model) ? state.mode : undefined, ask), sourceDocument(model, state)]);
    return [source, !source && (await facetLists(model, state, hits)), hits.length ? documentList("Results", hits, state) : nothingFound(state)];
  },
};

export const sideBySide = {
  ...searchDefaults,
  title: "Side by side",
  about: "One query in each of the three modes. Their scores are on different scales.",
  suits: (model) => search.suits(model) && hasVectors(model),
  controls,
  async answer(model, state, ask) {
    const modes = Object.keys(SIDE_BY_SIDE);
    const lists = await Promise.all(modes.map((mode) => find(model, state, mode, mode === "hybrid" ? ask : send)));
    if (!lists.flat().length) return nothingFound(state);
    const onlyHere = ({ id }) => lists.flat().filter((hit) => hit.id === id).length === 1 && h("span.tag.live", "only here");
    return [await sourceDocument(model, state), h("div.modes", modes.map((mode, at) => h("div.heading",
      h("h2", MODES[mode]),
      h("small", SIDE_BY_SIDE[mode]),
      lists[at].length ? documentList(MODES[mode], lists[at], state, { remark: onlyHere, length: COLUMN_EXCERPT }) : h("p.muted", "Nothing found."))))];
  },
};

function controls(model, state, mode) {
  const placeholder = state.like ? `Documents like ${state.like}` : "A question, or some words";
  return [
    field("Query", h("input", { type: "search", name: "q", value: state.q, placeholder, autocomplete: "off" })),
    mode,
    h("div.narrow", field("How many", select({ name: "k" }, [5, 10, 20, 50], state.k ?? 10))),
    filterControls(model, state),
  ];
}

async function find(model, state, mode, ask) {
  const body = { queries: [state.q?.trim() || { id: state.like }], k: Number(state.k ?? 10), mode, filter: filterOf(state), prefix: state.prefix && state.q?.trim() ? true : undefined };
  const { results: [hits] } = await ask(post(route`v1/models/${model.ref}/search`, body));
  return hits;
}

/** Render the source document of a "more like this" search, or return null for a text query. */
async function sourceDocument(model, { q, like }) {
  if (q?.trim()) return null;
  const { data: [{ text }] } = await send(get(route`v1/models/${model.ref}/documents`, { id: like }));
  return h("div.notice.source", h("strong.word", `More like ${like}`), text && excerpt(text));
}

function nothingFound(state) {
  return empty("Nothing found", filterOf(state) ? "No document that passes the filters matches. Loosen them, or try other words."
    : "No document has any of these words, or is near them. Try others.");
}

/** Make example queries from the first words of evenly spaced documents. */
async function opening(model, state) {
  const offsets = new Set(Array.from({ length: EXAMPLES }, (_, at) => Math.floor((at * model.length) / EXAMPLES)));
  const pages = await Promise.all([...offsets].map((offset) => send(get(route`v1/models/${model.ref}/documents`, { offset, limit: 1 }))));
  const starts = pages.map(({ data: [{ text }] }) => text?.trim().match(/^\p{sc=Han}.{0,7}|^(\S{1,30}\s*){1,6}/u)?.[0].trim());
  return exampleLinks(state, [...new Set(starts.filter(Boolean))].map((q) => ({ q })));
}
