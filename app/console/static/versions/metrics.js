// The versions' metrics side by side, and the settings in which they differ.

import { h } from "../dom.js";
import { figure, flatten, plural, verbatim } from "../format.js";
import { table } from "../widgets.js";

export const FIGURES = {
  accuracy: "accuracy", f1: "F1", spearman: "Spearman", pearson: "Pearson", coverage: "coverage", ndcg: "nDCG@10", recall: "recall@100", mrr: "MRR",
};
const COLUMNS = 4;
const LONGEST_LIST = 4;
// Scores can be compared only if all of these are the same, as for a gate. A file's name proves nothing.
const CONDITIONS = { kind: "tasks", sha256: "contents", columns: "columns", top_words: "top_words", ignore_case: "ignore_case" };

/** Shows the versions being compared, and as many of the newest as fit. */
export function figuresCard(versions, compared) {
  const shown = [...new Set([...compared.filter(Boolean), ...versions])].slice(0, COLUMNS);
  shown.sort((a, b) => b.version - a.version);
  const names = shown.map(({ version }) => `@${version}`);
  const tests = testsOf(shown);
  const settings = settingRows(shown);
  return h("section.card.figures", { "--versions": shown.length },
    h("h2", "Side by side"),
    versions.length > COLUMNS && h("small", `These are ${COLUMNS} of the ${versions.length} versions. To see another, choose it under “What moved”.`),
    table("Metrics", ["Metric", ...names], [
      ...tests.flatMap(scoreRows),
      ...rowsOf(shown.map(metricsOf)).map(([name, ...cells]) => [name, ...cells.map(figure)]),
    ]),
    [...new Set(tests.filter(({ differences }) => differences.length).map(incomparable))].map((note) => h("p.notice.warning", note)),
    shown.filter(({ metrics }) => metrics.validation).length > 1 &&
      h("small", "Each version held out its own rows. To compare them on the same ones, score them on one labelled file."),
    settings.length > 0 && table("Settings that differ", ["Setting", ...names], settings));
}

/**
 * Group the versions' scores by evaluation file and conditions, and note how groups of the same
 * file differ.
 */
function testsOf(versions) {
  const all = versions.flatMap(({ metrics }, column) => Object.entries(metrics.evaluation ?? {}).map(([file, score]) => ({ file, score, column })));
  const conditions = Object.keys(CONDITIONS);
  return [...Map.groupBy(all, ({ score }) => String(conditions.map((name) => score[name]))).values()].map((alike) => {
    const [{ file, score }] = alike;
    const namesakes = all.filter((other) => other.file === file || other.score.sha256 === score.sha256);
    const differences = conditions.filter((name) => namesakes.some((other) => other.score[name] !== score[name]));
    return { file, score, differences, scores: versions.map((_, column) => alike.find((each) => each.column === column)?.score) };
  });
}

function scoreRows({ file, score, differences, scores }) {
  const detail = differences.map((name) => (name === "sha256" ? `content ${score.sha256.slice(0, 6)}` : `${name} ${score[name]}`));
  const label = detail.length ? `${file} (${detail.join(", ")})` : file;
  return Object.entries(FIGURES).filter(([name]) => name in score).map(([name, title]) => [`${label}: ${title}`, ...scores.map((each) => figure(each?.[name]))]);
}

function incomparable({ file, differences }) {
  const causes = differences.map((name) => CONDITIONS[name]).join(" and ");
  return `The scores on ${file} were taken with different ${causes}, so they cannot be compared. Score the versions again in the same way.`;
}

function metricsOf({ vocab_size, dim, queries, metrics: { evaluation, validation, ...others } }) {
  const label = (name) => (validation && name in validation && name !== "labels" ? `held out: ${FIGURES[name] ?? name}` : name);
  const numbers = Object.entries(flatten(others)).filter(([, value]) => typeof value === "number").map(([name, value]) => [label(name), value]);
  return { vocabulary: vocab_size, ...(queries.includes("embed") && { dimensions: dim }), ...Object.fromEntries(numbers) };
}

/** Settings are compared whole, and only then shortened. */
function settingRows(versions) {
  const columns = versions.map(({ spec: { model, alias, notify, evaluation, gate, files, params, ...others } }) => flatten({ ...others, ...params }));
  const cells = (values) => values.map((value) => {
    if (!(Array.isArray(value) && value.length > LONGEST_LIST)) return value === null ? "–" : verbatim(value);
    const own = value.find((item) => values.some((other) => Array.isArray(other) && !other.includes(item)));
    return plural(value.length, "entry", "entries") + (own === undefined ? "" : `, with ${verbatim(own)}`);
  });
  return rowsOf(columns)
    .filter(([, ...values]) => new Set(values.map((value) => JSON.stringify(value))).size > 1)
    .map(([name, ...values]) => [name, ...cells(values)]);
}

function rowsOf(columns) {
  const names = new Set(columns.flatMap(Object.keys));
  return [...names].map((name) => [name, ...columns.map((column) => column[name] ?? null)]);
}
