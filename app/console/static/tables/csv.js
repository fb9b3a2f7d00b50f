// Reading CSV by the rules of a job's reader, and writing CSV that is safe to open in a spreadsheet.

const DELIMITERS = ["\t", ",", ";", "|"];
const ROWS_JUDGED = 30;
const QUOTED_CELL = /"([^"]*(?:""[^"]*)*)"/y;
// What a spreadsheet would run, even after spaces. A plain number, such as -1, is safe.
const FORMULA = /^([\t\r\n]|\s*[=+\-@＝＋－＠])/;
const NUMBER = /^[+-]?\d+(\.\d+)?$/;

const isFilled = (cell) => cell.trim() !== "";
const isSplit = ({ cells }) => cells.slice(1).some(isFilled);

export class BadRow extends Error {}

/** {columns, delimiter, rows}, where `rows` yields lists of cells. `read` is a job's. */
export function readCsv(text, read) {
  const { delimiter, header, padded } = layoutOf(text, read);
  const columns = read.columns ?? (read.headerless ? header.cells.map((_, at) => `column ${at + 1}`) : header.cells);
  const hasHeader = !read.headerless && (!read.columns || String(header.cells) === String(read.columns));
  const dialect = { delimiter: columns.length > 1 ? delimiter : "\n", quoted: read.quoted ?? true, padded };
  function* rows() {
    for (const { cells, line } of filledRows(text, dialect)) {
      if (hasHeader && line <= header.line) continue;
      if (cells.slice(columns.length).some(isFilled)) {
        throw new BadRow(`Line ${line} has ${cells.length} cells, and there are ${columns.length} columns. Put a cell that holds “${delimiter}” in quotes.`);
      }
      yield columns.map((_, at) => cells[at] ?? "");
    }
  }
  return { columns, delimiter, rows: rows() };
}

/**
 * Guess the delimiter and the header whose width the most rows match. A job would find the header
 * by the text column's name, which is not chosen yet.
 */
function layoutOf(text, read) {
  const layouts = (read.delimiter ? [read.delimiter] : DELIMITERS).map((delimiter) => {
    const dialect = { delimiter, quoted: read.quoted ?? true };
    const [first = { cells: [], line: 0 }, ...others] = firstOf(filledRows(text, dialect), ROWS_JUDGED, true);
    const header = isSplit(first) ? first : belowTitle(first, others);
    const padded = header.cells.length > 1 && header.cells.slice(1).every((cell) => cell.startsWith(" "));
    const cells = header.cells.map((cell, at) => (padded && at ? cell.trim().replace(/^"(.*)"$/, "$1") : cell));
    const fits = isSplit(header) ? 1 + others.filter((row) => row.cells.length === cells.length).length : 0;
    return { delimiter, padded, header: { ...header, cells }, score: fits + cells.length / 1000 };
  });
  return layouts.reduce((best, layout) => (layout.score > best.score ? layout : best));
}

/** A single cell is a title if a regular table follows it, and otherwise the header of one column. */
function belowTitle(first, others) {
  const rows = others.slice(Math.max(0, others.findIndex(isSplit)));
  const isTable = rows.length > 1 && isSplit(rows[0]) && rows.every(({ cells }) => cells.length === rows[0].cells.length);
  return isTable && first.cells[0].trim().toLowerCase() !== "text" ? rows[0] : first;
}

/**
 * Take up to `limit` rows. If the text may be truncated, a bad row ends the list instead of
 * throwing.
 */
export function firstOf(rows, limit, mayBeTruncated) {
  const taken = [];
  try {
    for (const row of rows) if (taken.push(row) >= limit) break;
  } catch (error) {
    if (!(error instanceof BadRow && mayBeTruncated)) throw error;
  }
  return taken;
}

function* filledRows(text, dialect) {
  for (let at = 0, line = 1; at < text.length;) {
    let row = rowAt(text, at, dialect);
    if (!row) {
      // Most programs leave the quotes of a tab-separated file, or of one column, as plain text.
      if (!"\t\n".includes(dialect.delimiter)) throw new BadRow(`Line ${line} has a quotation mark that is stray or never closed.`);
      row = rowAt(text, at, (dialect = { ...dialect, quoted: false }));
    }
    if (row.cells.some(isFilled)) yield { cells: row.cells, line };
    line += text.slice(at, row.end).split("\n").length;
    at = row.end + 1;
  }
}

/** {cells, end}, or null for a row that is not well quoted. */
function rowAt(text, at, { delimiter, quoted, padded }) {
  const endsCell = (place) => place >= text.length || text[place] === delimiter || text[place] === "\n";
  for (const cells = []; ; at++) {
    while (padded && text[at] === " ") at++;
    const start = at;
    if (quoted && text[at] === '"') {
      QUOTED_CELL.lastIndex = at;
      const found = QUOTED_CELL.exec(text);
      if (!found || !endsCell((at = QUOTED_CELL.lastIndex))) return null;
      cells.push(found[1].replaceAll('""', '"'));
    } else {
      while (!endsCell(at)) at++;
      cells.push(text.slice(start, at));
    }
    if (at >= text.length || text[at] === "\n") return { cells, end: at };
  }
}

/** Excel takes a file for UTF-8 only if it starts with a byte order mark. */
export function writeCsv(rows) {
  const inert = (cell) => (FORMULA.test(cell) && !NUMBER.test(cell) ? `'${cell}` : cell);
  const line = (cells) => `${cells.map((cell) => `"${inert(cell).replaceAll('"', '""')}"`).join(",")}\r\n`;
  return new Blob(["\ufeff", ...rows.map(line)], { type: "text/csv" });
}
