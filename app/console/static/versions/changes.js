// What moved between two versions.

import { asCurl, get, route, send } from "../api.js";
import { h } from "../dom.js";
import { count, percent } from "../format.js";
import { link } from "../links.js";
import { picker } from "../models.js";
import { command, empty, facts, loadInto, table } from "../widgets.js";

const NEIGHBOURS_SHOWN = 5;

export function changesCard(versions, before, after) {
  if (!before) return h("section.card", empty("Only one version so far", "Train again, and this shows which words moved."));
  const pair = { model: after.model, from: before.version, to: after.version };
  const numbers = versions.map(({ version }) => version);
  const choose = (label, end) =>
    h("div.narrow", picker(label, numbers, pair[end], (number) => link("versions", { ...pair, [end]: number })));
  const call = get(route`v1/models/${after.ref}/compare`, { to: before.ref, limit: 12 });
  const result = h("div.stack");
  loadInto(result)(async () => describe(await send(call), before, after));
  return h("section.card", { "aria-label": "What moved" },
    h("div.row.spread", h("h2", "What moved"), h("div.row", choose("From", "from"), choose("To", "to"))),
    result,
    command(asCurl(call)));
}

function describe({ words, neighbors, moved }, before, after) {
  const chips = (list, { ref }) => h("div.chips", list.map((q) => h("a.chip", { href: link("explore", { ref, q }) }, q)));
  const sample = (title, list, version) => list.length > 0 && h("div.heading", h("h3", title), chips(list, version));
  return [
    facts({
      "In both": count(words.shared),
      Added: count(words.added),
      Lost: count(words.lost),
      "Neighbours kept": neighbors ? percent(neighbors.overlap) : "–",
    }),
    h("div.columns", sample("Added", words.added_words, after), sample("Lost", words.lost_words, before)),
    moved.length > 0 && table("Words that moved most", ["Moved most", "Kept", "Neighbours before", "Neighbours after"],
      moved.map((entry) => [
        h("span.word", entry.word),
        percent(entry.overlap),
        chips(entry.before.slice(0, NEIGHBOURS_SHOWN), before),
        chips(entry.after.slice(0, NEIGHBOURS_SHOWN), after),
      ])),
  ];
}
