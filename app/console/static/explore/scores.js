// The view of a version's scores on evaluation files, with a form that scores it on more.

import { get, post, route, send } from "../api.js";
import { fill, h } from "../dom.js";
import { count, figure, plural } from "../format.js";
import { adminOnly } from "../key.js";
import { link } from "../links.js";
import { resolve, variants } from "../schema.js";
import { queryLink } from "../search/hits.js";
import { MODES } from "../search/searching.js";
import { settingsEditor } from "../train/settings.js";
import { withUploads } from "../train/uploading.js";
import { FIGURES } from "../versions/metrics.js";
import { bars, facts, oneAtATime, problem, section, table } from "../widgets.js";

const WEAKEST = 8;

export const scores = {
  title: "Scores",
  about: "How the version does on files of questions whose answers are known.",
  suits: ({ evaluations }) => evaluations.length > 0,
  async answer(model, state, ask, signal) {
    const scored = Object.entries(model.metrics.evaluation ?? {});
    const schema = await send(get("console/job-schema.json"));
    return [
      scored.map(([file, score]) => section(file, null, describe(model, file, score))),
      model.redacted && scored.length > 0 && adminOnly("Files’ names and questions"),
      section(scored.length ? "Score it on more" : "It has not been scored on a file", null, scoringForm(model, schema, signal)),
    ];
  },
};

function describe({ ref }, file, score) {
  const figures = (some) => Object.entries(FIGURES).filter(([name]) => name in some).map(([name, title]) => [title, figure(some[name])]);
  const modes = Object.entries(score.modes ?? {});
  const weakest = Object.values(score.by_query ?? {}).sort(([a], [b]) => a - b).slice(0, WEAKEST);
  return [
    facts({ ...Object.fromEntries(figures(score)), Questions: count(score.total) }),
    "ndcg" in score && h("small", "Each runs from 0 to 1. nDCG judges the order of the first ten hits, recall is the share of the right documents found, and MRR how early the first one comes."),
    modes.length > 1 && h("div.numbers", table("Scores by mode", ["Mode", ...figures(modes[0][1]).map(([title]) => title)],
      modes.map(([mode, some]) => [MODES[mode], ...figures(some).map(([, text]) => text)]))),
    weakest.length > 0 && h("div.heading.sentences", h("h3", `The weakest ${plural(weakest.length, "query", "queries")}, by ${FIGURES.ndcg}`),
      bars("Weakest queries", weakest.map(([ndcg, q]) => ({ label: queryLink(ref, q), share: ndcg, text: ndcg.toFixed(3) })))),
    score.labels && h("p", h("a", { href: link("explore", { ref, view: "report", on: file }) }, "See the report")),
  ];
}

function scoringForm(model, schema, signal) {
  const job = resolve({ $ref: Object.values(schema.discriminator.mapping)[0] }, schema);
  const [{ properties }] = variants(job.properties.evaluation, schema);
  const editorOf = (isWanted) => settingsEditor({ properties }, schema, Object.keys(properties).filter((name) => !isWanted(name)));
  const tasks = editorOf((name) => model.evaluations.includes(name));
  const options = editorOf((name) => !schema.tasks.includes(name));
  const status = h("div.stack");
  // The evaluation files are this form's purpose, so their groups start expanded.
  tasks.element.querySelectorAll("legend input").forEach((tick) => Object.assign(tick, { checked: true }).dispatchEvent(new Event("change")));

  async function score() {
    try {
      const spec = await withUploads({ ...tasks.read(), ...options.read() }, status, signal);
      const { id } = await send(post(route`v1/admin/models/${model.ref}/evaluations`, spec));
      location.hash = link("train", { job: id });
    } catch (error) {
      fill(status, problem(error));
    }
  }

  return h("form.stack", { onsubmit: oneAtATime(score) },
    tasks.element,
    h("details", h("summary", "More settings"), h("div.stack", options.element)),
    h("div.actions", h("button.primary", "Score it")),
    status);
}
