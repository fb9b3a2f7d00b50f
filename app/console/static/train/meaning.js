// The one choice that adds a pretrained encoder to a job, with what it will cost.

import { fill, h } from "../dom.js";
import { duration } from "../format.js";

// The benchmark `encoding` ran at about this rate, in English on two cores.
const BYTES_A_SECOND = 40_000;
const TITLES = { index: "Search by meaning too", classifier: "Use the texts’ meaning too" };

export function meaningChoice() {
  const tick = h("input", { type: "checkbox", name: "params.encoder", onchange: () => (isChosen = true) });
  const [title, cost] = [h("span"), h("small")];
  const element = h("div.heading", h("label.check", tick, title), cost);
  let [source, earlier, isChosen] = [undefined, undefined, false];

  /** `models` are the server's. With a live encoder among them, the box starts ticked. */
  function draw(kind, files, models) {
    element.hidden = tick.disabled = !(kind in TITLES);
    source = earlier ?? models.find((model) => model.kind === "encoder" && model.aliases.live)?.id;
    if (!isChosen) tick.checked = Boolean(source);
    const seconds = files.reduce((sum, { size = 0 }) => sum + size, 0) / BYTES_A_SECOND;
    fill(title, TITLES[kind]);
    fill(cost, "It also knows texts that are worded differently. ",
      source && source !== "auto" ? `It uses the encoder ${source}. ` : "The first time, it downloads an encoder of 90 MB, or 470 MB for other languages than English. ",
      seconds > 0 && `On two cores, these files may take ${duration(seconds)} longer, and each query some milliseconds.`);
  }

  return {
    element, draw,
    read: () => (tick.disabled ? undefined : tick.checked ? (source ?? "auto") : isChosen && earlier ? null : undefined),
    /** Keep to an earlier job's choice. */
    repeat(encoder) {
      [earlier, isChosen, tick.checked] = [encoder ?? undefined, true, Boolean(encoder)];
    },
  };
}
