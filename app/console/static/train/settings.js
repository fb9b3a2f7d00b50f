// The form for a job's settings, made from its JSON Schema, so that it has whatever the server has.
//
// An editor is {element, read}. read() gives undefined for a setting that was left alone, and such
// settings are not sent: a preset or a base version fills them in.

import { h, uniqueId } from "../dom.js";
import { splitWords } from "../format.js";
import { choices, resolve, variants } from "../schema.js";
import { field, select } from "../widgets.js";

const UPLOADS = ["evaluation.analogies", "evaluation.pairs", "evaluation.sentence_pairs"];
const TITLES = { params: "Algorithm", read: "Reading files", text: "Cutting text into words" };

/** The editor of a job's schema, apart from the properties in `omitted`. */
export function settingsEditor(job, root, omitted) {
  // The job's own fields come first, then the titled groups, then those that are optional.
  const isGroup = (schema) => variants(schema, root).some((variant) => variant.properties);
  const order = ([name, schema]) => (name in TITLES ? 1 + Object.keys(TITLES).indexOf(name) : isGroup(schema) ? 9 : 0);
  const properties = Object.entries(job.properties)
    .filter(([name]) => !omitted.includes(name))
    .sort((a, b) => order(a) - order(b));
  return objectEditor(properties, "", root);
}

function objectEditor(properties, prefix, root) {
  const editors = properties.map(([name, schema]) => [name, editor(prefix + name, name, schema, root)]);
  return {
    element: h("div.columns", editors.map(([, { element }]) => element)),
    read() {
      const given = editors.map(([name, { read }]) => [name, read()]).filter(([, value]) => value !== undefined);
      return given.length ? Object.fromEntries(given) : undefined;
    },
  };
}

function editor(path, name, schema, root) {
  const { description, default: standard } = resolve(schema, root);
  const all = variants(schema, root);
  const kinds = all.filter((variant) => variant.type !== "null");
  const nullable = kinds.length < all.length;
  const groups = kinds.filter((variant) => variant.properties);
  if (groups.length === 1) return groupEditor(path, name, groups[0], nullable, root);

  const setting = { path, standard, all, kinds, groups, nullable };
  const { control, read } = controlFor(setting)(setting);
  return { element: field(name, control, description?.replaceAll("`", "")), read };
}

function controlFor({ path, all, kinds, groups }) {
  if (UPLOADS.includes(path)) return fileControl;
  if (groups.length) return unitControl;
  if (all.every(choices)) return choiceControl;
  if (kinds.some((variant) => variant.type === "array")) return listControl;
  return kinds[0].type === "string" ? textControl : numberControl;
}

/** A group that may be null is left out until its box is ticked. */
function groupEditor(path, name, schema, optional, root) {
  const { element, read } = objectEditor(Object.entries(schema.properties), `${path}.`, root);
  const tick = h("input", { type: "checkbox", name: path, onchange: () => (element.hidden = !tick.checked) });
  element.hidden = optional;
  return {
    element: h("fieldset.group", h("legend", optional ? h("label.check", tick, name) : (TITLES[name] ?? name)), element),
    read: optional ? () => (tick.checked ? (read() ?? {}) : undefined) : read,
  };
}

function choiceControl({ path, all, standard }) {
  const label = (value) => ({ true: "yes", false: "no", null: "none" })[value] ?? value;
  const values = all.flatMap(choices).filter((value) => value !== null || standard !== null);
  const options = values.map((value) => [JSON.stringify(value), label(value)]);
  const control = select({ name: path }, [["", standard === null ? "default" : `default (${label(standard)})`], ...options]);
  return { control, read: () => (control.value ? JSON.parse(control.value) : undefined) };
}

function numberControl({ path, kinds: [kind], standard }) {
  const step = kind.type === "integer" ? 1 : "any";
  const min = kind.minimum ?? kind.exclusiveMinimum;
  const control = h("input", { type: "number", name: path, step, min, max: kind.maximum, placeholder: standard });
  return { control, read: () => (control.value ? Number(control.value) : undefined) };
}

/** A number and its unit, for {"count": 1} or {"ratio": 1}: JSON alone cannot tell them apart. */
function unitControl({ path, groups }) {
  const number = h("input", { type: "number", name: path, step: "any", min: 0 });
  const units = groups.flatMap((group) => Object.keys(group.properties));
  const unit = select({ name: `${path}.unit`, "aria-label": `${path} unit` }, units);
  return {
    control: h("div.pair", number, unit),
    read: () => (number.value ? { [unit.value]: Number(number.value) } : undefined),
  };
}

function textControl({ path, standard, nullable }) {
  const input = h("input", { name: path, placeholder: standard, spellcheck: "false" });
  const none = h("input", { type: "checkbox", name: `${path}.none`, onchange: () => (input.disabled = none.checked) });
  return {
    control: nullable && standard !== null ? h("div.pair", input, h("label.check", none, "none")) : input,
    read: () => (none.checked ? null : input.value || undefined),
  };
}

/** A list between commas; or, where the setting also takes one, the name of a built-in list. */
function listControl({ path, kinds, standard }) {
  const names = kinds.flatMap((variant) => choices(variant) ?? []);
  const isNumeric = kinds.some((variant) => variant.prefixItems);
  const offered = h("datalist", { id: uniqueId() }, names.map((value) => h("option", { value })));
  const input = h("input", { name: path, list: names.length > 0 && offered.id, placeholder: standard?.join(", ") });
  function read() {
    const text = input.value.trim();
    if (!text || names.includes(text)) return text || undefined;
    return isNumeric ? text.split(/[\s,，]+/).map(Number) : splitWords(text);
  }
  return { control: h("div", input, offered), read };
}

function fileControl({ path }) {
  const control = h("input", { type: "file", name: path, multiple: true });
  return { control, read: () => (control.files.length ? [...control.files] : undefined) };
}
