// Explore: a model and a version at the side, and one view of it.
//
// A view has a title, says which versions it `suits`, and may make a form's `controls`. Its
// `answer` renders the result for the form's values, using `ask` to send a call and show it as
// curl. Until there is a query, it offers `examples` made from the model's words, or renders its
// own `opening`. Switching between the views of one `family` keeps the query. A view that `isLive`
// answers as its query is typed, and one that `isUnlisted` is not in the menu.

import { asCurl, send } from "../api.js";
import { classify } from "../classify/text.js";
import { labelFile } from "../classify/file.js";
import { label } from "../classify/label.js";
import { mislabelled } from "../classify/mislabelled.js";
import { report } from "../classify/report.js";
import { topics } from "../classify/topics.js";
import { fill, h } from "../dom.js";
import { followModel } from "../following.js";
import { count } from "../format.js";
import { addressKeeper, link, remember } from "../links.js";
import { canGrow, isHeldBack, loadModels, nothingToShow, picker, versionOptions } from "../models.js";
import { wholeDocument } from "../search/document.js";
import { documents, duplicates } from "../search/documents.js";
import { search, sideBySide } from "../search/searching.js";
import { command, facts, loadInto, select } from "../widgets.js";
import { exampleLinks, someWords } from "./examples.js";
import { map } from "./map.js";
import { scores } from "./scores.js";
import { compare, weights } from "./texts.js";
import { analogy, neighbors, nextWords, vocabulary } from "./words.js";

const VIEWS = Object.entries({
  search, modes: sideBySide, duplicates, documents, document: wholeDocument,
  topics, classify, label, file: labelFile, report, mislabelled,
  neighbors, analogy, map, weights, compare, next: nextWords,
  scores, vocabulary,
});
const COUNTED = { words: "Words", terms: "Terms", index: "Documents", classifier: "Labels", encoder: "Tokens" };
const GROWING = { words: "Fine-tune", index: "Add files", classifier: "Add rows" };
const TYPING_MS = 120;

export async function explorePage(state, signal) {
  const keepAddress = addressKeeper();
  const [wanted, target] = state.ref?.split("@") ?? [];
  const { names, name, versions } = await loadModels(wanted);
  const named = (label) => versions.find(({ version, aliases }) => [String(version), ...aliases].includes(label));
  // The versions that writes make are deleted after a while, so a link to one leads to the latest.
  const model = (target && named(target)) || ((!target || (versions[0]?.kind === "index" && target < versions[0].version)) && (named("live") ?? versions[0]));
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
  const news = h("div.stack");
  const versionPicker = picker("Version", versionOptions(versions), model.version, ofVersion);
  if (target && !named(target)) fill(news, h("p.notice", `Version ${target} is gone, so this is version ${model.version}.`));
  followModel(name, async (now) => {
    const { versions: all } = await loadModels(name);
    fill(versionPicker.lastChild, [...select({}, versionOptions(all), model.version).children]).value = model.version;
    model.aliases = all.find(({ ref }) => ref === model.ref)?.aliases ?? [];
    const live = now?.aliases.live;
    fill(news, live && live !== model.version && h("p.notice", `Version ${live} is live now.`, h("a", { href: ofVersion(live) }, "Open it")));
  }, signal);
  return h("div.with-sidebar",
    h("aside.stack",
      h("div.stack.pickers",
        picker("Model", names, name, ofModel),
        versionPicker),
      h("nav.menu", { "aria-label": "Views" }, views.filter(([, { isUnlisted }]) => !isUnlisted).map(([key, { title }]) =>
        h("a", { href: link("explore", { ...place, view: key }), onclick, "aria-current": key === viewName && "page", "data-place": key }, title))),
      facts({
        Algorithm: model.algorithm,
        [COUNTED[model.kind]]: count(model.length),
        ...(model.queries.includes("embed") && model.dim > 0 && { Dimensions: count(model.dim) }),
      }),
      h("nav.actions", { "aria-label": "Training" },
        canGrow(model) && h("a.button.small", { href: link("train", { base: model.ref }) }, GROWING[model.kind]),
        h("a.button.small", { href: link("train", { again: model.ref }) }, "Train again"),
        h("a.button.small", { href: link("train", { importing: name }) }, "Import"))),
    h("div.stack", news, isHeldBack(model) && h("p.notice.warning", model.held_back), viewCard(view, model, state, signal)));
}

/** Render a view. `state` follows the form, so that switching version repeats the query. */
function viewCard(view, model, state, signal) {
  const result = h("div.stack", { "aria-live": "polite" });
  const controls = view.controls?.(model, state);
  const form = h("form.row", { onsubmit: submit, onkeydown, oninput: view.isLive && typed, oncompositionend: view.isLive && typed, hidden: !controls }, controls, h("button.primary", view.verb ?? "Show"));
  const show = loadInto(result);
  const commands = h("div.stack");
  let typing;

  function submit(event) {
    event.preventDefault();
    clearTimeout(typing);
    remember("explore", Object.assign(state, Object.fromEntries(new FormData(form)), { offset: undefined, prefix: undefined }));
    show(answer);
  }

  /** Typing changes the address, but adds nothing to the history. */
  function typed({ target, isComposing }) {
    if (isComposing || target.type !== "search") return;
    clearTimeout(typing);
    typing = setTimeout(() => {
      if (signal.aborted) return;
      addressKeeper()("explore", Object.assign(state, Object.fromEntries(new FormData(form)), { offset: undefined, prefix: 1 }));
      show(answer);
    }, TYPING_MS);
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
    if (isAsked) return view.answer(model, { ...state }, ask, signal);
    return view.opening?.(model, state) ?? exampleLinks(state, view.examples(await someWords(model)));
  }

  show(answer);
  return h("section.card", h("div.heading", h("h1", view.title), h("p.muted", view.about)), form, result, commands);
}
