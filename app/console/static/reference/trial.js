// A form that sends one operation to this server, filled in with the document's examples.

import { asCurl, exchangeWithKey, get, route } from "../api.js";
import { h } from "../dom.js";
import { bytes } from "../format.js";
import { choices, variants } from "../schema.js";
import { command, field, loadInto } from "../widgets.js";

const LONGEST_SHOWN = 100_000;

export function trial(operation, api) {
  const parameters = (operation.parameters ?? []).filter((parameter) => parameter.in !== "header");
  const inputs = parameters.map((parameter) => {
    const example = Object.values(parameter.examples ?? {})[0]?.value ?? parameter.example ?? parameter.schema.examples?.[0];
    const isList = variants(parameter.schema, api).some((variant) => variant.items);
    const input = h("input", { value: [example ?? []].flat().join(", "), required: parameter.required });
    return { ...parameter, input, values: () => (isList ? input.value.split(/\s*,\s*/) : [input.value]).filter(Boolean) };
  });
  const body = bodyControl(operation.requestBody, api);
  const result = h("div.stack");
  const show = loadInto(result);

  async function run() {
    const valuesOf = (name) => inputs.find((input) => input.name === name).values();
    const path = operation.path.slice(1).replaceAll(/\{(.+?)\}/g, (_, name) => route`${valuesOf(name)[0]}`);
    const query = inputs.filter((input) => input.in === "query").flatMap(({ name, values }) => values().map((value) => [name, value]));
    const call = { ...get(path, query), method: operation.method.toUpperCase(), body: body?.read() };
    const { status, response } = await exchangeWithKey(call, null, "blob");
    return [h("p", h("strong", `Status ${status}`)), await shown(response), !(call.body instanceof Blob) && command(asCurl(call))];
  }

  function onsubmit(event) {
    event.preventDefault();
    show(run);
  }

  return h("form.stack", { onsubmit },
    h("div.columns", inputs.map(({ name, input }) => field(name, input))),
    body && field("Body", body.control),
    h("div.actions", h("button.primary", "Send")),
    result);
}

function bodyControl(requestBody, api) {
  if (!requestBody) return null;
  const json = requestBody.content["application/json"];
  if (!json) {
    const control = h("input", { type: "file", required: true });
    return { control, read: () => control.files[0] };
  }
  const example = Object.values(json.examples ?? {})[0]?.value ?? json.example ?? exampleOf(json.schema, api);
  const text = JSON.stringify(example, null, 2);
  const control = h("textarea", { rows: Math.min(14, text.split("\n").length), spellcheck: "false" }, text);
  return { control, read: () => JSON.parse(control.value) };
}

/** The schema's own example, or the least value of the right shape. */
function exampleOf(schema, api) {
  const [variant] = variants(schema, api);
  const given = schema.examples ?? variant.examples ?? choices(variant);
  if (given) return given[0];
  if (variant.properties) {
    return Object.fromEntries((variant.required ?? []).map((name) => [name, exampleOf(variant.properties[name], api)]));
  }
  return { array: [], string: "", object: {} }[variant.type] ?? variant.minimum ?? 0;
}

async function shown(blob) {
  if (blob.size > LONGEST_SHOWN || !/json|text/.test(blob.type)) return h("p.muted", `${bytes(blob.size)} ${blob.type}`);
  const text = await blob.text();
  return h("pre.reply", { tabindex: 0 }, blob.type.includes("json") ? JSON.stringify(JSON.parse(text), null, 2) : text);
}
