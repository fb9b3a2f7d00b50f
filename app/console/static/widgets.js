// The parts that every page is made of.

import { fill, h, uniqueId } from "./dom.js";
import { count, plural } from "./format.js";

/** `control` is an input, or a wrapper around one. */
export function field(label, control, help) {
  const input = control.matches("input, select, textarea") ? control : control.querySelector("input, select");
  input.id = uniqueId();
  if (help) input.setAttribute("aria-describedby", `${input.id}-help`);
  return h("div.field",
    h("label", { for: input.id }, label),
    control,
    help && h("small", { id: `${input.id}-help` }, help));
}

/** Messages name a setting by its path, so its label has that too. */
export function settingLabel(title, path) {
  return [title, " ", h("code.muted", path)];
}

/** Options are values, or [value, label] pairs. */
export function select(attributes, options, chosen) {
  return h("select", attributes, options.map((option) => {
    const [value, label] = Array.isArray(option) ? option : [option, option];
    return h("option", { value, selected: String(value) === String(chosen) }, label);
  }));
}

/** A text box that offers some values, or [value, label] pairs, and takes any other. */
export function suggesting(attributes, values) {
  const list = h("datalist", { id: uniqueId() }, values.map((option) => h("option", { value: [option].flat()[0] }, [option].flat()[1])));
  return h("div", h("input", { list: values.length > 0 && list.id, autocomplete: "off", spellcheck: "false", ...attributes }), list);
}

export function table(label, headers, rows) {
  return h("div.scroll", { tabindex: 0, role: "region", "aria-label": label },
    h("table",
      h("thead", h("tr", headers.map((header) => h("th", { scope: "col" }, header)))),
      h("tbody", rows.map(([first, ...rest]) =>
        h("tr", h("th", { scope: "row" }, first), rest.map((cell) => h("td", cell)))))));
}

/** A ranked list. Each row is {label, share, text}; a share of 1 fills the bar. */
export function bars(label, rows) {
  return h("ol.bars", { "aria-label": label }, rows.map((row) =>
    h("li",
      h("span.word", row.label),
      h("span.bar", { "--share": Math.max(0, Math.min(1, row.share)) }),
      h("span.number", row.text))));
}

/** Render Previous and Next links for a list, of which `shown` entries are on the page. */
export function pager({ offset, shown, size, total }, noun, linkTo) {
  const pageLink = (label, to) => h("a.button", { href: linkTo(to) }, label);
  return h("div.actions",
    offset > 0 && pageLink("Previous", Math.max(0, Math.min(offset, total) - size)),
    offset + size < total && pageLink("Next", offset + size),
    h("span.muted", shown ? `${count(offset + 1)} to ${count(offset + shown)} of ` : "Past the last of ", plural(total, noun)));
}

/** Show the first `most` of some elements, and a button that says how many there are and shows all. */
export function folded(selector, items, most) {
  const more = h("button.quiet", { type: "button", onclick: () => fill(list, items).focus({ preventScroll: true }) }, `Show all ${count(items.length)}`);
  const list = h(selector, { tabindex: -1 }, items.length > most + 1 ? [items.slice(0, most), more] : items);
  return list;
}

/** Make an event handler that does nothing while its last run is under way. */
export function oneAtATime(act) {
  let isBusy = false;
  return async (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    await Promise.resolve(act(event)).finally(() => (isBusy = false));
  };
}

// By the second click of a double click, the page may have put another button under the pointer.
addEventListener("click", (event) => {
  if (event.detail < 2 || !event.target.closest("button:not(.repeats), a")) return;
  event.preventDefault();
  event.stopPropagation();
}, true);

export function section(title, about, ...content) {
  return h("section.stack", { "aria-label": title }, h("div.heading", h("h2", title), about && h("p.muted", about)), content);
}

/** Saves the blob at once, and returns a link that saves it again. */
export function download(blob, name) {
  const anchor = h("a.button.primary.file", { href: URL.createObjectURL(blob), download: name }, `Download ${name}`);
  anchor.click();
  return anchor;
}

export function facts(entries) {
  return h("dl.facts", Object.entries(entries).map(([name, value]) => h("div", h("dt", name), h("dd", value))));
}

export function empty(title, ...advice) {
  return h("div.empty", h("h2", title), h("div.muted", advice));
}

export function problem(error, retry) {
  // The hint about `missing` is for programs: no form here has that field.
  const message = error.message.replace(/ (In a batch, )?"missing": "null" passes over [^.]*\.$/, "");
  return h("div.problem", { role: "alert" },
    h("span", message),
    retry && h("button", { type: "button", onclick: retry }, error.status === 401 ? "Enter the key" : "Try again"));
}

/** Return show(load), which fills the element with the result or the error of the latest load. */
export function loadInto(element) {
  let latest = 0;
  return async function show(load) {
    const loadId = ++latest;
    element.setAttribute("aria-busy", "true");
    const canRetry = ({ status }) => status === 0 || status === 401 || status >= 429;
    const content = await load().catch((error) => problem(error, canRetry(error) && (() => show(load))));
    if (loadId !== latest) return;
    element.removeAttribute("aria-busy");
    fill(element, content);
  };
}

export function command(text) {
  return h("section.command", { "aria-label": "The same with curl" },
    h("header",
      h("span.eyebrow", "With curl"),
      copyButton("Copy command", () => text),
      copyButton("Copy link", () => location.href)),
    h("pre", { tabindex: 0 }, text));
}

function copyButton(label, text) {
  const button = h("button.quiet", { type: "button", onclick: copy }, label);
  async function copy() {
    // Browsers offer the clipboard only on HTTPS and on localhost.
    if (!navigator.clipboard) return prompt("Copy this:", text());
    await navigator.clipboard.writeText(text());
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = label), 1500);
  }
  return button;
}
