// Modal dialogs.

import { h, uniqueId } from "./dom.js";

/**
 * Show a modal dialog, and resolve to whether `yes` was chosen. A dialog with no input focuses
 * `no`.
 */
export function askInDialog(title, [yes, no], ...content) {
  const heading = h("h2", { id: uniqueId() }, title);
  const refusal = h("button", { type: "button", onclick: () => dialog.close() }, no);
  const dialog = h("dialog", { "aria-labelledby": heading.id },
    h("form.stack", { method: "dialog" }, heading, content, h("div.actions", h("button.primary", { value: "yes" }, yes), refusal)));
  refusal.autofocus = !dialog.querySelector("input");
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

export function confirmed(title, verb, ...reasons) {
  return askInDialog(title, [verb, "Not now"], reasons.map((reason) => h("p.word", reason)));
}
