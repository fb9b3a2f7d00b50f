// The form for a job's settings, made from its JSON Schema, so that it has whatever the server has.
//
// An editor is {element, read}. read() gives undefined for a setting that was left alone, and such
// settings are not sent: a preset or a base version fills them in.

import { h } from "../dom.js";
import { verbatim } from "../format.js";
import { resolve, variants } from "../schema.js";
import { field, settingLabel } from "../widgets.js";
import { controlOf } from "./controls.js";

const TITLES = { params: "Algorithm", read: "Reading files", text: "Tokenising text" };

/** The editor of an object's properties, apart from the `omitted` paths. */
export function settingsEditor(schema, root, omitted) {
  // The job's own fields come first, then the titled groups, then those that are optional.
  const isGroup = (part) => variants(part, root).some((variant) => variant.properties);
  const order = ([name, part]) => (name in TITLES ? 1 + Object.keys(TITLES).indexOf(name) : isGroup(part) ? 9 : 0);
  const properties = Object.entries(schema.properties).sort((a, b) => order(a) - order(b));
  return objectEditor(properties, "", { root, omitted, defaults: schema.defaults });
}

/** The editor of some of a job's params, under the `titles` that it maps them to. */
export function paramsEditor(job, root, titles) {
  const { properties, required = [] } = resolve(job.properties.params, root);
  const chosen = Object.entries(properties).filter(([name]) => name in titles);
  const editor = objectEditor(chosen, "params.", { root, omitted: [], defaults: job.defaults, titles });
  for (const name of required) editor.element.querySelector(`[name="params.${name}"]`)?.setAttribute("required", "");
  return editor;
}

/** Keep what was typed for one algorithm wherever the next has the same setting. */
export function carryOver(from, to) {
  for (const old of from.querySelectorAll("[name]")) {
    const fresh = to.querySelector(`[name="${old.name}"]`);
    if (!fresh) continue;
    const property = { checkbox: "checked", file: "files" }[old.type] ?? "value";
    fresh[property] = old[property];
    fresh.dispatchEvent(new Event("change"));
  }
}

function objectEditor(properties, prefix, form) {
  const offered = properties.filter(([name]) => !form.omitted.includes(prefix + name));
  const editors = offered.map(([name, schema]) => [name, editor(prefix + name, name, schema, form)]);
  return {
    element: h("div.columns", editors.map(([, { element }]) => element)),
    read() {
      const given = editors.map(([name, { read }]) => [name, read()]).filter(([, value]) => value !== undefined);
      return given.length ? Object.fromEntries(given) : undefined;
    },
  };
}

function editor(path, name, schema, form) {
  const { root, defaults, titles } = form;
  const { description, default: declared } = resolve(schema, root);
  const all = variants(schema, root);
  const kinds = all.filter((variant) => variant.type !== "null");
  const nullable = kinds.length < all.length;
  const groups = kinds.filter((variant) => variant.properties);
  if (groups.length === 1) return groupEditor(path, name, groups[0], nullable, form);

  // An algorithm may have its own default for a setting that all of them share.
  const standard = path.split(".").reduce((part, step) => part?.[step], defaults) ?? declared;
  const { control, read } = controlOf({ path, standard, all, kinds, groups, nullable }, root);
  return { element: field(titles ? settingLabel(titles[name], path) : path, control, description?.replaceAll("`", "")), read };
}

/** A group that may be null is left out until its box is ticked. */
function groupEditor(path, name, schema, optional, form) {
  const { element, read } = objectEditor(Object.entries(schema.properties), `${path}.`, form);
  const tick = h("input", { type: "checkbox", name: path, onchange: () => (element.hidden = !tick.checked) });
  element.hidden = optional;
  return {
    element: h("fieldset.group", h("legend", optional ? h("label.check", tick, path) : (TITLES[name] ?? name)), element),
    read: optional ? () => (tick.checked ? (read() ?? {}) : undefined) : read,
  };
}

/** Put an earlier job's settings into a form's controls. Returns those that no control can show. */
export function restore(element, settings, prefix = "") {
  const left = Object.entries(settings).map(([name, value]) => {
    const control = element.querySelector(`[name="${CSS.escape(prefix + name)}"]`);
    const isGroup = value?.constructor === Object;
    if (control?.type === "checkbox") Object.assign(control, { checked: value !== null }).dispatchEvent(new Event("change"));
    if (isGroup && (!control || control.type === "checkbox")) return [name, restore(element, value, `${prefix}${name}.`)];
    if (!control || isGroup || value === null || control.type === "file") return [name, value];
    control.value = control.matches("select") ? JSON.stringify(value) : [value].flat().map(verbatim).join(", ");
    return [name, undefined];
  }).filter(([, value]) => value !== undefined);
  return left.length ? Object.fromEntries(left) : undefined;
}

/** Join two jobs' settings. Those of `over` win. */
export function merged(under, over) {
  if (under?.constructor !== Object || over?.constructor !== Object) return over === undefined ? under : over;
  return Object.fromEntries(Object.keys({ ...under, ...over }).map((name) => [name, merged(under[name], over[name])]));
}
