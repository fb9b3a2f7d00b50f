// Numbers, sizes and times as people read them.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const calendar = new Intl.DateTimeFormat("en", { dateStyle: "medium", timeStyle: "short" });

export const count = (value) => whole.format(value);
export const compact = (value) => short.format(value);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const finePercent = (share) => (share === null ? "–" : `${(100 * share).toFixed(1)}%`);
export const plural = (n, noun, nouns = `${noun}s`) => `${count(n)} ${n === 1 ? noun : nouns}`;
export const shortened = (text, length) => (text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text);
/** Format a setting or a field in full. */
export const verbatim = (value) => (typeof value === "string" ? value : JSON.stringify(value));
export const moment = (time) => calendar.format(typeof time === "number" ? 1000 * time : new Date(time));

/** Format a metric, rounded. */
export function figure(value) {
  if (value === null || value === undefined) return "–";
  if (typeof value === "object") return JSON.stringify(value);
  if (typeof value !== "number") return String(value);
  if (Number.isInteger(value) || Math.abs(value) >= 1000) return count(value);
  return String(Number(value.toPrecision(4)));
}

export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(size, 1)) / 3));
  return `${Number((size / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

export function duration(seconds) {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** {a: {b: 1}} becomes {"a.b": 1}. */
export function flatten(value, path = "") {
  if (value?.constructor !== Object) return { [path]: value };
  const parts = Object.entries(value).map(([name, part]) => flatten(part, path ? `${path}.${name}` : name));
  return Object.assign({}, ...parts);
}

export function splitAtCommas(text) {
  return text.split(/[,，]/).map((entry) => entry.trim()).filter(Boolean);
}

/** Commas separate the entries if there are any, so that an entry can hold spaces. */
export function splitWords(text = "") {
  const separator = /[,，、\n]/.test(text) ? /[,，、\n]/ : /\s/;
  return [...new Set(text.split(separator).map((word) => word.trim()).filter(Boolean))];
}
