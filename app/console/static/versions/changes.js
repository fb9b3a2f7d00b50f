// What moved between two versions.

import { asCurl, get, route, send } from "../api.js";
import { h } from "../dom.js";
import { count, percent } from "../format.js";
import { adminOnly } from "../key.js";
import { link } from "../links.js";
import { answers, picker } from "../models.js";
import { command, empty, facts, loadInto, table } from "../widgets.js";
import { labelChanges, queryChanges } from "./score_changes.js";

const NEIGHBOURS_SHOWN = 5;
const [LISTED, MOST_LISTED] = [12, 1000];

export function changesCard(versions, before, after, { limit }) {
  if (versions.length < 2) return h("section.card", empty("Only one version so far", "Train again, and this shows what changed."));
  const pair = { model: after.model, from: before?.version, to: after.version };
  const numbers = versions.map(({ version }) => version);
  const choose = (label, end) => h("div.narrow",
    picker(label, pair[end] ? numbers : [["", "–"], ...numbers], pair[end] ?? "", (number) => link("versions", { ...pair, [end]: number })));
  return h("section.card", { "aria-label": "What moved" },
    h("div.row.spread", h("h2", "What moved"), h("div.row", choose("From", "from"), choose("To", "to"))),
    before ? comparison(before, after, Number(limit ?? LISTED)) : h("p.muted", `No version comes before ${after.ref}. Choose one to compare it with.`));
}

function comparison(before, after, listed) {
  const limit = after.kind === "classifier" ? MOST_LISTED : listed;
  const call = get(route`v1/models/${after.ref}/compare`, { to: before.ref, limit });
  const result = h("div.stack");
  loadInto(result)(async () => {
    const changes = await send(call);
    if (!changes.words && !changes.labels) {
      return changes.mean_cosine === null
        ? h("p.notice", `${before.ref} and ${after.ref} have no words or vectors to compare.`)
        : facts({ "Mean cosine of a text’s two vectors": changes.mean_cosine.toFixed(3) });
    }
    if (before.kind !== after.kind) {
      const kinds = `${before.ref} is of the kind ${before.kind} and ${after.ref} of the kind ${after.kind}`;
      return [h("p.notice", `${kinds}, so only their words can be compared.`), wordChanges(changes, before, after)];
    }
    if (changes.labels) return labelChanges(changes.labels, before, after);
    if (!answers("search")(after)) return wordChanges(changes, before, after);
    return changes.redacted ? adminOnly("Judged queries") : queryChanges(changes.queries, before, after);
  });
  const longer = link("versions", { model: after.model, from: before.version, to: after.version, limit: Math.min(10 * limit, MOST_LISTED) });
  return [result, h("small", `Each list has at most ${count(limit)} entries. `, limit < MOST_LISTED && h("a", { href: longer }, "List more")), command(asCurl(call))];
}

function wordChanges({ words, neighbors, moved }, before, after) {
  const chip = (q, version, changed) => {
    const view = answers("neighbors")(version) ? "neighbors" : "vocabulary";
    return h(changed ? "a.chip.changed" : "a.chip", { href: link("explore", { ref: version.ref, view, q }) }, q);
  };
  const sample = (title, list, version) =>
    list.length > 0 && h("div.heading", h("h3", title), h("div.chips", list.map((word) => chip(word, version))));
  const nearest = (side, list, others, version) => h("div.chips", { "data-side": side },
    list.slice(0, NEIGHBOURS_SHOWN).map((word) => chip(word, version, !others.includes(word))));
  return h("div.stack.moved",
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
    moved.length > 0 && h("small", "A coloured word is a near neighbour in only one of the two versions."));
}
