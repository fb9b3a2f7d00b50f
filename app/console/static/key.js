// The key: asked for when the server wants one, and sent only in a header.

import { h } from "./dom.js";
import { field } from "./widgets.js";

const ITEM = "wordkiln.key";
let question = null;

export function savedKey() {
  return sessionStorage.getItem(ITEM) ?? localStorage.getItem(ITEM);
}

export function forgetKey() {
  sessionStorage.removeItem(ITEM);
  localStorage.removeItem(ITEM);
  dispatchEvent(new Event("keychange"));
}

/** Resolves to whether a key was given. Requests that are refused together share one question. */
export function askForKey(admin) {
  question ??= ask(admin).finally(() => (question = null));
  return question;
}

function ask(admin) {
  const input = h("input", { type: "password", required: true, pattern: "\\s*[ -~]+\\s*", autocomplete: "off" });
  const keep = h("input", { type: "checkbox" });
  const dialog = h("dialog", { "aria-labelledby": "key-title" },
    h("form.stack", { method: "dialog" },
      h("h2", { id: "key-title" }, admin ? "Enter the admin key" : "This server needs a key"),
      savedKey() && h("p.problem", { role: "alert" }, "The server did not accept the last key for this."),
      h("p.muted",
        admin ? "Training and promoting need it. It is " : "Give the read key, or the admin key, which is ",
        "the server’s ", h("code", "WORDKILN_ADMIN_KEY"), " or, if that is not set, the content of ",
        h("code", "wordkiln-data/admin.key"), "."),
      field(admin ? "Admin key" : "Key", input),
      h("label.check", keep, "Remember it after this tab closes"),
      h("div.actions",
        h("button.primary", { value: "use" }, "Continue"),
        h("button", { type: "button", onclick: () => dialog.close() }, "Not now"))));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      const given = dialog.returnValue === "use";
      if (given) {
        forgetKey();
        (keep.checked ? localStorage : sessionStorage).setItem(ITEM, input.value.trim());
        dispatchEvent(new Event("keychange"));
      }
      resolve(given);
    });
  });
}
