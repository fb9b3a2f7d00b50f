// The API reference at /docs, drawn from the server's own OpenAPI document.

import { get, send } from "../api.js";
import { h } from "../dom.js";
import { updateMasthead } from "../masthead.js";
import { loadInto } from "../widgets.js";
import { fieldsTable, parametersTable, prose } from "./fields.js";
import { trial } from "./try_it.js";

updateMasthead({ Explore: "./#/explore", Train: "./#/train", Versions: "./#/versions", API: "docs" }, "API");
await loadInto(document.getElementById("page"))(async () => reference(await send(get("openapi.json"))));

const linked = document.getElementById(location.hash.slice(1));
linked?.setAttribute("open", "");
linked?.scrollIntoView();

function reference(api) {
  const operations = Object.entries(api.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })));
  const groups = [...Map.groupBy(operations, (operation) => operation.tags?.[0] ?? "Other")];
  const anchor = (name) => name.replaceAll(/\W+/g, "-");
  return h("div.with-sidebar",
    h("aside", h("nav.menu", { "aria-label": "Groups" },
      groups.map(([name]) => h("a", { href: `#${anchor(name)}` }, name)),
      h("a", { href: "openapi.json" }, "openapi.json"))),
    h("div.stack",
      h("div.heading", h("h1", `API ${api.info.version}`), h("p.muted", prose(api.info.description ?? api.info.summary))),
      groups.map(([name, members]) =>
        h("section.card", { id: anchor(name) }, h("h2", name), members.map((operation) => fold(operation, api))))));
}

/** The details are built when first opened: together they are thousands of rows. */
function fold(operation, api) {
  const element = h("details.operation", { id: operation.operationId },
    h("summary",
      h(`span.tag.${operation.method}`, operation.method.toUpperCase()),
      h("code", operation.path),
      h("span.muted", operation.summary)));
  element.addEventListener("toggle", () => element.append(details(operation, api)), { once: true });
  return element;
}

function details(operation, api) {
  const part = (title, content) => content && h("div.heading", h("h3", title), content);
  const schemaOf = (message) => message?.content?.["application/json"]?.schema;
  const [status, reply] = Object.entries(operation.responses)[0];
  const faults = Object.entries(operation.responses).slice(1);
  return h("div.stack",
    h("p", prose(operation.description)),
    part("Parameters", parametersTable(operation.parameters ?? [], api)),
    part("Body", fieldsTable(schemaOf(operation.requestBody), api)),
    part(`Reply (${status})`, fieldsTable(schemaOf(reply), api) || h("p.muted", Object.keys(reply.content ?? {}).join(", ") || "No body.")),
    faults.length > 0 && h("small", faults.map(([code, { description }]) => h("div", h("strong", code), " ", prose(description)))),
    part("Try it", trial(operation, api)));
}
