// The form that uploads files and queues a job.

import { post, send } from "../api.js";
import { fill, h } from "../dom.js";
import { choices, resolve, variants } from "../schema.js";
import { PANEL_FIELDS, tablePanel } from "../tables/panel.js";
import { problem } from "../widgets.js";
import { clearFaults, reveal, settingNamedIn } from "./faults.js";
import { fileChooser } from "./files.js";
import { GOALS, algorithmsFor } from "./goals.js";
import { nameField } from "./naming.js";
import { carryOver, paramsEditor, settingsEditor } from "./settings.js";
import { withUploads } from "./uploading.js";

const PRESETS = {
  fast: "A first look.",
  balanced: "Suits the size of your text.",
  best: "The best vectors, in more time.",
  none: "The algorithm’s own defaults.",
};
const MAIN_PARAMS = { teacher: "Teacher", vectors: "Vectors" };
const OUTSIDE_THE_FOLD = ["model", "files", "algorithm", "preset", ...Object.keys(MAIN_PARAMS).map((name) => `params.${name}`)];

/** Returns {form, know}. `know(models, activeJobs)` tells it which names are in use. */
export function trainingForm(schema, onQueued) {
  const jobs = new Map(Object.entries(schema.discriminator.mapping).map(([name, $ref]) => [name, resolve({ $ref }, schema)]));
  const chosen = (group) => form.querySelector(`[name=${group}]:checked`)?.value;
  const chosenJob = () => jobs.get(chosen("algorithm"));
  const name = nameField(() => ({ kind: chosenJob().kind, alias: { ...chosenJob().defaults, ...settings.read() }.alias }));
  const panel = tablePanel({ others: () => settings.read()?.read });
  const { element: chooser, files } = fileChooser(takeFiles);
  const [algorithms, presets, main, status] = [h("div.stack"), h("div.stack"), h("div.stack"), h("div.stack")];
  const fold = h("div.stack", { onchange: ({ target }) => (target.name.startsWith("read.") ? preview() : name.warn()) });
  const start = h("button.primary", "Start training");
  const goals = Object.entries(GOALS).map(([value, goal]) => ({ value, ...goal }));
  const form = h("form.card", { onsubmit: submit },
    h("div.heading", h("h1", "Train"), h("p.muted", "Each run makes a new version. Earlier ones are kept.")),
    radios("Goal", "goal", goals, "words", offerAlgorithms),
    chooser, panel.element, name.element, algorithms, presets, main,
    h("details", h("summary", "More settings"), fold),
    h("div.actions", start),
    status);
  // The browser cannot point at a wrong value while the fold hides it.
  form.addEventListener("invalid", ({ target }) => reveal(target), true);
  let settings, params;

  // A job whose kind depends on its file takes a model, and reads no text.
  const roles = () => (chosenJob().kind ? ["field", ...GOALS[chosen("goal")].roles] : []);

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
    const inPanel = job.kind ? [...PANEL_FIELDS, ...roles()].map((field) => `read.${field}`) : [];
    settings = settingsEditor(job, schema, [...OUTSIDE_THE_FOLD, ...inPanel, ...job.refused]);
    params = paramsEditor(job, schema, MAIN_PARAMS);
    carryOver(fold, settings.element);
    carryOver(main, params.element);
    fill(fold, h("small", "A setting left alone comes from the base or the preset, or else has the default shown."), settings.element);
    fill(main, params.element.children.length > 0 && params.element);
    name.warn();
    preview();
  }

  function takeFiles() {
    name.follow(files.keys().next().value);
    preview();
  }

  function preview() {
    panel.element.hidden = !files.size || !roles().length;
    panel.element.disabled = !roles().length;
    panel.show(roles().length ? [...files.values()] : [], roles());
  }

  async function describeJob() {
    if (!files.size) throw new Error("Add a file or a folder to train on.");
    const given = settings.read();
    const job = { model: name.use(), algorithm: chosen("algorithm"), files: [...files.values()], ...given };
    if (params.read()) job.params = { ...given?.params, ...params.read() };
    if (roles().length) job.read = await panel.read();
    if (chosen("preset") !== "none") job.preset = chosen("preset");
    // The model's name keeps apart two trainings that each upload their own corpus.txt.
    return withUploads(job, status, new Map([...files].map(([path, file]) => [file, `${job.model}/${path}`])));
  }

  async function submit(event) {
    event.preventDefault();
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
  return { form, know: name.know };
}

/** Each option is {value, note}, and may have a title. */
function radios(legend, name, options, chosen, onchange) {
  return h("fieldset", h("legend", legend), h("div.choices", options.map(({ value, title = value, note }) =>
    h("label.choice",
      h("input", { type: "radio", name, value, checked: value === chosen, onchange }),
      h("strong", title),
      h("small", note)))));
}
