// A list of an index's documents, which may be a search's hits.

import { h } from "../dom.js";
import { shortened, verbatim } from "../format.js";
import { link } from "../links.js";
import { excerpt } from "../highlight.js";
import { filterOn } from "./filters.js";

const LONGEST_FILTER = 60;

/**
 * Render documents. `state` is the search that the links start from. `remark` may add to a heading.
 */
export function documentList(label, documents, state, { remark = () => null, length } = {}) {
  return h("ol.hits", { "aria-label": label }, documents.map((found) =>
    h("li",
      h("div.actions",
        h("a", { href: documentLink(state.ref, found) }, h("strong.word", found.title ?? found.id)),
        found.title && h("small.word", found.id),
        remark(found),
        found.score !== undefined && h("span.number", found.score.toFixed(3))),
      citation(found),
      found.text ? excerpt(found.text, found.matched, length, documentLink(state.ref, found)) : h("p.muted", withoutText(found)),
      h("div.chips",
        Object.entries(found.fields).flatMap(([name, value]) => [value ?? []].flat().map((item) => fieldChip(name, item, state))),
        h("a.like", { href: link("explore", { ...state, q: null, like: found.id }), "aria-label": `More like this: ${found.id}` }, "More like this")))));
}

export const documentLink = (ref, { id, start, end }) => link("explore", { ref, view: "document", id, start, end });

/** Link a judged query to its search, unless the query was truncated. */
export function queryLink(ref, q) {
  return q.endsWith("…") ? q : h("a", { href: link("explore", { ref, view: "search", q }) }, q);
}

function citation({ title, section = [], page }) {
  const headings = section.filter((heading) => heading !== title).join(" › ");
  const place = [headings, page && `page ${page}`].filter(Boolean).join(", ");
  return place !== "" && h("p.muted.word", place);
}

function withoutText({ text, matched }) {
  if (text === "") return "This document is empty.";
  return matched?.length ? ["Matched: ", matched.map((word) => [h("mark", word), " "])] : "The index does not store text.";
}

/** A short value is a link that narrows the search to it. */
function fieldChip(name, value, state) {
  const text = verbatim(value);
  const content = [h("span.muted", name), " ", shortened(text, 3 * LONGEST_FILTER)];
  const canFilter = text.length <= LONGEST_FILTER && value?.constructor !== Object;
  return text !== "" && (canFilter ? h("a.chip", { href: link("explore", { ...state, ...filterOn(name, value) }) }, content) : h("span.chip", content));
}
