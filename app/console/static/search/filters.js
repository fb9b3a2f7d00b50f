// Conditions on an index's kept fields. The address has `is.<field>`, and `how.<field>` unless it is equality.

import { post, route, send } from "../api.js";
import { fill, h } from "../dom.js";
import { verbatim } from "../format.js";
import { exactNumber, isNumeral } from "../json.js";
import { field, select, suggesting } from "../widgets.js";

const MOST_OFFERED = 1000;
const ENTRY = /\s*(?:"([^"]*)"|([^,，]+))/g;
const RELATIONS = [["", "is"], ["any", "is one of"], ["gte", "is at least"], ["lte", "is at most"], ["between", "is between"]];

/** The fields that the job named, and those that some documents brought in their front matter. */
export const keptFields = (model, documents = []) => [...new Set([...model.spec.read.keep_fields, ...documents.flatMap(({ fields }) => Object.keys(fields))])];
const filtered = (state) => Object.keys(state).filter((key) => key.startsWith("is.") && state[key]).map((key) => key.slice(3));
const entriesOf = (text) => [...text.matchAll(ENTRY)].map(([, quoted, bare]) => quoted ?? bare.trim()).filter(Boolean);

export const filterOn = (name, value) => ({ [`is.${name}`]: verbatim(value), [`how.${name}`]: null });

export function filterControls(model, state) {
  const names = [...new Set([...keptFields(model), ...filtered(state)])];
  if (!names.length) return null;
  const boxes = names.map((name) => suggesting({ name: `is.${name}`, value: state[`is.${name}`] }, []));
  const fold = h("details", { open: names.some((name) => state[`is.${name}`]) },
    h("summary", "Filters"),
    h("div.stack",
      h("div.filters", names.map((name, at) => h("div.pair",
        field(name, boxes[at]),
        select({ name: `how.${name}`, "aria-label": `How to compare ${name}` }, RELATIONS, state[`how.${name}`] ?? "")))),
      h("small", "Put commas between several values, and between the two ends of a range. Put quotes around one that has a comma.")));
  fold.addEventListener("toggle", () => offerValues(model, names, boxes), { once: true });
  return fold;
}

/** The API's `filter`, or undefined. */
export function filterOf(state) {
  const given = filtered(state);
  const conditions = given.map((name) => [name, condition(name, state[`how.${name}`], state[`is.${name}`])]);
  return given.length ? Object.fromEntries(conditions) : undefined;
}

function condition(name, relation, text) {
  // As strings, 9 would come after 10.
  const bound = (end) => (isNumeral(end) ? exactNumber(end) : end);
  if (!relation) return text;
  if (relation === "any") return entriesOf(text);
  if (relation !== "between") return { [relation]: bound(text.trim()) };
  const ends = entriesOf(text).map(bound);
  if (ends.length !== 2) throw new Error(`A range needs two ends: write ${name} like 2020, 2024.`);
  return { gte: ends[0], lte: ends[1] };
}

/** Suggest each field's values. Errors are ignored. */
function offerValues(model, names, boxes) {
  names.forEach(async (name, at) => {
    const body = { fields: [name], limit: MOST_OFFERED };
    const { facets } = await send(post(route`v1/models/${model.ref}/facets`, body)).catch(() => ({}));
    const values = (facets?.[name] ?? []).map(({ value }) => verbatim(value));
    const [input, list] = boxes[at].children;
    input.setAttribute("list", fill(list, values.sort().map((value) => h("option", { value }))).id);
  });
}
