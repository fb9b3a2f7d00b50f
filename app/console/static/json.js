// JSON whose long integers, such as seeds and ids, keep every digit.

export function parseJson(text) {
  return JSON.parse(text, (_, value, context) => (typeof value === "number" && context ? exactNumber(context.source) : value));
}

/** A number; or, where that would be rounded, a value that JSON.stringify writes as it was given. */
export function exactNumber(text) {
  const isRounded = /^-?[1-9]\d+$/.test(text) && !Number.isSafeInteger(Number(text));
  return isRounded && JSON.rawJSON ? JSON.rawJSON(text) : Number(text);
}

export const isNumeral = (text) => /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text);
