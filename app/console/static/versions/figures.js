// The versions' metrics side by side, and the settings in which they differ.

import { h } from "../dom.js";
import { figure, flatten } from "../format.js";
import { table } from "../widgets.js";

const COLUMNS = 4;
const SCORES = ["accuracy", "spearman", "coverage"];

/** Shows the versions being compared, and as many of the newest as fit. */
export function figuresCard(versions, compared) {
  const shown = [...new Set([...compared.filter(Boolean), ...versions])].slice(0, COLUMNS);
  shown.sort((a, b) => b.version - a.version);
  const settings = rowsOf(shown.map(settingsOf)).filter(([, ...cells]) => new Set(cells).size > 1);
  const names = shown.map(({ version }) => `@${version}`);
  return h("section.card.figures", { "--versions": shown.length },
    h("h2", "Side by side"),
    table("Metrics", ["Metric", ...names], rowsOf(shown.map(metricsOf))),
    settings.length > 0 && table("Settings that differ", ["Setting", ...names], settings));
}

function rowsOf(columns) {
  const names = new Set(columns.flatMap(Object.keys));
  return [...names].map((name) => [name, ...columns.map((column) => figure(column[name]))]);
}

function metricsOf({ vocab_size, dim, metrics: { evaluation = {}, ...others } }) {
  const scores = Object.entries(evaluation).flatMap(([file, score]) =>
    SCORES.filter((name) => name in score).map((name) => [`${file}: ${name}`, score[name]]));
  const numbers = Object.entries(flatten(others)).filter(([, value]) => typeof value === "number");
  return { vocabulary: vocab_size, dimensions: dim, ...Object.fromEntries([...scores, ...numbers]) };
}

function settingsOf({ spec: { algorithm, preset, params, text, read } }) {
  const entries = Object.entries(flatten({ algorithm, preset, ...params, text, read }));
  const brief = (value) => (Array.isArray(value) && value.length > 4 ? `${value.length} entries` : value);
  return Object.fromEntries(entries.map(([name, value]) => [name, brief(value)]));
}
