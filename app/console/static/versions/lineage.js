// Where each version came from, and the buttons that move the live alias.

import { asCurl, put, route, send } from "../api.js";
import { confirmed } from "../dialog.js";
import { fill, h } from "../dom.js";
import { moment } from "../format.js";
import { link } from "../links.js";
import { isHeldBack } from "../models.js";
import { command, oneAtATime, problem } from "../widgets.js";

/** `versions` are newest first. */
export function lineageCard(versions) {
  const list = h("ol.lineage", { "aria-label": "Versions" });
  const status = h("div.stack", { role: "status", tabindex: -1 });

  function draw() {
    const live = versions.find(({ aliases }) => aliases.includes("live"));
    fill(list, versions.map((version) => {
      const verb = version.version < live?.version ? "Roll back" : "Promote";
      return h("li",
        h("div.about",
          h("div.actions",
            h("a.name", { href: link("explore", { ref: version.ref }) }, version.ref),
            version.aliases.map((alias) => h(alias === "live" ? "span.tag.live" : "span.tag", alias)),
            isHeldBack(version) && h("span.tag.held", "held back")),
          h("small", origin(version), " · ", h("span.whole", moment(version.created))),
          version.held_back && h("small.reason", version.held_back)),
        version !== live && h("button.small", { "aria-label": `${verb}: ${version.ref}`, onclick: oneAtATime(() => promote(version, verb, live)) }, verb));
    }));
  }

  async function promote(chosen, verb, live) {
    const doubts = doubtsAbout(chosen, live);
    if (doubts.length && !(await confirmed(`Make ${chosen.ref} live?`, `${verb} anyway`, ...doubts))) return;
    const call = put(route`v1/admin/models/${chosen.model}/aliases/live`, { version: chosen.version });
    try {
      const { previous } = await send(call);
      for (const version of versions) version.aliases = version.aliases.filter((alias) => alias !== "live");
      chosen.aliases.unshift("live");
      draw();
      const news = `${chosen.ref} is live${previous ? `, in place of version ${previous}` : ""}.`;
      fill(status, h("p.notice", news), command(asCurl(call)));
    } catch (error) {
      fill(status, problem(error));
    }
    status.focus({ preventScroll: true });
    status.scrollIntoView({ block: "nearest" });
  }

  draw();
  return {
    element: h("section.card", h("h2", "Lineage"), list, status),
    moveAliases(aliases) {
      const own = versions.map(({ version }) => Object.keys(aliases).filter((alias) => aliases[alias] === version).sort());
      if (versions.every((version, at) => String(version.aliases.toSorted()) === String(own[at]))) return;
      versions.forEach((version, at) => (version.aliases = own[at]));
      fill(status);
      draw();
    },
  };
}

function doubtsAbout({ ref, kind, held_back }, live) {
  const changesKind = live && live.kind !== kind;
  return [held_back, changesKind && `${ref} is of the kind ${kind}, and ${live.ref} of the kind ${live.kind}. Its callers’ queries may fail.`].filter(Boolean);
}

function origin({ algorithm, kind, parent, spec, metrics }) {
  const refLink = (ref) => h("a", { href: link("explore", { ref }) }, ref);
  const [first = "no new file", ...others] = spec.files ?? ["private files"];
  const source = first.split("/").at(-1) + (others.length ? ` and ${others.length} more` : "");
  return [
    metrics.origin === "pushed" ? `${algorithm}, trained elsewhere and pushed` : algorithm === "import" ? `Imported from ${source}` : `${algorithm} on ${source}`,
    parent && [kind === "words" ? ", fine-tuned from " : ", added to ", refLink(parent)],
    metrics.alignment?.to && [", aligned to ", refLink(metrics.alignment.to)],
  ];
}
