// Noticing what other people and jobs do while a page is open.

import { get, peek } from "./api.js";

const EVERY_MS = 2000;

/** Until `signal` aborts, call `onChange` with `pick(reply)` whenever it differs from the last. */
export async function follow(call, pick, onChange, signal) {
  let last;
  while (!signal.aborted) {
    const reply = document.hidden ? null : await peek(call);
    const now = reply && pick(reply);
    if (reply && !signal.aborted && JSON.stringify(now) !== (last ??= JSON.stringify(now))) {
      last = JSON.stringify(now);
      onChange(now);
    }
    await new Promise((wake) => setTimeout(wake, EVERY_MS));
  }
}

/** Follow a model's {aliases, versions}. */
export function followModel(name, onChange, signal) {
  const pick = ({ data }) => data.filter(({ id }) => id === name).map(({ aliases, versions }) => ({ aliases, versions }))[0] ?? null;
  follow(get("v1/models"), pick, onChange, signal);
}
