// The control for one setting, chosen by the values that it takes. Each is {control, read}.

import { h } from "../dom.js";
import { splitAtCommas, splitWords } from "../format.js";
import { exactNumber, isNumeral } from "../json.js";
import { choices, resolve } from "../schema.js";
import { select, suggesting } from "../widgets.js";

/** The id of the page's datalist of models, which the settings that name a version use. */
export const MODEL_LIST = "known-models";

export function controlOf(setting, root) {
  const { all, kinds, groups } = setting;
  // A setting names uploads if its pattern is that of `files`, and a version if it is that of
  // `base`.
  const { files, base } = resolve({ $ref: Object.values(root.discriminator.mapping)[0] }, root).properties;
  const isLike = ({ pattern }) => kinds.some((variant) => (variant.items ?? variant).pattern === pattern);
  if (isLike(files.items)) return fileControl(setting);
  if (isLike(base.anyOf[0])) return textControl(setting, MODEL_LIST);
  if (groups.length) return unitControl(setting);
  if (all.every(choices)) return choiceControl(setting);
  if (kinds.some((variant) => variant.type === "array")) return listControl(setting);
  if (kinds.every((variant) => variant.type === "string")) return textControl(setting);
  return kinds.some(choices) ? numberOrNameControl(setting) : numberControl(setting);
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
  const control = h("input", { type: "number", name: path, step, min, max: JSON.stringify(kind.maximum), placeholder: standard });
  return { control, read: () => (control.value ? exactNumber(control.value) : undefined) };
}

function numberOrNameControl({ path, kinds, standard }) {
  const control = suggesting({ name: path, placeholder: standard }, kinds.flatMap((variant) => choices(variant) ?? []));
  function read() {
    const text = control.firstChild.value.trim();
    return isNumeral(text) ? exactNumber(text) : text || undefined;
  }
  return { control, read };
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

function textControl({ path, standard, nullable }, list) {
  const input = h("input", { name: path, list, placeholder: standard, spellcheck: "false" });
  const none = h("input", { type: "checkbox", name: `${path}.none`, onchange: () => (input.disabled = none.checked) });
  return {
    control: nullable && standard !== null ? h("div.pair", input, h("label.check", none, "none")) : input,
    read: () => (none.checked ? null : input.value || undefined),
  };
}

/** A list between commas; or, where the setting also takes one, the name of a built-in list. */
function listControl({ path, kinds, standard, nullable }) {
  const names = kinds.flatMap((variant) => choices(variant) ?? []);
  if (nullable && standard !== null) names.push("none");
  const control = suggesting({ name: path, placeholder: [standard ?? []].flat().join(", ") }, names);
  function read() {
    const text = control.firstChild.value.trim();
    if (!text) return undefined;
    const name = splitWords(text.toLowerCase().replaceAll("+", " ")).join("+");
    if (names.includes(name)) return name === "none" ? null : name;
    if (kinds.some((variant) => variant.prefixItems)) return text.split(/[\s,，]+/).map(Number);
    // A column's name may hold spaces.
    return /\bread\./.test(path) ? splitAtCommas(text) : splitWords(text);
  }
  return { control, read };
}

/** Make a file input. Its files are uploaded, and replaced by their names in the request. */
function fileControl({ path, kinds }) {
  const multiple = kinds.some((variant) => variant.type === "array");
  const control = h("input", { type: "file", name: path, multiple });
  return { control, read: () => (multiple && control.files.length ? [...control.files] : control.files[0]) };
}
