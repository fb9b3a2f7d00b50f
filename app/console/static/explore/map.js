// The map: chosen words and their neighbours on a plane, by PCA or along named axes.

import { post, route, send } from "../api.js";
import { h } from "../dom.js";
import { splitWords } from "../format.js";
import { answers } from "../models.js";
import { field, select } from "../widgets.js";
import { LIST, wordBox } from "./completion.js";
import { lookUp } from "./lookup.js";
import { scatter } from "./scatter.js";
import { neighborsLink } from "./words.js";

const ENDS = { left: "Left", right: "Right", bottom: "Bottom", top: "Top" };
const EXAMPLE_ENDS = { left: "man", right: "woman", bottom: "peasant", top: "king" };

export const map = {
  title: "Map",
  about: "Words and their neighbours on a plane. Name the ends of an axis, or leave the directions to PCA.",
  suits: answers("project"),
  controls: (model, state) => [
    field("Words", wordBox(model, LIST, { name: "words", value: state.words, required: true, placeholder: "king, river, piano" })),
    h("div.narrow", field("Neighbours", select({ name: "k" }, [0, 3, 5, 8, 12], state.k ?? 5))),
    h("details.axes", { open: Object.keys(ENDS).some((end) => state[end]) },
      h("summary", "Named axes"),
      h("div.row.ends", Object.entries(ENDS).map(([name, label]) =>
        field(label, wordBox(model, LIST, { name, value: state[name], placeholder: EXAMPLE_ENDS[name] }))))),
  ],
  examples: (words) => [{ words: words.slice(0, 4).join(", ") }],
  async answer(model, state, ask) {
    const across = axis(state, "left", "right");
    const up = axis(state, "bottom", "top");
    const axes = [across, up].filter(Boolean);
    // Neighbours come back as the model spells them, so the chosen words must too.
    const chosen = [...new Set((await lookUp(model, splitWords(state.words), "error")).map(({ key }) => key))];
    const groups = await groupsAround(model, chosen, Number(state.k ?? 5));
    const body = { words: [...groups.keys()], axes: axes.length ? axes : undefined };
    const { data } = await ask(post(route`v1/models/${model.ref}/project`, body));
    const points = data.map(({ word, coordinates: [first, second] }, index) => {
      // Along a single axis, the other direction only spreads the words out.
      const [x, y] = axes.length !== 1 ? [first, second ?? 0] : across ? [first, -index] : [index, first];
      const href = neighborsLink(model.ref, word);
      return { word, x, y, href, group: groups.get(word), chosen: chosen.includes(word) };
    });
    const name = (ends, otherwise) => (ends ? ends.map((end) => end.join(", ")).join("  →  ") : otherwise);
    const names = axes.length ? [name(across, ""), name(up, "")] : ["first principal component", "second principal component"];
    return scatter(points, names);
  },
};

function axis(state, low, high) {
  const ends = [splitWords(state[low]), splitWords(state[high])];
  if (ends.every((end) => end.length)) return ends;
  if (ends.some((end) => end.length)) throw new Error(`An axis needs both ends: fill in ${ENDS[low]} and ${ENDS[high]}.`);
  return null;
}

/** Map each word to draw to the index of the chosen word whose neighbour it is. */
async function groupsAround(model, chosen, k) {
  const groups = new Map(chosen.map((word, group) => [word, group]));
  if (!k) return groups;
  const { results } = await send(post(route`v1/models/${model.ref}/neighbors`, { queries: chosen, k }));
  results.forEach((near, group) => near.forEach(({ word }) => groups.has(word) || groups.set(word, group)));
  return groups;
}
