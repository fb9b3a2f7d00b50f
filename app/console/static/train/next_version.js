// Making a model's next version from the one in view, without leaving the page.

import { get, post, route, send } from "../api.js";
import { fill, h } from "../dom.js";
import { isActive, POLL_MS } from "./monitor.js";

/** Run a job on the base `model`, show its progress in `status`, and resolve to the new version. */
export async function nextVersion(model, fields, status) {
  // The live version is named by its alias, so that a change made meanwhile is kept too.
  const base = model.aliases.includes("live") ? model.model : model.ref;
  let job = await send(post("v1/admin/jobs", { model: model.model, base, ...fields }));
  while (isActive(job)) {
    const { stage, fraction } = job.progress;
    fill(status, h("div", h("small", stage ?? "Waiting for a trainer"), h("progress", { value: fraction ?? 0, "aria-label": "Training" })));
    await new Promise((wake) => setTimeout(wake, POLL_MS));
    job = await send(get(route`v1/admin/jobs/${job.id}`));
  }
  if (job.state !== "succeeded") throw new Error(job.error ?? "The job was cancelled.");
  const ref = `${job.model}@${job.version}`;
  return { ...(await send(get(route`v1/models/${ref}`))), ref };
}
