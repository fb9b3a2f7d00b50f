// The form that uploads files and queues a job.

import { post, send } from "../api.js";
import { fill, h } from "../dom.js";
import { flatten, verbatim } from "../format.js";
import { choices, resolve, variants } from "../schema.js";
import { PANEL_FIELDS, tablePanel } from "../tables/panel.js";
import { oneAtATime, problem } from "../widgets.js";
import { clearFaults, reveal, settingNamedIn } from "./faults.js";
import { fileChooser } from "./files.js";
import { GOALS, algorithmsFor, goalOf } from "./goals.js";
import { meaningChoice } from "./meaning.js";
import { nameField } from "./naming.js";
import { carryOver, merged, paramsEditor, restore, settingsEditor } from "./settings.js";
import { withUploads } from "./uploading.js";

const PRESETS = {
  fast: "A first look.",
  balanced: "Suits the size of your text.",
  best: "The best vectors, in more time.",
  none: "The algorithm’s own defaults.",
};
const MAIN_PARAMS = { teacher: "Teacher", vectors: "Vectors" };
const OUTSIDE_THE_FOLD = ["model", "files", "algorithm", "preset", "params.encoder", ...Object.keys(MAIN_PARAMS).map((name) => `params.${name}`)];

/**
 * Returns {form, know, load, forgetModelFiles}. `know(models, activeJobs, uploads)` tells it which
 * names are in use, and `load(job)` fills it in as an earlier job was.
 */
export function trainingForm(schema, onQueued, signal) {
  const jobs = new Map(Object.entries(schema.discriminator.mapping).map(([name, $ref]) => [name, resolve({ $ref }, schema)]));
  const chosen = (group) => form.querySelector(`[name=${group}]:checked`)?.value;
  const chosenJob = () => jobs.get(chosen("algorithm"));
  const name = nameField(() => ({ kind: chosenJob().kind, alias: { ...chosenJob().defaults, ...settings.read() }.alias }));
  const panel = tablePanel({ others: () => settings.read()?.read });
  const { element: chooser, files, replace } = fileChooser(takeFiles);
  const [meaning, carriedNote] = [meaningChoice(), h("div.stack")];
  const [algorithms, presets, main, status] = [h("div.stack"), h("div.stack"), h("div.stack"), h("div.stack")];
  const fold = h("div.stack", { onchange: ({ target }) => (target.name.startsWith("read.") ? preview() : name.warn()) });
  const start = h("button.primary", "Start training");
  const goals = Object.entries(GOALS).map(([value, goal]) => ({ value, ...goal }));
  const form = h("form.card", { onsubmit: oneAtATime(submit) },
    h("div.heading", h("h1", "Train"), h("p.muted", "Each run makes a new version. Earlier ones are kept.")),
    radios("Goal", "goal", goals, "words", offerAlgorithms),
    chooser, panel.element, name.element, algorithms, presets, meaning.element, main, carriedNote,
    h("details", h("summary", "More settings"), fold),
    h("div.actions", start),
    status);
  // The browser cannot point at a wrong value while the fold hides it.
  form.addEventListener("invalid", ({ target }) => reveal(target), true);
  let [settings, params, carried, models] = [undefined, undefined, undefined, []];

  // An import, whose kind depends on its file, and an encoder take a model, and read no text.
  const roles = () => (chosenJob().kind && chosenJob().kind !== "encoder" ? ["field", ...GOALS[chosen("goal")].roles] : []);

  function offerAlgorithms() {
    const options = algorithmsFor(chosen("goal"), jobs);
    fill(algorithms, radios("Algorithm", "algorithm", options, options[0].value, offerSettings)).hidden = options.length < 2;
    offerSettings();
  }

  function offerSettings() {
    const job = chosenJob();
    const { preset } = job.properties;
    const names = preset ? [...variants(preset, schema).flatMap(choices).filter(Boolean), "none"] : [];
    const options = names.map((value) => ({ value, note: PRESETS[value] }));
    fill(presets, names.length > 0 && radios("Preset", "preset", options, chosen("preset") ?? "balanced"));
    const inPanel = roles().length ? [...PANEL_FIELDS, ...roles()].map((field) => `read.${field}`) : [];
    settings = settingsEditor(job, schema, [...OUTSIDE_THE_FOLD, ...inPanel, ...job.refused]);
    params = paramsEditor(job, schema, MAIN_PARAMS);
    carryOver(fold, settings.element);
    carryOver(main, params.element);
    fill(fold, h("small", "A setting left alone comes from the base or the preset, or else has the default shown."), settings.element);
    fill(main, params.element.children.length > 0 && params.element);
    carry(undefined);
    name.suggest();
    preview();
  }

  /** Keep an earlier job's settings that the form cannot show, and say so. */
  function carry(rest) {
    carried = rest;
    const shown = Object.entries(flatten(rest ?? {})).map(([path, value]) => `${path}: ${verbatim(value)}`);
    fill(carriedNote, rest && h("p.notice", `Also as before: ${shown.join("; ")}`,
      h("button.small", { type: "button", onclick: () => carry(undefined) }, "Leave these out")));
  }

  function load({ model, algorithm, files: names = [], preset, read = {}, params: { encoder, ...own } = {}, ...others }) {
    const pick = (group, value) => form.querySelector(`[name=${group}][value="${value}"]`)?.click();
    pick("goal", goalOf(algorithm, jobs));
    pick("algorithm", algorithm);
    if (names.length) pick("preset", preset ?? "none");
    if (names.length || encoder) meaning.repeat(encoder);
    name.set(model);
    replace(names.map((upload) => [upload.replace(`${model}/`, ""), { name: upload, stored: true }]));
    const elsewhere = Object.entries(read).filter(([field]) => ![...PANEL_FIELDS, ...roles()].includes(field));
    carry(restore(form, { ...others, params: own, read: Object.fromEntries(elsewhere) }));
    if (others.base) main.before(h("p.notice", `The new version starts from ${others.base}, and learns the files that you add.`));
    preview(read);
  }

  function takeFiles() {
    name.follow(files.keys().next().value);
    preview();
  }

  function preview(earlier) {
    meaning.draw(chosenJob().kind, [...files.values()], models);
    panel.element.hidden = !files.size || !roles().length;
    panel.element.disabled = !roles().length;
    panel.show(roles().length ? [...files.values()] : [], roles(), earlier);
  }

  async function describeJob() {
    const given = merged(carried, merged(settings.read(), { params: merged(params.read(), meaning.read() === undefined ? undefined : { encoder: meaning.read() }) }));
    if (!files.size && !given.base) throw new Error("Add a file or a folder to train on.");
    const job = { model: name.use(), algorithm: chosen("algorithm"), files: [...files.values()].map((file) => (file.stored ? file.name : file)), ...given };
    if (roles().length && files.size) job.read = merged(given.read, await panel.read());
    if (chosen("preset") !== "none") job.preset = chosen("preset");
    // The model's name keeps apart two trainings that each upload their own corpus.txt.
    const top = chosenJob().kind === "index" ? sharedFolder([...files.keys()]) : "";
    return withUploads(job, status, signal, new Map([...files].map(([path, file]) => [file, `${job.model}/${path.slice(top.length)}`])));
  }

  async function submit() {
    clearFaults(form);
    start.disabled = true;
    try {
      await onQueued(await send(post("v1/admin/jobs", await describeJob())));
      fill(status);
    } catch (error) {
      fill(status, problem(error));
      settingNamedIn(form, error)?.point();
    }
    start.disabled = false;
  }

  offerAlgorithms();
  return {
    form, load,
    know(allModels, ...others) {
      name.know((models = allModels), ...others);
      meaning.draw(chosenJob().kind, [...files.values()], models);
    },
    /** A model's own files are no text for the next job. */
    forgetModelFiles: () => roles().length || replace([]),
  };
}

/** A document's id is its path below the chosen folder, as it is on the command line. */
function sharedFolder(paths) {
  const top = paths[0]?.match(/^[^/]+\//)?.[0] ?? "";
  return paths.every((path) => path.startsWith(top)) ? top : "";
}

/** Each option is {value, note}, and may have a title. */
function radios(legend, name, options, chosen, onchange) {
  return h("fieldset", h("legend", legend), h("div.choices", options.map(({ value, title = value, note }) =>
    h("label.choice",
      h("input", { type: "radio", name, value, checked: value === chosen, onchange }),
      h("strong", title),
      h("small", note)))));
}
