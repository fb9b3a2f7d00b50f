// The first rows of a chosen file, and the settings that say how to read it.

import { fill, h } from "../dom.js";
import { shortened } from "../format.js";
import { field, problem, select, settingLabel, suggesting, table } from "../widgets.js";
import { ENCODINGS, NotForBrowsers, WrongEncoding, readText } from "./decoding.js";
import { formatOf, previewTable } from "./reading.js";
import { rolePickers } from "./roles.js";

const ROWS_SHOWN = 5;
const FORMATS = [["", "By name"], ["text", "Plain text"], ["csv", "CSV or TSV"], ["json", "JSON"], ["parquet", "Parquet"], ["fasttext", "fastText’s"]];
const DOCUMENTS = [["line", "A row"], ["file", "A whole file"]];

/** The `read` fields that the panel edits, besides the column roles. */
export const PANEL_FIELDS = ["format", "encoding", "document"];

/**
 * Make the preview panel. `show(files, roles)` draws it, and `read()` resolves to a job's `read`.
 * `others()` returns the `read` fields that are edited elsewhere, `fields` are the likeliest text
 * columns, and `uploads` is true if a job will read the files.
 */
export function tablePanel({ fields, uploads = true, others = () => ({}) }) {
  const format = select({ name: "read.format", onchange: draw }, FORMATS);
  const encoding = suggesting({ name: "read.encoding", placeholder: "utf-8", onchange: draw }, ENCODINGS).firstChild;
  const unit = select({ name: "read.document", onchange: () => (isUnitChosen = true) }, DOCUMENTS);
  const header = h("input", { type: "checkbox", checked: true, onchange: draw });
  const headerLabel = h("label.check", header, "The first row names the columns");
  const [preview, pickerRow] = [h("div.stack.preview"), h("div.columns", { onchange: picked })];
  const element = h("fieldset.stack.panel", { "aria-label": "How to read the files" }, preview, headerLabel, pickerRow,
    h("div.columns.compact",
      field(settingLabel("Encoding", encoding.name), encoding.parentNode),
      field(settingLabel("Format", format.name), format),
      uploads && field(settingLabel("Document", unit.name), unit)));
  const previousChoices = { field: fields };
  let [files, roles, pickers, shown, drawn, isUnitChosen] = [[], [], [], null, null, false];

  const settings = () => ({ ...others(), format: format.value || undefined, encoding: encoding.value.trim() || undefined });
  const firstFile = () => files.find((file) => formatOf(file) !== "text") ?? files[0];

  function draw() {
    const file = firstFile();
    const loading = file ? previewTable(file, { ...settings(), headerless: !header.checked }) : Promise.resolve(null);
    const pending = loading
      .then((found) => [found], async (error) => [null, error, await explained(error, file)])
      .then((outcome) => drawn === pending && present(...outcome));
    return (drawn = pending);
  }

  function present(found, error, fault) {
    shown = found;
    const isPlain = shown?.isPlain;
    const awaitsRemedy = error && (!uploads || error instanceof WrongEncoding);
    pickers = isPlain || awaitsRemedy ? [] : rolePickers(roles, shown, previousChoices);
    fill(pickerRow, pickers.map((picker) => picker.element));
    headerLabel.hidden = !shown?.delimiter;
    // Several plain files, to search or to label, are most often one document each.
    if (!isUnitChosen) unit.value = isPlain && files.length > 1 && (roles.includes("id_field") || roles.includes("label_field")) ? "file" : "line";
    fill(preview, fault, shown && rowsOf(shown));
  }

  function picked({ target }) {
    const { role, names } = pickers.find((picker) => picker.element.contains(target));
    previousChoices[role] = names();
    if (shown) fill(preview, rowsOf(shown));
  }

  function rowsOf({ columns, rows, isPlain }) {
    const uses = (name) => pickers.filter((picker) => picker.names().includes(name)).map(({ title }) => h("span.tag.live", title));
    return [
      h("p.muted.word", rows.length ? `The first rows of ${firstFile().name}` : `No row was found in ${firstFile().name}.`),
      rows.length > 0 && table("The first rows", columns.map((name) => [name, " ", uses(name)]),
        rows.slice(0, ROWS_SHOWN).map((row) => row.map((cell) => shortened(cell, 90)))),
      isPlain && roles.includes("label_field") &&
        h("small", "Plain text is labelled by its folder’s name, or by __label__x on each line. If these lines have columns, set the format."),
    ];
  }

  async function explained(error, file) {
    if (error instanceof NotForBrowsers) {
      return uploads ? h("p.muted.word", `${error.message} The job will read it; if it has columns, type their names.`)
        : problem(new Error(`${error.message} Save it as CSV in UTF-8, or use the command line.`));
    }
    return [problem(error), error instanceof WrongEncoding && h("div.samples", await Promise.all(ENCODINGS.map((name) => sample(file, name))))];
  }

  /**
   * Make a button that previews the file in an encoding, so that the user can recognise the right
   * one.
   */
  async function sample(file, name) {
    const { text } = await readText(file, name, 1 << 14).catch(() => ({}));
    async function choose() {
      encoding.value = name;
      await draw();
      encoding.focus();
    }
    const start = Math.max(0, (text ?? "").search(/[^\0-~]/) - 10);
    return text && h("button", { type: "button", onclick: choose }, h("strong", name), " ", shortened(text.slice(start), 40));
  }

  async function read() {
    await drawn;
    const given = pickers.filter(({ names }) => names().length).map(({ role, several, names }) =>
      [role, role === "keep_fields" || (several && names().length > 1) ? names() : names()[0]]);
    const chosen = { ...settings(), ...Object.fromEntries(given) };
    if (shown?.rows.length && !shown.isPlain && !chosen.field) {
      throw Object.assign(new Error("Tick the column that holds the text."), { param: "read.field" });
    }
    if (shown?.delimiter && !header.checked) Object.assign(chosen, { columns: shown.columns, delimiter: shown.delimiter });
    if (unit.value === "file") Object.assign(chosen, { document: "file" }, shown?.isPlain && roles.includes("id_field") && { id_field: "file" });
    return chosen;
  }

  function show(chosenFiles, chosenRoles = ["field"]) {
    [files, roles] = [chosenFiles, chosenRoles];
    return draw();
  }

  return { element, show, read };
}
