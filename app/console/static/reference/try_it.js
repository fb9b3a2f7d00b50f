// A form that sends one operation to this server, filled in with the document's examples.

import { asCurl, exchangeWithKey, get, route } from "../api.js";
import { confirmed } from "../dialog.js";
import { fill, h } from "../dom.js";
import { bytes } from "../format.js";
import { parseJson } from "../json.js";
import { choices, variants } from "../schema.js";
import { command, download, field, loadInto, oneAtATime } from "../widgets.js";

const LONGEST_SHOWN = 100_000;

const isFinal = ({ method, path }) => method === "DELETE" || (method === "POST" && path.endsWith("/cancel"));

export function trial(operation, api) {
  const parameters = (operation.parameters ?? []).filter((parameter) => parameter.in !== "header");
  const inputs = parameters.map((parameter) => {
    const example = Object.values(parameter.examples ?? {})[0]?.value ?? parameter.example ?? parameter.schema.examples?.[0];
    const isList = variants(parameter.schema, api).some((variant) => variant.items);
    const input = h("input", { value: [example ?? []].flat().join(", "), required: parameter.required });
    return { ...parameter, input, values: () => (isList ? input.value.split(/\s*,\s*/) : [input.value]).filter(Boolean) };
  });
  const body = bodyControl(operation.requestBody, api);
  const result = h("div.stack", { "aria-live": "polite" });
  const show = loadInto(result);

  async function run() {
    const valuesOf = (name) => inputs.find((input) => input.name === name).values();
    const path = operation.path.slice(1).replaceAll(/\{(.+?)\}/g, (_, name) => route`${valuesOf(name)[0]}`);
    const query = inputs.filter((input) => input.in === "query").flatMap(({ name, values }) => values().map((value) => [name, value]));
    const call = { ...get(path, query), method: operation.method.toUpperCase(), body: body?.read() };
    if (isFinal(call) && !(await confirmed("This cannot be undone", operation.summary, h("code", `${call.method} /${call.path}`)))) {
      return h("p.muted", "Nothing was sent.");
    }
    const isStream = path.endsWith("/events");
    const onText = isStream && ((text) => fill(result, h("pre.reply", text.slice(-LONGEST_SHOWN))).removeAttribute("aria-busy"));
    const reply = await exchangeWithKey({ ...call, onText }, isStream ? "text" : "blob");
    return [h("p", h("strong", `Status ${reply.status}`)), await shown(reply), !(call.body instanceof Blob) && command(asCurl(call))];
  }

  return h("form.stack", { onsubmit: oneAtATime(() => show(run)) },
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
  function read() {
    try {
      return parseJson(control.value);
    } catch (error) {
      throw new Error(`The body is not valid JSON, so nothing was sent. ${error.message}`);
    }
  }
  return { control, read };
}

/** Return the schema's own example, or else a minimal value of the right shape. */
function exampleOf(schema, api) {
  const [variant] = variants(schema, api);
  const given = schema.examples ?? variant.examples ?? choices(variant);
  if (given) return given[0];
  if (variant.properties) {
    return Object.fromEntries((variant.required ?? []).map((name) => [name, exampleOf(variant.properties[name], api)]));
  }
  return { array: [], string: "", object: {} }[variant.type] ?? variant.minimum ?? 0;
}

/** A short text is shown. Anything else is saved as a file. */
async function shown(reply) {
  const blob = reply.responseType === "text" ? new Blob([reply.response], { type: "text/plain" }) : reply.response;
  if (!blob?.size) return h("p.muted", "The reply has no body.");
  const isJson = blob.type.includes("json");
  const name = reply.getResponseHeader("Content-Disposition")?.match(/filename="(.+?)"/)?.[1];
  if (name || blob.size > LONGEST_SHOWN || !(isJson || blob.type.startsWith("text/"))) {
    return h("div.actions", download(blob, name ?? (isJson ? "reply.json" : "reply")), h("span.muted", bytes(blob.size)));
  }
  const text = await blob.text();
  return h("pre.reply", { tabindex: 0 }, isJson ? JSON.stringify(parseJson(text), null, 2) : text);
}
