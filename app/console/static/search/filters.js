// Conditions on an index's kept fields. The address has `is.<field>`, and `how.<field>` unless it is equality.

import { get, route, send } from "../api.js";
import { fill, h } from "../dom.js";
import { splitAtCommas, verbatim } from "../format.js";
import { exactNumber, isNumeral } from "../json.js";
import { field, select, suggesting } from "../widgets.js";

const SAMPLED = 200;
const RELATIONS = [["", "is"], ["any", "is one of"], ["gte", "is at least"], ["lte", "is at most"], ["between", "is between"]];

const keptFields = (model) => model.spec.read.keep_fields;

export const filterOn = (name, value) => ({ [`is.${name}`]: verbatim(value), [`how.${name}`]: null });

export function filterControls(model, state) {
  const names = keptFields(model);
  if (!names.length) return null;
  const boxes = names.map((name) => suggesting({ name: `is.${name}`, value: state[`is.${name}`] }, []));
  const fold = h("details", { open: names.some((name) => state[`is.${name}`]) },
    h("summary", "Filters"),
    h("div.stack",
      h("div.filters", names.map((name, at) => h("div.pair",
        field(name, boxes[at]),
        select({ name: `how.${name}`, "aria-label": `How to compare ${name}` }, RELATIONS, state[`how.${name}`] ?? "")))),
      h("small", "Put commas between several values, and between the two ends of a range.")));
  fold.addEventListener("toggle", () => offerValues(model, names, boxes), { once: true });
  return fold;
}

/** The API's `filter`, or undefined. */
export function filterOf(model, state) {
  const given = keptFields(model).filter((name) => state[`is.${name}`]);
  const conditions = given.map((name) => [name, condition(name, state[`how.${name}`], state[`is.${name}`])]);
  return given.length ? Object.fromEntries(conditions) : undefined;
}

function condition(name, relation, text) {
  // As strings, 9 would come after 10.
  const bound = (end) => (isNumeral(end) ? exactNumber(end) : end);
  if (!relation) return text;
  if (relation === "any") return splitAtCommas(text);
  if (relation !== "between") return { [relation]: bound(text.trim()) };
  const ends = splitAtCommas(text).map(bound);
  if (ends.length !== 2) throw new Error(`A range needs two ends: write ${name} like 2020, 2024.`);
  return { gte: ends[0], lte: ends[1] };
}

/** Suggest the values that the first documents have. Errors are ignored. */
async function offerValues(model, names, boxes) {
  const { data } = await send(get(route`v1/models/${model.ref}/documents`, { limit: SAMPLED })).catch(() => ({ data: [] }));
  names.forEach((name, at) => {
    const values = new Set(data.flatMap(({ fields }) => fields[name] ?? []).map(verbatim));
    const [input, list] = boxes[at].children;
    input.setAttribute("list", fill(list, [...values].sort().map((value) => h("option", { value }))).id);
  });
}
