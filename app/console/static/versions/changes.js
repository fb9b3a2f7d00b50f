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
  const result = h("div.stack.moved");
  loadInto(result)(async () => describe(await send(call), before, after));
  return h("section.card", { "aria-label": "What moved" },
    h("div.row.spread", h("h2", "What moved"), h("div.row", choose("From", "from"), choose("To", "to"))),
    result,
    command(asCurl(call)));
}

function describe({ words, neighbors, moved }, before, after) {
  const chip = (q, { ref }, changed) => h(changed ? "a.chip.changed" : "a.chip", { href: link("explore", { ref, q }) }, q);
  const sample = (title, list, version) =>
    list.length > 0 && h("div.heading", h("h3", title), h("div.chips", list.map((word) => chip(word, version))));
  const nearest = (side, list, others, version) => h("div.chips", { "data-side": side },
    list.slice(0, NEIGHBOURS_SHOWN).map((word) => chip(word, version, !others.includes(word))));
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
        nearest("before", entry.before, entry.after, before),
        nearest("after", entry.after, entry.before, after),
      ])),
    moved.length > 0 && h("small", "A coloured word is a near neighbour in only one of the two versions."),
  ];
}
