// Finding the form's setting that an error message is about.

import { h } from "../dom.js";

const PATH = /\b[a-z_]+(?:\.[a-z_0-9]+)+/g;
// A bare word is taken for a setting if it is spelled like one, or is to be changed.
const BARE_NAME = /\b[a-z]+(?:_[a-z]+)+\b|(?<=\b(?:[Ss]et|[Ll]ower|[Rr]aise) )[a-z]+\b/g;

/** Return {path, point} for the first setting of the form that an error names, or undefined. */
export function settingNamedIn(form, { param, message }) {
  const bare = (message.match(BARE_NAME) ?? []).flatMap((name) => ["params.", "text.", "read.", ""].map((part) => part + name));
  const paths = [param?.replace(/\[.*/, ""), ...(message.match(PATH) ?? []), ...bare];
  const controlAt = (path) => [...form.elements].find((control) => control.name === path && !control.matches(":disabled"));
  const path = paths.find((each) => each && controlAt(each));
  function point() {
    clearFaults(form);
    const control = controlAt(path);
    if (!control) return;
    reveal(control).setAttribute("aria-invalid", "true");
    // Repeat the message here, since the original may be off screen.
    control.closest(".field, fieldset").append(h("small.fault", message));
    control.focus();
    control.scrollIntoView({ block: "center" });
  }
  return path && { path, point };
}

export function clearFaults(form) {
  form.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
  form.querySelector(".fault")?.remove();
}

export function reveal(control) {
  control.closest("details")?.setAttribute("open", "");
  control.closest(".panel")?.removeAttribute("hidden");
  return control;
}
