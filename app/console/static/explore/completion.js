// A text box that suggests the model's words: an ARIA combobox with a list.

import { get, route, send } from "../api.js";
import { fill, h, uniqueId } from "../dom.js";
import { count, splitWords } from "../format.js";
import { AFTER_SIGN, asTerm } from "./lookup.js";

const SUGGESTIONS = 8;
const LONGEST_CHINESE = 4;
const RUN_BEFORE = /[^\s,，、"]*$/;
const REST_OF_WORD = /^(?:(?!\p{sc=Han})[\p{L}\p{N}\p{M}_])*/u;
const BEFORE_CHINESE = new RegExp(`(?=\\p{sc=Han}{1,${LONGEST_CHINESE}}$)`, "gu");

// The kinds of content that a box holds. `starts` finds where else a word may begin in text with no
// spaces, and `place` returns the text before and after the caret once a word is chosen.

export const TEXT = { starts: BEFORE_CHINESE, place: (before, word, after) => [before + word, after] };

export const LIST = {
  starts: BEFORE_CHINESE,
  place(before, word, after) {
    const [earlier, later] = [splitWords(before), splitWords(after)];
    // Without a comma, a space would split the word.
    const needsComma = later.length > 0 || (!earlier.length && /\s/.test(word));
    return [[...earlier, word].join(", "), (needsComma ? ", " : "") + later.join(", ")];
  },
};

export const SUM = {
  starts: AFTER_SIGN,
  place(before, word, after) {
    const isOpen = before.endsWith('"') && before.split('"').length % 2 === 0;
    const [head, tail] = isOpen ? [before.slice(0, -1), after.replace(/^"/, "")] : [before, after];
    return [head + (head || tail ? asTerm(word) : word), tail];
  },
};

/** A box where a single word is a whole query, so choosing a suggestion submits the form. */
export const WORD_OR_SUM = { ...SUM, asksAlone: true };

export function wordBox(model, holds, attributes) {
  const list = h("ul.suggestions", { id: uniqueId(), role: "listbox", "aria-label": "Suggestions", hidden: true });
  const input = h("input", {
    role: "combobox", "aria-autocomplete": "list", "aria-expanded": "false", "aria-controls": list.id,
    autocomplete: "off", autocapitalize: "off", spellcheck: "false",
    oninput: suggest, onclick: close, onkeydown: onKeyDown, onblur: close, ...attributes,
  });
  let words = [];
  let active = -1;
  let latest = 0;
  let around = ["", ""];

  async function suggest() {
    const requestId = ++latest;
    const [before, after] = [input.value.slice(0, input.selectionStart), input.value.slice(input.selectionStart)];
    const { prefix, entries } = await completions(model, before.match(RUN_BEFORE)[0], holds.starts);
    if (requestId !== latest) return;
    around = [before.slice(0, before.length - prefix.length), after.replace(REST_OF_WORD, "")];
    offer(entries);
  }

  function offer(entries) {
    words = entries.map((entry) => entry.word);
    fill(list, entries.map((entry, index) =>
      h("li", { id: `${list.id}-${index}`, role: "option", onmousedown: (event) => accept(event, index) },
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

  function accept(event, index) {
    event.preventDefault();
    const word = words[index];
    const [head, tail] = holds.place(around[0], word, around[1]);
    input.value = head + tail;
    input.setSelectionRange(head.length, head.length);
    close();
    if (holds.asksAlone && input.value === word) input.form.requestSubmit();
  }

  function onKeyDown(event) {
    // While Chinese is being composed, these keys belong to the input method.
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && words.length) {
      event.preventDefault();
      highlight(active < 0 && step < 0 ? words.length - 1 : (active + step + words.length) % words.length);
    } else if (event.key === "Enter" && active >= 0) accept(event, active);
    else if (["Enter", "Escape", "ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key)) close();
  }

  return h("div.completion", input, list);
}

/**
 * Find the longest suffix of `run` that is a prefix of some words, and return it with those words.
 */
async function completions(model, run, starts) {
  const prefixes = new Set([run, ...[...run.matchAll(starts)].map(({ index }) => run.slice(index))]);
  for (const prefix of [...prefixes].filter((each) => /[\p{L}\p{N}]/u.test(each))) {
    for (const spelling of new Set([prefix, prefix.toLowerCase()])) {
      const entries = await startingWith(model, spelling);
      if (entries.length) return { prefix, entries };
    }
  }
  return { prefix: "", entries: [] };
}

async function startingWith(model, prefix) {
  const call = get(route`v1/models/${model.ref}/vocabulary`, { prefix, limit: SUGGESTIONS });
  // Errors in suggestions are ignored. The query itself reports them when it is submitted.
  return send(call).then(({ data }) => data, () => []);
}
