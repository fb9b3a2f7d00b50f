// Choosing a model: what the Explore and Versions pages share.

import { get, route, send } from "./api.js";
import { h } from "./dom.js";
import { link } from "./links.js";
import { empty, field, select } from "./widgets.js";

/** The names of all the models, and the versions of the one named: by default the newest model. */
export async function loadModels(name) {
  const { data: models } = await send(get("v1/models"));
  const names = models.map((model) => model.id);
  const chosen = name ?? models.toSorted((a, b) => b.created - a.created)[0]?.id;
  if (!names.includes(chosen)) return { names, name: chosen, versions: [] };
  const { data } = await send(get(route`v1/models/${chosen}/versions`));
  const versions = data.map((version) => ({ ...version, ref: `${version.model}@${version.version}` }));
  return { names, name: chosen, versions: versions.reverse() };
}

/** A list that goes to the address `linkTo(value)` when another value is chosen. */
export function picker(label, options, chosen, linkTo) {
  const onchange = ({ target }) => (location.hash = linkTo(target.value));
  return field(label, select({ onchange, "data-place": label }, options, chosen));
}

export function versionOptions(versions) {
  return versions.map((each) => [each.version, [each.version, ...each.aliases, ...(isHeldBack(each) ? ["held back"] : [])].join(" · ")]);
}

/** Return whether a gate held the version back, and its alias has not been moved to it since. */
export function isHeldBack({ held_back, aliases, spec }) {
  return Boolean(held_back) && !aliases.includes(spec.alias);
}

/** Return whether a job can take the version as its base. */
export const canGrow = ({ kind, algorithm, spec }) => ["words", "index"].includes(kind) || (kind === "classifier" && algorithm !== "import" && spec.params.store_text);

export const answers = (query) => (model) => model.queries.includes(query);

export function nothingToShow(names, wanted, linkTo) {
  if (names.length) {
    return h("div.card", empty(`There is no ${wanted}`,
      h("p", "It may have been deleted. This server has:"),
      h("p.chips", names.map((name) => h("a.chip", { href: linkTo(name) }, name)))));
  }
  return h("div.card", empty("No models yet",
    h("p", "Give Wordkiln a spreadsheet or a folder of documents. It makes a search index, a classifier, or vectors for words and texts."),
    h("a.button.primary", { href: link("train") }, "Train a model"),
    h("p", "Or, in a terminal: ", h("code", "wordkiln train notes my-folder/"))));
}
