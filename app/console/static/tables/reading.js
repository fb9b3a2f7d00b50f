// A chosen file as columns and rows, in the format that a job would take it for.

import { flatten, verbatim } from "../format.js";
import { parseJson } from "../json.js";
import { BadRow, firstOf, readCsv } from "./csv.js";
import { readText } from "./decoding.js";

const PREVIEW_BYTES = 1 << 19;
const PREVIEW_ROWS = 200;
const LARGEST_BYTES = 200_000_000;
const SUFFIX = /\.(\w+?)(?: ?\(\d+\))?(?:\.(?:gz|gzip|bz2|xz|zst|zstd))?$/;
const FORMATS = new Map(Object.entries({ jsonl: "jsonl", ndjson: "jsonl", json: "json", csv: "csv", tsv: "tsv", tab: "tsv", parquet: "parquet", pq: "parquet" }));
const STRING_OR_BRACE = /"[^"\\]*(?:\\.[^"\\]*)*"?|[{}]/g;

export function formatOf(file, read = {}) {
  return read.format ?? FORMATS.get(file.name.toLowerCase().match(SUFFIX)?.[1]) ?? (read.columns ? "csv" : "text");
}

/** Resolves to {columns, rows}, with the `delimiter` of a CSV file, or `isPlain` for mere lines. */
export async function readTable(file, read) {
  const { text, isWhole } = await readText(file, read.encoding, LARGEST_BYTES);
  if (!isWhole) throw new Error(`${file.name} is over 200 MB, which is too much for a browser. Split it, or use the command line.`);
  return tableOf(text, formatOf(file, read), read, (rows) => [...rows]);
}

/** Read only the start of the file, as `readTable` would. */
export async function previewTable(file, read) {
  const { text, isWhole } = await readText(file, read.encoding, PREVIEW_BYTES);
  const wholeLines = isWhole ? text : text.slice(0, text.lastIndexOf("\n") + 1) || text;
  return tableOf(wholeLines, formatOf(file, read), read, (rows) => firstOf(rows, PREVIEW_ROWS, !isWhole));
}

function tableOf(text, format, read, take) {
  if (format === "csv" || format === "tsv") {
    const table = readCsv(text, read);
    return { ...table, rows: take(table.rows) };
  }
  if (format === "json" || format === "jsonl") {
    const records = take(jsonRecords(text));
    const columns = [...new Set(records.flatMap(Object.keys))];
    const cell = (value) => [value ?? []].flat().map(verbatim).join("\n");
    return { columns, rows: records.map((record) => columns.map((name) => cell(Object.hasOwn(record, name) ? record[name] : null))) };
  }
  return { columns: ["text"], rows: take(text.split("\n").filter((line) => line.trim())).map((line) => [line]), isPlain: true };
}

/** The outermost objects, whether they are on lines or in an array. */
function* jsonRecords(text) {
  let [depth, start, number] = [0, 0, 1];
  const broken = () => new BadRow(`Record ${number} is not valid JSON.`);
  for (const { 0: token, index } of text.matchAll(STRING_OR_BRACE)) {
    if (token === "{" && depth++ === 0) start = index;
    if (token !== "}" || --depth > 0) continue;
    try {
      yield flatten(parseJson(text.slice(start, index + 1)));
    } catch {
      throw broken();
    }
    number++;
  }
  if (depth) throw broken();
}
