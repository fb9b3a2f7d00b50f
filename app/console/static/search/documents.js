// The views of what an index holds: all of its documents, and those that are nearly the same.

import { get, route, send } from "../api.js";
import { h } from "../dom.js";
import { percent, plural } from "../format.js";
import { link } from "../links.js";
import { answers } from "../models.js";
import { empty, field, folded, pager, select } from "../widgets.js";
import { canWrite } from "./document.js";
import { facetLists } from "./facets.js";
import { filterOf } from "./filters.js";
import { documentLink, documentList } from "./hits.js";

const PAGE = 10;
const MEMBERS_SHOWN = 4;
const OTHERS_SHOWN = 10;
const THRESHOLDS = [0.5, 0.6, 0.7, 0.8, 0.9, 1].map((share) => [share, percent(share)]);

const searchOf = ({ ref }) => ({ ref, view: "search" });

export const documents = {
  title: "Documents",
  about: "What the index holds, in the order that it was read.",
  suits: answers("documents"),
  async answer(model, state, ask) {
    const filter = filterOf(state);
    const { total, data } = await ask(get(route`v1/models/${model.ref}/documents`, { ...pageOf(state), ...(filter && { filter: JSON.stringify(filter) }) }));
    return [
      canWrite(model) && h("div.actions", h("a.button.small", { href: link("explore", { ref: model.ref, view: "document" }) }, "Add a document")),
      await facetLists(model, state, data),
      documentList("Documents", data, { ...state, ...searchOf(model), offset: null }),
      pages(state, data, total, "document"),
    ];
  },
};

export const duplicates = {
  title: "Duplicates",
  about: "Groups of documents that have nearly the same words, largest first.",
  suits: answers("duplicates"),
  controls: (model, { threshold = 0.8 }) => h("div.wide", field("Words in common, at least", select({ name: "threshold" }, THRESHOLDS, threshold))),
  async answer(model, state, ask) {
    const { total, data } = await ask(get(route`v1/models/${model.ref}/duplicates`, { threshold: state.threshold ?? 0.8, ...pageOf(state) }));
    if (!total) return empty("No near-duplicates", "No two documents have that many of their words in common.");
    return [await Promise.all(data.map((members) => group(model, members))), pages(state, data, total, "group")];
  },
};

async function group(model, { ids, score }) {
  const { data } = await send(get(route`v1/models/${model.ref}/documents`, ids.slice(0, MEMBERS_SHOWN).map((id) => ["id", id])));
  const others = ids.slice(MEMBERS_SHOWN);
  return h("section.twins",
    h("h2.eyebrow", `${plural(ids.length, "document")}, linked by ${percent(score)} or more in common`),
    documentList("Group", data, searchOf(model)),
    others.length > 0 && folded("p.chips", others.map((id) => h("a.chip", { href: documentLink(model.ref, { id }) }, id)), OTHERS_SHOWN));
}

function pageOf({ offset = 0 }) {
  return { offset: Number(offset), limit: PAGE };
}

function pages(state, data, total, noun) {
  const page = { offset: pageOf(state).offset, shown: data.length, size: PAGE, total };
  return pager(page, noun, (offset) => link("explore", { ...state, offset }));
}
