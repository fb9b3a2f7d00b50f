// The view that classifies one text, and shows why.

import { post, route } from "../api.js";
import { h } from "../dom.js";
import { exampleLinks } from "../explore/examples.js";
import { textBox } from "../explore/texts.js";
import { finePercent } from "../format.js";
import { link } from "../links.js";
import { marked } from "../highlight.js";
import { answers } from "../models.js";
import { bars, empty, field, section } from "../widgets.js";

const LABELS_SHOWN = 5;
// Labels below this probability are too unlikely for their words to be worth showing.
const WORTH_EXPLAINING = 0.05;

export const classify = {
  title: "Classify",
  about: "The likeliest labels of a text, and the words that counted for them.",
  verb: "Classify",
  suits: answers("classify"),
  controls: (model, { text, threshold }) => [
    textBox("Text", "text", text),
    h("div.narrow", field("Least probability", h("input", { type: "number", name: "threshold", min: 0, max: 1, step: "any", value: threshold }))),
  ],
  opening({ ref, metrics: { validation } }, state) {
    const texts = (validation?.mislabelled ?? []).slice(-3).filter(({ text }) => text).map(({ text }) => ({ text }));
    return [
      validation && h("p", `On rows that it had not seen, this version was right ${finePercent(validation.accuracy)} of the time. `,
        h("a", { href: link("explore", { ref, view: "report" }) }, "See the report")),
      exampleLinks(state, texts),
    ];
  },
  async answer(model, { text, threshold }, ask) {
    const body = { texts: [text], k: LABELS_SHOWN, threshold: Number(threshold) || undefined, explain: true };
    const { results: [found], known: [isKnown] } = await ask(post(route`v1/models/${model.ref}/classify`, body));
    if (!found.length) return empty("No label", isKnown ? `No label reaches ${threshold}.` : "The model knows nothing in this text, so it does not guess.");
    const explained = found.filter(({ probability, words }, rank) => words.length && (!rank || probability >= WORTH_EXPLAINING));
    return [
      h("div.labels", bars("Labels", found.map(({ label, probability }) => ({ label, share: probability, text: finePercent(probability) })))),
      model.spec.params.multi_label && h("small", "A text may have several labels, so each has a probability of its own."),
      explained.length > 0 && section("The words that counted", null, explained.map((each) => reasons(text, each))),
    ];
  },
};

function reasons(text, { label, words }) {
  return h("div.heading",
    h("h3.word", label),
    h("p.passage", { dir: "auto" }, marked(text, words.map(({ word }) => word))),
    h("p.chips", words.map(({ word, weight }) => h("span.chip", word, " ", h("span.number", `+${weight.toFixed(2)}`)))));
}
