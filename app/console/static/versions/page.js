// Versions: a model's history, its figures side by side, and what moved between two versions.

import { h } from "../dom.js";
import { followModel } from "../following.js";
import { adminOnly } from "../key.js";
import { addressKeeper, link } from "../links.js";
import { loadModels, nothingToShow, picker } from "../models.js";
import { changesCard } from "./changes.js";
import { figuresCard } from "./metrics.js";
import { lineageCard } from "./lineage.js";

export async function versionsPage(state, signal) {
  const keepAddress = addressKeeper();
  const linkTo = (model) => link("versions", { model });
  const { names, name, versions } = await loadModels(state.model);
  if (!versions.length) return nothingToShow(names, name, linkTo);
  state.model = name;
  keepAddress("versions", state);

  const numbered = (number) => versions.find(({ version }) => String(version) === number);
  const absent = [...new Set([state.from, state.to])].filter((number) => number && !numbered(number));
  if (absent.length) return nothingToShow([name], absent.map((number) => `${name}@${number}`).join(" or "), linkTo);

  // Unless the address says otherwise, the newest is compared with its parent or the one before.
  const after = numbered(state.to) ?? versions[0];
  const before = numbered(state.from) ?? versions.find(({ ref }) => ref === after.parent) ?? versions.find(({ version }) => version < after.version);
  const lineage = lineageCard(versions);
  followModel(name, async (now) => {
    const isSameList = String(now?.versions) === String(versions.map(({ version }) => version).toReversed());
    if (isSameList) lineage.moveAliases(now.aliases);
    else if (!document.querySelector("dialog")) dispatchEvent(new Event("hashchange"));
  }, signal);
  return h("div.stack",
    h("div.row.spread", h("h1", `Versions of ${name}`), h("div.wide", picker("Model", names, name, linkTo))),
    after.redacted && adminOnly("Files’ names and the reasons for holding a version back"),
    h("div.halves.level", lineage.element, figuresCard(versions, [before, after])),
    changesCard(versions, before, after, state));
}
