// The values of the kept fields among a search's documents, as links that narrow it.

import { post, route, send } from "../api.js";
import { h } from "../dom.js";
import { count, shortened, verbatim } from "../format.js";
import { link } from "../links.js";
import { folded } from "../widgets.js";
import { filterOf, filterOn, keptFields } from "./filters.js";

const [MOST_FIELDS, MOST_VALUES, VALUES_SHOWN] = [32, 200, 6];

export async function facetLists(model, state, hits) {
  const fields = keptFields(model, hits).slice(0, MOST_FIELDS);
  if (!fields.length) return null;
  const body = { query: state.q?.trim() || undefined, fields, filter: filterOf(state), prefix: Boolean(state.prefix), limit: MOST_VALUES };
  // The hits are worth showing even if a field cannot be counted.
  const { facets } = await send(post(route`v1/models/${model.ref}/facets`, body)).catch(() => ({ facets: {} }));
  // A field in which every document has its own value narrows nothing.
  const useful = Object.entries(facets).filter(([name, values]) => state[`is.${name}`] || values[0]?.count > 1);
  return useful.length > 0 && h("div.facets", useful.map(([name, values]) => {
    const chip = ({ value, count: documents }) => {
      const isOn = state[`is.${name}`] === verbatim(value) && !state[`how.${name}`];
      const href = link("explore", { ...state, ...(isOn ? { [`is.${name}`]: null } : filterOn(name, value)), offset: null });
      return h(isOn ? "a.chip.changed" : "a.chip", { href, "aria-current": isOn && "true" }, shortened(verbatim(value), 60), " ", h("span.number", count(documents)));
    };
    return h("div.heading", { role: "group", "aria-label": `Values of ${name}` },
      h("h2.eyebrow", name, values.length === MOST_VALUES && `: the commonest ${MOST_VALUES}`),
      folded("p.chips", values.filter(({ value }) => value !== null).map(chip), VALUES_SHOWN));
  }));
}
