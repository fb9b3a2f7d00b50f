// The key: asked for when the server wants one, and sent only in a header.

import { askInDialog } from "./dialog.js";
import { h } from "./dom.js";
import { field } from "./widgets.js";

// The admin key is kept apart, so that a mistyped one costs no key that works.
const [ADMIN, ANY] = ["wordkiln.admin-key", "wordkiln.key"];
let question = null;

const stored = (item) => sessionStorage.getItem(item) ?? localStorage.getItem(item);

export const savedKey = () => stored(ADMIN) ?? stored(ANY);
export const forgetKey = () => [ADMIN, ANY].forEach(forget);
/** Forget the admin key, and return whether there was one. */
export const dropAdminKey = () => stored(ADMIN) !== null && (forget(ADMIN), true);

function forget(item) {
  sessionStorage.removeItem(item);
  localStorage.removeItem(item);
  dispatchEvent(new Event("keychange"));
}

/** Ask for a key, and resolve to whether one was given. Concurrent 401s share one dialog. */
export function askForKey(admin, wasRefused = false) {
  question ??= ask(admin, wasRefused).finally(() => (question = null));
  return question;
}

/** A notice for what a redacted reply leaves out. Once it has a key, the page is drawn again. */
export function adminOnly(what) {
  const onclick = async () => (await askForKey(true)) && dispatchEvent(new Event("hashchange"));
  return h("div.actions", h("span.muted", `${what} are shown only with the admin key.`),
    h("button.small", { onclick }, "Enter the admin key"));
}

async function ask(admin, wasRefused) {
  const input = h("input", { type: "password", required: true, pattern: "\\s*[ -~]+\\s*", autocomplete: "off" });
  const keep = h("input", { type: "checkbox" });
  const given = await askInDialog(admin ? "Enter the admin key" : "This server needs a key", ["Continue", "Not now"],
    wasRefused && h("p.problem", { role: "alert" }, "The server did not accept the last key for this."),
    h("p.muted",
      admin ? "Training, promoting and private text need it. It is " : "Give the read key, or the admin key, which is ",
      "the server’s ", h("code", "WORDKILN_ADMIN_KEY"), " or, if that is not set, the content of ",
      h("code", "wordkiln-data/admin.key"), "."),
    field(admin ? "Admin key" : "Key", input),
    h("label.check", keep, "Remember it after this tab closes"));
  if (given) {
    forget(admin ? ADMIN : ANY);
    (keep.checked ? localStorage : sessionStorage).setItem(admin ? ADMIN : ANY, input.value.trim());
    dispatchEvent(new Event("keychange"));
  }
  return given;
}
