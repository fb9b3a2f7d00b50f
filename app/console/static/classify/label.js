// The view in which a person labels the suggested rows, one at a time.

import { get, post, route, send } from "../api.js";
import { fill, h } from "../dom.js";
import { finePercent, plural } from "../format.js";
import { canGrow } from "../models.js";
import { fileCall } from "../tables/calls.js";
import { oneFileForm } from "../tables/chooser.js";
import { field, loadInto } from "../widgets.js";
import { labelBox, notebookOf, trainingBar } from "./notebook.js";

const SUGGESTED = 50;
const GUESSES = 5;

export const label = {
  title: "Label",
  about: "Label the rows that would teach the model most. This browser keeps your labels until you train again.",
  suits: (model) => model.kind === "classifier" && canGrow(model),
  async answer(model, state, ask, signal) {
    const notebook = notebookOf(model);
    const { data: labels } = await send(get(route`v1/models/${model.ref}/labels`, { text: false }));
    const [card, source] = [h("div.stack"), h("details", h("summary", "Choose the texts"))];
    const show = loadInto(card);

    async function next() {
      const [text] = notebook.read().queue;
      source.open = text === undefined;
      await show(async () => text !== undefined && rowCard(model, text, labels, notebook, next));
      card.querySelector("[tabindex]")?.focus();
    }

    async function suggest(file, read) {
      const given = new Set(notebook.read().rows.map(({ text }) => text));
      const texts = await send(fileCall("suggest", file, read, { ref: model.ref, k: Math.min(SUGGESTED + given.size, 1000) }));
      const queue = texts.filter((text) => !given.has(text)).slice(0, SUGGESTED);
      notebook.change({ queue });
      await next();
      return !queue.length && h("p.notice", "Every row of this file has a label already.");
    }

    const own = model.algorithm === "topics" && model.spec.files?.length === 1 && model.spec.files[0];
    source.append(h("div.stack", oneFileForm(model, h("div.actions", h("button.primary", "Suggest rows")), suggest, own)));
    next();
    return [card, source, trainingBar(model, signal)];
  },
};

async function rowCard(model, text, labels, notebook, next) {
  const body = { texts: [text.slice(0, 20_000).toWellFormed()], k: GUESSES, threshold: 0 };
  const { results: [guesses] } = await send(post(route`v1/models/${model.ref}/classify`, body));
  const { rows, queue } = notebook.read();
  const names = new Set([...rows.flatMap((row) => row.label), ...labels.map((each) => each.label)]);
  const box = labelBox(model, [...names]);
  const several = model.spec.params.multi_label;

  function leave(given) {
    if (notebook.read().queue[0] !== text) return;
    if (given) notebook.give({ text, label: given });
    notebook.change({ queue: queue.slice(1) });
    next();
  }

  function undo() {
    const last = rows.at(-1).text;
    notebook.takeBack(last);
    notebook.change({ queue: [last, ...queue] });
    next();
  }

  function choose({ label: name }) {
    if (!several) return leave(name);
    box.input.value = [...new Set([...box.given(), name])].join("|");
  }

  function onkeydown(event) {
    if (event.target === box.input || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    const button = [...form.querySelectorAll("[aria-keyshortcuts]")].find((each) => each.ariaKeyShortcuts === event.key);
    if (button) event.preventDefault();
    if (button === box.input) button.focus();
    else button?.click();
  }

  const keyed = (key, onclick, ...content) => h("button", { type: "button", "aria-keyshortcuts": key, onclick }, h("kbd", key), " ", content);
  box.input.setAttribute("aria-keyshortcuts", "/");
  const form = h("form.stack", { tabindex: -1, "aria-label": "Row to label", onkeydown, onsubmit: (event) => (event.preventDefault(), leave(box.given())) },
    h("small", `${plural(queue.length, "row")} to go`),
    h("p.passage.notice", { dir: "auto" }, text),
    h("div.actions.guesses", guesses.map((guess, at) =>
      keyed(String(at + 1), () => choose(guess), guess.label, " ", h("span.number", finePercent(guess.probability))))),
    h("div.row",
      field([several ? "Its labels, with | between them " : "Another label ", h("kbd", "/")], box.control),
      h("button", "Save")),
    h("div.actions", keyed("s", () => leave(), "Skip"), rows.length > 0 && keyed("u", undo, "Undo")));
  return form;
}
