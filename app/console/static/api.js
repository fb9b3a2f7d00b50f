// Calling the API. A call is plain data, {method, path, body}, so that it can also be shown as curl.

import { parseJson } from "./json.js";
import { askForKey, savedKey } from "./key.js";

// Whether the saved key, if there is one, is the read key. A redacted reply shows that it is.
let keyOnlyReads = false;
addEventListener("keychange", () => (keyOnlyReads = false));

export class ApiError extends Error {
  constructor(status, { message, code, param }) {
    super(message);
    Object.assign(this, { status, code, param });
  }
}

export function get(path, query = {}) {
  const search = String(new URLSearchParams(query)).replaceAll("%40", "@");
  return { method: "GET", path: path + (search && `?${search}`) };
}

export const post = (path, body) => ({ method: "POST", path, body });
export const put = (path, body) => ({ method: "PUT", path, body });

/** A tag for paths: route`v1/models/${ref}` keeps each value within one segment. */
export function route(parts, ...names) {
  return String.raw({ raw: parts }, ...names.map(segment));
}

function segment(name = "") {
  // Browsers resolve empty and dot segments even when they are escaped, which would reach another
  // route.
  if (/^\.{0,2}$/.test(name)) throw new Error(`“${name}” is not a name, so nothing was sent. Give one such as “wiki”.`);
  return encodeURIComponent(name).replaceAll("%40", "@");
}

/** Make a call and return its JSON reply, or throw the server's error. */
export async function send(call, onUpload) {
  const reply = await exchangeWithKey(call, onUpload, "text");
  const { status, response } = reply;
  const body = response && reply.getResponseHeader("Content-Type")?.includes("json") ? parseJson(response) : null;
  keyOnlyReads ||= Boolean(body?.data?.[0]?.redacted);
  if (status >= 200 && status < 300) return body;
  throw new ApiError(status, body?.error ?? { message: `The server answered ${status}.` });
}

/** Make a call. After each 401, ask the user for a key and retry, until the user declines. */
export async function exchangeWithKey(call, onUpload, responseType) {
  for (;;) {
    const key = savedKey();
    const reply = await exchange(call, key, onUpload, responseType);
    if (reply.status !== 401) return reply;
    const needsAdmin = isAdmin(call) || (await new Response(reply.response).text()).includes('"admin_key_required"');
    if (key === savedKey() && !(await askForKey(needsAdmin))) return reply;
  }
}

/** XMLHttpRequest, because fetch cannot report how much of an upload has gone. */
function exchange({ method, path, body }, key, onUpload, responseType) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType });
    request.open(method, path);
    if (key) request.setRequestHeader("Authorization", `Bearer ${key}`);
    if (onUpload) request.upload.onprogress = (event) => onUpload(event.loaded);
    request.onload = () => resolve(request);
    request.onerror = () =>
      reject(new ApiError(0, { message: "The server cannot be reached. Check that it is running, then try again." }));
    const isJson = body !== undefined && !(body instanceof Blob);
    if (isJson) request.setRequestHeader("Content-Type", "application/json");
    request.send(isJson ? JSON.stringify(body) : body);
  });
}

/** The call as a shell command. It names the key's variable, never the key. */
export function asCurl(call) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const method = call.method === "GET" ? "" : `-X ${call.method} `;
  const lines = [`curl ${method}${quoted(new URL(call.path, document.baseURI).href)}`];
  if (isAdmin(call) || savedKey()) {
    lines.push(`-H "Authorization: Bearer $WORDKILN_${isAdmin(call) || !keyOnlyReads ? "ADMIN" : "READ"}_KEY"`);
  }
  if (call.body !== undefined) {
    // One line, with spaces where it may wrap. A line break inside a string is already escaped.
    const json = JSON.stringify(call.body, null, 1).replaceAll(/(,?)\n */g, (_, comma) => comma && ", ");
    lines.push("-H 'Content-Type: application/json'", `-d ${quoted(json)}`);
  }
  return lines.join(" \\\n  ");
}

function isAdmin(call) {
  return call.path.startsWith("v1/admin/");
}
