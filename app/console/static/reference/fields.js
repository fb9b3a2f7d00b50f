// Schemas as tables: a row for each field, with nested objects behind a fold.

import { h } from "../dom.js";
import { choices, resolve, variants } from "../schema.js";
import { table } from "../widgets.js";

const HEADERS = ["Name", "Type", "Meaning"];

/** Text in which `backticks` mark code, and **stars** emphasis. */
export function prose(text = "") {
  const stressed = (plain) => plain.split("**").map((part, at) => (at % 2 ? h("strong", part) : part));
  return text.split("`").map((part, at) => (at % 2 ? h("code", part) : stressed(part)));
}

export function parametersTable(parameters, api) {
  const rows = parameters.map(({ name, schema, required, description }) => row(name, { description, ...schema }, required, api));
  return rows.length > 0 && table("Parameters", HEADERS, rows);
}

export function fieldsTable(schema, api) {
  const objects = schema ? objectsIn(schema, api) : [];
  if (objects.length > 1) return objects.map((object) => folded(object, api));
  return objects.length > 0 && objectTable(objects[0], api);
}

function objectTable({ title, properties, required = [] }, api) {
  const rows = Object.entries(properties).map(([name, schema]) => row(name, schema, required.includes(name), api));
  return table(title, HEADERS, rows);
}

function row(name, schema, required, api) {
  const { description, default: standard } = resolve(schema, api);
  const hasPlainDefault = standard !== undefined && standard?.constructor !== Object;
  return [
    [h("code.whole", name), required && h("small", " required")],
    h("code", typeOf(schema, api)),
    [
      prose(description),
      hasPlainDefault && h("small", " Default: ", h("code", JSON.stringify(standard))),
      objectsIn(schema, api).map((object) => folded(object, api)),
    ],
  ];
}

function folded(object, api) {
  const element = h("details", h("summary", object.title));
  element.addEventListener("toggle", () => element.append(objectTable(object, api)), { once: true });
  return element;
}

function objectsIn(schema, api) {
  return variants(schema, api).flatMap((variant) => {
    if (variant.items) return objectsIn(variant.items, api);
    return variant.properties ? [variant] : [];
  });
}

function typeOf(schema, api) {
  const names = variants(schema, api).map((variant) => {
    if (variant.type !== "boolean" && choices(variant)) return choices(variant).map((value) => JSON.stringify(value)).join(" | ");
    if (variant.prefixItems) return `[${variant.prefixItems.map((item) => typeOf(item, api)).join(", ")}]`;
    if (variant.items) return `list of ${typeOf(variant.items, api)}`;
    return variant.properties ? variant.title : (variant.type ?? "any");
  });
  return [...new Set(names)].join(" | ");
}
