// Train: the form on one side; on the other, the job being watched and the jobs before it.

import { get, route, send } from "../api.js";
import { h } from "../dom.js";
import { follow } from "../following.js";
import { moment } from "../format.js";
import { link, remember } from "../links.js";
import { empty, loadInto, table } from "../widgets.js";
import { settingNamedIn } from "./faults.js";
import { trainingForm } from "./form.js";
import { isActive, jobMonitor, stateTag } from "./monitor.js";

const RECENT = 10;
const FAILED = "wordkiln.failed-job";

/** The last job that failed in this tab, which the form reopens until another is started. */
export const failedJob = () => sessionStorage.getItem(FAILED);

export async function trainPage(state, signal) {
  const [monitor, recent] = [h("div.stack"), h("section.card")];
  const [showMonitor, showRecent] = [loadInto(monitor), loadInto(recent)];
  const limit = Number(state.limit ?? RECENT);
  const recentJobs = get("v1/admin/jobs", { limit });
  let watching = null;

  function watch(id) {
    watching?.abort();
    watching = new AbortController();
    const until = AbortSignal.any([signal, watching.signal]);
    return showMonitor(() => jobMonitor(id, until, form, changed));
  }

  function changed(job) {
    listJobs();
    if (job.state === "succeeded") forgetModelFiles();
    if (job.state !== "failed" || job.kind !== "train") return;
    sessionStorage.setItem(FAILED, job.id);
    settingNamedIn(form, { message: job.error })?.point();
  }

  function listJobs() {
    showRecent(async () => {
      const { data: jobs } = await send(recentJobs);
      const [{ data: models }, { data: uploads }] = await Promise.all([send(get("v1/models")), send(get("v1/admin/files"))]);
      know(models, jobs.filter(isActive), uploads.map(({ name }) => name));
      const active = jobs.findLast(isActive);
      if (active && !watching) watch(active.id);
      return [jobList(jobs), jobs.length === limit && h("a", { href: link("train", { ...state, limit: Math.min(1000, 10 * limit) }) }, "Earlier jobs")];
    });
  }

  async function queued(job) {
    sessionStorage.removeItem(FAILED);
    if (signal.aborted) return;
    remember("train", { job: job.id });
    await watch(job.id);
    monitor.scrollIntoView({ block: "nearest" });
    // A job can fail before it is first looked at.
    changed(await send(get(route`v1/admin/jobs/${job.id}`)));
  }

  const { form, know, load, forgetModelFiles } = trainingForm(await send(get("console/job-schema.json")), queued, signal);
  const earlier = await jobToStartFrom(state);
  if (earlier) load(earlier);
  follow(recentJobs, ({ data }) => data.map((job) => [job.id, job.state]), listJobs, signal);
  if (state.job) watch(state.job);
  listJobs();
  return h("div.halves", form, h("div.stack", monitor, recent));
}

/** Return the fields that the address asks for: a failed job's, or those for a model's next version. */
async function jobToStartFrom({ job, again, base, importing }) {
  const jobOf = (id) => send(get(route`v1/admin/jobs/${id}`));
  if (importing) return { model: importing, algorithm: "import" };
  if (job) return jobOf(job).then(({ kind, state, spec }) => kind === "train" && state === "failed" && spec, () => null);
  if (!(again ?? base)) return null;
  const { model, version, kind, algorithm, aliases, spec } = await send(get(route`v1/models/${again ?? base}`));
  if (base) {
    const own = algorithm === "import" ? "word2vec" : kind === "classifier" ? kind : algorithm;
    return { model, algorithm: own, base: aliases.includes("live") ? model : base, params: { encoder: spec.params.encoder } };
  }
  const { data: jobs } = await send(get("v1/admin/jobs", { model, state: "succeeded" }));
  const maker = jobs.find((each) => each.kind === "train" && each.version <= version);
  return maker ? (await jobOf(maker.id)).spec : { model, algorithm };
}

function jobList(jobs) {
  if (!jobs.length) return empty("No jobs yet", "Start one, and its progress, speed and loss appear here.");
  return [
    h("h2", "Recent jobs"),
    table("Recent jobs", ["Model", "Algorithm", "Queued", "State"], jobs.map((job) => [
      h("a.word", { href: link("train", { job: job.id }) }, job.version ? `${job.model}@${job.version}` : job.model),
      job.algorithm ?? job.kind,
      h("span.muted", moment(job.created)),
      stateTag(job),
    ])),
  ];
}
