// Which queries of an index, and which labels of a classifier, fared better or worse in a later version.

import { h } from "../dom.js";
import { count } from "../format.js";
import { link } from "../links.js";
import { queryLink } from "../search/hits.js";
import { facts, folded, table } from "../widgets.js";

const SHOWN = 12;

export function queryChanges(sets, before, after) {
  if (!sets.length) return unscored("To compare them query by query, score both versions on the same judged queries.", before, after);
  const row = ({ text: q, ...change }) => ({ name: queryLink(after.ref, q), ...change });
  return sets.map(({ file, improved, worsened, unchanged, better, worse }) => [
    h("h3.word", `Queries, by their nDCG@10 on ${file}`),
    facts({ Better: count(improved), Worse: count(worsened), Unchanged: count(unchanged) }),
    changeTables("Query", worse.map(row), better.map(row), before, after),
  ]);
}

export function labelChanges({ added, lost, measured_on, better, worse }, before, after) {
  const row = ({ label, ...change }) => ({ name: label, ...change });
  const sample = (title, labels) => labels.length > 0 && h("div.heading", h("h3", title), folded("div.chips", labels.map((label) => h("span.chip", label)), SHOWN));
  return [
    h("div.columns", sample("Labels added", added), sample("Labels lost", lost)),
    h("h3.word", `Labels, by their F1 on ${measured_on ?? "each version’s own held-out rows"}`),
    !measured_on && unscored("Those rows may differ, so a small change may be chance. To be sure, score both versions on one labelled file.", before, after),
    changeTables("Label", worse.map(row), better.map(row), before, after),
  ];
}

function changeTables(noun, worse, better, before, after) {
  if (!worse.length && !better.length) return h("p.muted", "None changed.");
  const side = (title, tone, rows) => h("div.heading.numbers.tall", h("h3", title), !rows.length ? h("p.muted", "None.") :
    table(title, [noun, `@${before.version}`, `@${after.version}`, "Change"], rows.map(({ name, before: was, after: now, change }) =>
      [h("span.word", name), was.toFixed(2), now.toFixed(2), h(`span.${tone}`, `${change > 0 ? "+" : "−"}${Math.abs(change).toFixed(2)}`)])));
  return h("div.halves", side("Fell most", "failed", worse), side("Rose most", "succeeded", better));
}

function unscored(advice, ...versions) {
  return h("p.muted", advice, versions.map(({ ref }) => [" ", h("a.chip", { href: link("explore", { ref, view: "scores" }) }, `Score ${ref}`)]));
}
