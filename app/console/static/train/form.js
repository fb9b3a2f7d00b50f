// The form that uploads files and queues a job.

import { post, put, route, send } from "../api.js";
import { fill, h } from "../dom.js";
import { bytes } from "../format.js";
import { choices, resolve, variants } from "../schema.js";
import { field, problem } from "../widgets.js";
import { fileChooser } from "./files.js";
import { settingsEditor } from "./settings.js";

const ALGORITHMS = {
  word2vec: "Quick, and a good first choice.",
  fasttext: "Also knows rare and misspelt words.",
  glove: "Learns from co-occurrence counts.",
  nnlm: "Also predicts the next word.",
  contrastive: "For comparing whole texts. It also learns from pairs, such as questions and answers.",
  tfidf: "Keyword weights, for search.",
  import: "Vectors trained elsewhere.",
};
const PRESETS = {
  fast: "A first look.",
  balanced: "Suits the size of your text.",
  best: "The best vectors, in more time.",
};
const OUTSIDE_THE_FOLD = ["model", "files", "algorithm", "preset"];

export function trainingForm(schema, onQueued) {
  const jobs = Object.entries(schema.discriminator.mapping).map(([name, $ref]) => [name, resolve({ $ref }, schema)]);
  const model = h("input", {
    name: "model", required: true, maxlength: 100, pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]*", autocomplete: "off",
  });
  const { element: chooser, files } = fileChooser(([first]) => (model.value ||= nameFor(first?.[0])));
  const [presets, fold, status] = [h("div.stack"), h("div.stack"), h("div.stack")];
  const start = h("button.primary", "Start training");
  const known = Object.keys(ALGORITHMS);
  const algorithms = [...new Set([...known, ...jobs.map(([name]) => name)])];
  const form = h("form.card", { onsubmit: submit },
    h("div.heading", h("h1", "Train"), h("p.muted", "Each run makes a new version. Earlier ones are kept.")),
    chooser,
    field("Model name", model, "Letters, digits, dots, dashes and underscores."),
    radios("Algorithm", "algorithm", algorithms, ALGORITHMS, "word2vec", offerSettings),
    presets,
    h("details", h("summary", "More settings"), fold),
    h("div.actions", start),
    status);
  // The browser cannot point at a wrong value while the fold hides it.
  form.addEventListener("invalid", ({ target }) => reveal(target), true);
  let settings;

  function offerSettings() {
    const { algorithm, preset } = form.elements;
    const job = new Map(jobs).get(algorithm.value);
    const names = job.properties.preset ? variants(job.properties.preset, schema).flatMap(choices).filter(Boolean) : [];
    const plain = { ...PRESETS, none: "The algorithm’s own defaults." };
    fill(presets, names.length > 0 && radios("Preset", "preset", [...names, "none"], plain, preset?.value ?? "balanced"));
    settings = settingsEditor(job, schema, OUTSIDE_THE_FOLD);
    carryOver(fold, settings.element);
    fill(fold, h("small", "A setting left alone comes from the base or the preset, or else has the default shown."), settings.element);
  }

  async function submit(event) {
    event.preventDefault();
    form.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
    if (!files.size) return fill(status, problem(new Error("Add a file or a folder to train on.")));
    const { algorithm, preset } = form.elements;
    const job = { model: model.value, algorithm: algorithm.value, ...settings.read() };
    if (preset && preset.value !== "none") job.preset = preset.value;
    start.disabled = true;
    try {
      await uploadFor(job, files, status);
      onQueued(await send(post("v1/admin/jobs", job)));
      fill(status);
    } catch (error) {
      fill(status, problem(error));
      const culprit = error.param && form.elements.namedItem(error.param);
      if (culprit instanceof Element) reveal(culprit).setAttribute("aria-invalid", "true");
    }
    start.disabled = false;
  }

  offerSettings();
  return form;
}

function radios(legend, name, values, notes, chosen, onchange) {
  return h("fieldset", h("legend", legend), h("div.choices", values.map((value) =>
    h("label.choice",
      h("input", { type: "radio", name, value, checked: value === chosen, onchange }),
      h("strong", value),
      h("small", notes[value])))));
}

/** Upload the job's files with a progress bar, and put their names in the job. */
async function uploadFor(job, files, status) {
  // The model's name keeps apart two trainings that each upload their own corpus.txt.
  const uploads = new Map([...files].map(([path, file]) => [`${job.model}/${path}`, file]));
  job.files = [...uploads.keys()];
  for (const [kind, chosen] of Object.entries(job.evaluation ?? {})) {
    if (Array.isArray(chosen)) job.evaluation[kind] = chosen.map((file) => uploads.set(file.name, file) && file.name);
  }
  const total = [...uploads.values()].reduce((sum, file) => sum + file.size, 0);
  const bar = h("progress", { max: total || 1, value: 0, "aria-label": "Upload" });
  const label = h("small");
  fill(status, h("div", label, bar));
  let before = 0;
  for (const [name, file] of uploads) {
    await send(put(route`v1/admin/files/${name}`, file), (sent) => {
      bar.value = before + sent;
      fill(label, `Uploading: ${bytes(before + sent)} of ${bytes(total)}`);
    });
    before += file.size;
  }
}

/** Keep what was typed for one algorithm wherever the next has the same setting. */
function carryOver(from, to) {
  for (const old of from.querySelectorAll("[name]")) {
    const fresh = to.querySelector(`[name="${old.name}"]`);
    if (!fresh) continue;
    const property = { checkbox: "checked", file: "files" }[old.type] ?? "value";
    fresh[property] = old[property];
    fresh.dispatchEvent(new Event("change"));
  }
}

function reveal(control) {
  control.closest("details")?.setAttribute("open", "");
  return control;
}

/** A model's name from the first chosen path: its folder, or the file without its endings. */
function nameFor(path) {
  return path ? (path.match(/^[^/.]*/)[0].match(/[A-Za-z0-9][A-Za-z0-9_-]*/)?.[0] ?? "my-model") : "";
}
