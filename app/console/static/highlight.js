// Highlighting matched words in users' text.

import { fill, h } from "./dom.js";

const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]`;
const SPACED = String.raw`(?!${UNSPACED})[\p{L}\p{N}\p{M}]`;
const IS_SPACED = new RegExp(SPACED, "u");
const LEAD = 30;

export function marked(text, words) {
  return text.normalize().split(patternOf(words)).map((part, at) => (at % 2 ? h("mark", part) : part));
}

/**
 * Render the window of a long text that has the most matched words, and a way to the rest: a link
 * to `href`, or else a button.
 */
export function excerpt(text, words = [], length = 280, href = undefined) {
  const paragraph = h("p.passage", { dir: "auto" });
  const line = text.normalize().replaceAll(/\s+/g, " ");
  if (line.length <= length + LEAD) return fill(paragraph, marked(line, words));
  const start = bestStart(line, words, length);
  const end = start + length + line.slice(start + length, start + length + LEAD / 2).indexOf(" ") + 1;
  function expand() {
    fill(paragraph, marked(text, words)).tabIndex = -1;
    paragraph.focus();
  }
  return fill(paragraph,
    start > 0 && "… ", marked(line.slice(start, end).toWellFormed(), words), end < line.length && "…", " ",
    href ? h("a.whole", { href }, "Show all") : h("button.quiet", { type: "button", onclick: expand }, "Show all"));
}

function bestStart(text, words, length) {
  const found = words.length ? [...text.matchAll(patternOf(words))].slice(0, 200) : [];
  const wordsFrom = (start) =>
    new Set(found.filter(({ index }) => index >= start && index < start + length - LEAD).map(([word]) => word.toLowerCase())).size;
  const shortlyBefore = ({ index }) => {
    const earliest = Math.max(0, index - LEAD);
    return earliest + text.slice(earliest, index).indexOf(" ") + 1;
  };
  return found.map(shortlyBefore).reduce((best, start) => (wordsFrom(start) > wordsFrom(best) ? start : best), 0);
}

/** Compile a pattern that matches whole words, or any substring in scripts that have no spaces. */
function patternOf(words) {
  const choices = words.filter(Boolean).toSorted((a, b) => b.length - a.length).map((word) => {
    const escaped = word.replaceAll(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replaceAll("'", "['’]");
    const letters = [...word];
    const [before, after] = [IS_SPACED.test(letters[0]), IS_SPACED.test(letters.at(-1))];
    return (before ? `(?<!${SPACED})` : "") + escaped + (after ? `(?!${SPACED})` : "");
  });
  return new RegExp(`(${choices.join("|") || "(?!)"})`, "giu");
}
