// The view of a model's topics: a list in which they are renamed and merged, and their map.

import { get, route, send } from "../api.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { adminOnly } from "../key.js";
import { link } from "../links.js";
import { canGrow } from "../models.js";
import { nextVersion } from "../train/next_version.js";
import { folded, loadInto, oneAtATime, suggesting } from "../widgets.js";
import { topicMap } from "./topic_map.js";

const EXAMPLES = 2;

export const topics = {
  title: "Topics",
  about: "What the texts are about. Type a new name to rename a topic; two that get one name merge.",
  suits: ({ algorithm }) => algorithm === "topics",
  async answer(model) {
    const [{ data: labels }, { data: points }] = await Promise.all(["labels", "map"].map((query) => send(get(route`v1/models/${model.ref}/${query}`))));
    const names = labels.map(({ label }) => label);
    const map = topicMap(points, names);
    const boxes = names.map((name) => suggesting({ value: name, required: true, pattern: ".*\\S.*", disabled: !canGrow(model), "aria-label": `Name of ${name}` }, names));
    const result = h("div.stack", { role: "status" });
    const show = loadInto(result);

    async function rename() {
      const pairs = names.map((name, at) => [name, boxes[at].firstChild.value.trim()]).filter(([old, now]) => old !== now);
      if (!pairs.length) return h("p.notice", "No name has been changed.");
      const { ref } = await nextVersion(model, { algorithm: "topics", params: { rename: Object.fromEntries(pairs) } }, result);
      if (result.isConnected) location.hash = link("explore", { ref, view: "topics" });
    }

    return [
      h("p.muted", plural(labels.length, "topic"), model.metrics.unfit > 0 && `, and ${plural(model.metrics.unfit, "text")} that fit none`),
      model.redacted && adminOnly("Examples and the map’s texts"),
      map.element,
      h("form.stack", { onsubmit: oneAtATime(() => show(rename)) },
        h("ol.hits", { "aria-label": "Topics" }, labels.map((topic, at) => entry(topic, boxes[at], map))),
        canGrow(model) && h("div.actions.sticky", h("button.primary", "Save the names"), result)),
    ];
  },
};

function entry({ label, count, keywords, examples }, box, map) {
  return h("li",
    h("div.topic", h("span.swatch", { "--colour": map.colourOf(label) }), box, h("span.number", plural(count, "text"))),
    h("p.chips", keywords.map((word) => h("span.chip", word)),
      h("button.quiet", { type: "button", "aria-label": `Show on the map: ${label}`, onclick: () => map.focusOn(label) }, "Show on the map")),
    folded("div.heading", examples.map((text) => h("p.passage.muted", { dir: "auto" }, text)), EXAMPLES));
}
