// Where each version came from, and the buttons that move the live alias.

import { asCurl, put, route, send } from "../api.js";
import { fill, h } from "../dom.js";
import { moment } from "../format.js";
import { link } from "../links.js";
import { command, problem } from "../widgets.js";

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
            version.aliases.map((alias) => h(alias === "live" ? "span.tag.live" : "span.tag", alias))),
          h("small", origin(version), " · ", h("span.whole", moment(version.created)))),
        version !== live && h("button.small", { "aria-label": `${verb}: ${version.ref}`, onclick: () => promote(version) }, verb));
    }));
  }

  async function promote(chosen) {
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
    status.focus();
  }

  draw();
  return h("section.card", h("h2", "Lineage"), list, status);
}

function origin({ algorithm, parent, spec, metrics }) {
  const refLink = (ref) => h("a", { href: link("explore", { ref }) }, ref);
  const [first, ...others] = spec.files;
  const source = first.split("/").at(-1) + (others.length ? ` and ${others.length} more` : "");
  return [
    algorithm === "import" ? `Imported from ${source}` : `${algorithm} on ${source}`,
    parent && [", fine-tuned from ", refLink(parent)],
    metrics.alignment && [", aligned to ", refLink(metrics.alignment.to)],
  ];
}
