// Sending the files that a request names.

import { put, route, send } from "../api.js";
import { fill, h } from "../dom.js";
import { bytes } from "../format.js";

/**
 * Upload each File in a request, and replace it by its name: the one in `names`, or else its own.
 * `signal` stops that, as does a button in `status`.
 */
export async function withUploads(request, status, signal, names = new Map()) {
  const uploads = new Map();
  function named(value) {
    if (Array.isArray(value)) return value.map(named);
    if (value?.constructor === Object) return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, named(part)]));
    if (!(value instanceof File)) return value;
    const name = names.get(value) ?? value.name;
    uploads.set(name, value);
    return name;
  }
  const sent = named(request);
  await upload(uploads, status, signal);
  return sent;
}

async function upload(uploads, status, signal) {
  const total = [...uploads.values()].reduce((sum, file) => sum + file.size, 0);
  const bar = h("progress", { max: total || 1, value: 0, "aria-label": "Upload" });
  const label = h("small");
  const cancel = new AbortController();
  const until = AbortSignal.any([cancel.signal, signal].filter(Boolean));
  fill(status, h("div", label, bar), h("div.actions", h("button.small", { type: "button", onclick: () => cancel.abort() }, "Cancel the upload")));
  let before = 0;
  for (const [name, file] of uploads) {
    function onUpload(sent) {
      bar.value = before + sent;
      fill(label, `Uploading: ${bytes(before + sent)} of ${bytes(total)}`);
    }
    await send({ ...put(route`v1/admin/files/${name}`, file), signal: until, onUpload });
    before += file.size;
  }
}
