// Looking up typed input in a model, which alone can tell a word from a text or a sum of words.

import { post, route, send } from "../api.js";

const LONGEST_WORD = 200;
const SIGNS = "-+−－＋";
const SIGN = new RegExp(`[${SIGNS}]`);
const PLAIN_SIGN = new RegExp(`(\\s+[${SIGNS}]\\s+|\\s*[+＋]\\s*)`);
const HYPHENATED = /(?!\p{sc=Han})[\p{L}\p{N}]-[\p{L}\p{N}]/u;
const SUM = new RegExp(`[^${SIGNS}\\s]\\s*[${SIGNS}]\\s*[^${SIGNS}\\s]|^".+"$`);

export const AFTER_SIGN = new RegExp(`(?<=[${SIGNS}])`, "g");

/** Each word's {word, key, source}. */
export async function lookUp(model, words, missing = "null") {
  if (!words.length) return [];
  const { data } = await send(post(route`v1/models/${model.ref}/vectors`, { words, missing, encoding_format: "base64" }));
  return data;
}

/** Return the vocabulary's key for the whole text, or null. */
export async function keyOf(model, text) {
  if (!text || text.length > LONGEST_WORD) return null;
  const [{ key, source }] = await lookUp(model, [text]);
  return source === "vocabulary" ? key : null;
}

/** Return whether a text can only be meant as a sum. One such as e-mail may be a word. */
export async function isSum(model, text) {
  return maybeSum(text) && (/\s/.test(text) || !HYPHENATED.test(text)) && !(await keyOf(model, text));
}

export const maybeSum = (text) => SUM.test(plain(text));

/** Quote each term of a sum that has a sign but is one vocabulary word, such as well-known. */
export async function withWholeWords(model, sum) {
  const whole = async (part, at) => (at % 2 === 0 && SIGN.test(part) && (await keyOf(model, part)) ? asTerm(part) : part);
  return (await Promise.all(plain(sum).trim().split(PLAIN_SIGN).map(whole))).join("");
}

/** Undo what a word processor or a phone makes of signs and quotes. */
const plain = (text) => text.replaceAll(/[–—]/g, " - ").replaceAll(/[“”]/g, '"').replaceAll(/[‘’]/g, "'");

/** Quote a word if it needs quotes in a sum. */
export function asTerm(word) {
  return SIGN.test(word) || /^["'\s]|\s$/.test(word) ? `"${word.replaceAll(/["\\]/g, "\\$&")}"` : word;
}
