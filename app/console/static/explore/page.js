// Explore: a model and a version at the side, and one view of it.

import { asCurl, get, route, send } from "../api.js";
import { fill, h } from "../dom.js";
import { count } from "../format.js";
import { link, remember } from "../links.js";
import { loadModels, nothingToShow, picker, versionOptions } from "../models.js";
import { command, empty, facts, loadInto } from "../widgets.js";
import { map } from "./map.js";
import { compare, weights } from "./texts.js";
import { analogy, neighbors, nextWords, vocabulary } from "./words.js";

const VIEWS = Object.entries({ neighbors, analogy, map, weights, compare, next: nextWords, vocabulary });
const FAMILIAR = [["king", "man", "woman", "river", "piano"], ["北京", "中国", "日本", "音乐", "大学"]];

export async function explorePage(state) {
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
  history.replaceState(null, "", link("explore", state));

  return h("div.with-sidebar",
    h("aside.stack",
      h("div.stack.pickers",
        picker("Model", names, name, (ref) => link("explore", { ...state, ref })),
        picker("Version", versionOptions(versions), model.version,
          (version) => link("explore", { ...state, ref: `${name}@${version}` }))),
      h("nav.menu", { "aria-label": "Views" }, views.map(([key, { title }]) =>
        h("a", { href: link("explore", { ...place, view: key }), "aria-current": key === viewName && "page", "data-place": key }, title))),
      facts({ Algorithm: model.algorithm, Dimensions: count(model.dim), Words: count(model.vocab_size) })),
    viewCard(view, model, state));
}

/** `state` is kept up to date, so that choosing another version asks it the same question. */
function viewCard(view, model, state) {
  const result = h("div.stack", { "aria-live": "polite" });
  const curl = h("div.stack");
  const show = loadInto(result);
  const form = h("form.row", { onsubmit: submit }, view.controls(model, state), h("button.primary", "Show"));

  function submit(event) {
    event.preventDefault();
    Object.assign(state, Object.fromEntries(new FormData(form)), { offset: undefined });
    remember("explore", state);
    show(answer);
  }

  function ask(call) {
    fill(curl, command(asCurl(call)));
    return send(call);
  }

  const answer = () => view.answer(model, { ...state }, ask);
  const isAsked = [...form.querySelectorAll("[required]")].every((input) => input.value);
  show(isAsked ? answer : () => examples(view, model, state));
  return h("section.card", h("div.heading", h("h1", view.title), h("p.muted", view.about)), form, result, curl);
}

async function examples(view, model, state) {
  return empty("Try one of these", h("p.chips", view.examples(await someWords(model)).map((example) =>
    h("a.chip", { href: link("explore", { ...state, ...example }) }, Object.values(example).join("  ·  ")))));
}

/** Words worth asking about: familiar ones, then frequent ones from below the very commonest. */
async function someWords(model) {
  const path = route`v1/models/${model.ref}/vocabulary`;
  const offset = Math.min(100, Math.floor(model.vocab_size / 4));
  const entryOf = async (prefix) => (await send(get(path, { prefix, limit: 20 }))).data.filter(({ word }) => word === prefix);
  const [common, ...languages] = await Promise.all([
    send(get(path, { offset, limit: 6 })),
    ...FAMILIAR.map(async (words) => (await Promise.all(words.map(entryOf))).flat()),
  ]);
  // Chinese text has some English in it, so the language is the one whose words rank highest.
  const rank = (entries) => Math.min(model.vocab_size, ...entries.map((entry) => entry.index));
  const [familiar] = languages.sort((a, b) => rank(a) - rank(b));
  return [...new Set([...familiar, ...common.data].map((entry) => entry.word))];
}
