// Calling the API. A call is plain data, {method, path, body}, so that it can also be shown as curl.

import { parseJson } from "./json.js";
import { askForKey, dropAdminKey, savedKey } from "./key.js";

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
export async function send(call) {
  const { response } = await receive(call, "text");
  const body = response ? parseJson(response) : null;
  keyOnlyReads ||= Boolean(body?.data?.[0]?.redacted);
  return body;
}

/** Make a call and return its request, or throw the server's error. */
export async function receive(call, responseType) {
  const reply = await exchangeWithKey(call, responseType);
  const { status } = reply;
  if (status >= 200 && status < 300) return reply;
  if (status === 401) throw new ApiError(status, { message: "This needs a key, and none that fits was given." });
  const { error } = await new Response(reply.response).json().catch(() => ({}));
  throw new ApiError(status, error ?? { message: `The server answered ${status}.` });
}

/** Make a call that the user did not ask for. It never asks for a key, and fails as null. */
export function peek(call) {
  return exchange(call, savedKey(), "text").then(({ status, response }) => (status === 200 ? parseJson(response) : null), () => null);
}

/** Make a call. After each 401, ask the user for a key and retry, until the user declines. */
export async function exchangeWithKey(call, responseType) {
  for (;;) {
    const key = savedKey();
    const reply = await exchange(call, key, responseType);
    if (reply.status !== 401) return reply;
    if (key !== savedKey()) continue;
    const needsAdmin = isAdmin(call) || (await new Response(reply.response).text()).includes('"admin_key_required"');
    if (dropAdminKey() && !needsAdmin && savedKey()) continue;
    if (!(await askForKey(needsAdmin, Boolean(key)))) return reply;
  }
}

/**
 * XMLHttpRequest, because fetch cannot report how much of an upload has gone. A call may have a
 * `signal` that stops it, `onUpload` for the bytes sent, and `onText` for its reply so far.
 */
function exchange({ method, path, body, signal, onUpload, onText }, key, responseType) {
  return new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType });
    const stop = () => (request.abort(), reject(new Error("It was stopped.")));
    if (signal?.aborted) return stop();
    signal?.addEventListener("abort", stop);
    request.open(method, path);
    if (key) request.setRequestHeader("Authorization", `Bearer ${key}`);
    if (onUpload) request.upload.onprogress = (event) => onUpload(event.loaded);
    if (onText) request.onprogress = () => onText(request.response);
    request.onload = () => resolve(request);
    request.onerror = async () => reject(await causeOfFailure(body));
    const isJson = body !== undefined && !(body instanceof Blob);
    if (isJson) request.setRequestHeader("Content-Type", "application/json");
    request.send(isJson ? JSON.stringify(body) : body);
  });
}

/** A browser refuses to send a file that has changed since it was chosen, and does not say so. */
async function causeOfFailure(body) {
  const isReadable = !(body instanceof Blob) || (await body.slice(0, 1).arrayBuffer().then(() => true, () => false));
  return isReadable ? new ApiError(0, { message: "The server cannot be reached. Check that it is running, then try again." })
    : new Error(`${body.name ?? "The file"} has changed since it was chosen. Choose it again.`);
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
