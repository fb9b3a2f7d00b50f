// Explore: a model and a version at the side, and one view of it.
//
// A view has a title, says which versions it `suits`, and may make a form's `controls`. Its
// `answer` renders the result for the form's values, using `ask` to send a call and show it as
// curl. Until there is a query, it offers `examples` made from the model's words, or renders its
// own `opening`. Switching between the views of one `family` keeps the query.

import { asCurl, send } from "../api.js";
import { classify } from "../classify/text.js";
import { labelFile } from "../classify/file.js";
import { mislabelled, report } from "../classify/report.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { addressKeeper, link, remember } from "../links.js";
import { isHeldBack, loadModels, nothingToShow, picker, versionOptions } from "../models.js";
import { documents, duplicates } from "../search/documents.js";
import { search, sideBySide } from "../search/searching.js";
import { command, facts, loadInto } from "../widgets.js";
import { exampleLinks, someWords } from "./examples.js";
import { map } from "./map.js";
import { scores } from "./scores.js";
import { compare, weights } from "./texts.js";
import { analogy, neighbors, nextWords, vocabulary } from "./words.js";

const VIEWS = Object.entries({
  search, modes: sideBySide, duplicates, documents,
  classify, file: labelFile, report, mislabelled,
  neighbors, analogy, map, weights, compare, next: nextWords,
  scores, vocabulary,
});
const COUNTED = { words: "Words", terms: "Terms", index: "Documents", classifier: "Labels", encoder: "Tokens" };

export async function explorePage(state) {
  const keepAddress = addressKeeper();
  const [wanted, target] = state.ref?.split("@") ?? [];
  const { names, name, versions } = await loadModels(wanted);
  const named = (label) => versions.find(({ version, aliases }) => [String(version), ...aliases].includes(label));
  const model = target ? named(target) : (named("live") ?? versions[0]);
  if (!model) return nothingToShow(names, state.ref, (ref) => link("explore", { ref }));

  const views = VIEWS.filter(([, view]) => view.suits(model));
  const [viewName, view] = views.find(([key]) => key === state.view) ?? views[0];
  // The address names the version by number, so that a shared link keeps showing the same thing.
  const place = { ref: model.ref, view: viewName };
  Object.assign(state, place);
  keepAddress("explore", state);

  // Switching version keeps the query and returns to its first page. Switching model also drops the
  // document id.
  const ofVersion = (version) => link("explore", { ...state, ref: `${name}@${version}`, offset: null });
  const ofModel = (ref) => link("explore", { ...state, ref, offset: null, like: null });
  function onclick({ target }) {
    const key = target.dataset.place;
    if (view.family && view.family === new Map(views).get(key).family) target.href = link("explore", { ...state, view: key });
  }
  return h("div.with-sidebar",
    h("aside.stack",
      h("div.stack.pickers",
        picker("Model", names, name, ofModel),
        picker("Version", versionOptions(versions), model.version, ofVersion)),
      h("nav.menu", { "aria-label": "Views" }, views.map(([key, { title }]) =>
        h("a", { href: link("explore", { ...place, view: key }), onclick, "aria-current": key === viewName && "page", "data-place": key }, title))),
      facts({
        Algorithm: model.algorithm,
        [COUNTED[model.kind]]: count(model.length),
        ...(model.queries.includes("embed") && model.dim > 0 && { Dimensions: count(model.dim) }),
      })),
    h("div.stack", isHeldBack(model) && h("p.notice.warning", model.held_back), viewCard(view, model, state)));
}

/** Render a view. `state` follows the form, so that switching version repeats the query. */
function viewCard(view, model, state) {
  const result = h("div.stack", { "aria-live": "polite" });
  const controls = view.controls?.(model, state);
  const form = h("form.row", { onsubmit: submit, onkeydown, hidden: !controls }, controls, h("button.primary", view.verb ?? "Show"));
  const show = loadInto(result);
  const commands = h("div.stack");

  function submit(event) {
    event.preventDefault();
    Object.assign(state, Object.fromEntries(new FormData(form)), { offset: undefined });
    remember("explore", state);
    show(answer);
  }

  function onkeydown({ key, ctrlKey, metaKey }) {
    if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit();
  }

  async function answer() {
    // Each query gets a new element for its curl command, so that no stale command remains.
    const curl = h("div.stack");
    fill(commands, curl);
    function ask(call) {
      fill(curl, command(asCurl(call)));
      return send(call);
    }
    const isAsked = view.isAsked?.(state) ?? [...form.querySelectorAll("[required]")].every((input) => input.value);
    if (isAsked) return view.answer(model, { ...state }, ask);
    return view.opening?.(model, state) ?? exampleLinks(state, view.examples(await someWords(model)));
  }

  show(answer);
  return h("section.card", h("div.heading", h("h1", view.title), h("p.muted", view.about)), form, result, commands);
}
