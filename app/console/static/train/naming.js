// The field for the model's name. It suggests an unused name, and warns about a name in use.

import { fill, h } from "../dom.js";
import { field } from "../widgets.js";
import { MODEL_LIST } from "./controls.js";

/** `job()` gives the kind that would be made, and the alias that would move. */
export function nameField(job) {
  const input = h("input", {
    name: "model", required: true, maxlength: 100, pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*", autocomplete: "off", list: MODEL_LIST, oninput: typed,
  });
  const [list, notice] = [h("datalist", { id: MODEL_LIST }), h("div.stack", { role: "status" })];
  let [models, jobs, uploads, path, isTyped, isUsed] = [[], [], new Set(), undefined, false, false];

  function typed() {
    isTyped = input.value !== "";
    warn();
  }

  function suggest() {
    const taken = new Set([...models.map(({ id }) => id), ...jobs.map(({ model }) => model)]);
    // A file that is dropped in again makes the next version of the model that it made before.
    const earlier = models.find(({ id, kind }) => kind === job().kind && [path, path?.replace(/^[^/]+\//, "")].some((own) => uploads.has(`${id}/${own}`)));
    if (!isTyped && !isUsed) input.value = path ? (earlier?.id ?? unused(nameFor(path), taken)) : "";
    warn();
  }

  function warn() {
    const advice = input.validity.patternMismatch ? "A name is part of addresses, so it has only a to z, digits, dots, dashes and underscores." : "";
    input.setCustomValidity(advice);
    const [model, { kind, alias }] = [models.find(({ id }) => id === input.value), job()];
    fill(notice, advice && h("small.fault", advice), model && h(kind && kind !== model.kind ? "p.notice.warning" : "p.notice",
      `${model.id} exists, so another run adds a version to it. `,
      Object.hasOwn(model.aliases, alias) && `That takes “${alias}” from version ${model.aliases[alias]}. `,
      kind && kind !== model.kind && `Its kind would change from ${model.kind} to ${kind}, and its callers’ queries may then fail.`));
  }

  return {
    element: h("div.stack", field("Model name", input, "Letters, digits, dots, dashes and underscores."), notice, list),
    warn, suggest,
    set: (name) => ((input.value = name), typed()),
    /** Return the name, and keep it for another run on the same files. */
    use: () => ((isUsed = true), input.value),
    follow(firstPath) {
      isUsed &&= firstPath === path;
      path = firstPath;
      suggest();
    },
    know(allModels, activeJobs, uploadNames) {
      [models, jobs, uploads] = [allModels, activeJobs, new Set(uploadNames)];
      fill(list, models.map(({ id, kind }) => h("option", { value: id }, kind)));
      suggest();
    },
  };
}

/** The path's folder, or its file without the endings. Letters that a name cannot have become a checksum. */
function nameFor(path) {
  const stem = path.match(/^\.*([^/.]*)/)[1].normalize("NFKD").replaceAll(/\p{M}/gu, "");
  const words = stem.match(/[A-Za-z0-9][A-Za-z0-9_-]*/g) ?? ["model"];
  const checksum = [...stem].reduce((sum, letter) => (31 * sum + letter.codePointAt(0)) % 36 ** 4, 0).toString(36);
  return words.join("-").slice(0, 80) + (/(?![A-Za-z])\p{L}/u.test(stem) ? `-${checksum}` : "");
}

function unused(name, taken, number = 1) {
  const numbered = number > 1 ? `${name}-${number}` : name;
  return taken.has(numbered) ? unused(name, taken, number + 1) : numbered;
}
