// Sending one file to the server, which reads it as a job would.

import { get } from "../api.js";

/** A file is a browser's File, or {name, stored: true} for an upload that the server has. */
export function fileCall(action, file, read, options = {}, body = file) {
  const query = { name: file.name, read: JSON.stringify(read), stored: Boolean(file.stored), ...options };
  return { ...get(`v1/admin/tables/${action}`, query), method: "POST", body: file.stored ? undefined : body };
}
