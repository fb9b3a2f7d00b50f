// A text box that suggests the model's words: an ARIA combobox with a list.

import { get, route, send } from "../api.js";
import { fill, h, uniqueId } from "../dom.js";
import { count } from "../format.js";

const SUGGESTIONS = 8;
const LAST_WORD = /[^\s,，、"]*$/;

export function wordBox(model, attributes) {
  const list = h("ul.suggestions", { id: uniqueId(), role: "listbox", "aria-label": "Suggestions", hidden: true });
  const input = h("input", {
    role: "combobox", "aria-autocomplete": "list", "aria-expanded": "false", "aria-controls": list.id,
    autocomplete: "off", autocapitalize: "off", spellcheck: "false",
    oninput: suggest, onkeydown: steer, onblur: close, ...attributes,
  });
  let words = [];
  let active = -1;
  let latest = 0;

  async function suggest() {
    const [prefix] = input.value.match(LAST_WORD);
    if (!/[^-+−]/.test(prefix)) return close();
    const turn = ++latest;
    let entries = await startingWith(model, prefix);
    if (!entries.length && prefix !== prefix.toLowerCase()) entries = await startingWith(model, prefix.toLowerCase());
    if (turn === latest) offer(entries);
  }

  function offer(entries) {
    words = entries.map((entry) => entry.word);
    fill(list, entries.map((entry, index) =>
      h("li", { id: `${list.id}-${index}`, role: "option", onmousedown: (event) => click(event, index) },
        h("span.word", entry.word),
        entry.count > 0 && h("span.number", count(entry.count)))));
    list.hidden = !words.length;
    input.setAttribute("aria-expanded", String(!list.hidden));
    highlight(-1);
  }

  function close() {
    latest++;
    offer([]);
  }

  function highlight(index) {
    active = index;
    [...list.children].forEach((option, at) => option.setAttribute("aria-selected", String(at === index)));
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
  }

  function accept(index) {
    if (index >= 0) input.value = input.value.replace(LAST_WORD, () => words[index]);
    close();
  }

  function click(event, index) {
    event.preventDefault();
    accept(index);
    input.form.requestSubmit();
  }

  function steer(event) {
    // While Chinese is being composed, these keys belong to the input method.
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && words.length) {
      event.preventDefault();
      highlight(active < 0 && step < 0 ? words.length - 1 : (active + step + words.length) % words.length);
    } else if (event.key === "Enter") accept(active);
    else if (event.key === "Escape") close();
  }

  return h("div.completion", input, list);
}

async function startingWith(model, prefix) {
  const call = get(route`v1/models/${model.ref}/vocabulary`, { prefix, limit: SUGGESTIONS });
  // Suggestions are a convenience: a fault is reported when the question itself is asked.
  return send(call).then(({ data }) => data, () => []);
}
