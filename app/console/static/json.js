// JSON whose long integers, such as seeds and ids, keep every digit.

export function parseJson(text) {
  return JSON.parse(text, (_, value, context) => (typeof value === "number" && context ? exactNumber(context.source) : value));
}

/** Parse a number. An integer that would be rounded becomes raw JSON, which keeps its digits. */
export function exactNumber(text) {
  const isRounded = /^-?[1-9]\d+$/.test(text) && !Number.isSafeInteger(Number(text));
  return isRounded && JSON.rawJSON ? JSON.rawJSON(text) : Number(text);
}

export const isNumeral = (text) => /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i.test(text);
