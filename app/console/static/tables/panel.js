// The first rows of a chosen file, and the settings that say how to read it.

import { send } from "../api.js";
import { fill, h } from "../dom.js";
import { shortened } from "../format.js";
import { field, problem, select, settingLabel, suggesting, table } from "../widgets.js";
import { fileCall } from "./calls.js";
import { rolePickers } from "./roles.js";

const ROWS_SHOWN = 5;
const FORMATS = [["", "By name"], ["text", "Plain text"], ["csv", "CSV or TSV"], ["json", "JSON"], ["parquet", "Parquet"], ["fasttext", "fastText’s"]];
const DOCUMENTS = [["", "By format"], ["line", "A row"], ["file", "A whole file"]];
const ENCODINGS = {
  "utf-8": "Unicode", gb18030: "GBK, Simplified Chinese", big5: "Traditional Chinese", cp1252: "Western European",
  "utf-16": "Excel’s Unicode text", cp932: "Japanese", cp949: "Korean", cp1251: "Cyrillic",
};
// The start of a long file is enough, unless its index is at the end.
const START_BYTES = 1 << 23;
const READ_WHOLE = /\.(xls.?|ods|parquet|pq|zip|pdf|docx|pptx)$/i;
const TABLE = /\.(csv|tsv|tab|(nd)?jsonl?|parquet|pq|xls.?|ods)(\.\w+)?$/i;

/** The `read` fields that the panel edits, besides the column roles. */
export const PANEL_FIELDS = ["format", "encoding", "document", "sheet", "columns"];

/**
 * Make the preview panel. `show(files, roles, read)` draws it, and `read()` resolves to a job's
 * `read`. `others()` returns the `read` fields that are edited elsewhere, `fields` are the likeliest
 * text columns, and `uploads` is true if a job will read the files.
 */
export function tablePanel({ fields, uploads = true, others = () => ({}) }) {
  const format = select({ name: "read.format", onchange: draw }, FORMATS);
  const encoding = suggesting({ name: "read.encoding", placeholder: "utf-8", onchange: draw }, Object.entries(ENCODINGS)).firstChild;
  const unit = select({ name: "read.document" }, DOCUMENTS);
  const sheet = select({ name: "read.sheet", onchange: draw }, []);
  const header = h("input", { type: "checkbox", checked: true, onchange: draw });
  const [headerLabel, sheetField] = [h("label.check", header, "The first row names the columns"), field(settingLabel("Sheet", sheet.name), sheet)];
  const [preview, pickerRow] = [h("div.stack.preview"), h("div.columns", { onchange: picked })];
  const element = h("fieldset.stack.panel", { "aria-label": "How to read the files" }, preview, headerLabel, pickerRow,
    h("div.columns.compact", sheetField,
      field(settingLabel("Encoding", encoding.name), encoding.parentNode),
      field(settingLabel("Format", format.name), format),
      uploads && field(settingLabel("Document", unit.name), unit)));
  let [files, file, roles, pickers, choices, shown, drawn] = [[], undefined, [], [], {}, null, null];

  const settings = () => ({ ...others(), format: format.value || undefined, encoding: encoding.value.trim() || undefined, sheet: sheet.value || undefined });
  // A table among documents is read by the job's own rules, which the other files must fit too.
  const areTables = () => files.length === 1 || files.every(({ name }) => TABLE.test(name));

  function draw() {
    const start = file?.stored || READ_WHOLE.test(file?.name) ? file : file?.slice(0, START_BYTES);
    const call = file && fileCall("preview", file, { ...settings(), field: choices.field?.[0] }, { header: header.checked }, start);
    const pending = (call ? send(call) : Promise.resolve(null))
      .catch(({ message }) => ({ error: message, samples: {} }))
      .then((found) => drawn === pending && present(found));
    return (drawn = pending);
  }

  function present(found) {
    shown = found?.error ? null : found;
    const needsNames = found?.error && uploads && !Object.keys(found.samples).length;
    pickers = (shown?.columns || needsNames) && areTables() ? rolePickers(roles, shown, choices) : [];
    fill(pickerRow, pickers.map((picker) => picker.element));
    headerLabel.hidden = !(["csv", "tsv", "xlsx"].includes(shown?.format) || !header.checked);
    sheetField.hidden = !(shown?.sheets.length > 1);
    if (shown) fill(sheet, sheetField.hidden ? [] : [...select({}, shown.sheets, shown.read.sheet).children]).value = shown.read.sheet;
    fill(preview, found?.error ? explained(found) : shown && rowsOf(shown));
  }

  function picked({ target }) {
    const { role, names } = pickers.find((picker) => picker.element.contains(target));
    choices[role] = names();
    if (shown) fill(preview, rowsOf(shown));
  }

  function rowsOf({ name, columns, rows, warnings }) {
    const uses = (column) => pickers.filter((picker) => picker.names().includes(column)).map(({ title }) => h("span.tag.live", title));
    return [
      h("p.muted.word", rows.length ? `The first rows of ${name}` : `No row was found in ${name}.`),
      rows.length > 0 && table("The first rows", (columns ?? ["text"]).map((column) => [column, " ", uses(column)]),
        rows.slice(0, ROWS_SHOWN).map((row) => row.map((cell) => shortened(cell, 90)))),
      warnings.map((warning) => h("small.word", warning)),
      !columns && roles.includes("label_field") &&
        h("small", "Plain text is labelled by its folder’s name, or by __label__x on each line. If these lines have columns, set the format."),
    ];
  }

  /** Each sample is the file in another encoding, so that the user can recognise the right one. */
  function explained({ error, samples }) {
    const choose = (name) => async () => {
      encoding.value = name;
      await draw();
      encoding.focus();
    };
    return [problem(new Error(error)), h("div.samples", Object.entries(samples).map(([name, text]) =>
      h("button", { type: "button", onclick: choose(name) }, h("strong", name), ` (${ENCODINGS[name]}) `, text)))];
  }

  async function read() {
    await drawn;
    const given = pickers.filter(({ names }) => names().length).map(({ role, several, names }) =>
      [role, role === "keep_fields" || (several && names().length > 1) ? names() : names()[0]]);
    const chosen = { ...settings(), ...Object.fromEntries(given), document: unit.value || undefined };
    if (shown?.rows.length && pickers.length && !chosen.field) {
      throw Object.assign(new Error("Tick the column that holds the text."), { param: "read.field" });
    }
    if (shown?.read.columns) Object.assign(chosen, { columns: shown.read.columns, delimiter: shown.read.delimiter ?? undefined });
    return chosen;
  }

  /** Nothing that was chosen for one file outlives it. `earlier` is the `read` of a job to repeat. */
  function show(chosenFiles, chosenRoles = ["field"], earlier = undefined) {
    const first = chosenFiles.find(({ name }) => TABLE.test(name)) ?? chosenFiles[0];
    if (first !== file || earlier) {
      const { format: form = "", encoding: code = "", document = "", sheet: name = "", columns, ...named } = earlier ?? {};
      // Several plain files to label are most often one document each.
      const isFolder = chosenFiles.length > 1 && chosenRoles.includes("label_field") && !TABLE.test(first.name);
      [format.value, encoding.value, unit.value, header.checked] = [form ?? "", code, document || (isFolder ? "file" : ""), !columns];
      fill(sheet, h("option", { value: name ?? "" }));
      choices = { field: fields, ...Object.fromEntries(Object.entries(named).filter(([, names]) => names).map(([role, names]) => [role, [names].flat()])) };
    }
    [files, file, roles] = [chosenFiles, first, chosenRoles];
    return draw();
  }

  return { element, show, read };
}
