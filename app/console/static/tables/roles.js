// What a table's columns are for: a picker for each of a job's `read` fields, with a first guess.

import { h } from "../dom.js";
import { splitAtCommas } from "../format.js";
import { field, select, settingLabel } from "../widgets.js";

const NAMES = {
  field: /^(text|body|content|message|review|comment|文本|内容|正文|评论)$/i,
  id_field: /^(_?id|uid|doc_?id|编号)$/i,
  label_field: /^(labels?|category|class|intent|topic|sentiment|tags?|标签|类别|分类)$/i,
  keep_fields: /^(title|name|subject|url|标题)$/i,
};

// An index searches these columns too.
const ALSO_SEARCHED = /^(title|question|answer|标题|问题|答案|回答)$/i;

const distinct = ({ values }) => new Set(values).size;
// One value may be a constant, or the first label of a sorted file: it ranks between a few and many.
const variety = (column) => (distinct(column) > 1 ? distinct(column) : column.values.length / 2 + 0.5);
const length = ({ values }) => values.join("").length;
const named = (role, columns) => columns.filter(({ name }) => NAMES[role].test(name.trim()));
const best = (role, columns, order) => [...named(role, columns), ...columns.toSorted(order)].slice(0, 1);

function textColumns(columns, roles) {
  const [main] = best("field", columns, (a, b) => length(b) - length(a));
  return columns.filter((column) => column === main || (roles.includes("keep_fields") && ALSO_SEARCHED.test(column.name.trim())));
}

// `guess` chooses among the columns, each {name, values}, that no earlier role has taken.
const ROLES = {
  field: { title: "Text", several: true, standard: "text", guess: textColumns },
  label_field: { title: "Label", standard: "label", guess: (columns) => best("label_field", columns, (a, b) => variety(a) - variety(b)) },
  id_field: {
    title: "Id", none: "The row’s number",
    guess: (columns) => named("id_field", columns).filter((column) => distinct(column) === column.values.length).slice(0, 1),
  },
  pair_field: { title: "Paired text", none: "None", help: "Such as the answer to a question.", guess: () => [] },
  keep_fields: {
    title: "Keep", several: true, help: "Shown with each hit, and for filters.",
    guess: (columns) => columns.filter((column) => NAMES.keep_fields.test(column.name) || distinct(column) <= column.values.length / 2),
  },
};

/**
 * Make a picker, {role, title, element, names()}, for each role. `previousChoices` has the columns
 * chosen before.
 */
export function rolePickers(roles, table, previousChoices) {
  if (!table) return roles.map((role) => picker(role, typedNames, previousChoices[role] ?? []));
  const columns = table.columns.map((name, at) => ({ name, values: table.rows.map((row) => row[at]) })).filter(({ name }) => name.trim());
  const names = columns.map(({ name }) => name);
  const taken = new Set();
  return roles.map((role) => {
    const isStillValid = previousChoices[role]?.every((name) => names.includes(name));
    const chosen = isStillValid ? previousChoices[role] : ROLES[role].guess(columns.filter(({ name }) => !taken.has(name)), roles).map(({ name }) => name);
    chosen.forEach((name) => taken.add(name));
    return picker(role, ROLES[role].several ? tickedNames : selectedName, chosen, names);
  });
}

function picker(role, make, chosen, names) {
  const [path, { title }] = [`read.${role}`, ROLES[role]];
  return { role, title, several: ROLES[role].several, ...make({ ...ROLES[role], path, label: settingLabel(title, path) }, chosen, names) };
}

function tickedNames({ path, label, help }, chosen, names) {
  const ticks = names.map((name) => h("input", { type: "checkbox", name: path, value: name, checked: chosen.includes(name) }));
  return {
    element: h("fieldset.ticks", h("legend", label), ticks.map((tick) => h("label.check.word", tick, tick.value)), help && h("small", help)),
    names: () => ticks.filter((tick) => tick.checked).map((tick) => tick.value),
  };
}

function selectedName({ path, label, help, none }, [chosen = ""], names) {
  const control = select({ name: path, required: !none }, [["", none ?? "Choose a column"], ...names], chosen);
  return { element: field(label, control, help), names: () => [control.value].filter(Boolean) };
}

function typedNames({ path, label, help, several, standard, none }, chosen) {
  const input = h("input", { name: path, value: chosen.join(", "), placeholder: standard ?? none, spellcheck: "false" });
  return { element: field(label, input, help), names: () => (several ? splitAtCommas(input.value) : [input.value.trim()].filter(Boolean)) };
}
