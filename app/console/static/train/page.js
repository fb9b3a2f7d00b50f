// Train: the form on one side; on the other, the job being watched and the jobs before it.

import { get, route, send } from "../api.js";
import { h } from "../dom.js";
import { moment } from "../format.js";
import { link, remember } from "../links.js";
import { empty, loadInto, table } from "../widgets.js";
import { settingNamedIn } from "./faults.js";
import { trainingForm } from "./form.js";
import { isActive, jobMonitor, stateTag } from "./monitor.js";

const RECENT = 10;

export async function trainPage(state, signal) {
  const [monitor, recent] = [h("div.stack"), h("section.card")];
  const [showMonitor, showRecent] = [loadInto(monitor), loadInto(recent)];
  let watching = null;

  function watch(id) {
    watching?.abort();
    watching = new AbortController();
    const until = AbortSignal.any([signal, watching.signal]);
    return showMonitor(() => jobMonitor(id, until, form, changed));
  }

  function changed(job) {
    listJobs();
    if (job.state === "failed" && job.kind === "train") settingNamedIn(form, { message: job.error })?.point();
  }

  function listJobs() {
    showRecent(async () => {
      const { data: jobs } = await send(get("v1/admin/jobs", { limit: RECENT }));
      const { data: models } = await send(get("v1/models"));
      know(models, jobs.filter(isActive));
      const active = jobs.findLast(isActive);
      if (active && !watching) watch(active.id);
      return jobList(jobs);
    });
  }

  async function queued(job) {
    remember("train", { job: job.id });
    await watch(job.id);
    monitor.scrollIntoView({ block: "nearest" });
    // A job can fail before it is first looked at.
    changed(await send(get(route`v1/admin/jobs/${job.id}`)));
  }

  const { form, know } = trainingForm(await send(get("console/job-schema.json")), queued);
  if (state.job) watch(state.job);
  listJobs();
  return h("div.halves", form, h("div.stack", monitor, recent));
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
