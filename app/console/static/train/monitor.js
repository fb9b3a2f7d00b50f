// One job, live: its stage, speed and loss, and what to do once it has ended.

import { asCurl, get, post, route, send } from "../api.js";
import { fill, h, responsive } from "../dom.js";
import { compact, duration, figure, finePercent, percent, plural } from "../format.js";
import { link } from "../links.js";
import { command, facts, problem } from "../widgets.js";
import { lossCurve } from "./curve.js";
import { settingNamedIn } from "./faults.js";

export const POLL_MS = 250;

export const isActive = (job) => job.state === "queued" || job.state === "running";

/** Render a job's state. A job that a gate stopped has succeeded, but is shown as held back. */
export function stateTag({ state, held_back }) {
  return held_back ? h("span.tag.held", "held back") : h(`span.tag.${state}`, state);
}

/**
 * Poll a job until it ends or `signal` aborts, and call `onState` when its state changes. A failure
 * may link to a setting of `form`.
 */
export async function jobMonitor(id, signal, form, onState) {
  const status = get(route`v1/admin/jobs/${id}`);
  let job = await send(status);
  const [state, body, trouble] = [h("span", { role: "status" }), h("div.stack"), h("div.stack")];
  const chart = responsive("div.chart", (width) => curveOf(job, width));
  const cancel = h("button.small", { onclick: stop }, "Cancel");

  function draw() {
    if (state.textContent !== stateTag(job).textContent) fill(state, stateTag(job));
    cancel.hidden = !isActive(job);
    fill(body, isActive(job) ? underWay(job) : outcome(job, form),
      job.warnings.filter((warning) => warning !== job.held_back).map((warning) => h("p.notice", warning)));
    if (chart.clientWidth) fill(chart, curveOf(job, chart.clientWidth));
  }

  async function stop() {
    await send(post(route`v1/admin/jobs/${id}/cancel`)).catch((error) => fill(trouble, problem(error)));
  }

  async function follow() {
    while (isActive(job)) {
      await new Promise((wake) => setTimeout(wake, POLL_MS));
      if (signal.aborted) return;
      const before = job.state;
      try {
        job = await send(status);
        fill(trouble);
      } catch (error) {
        // A job outlives a restart of the server, so only a client error stops the polling.
        const isRefusal = error.status >= 400 && error.status < 429;
        fill(trouble, problem(error, isRefusal && follow));
        if (isRefusal) return;
      }
      draw();
      if (job.state !== before) onState(job);
    }
  }

  draw();
  follow();
  const call = job.kind === "train" ? post("v1/admin/jobs", job.spec) : status;
  return h("section.card", { "aria-label": "Job" },
    h("div.actions.spread", h("div.actions", h("h2", job.model), h("span.muted", job.algorithm), state), cancel),
    body, trouble, chart, command(asCurl(call)));
}

function underWay({ state, progress }) {
  if (state === "queued") return h("p.muted", "Waiting for a trainer to take it. ", h("code", "wordkiln up"), " runs one.");
  return [
    h("div",
      h("div.actions.spread", h("strong", progress.stage), h("span.number", percent(progress.fraction))),
      h("progress", { value: progress.fraction, "aria-label": "Progress of this stage" })),
    facts({
      Speed: progress.words_per_second ? `${compact(progress.words_per_second)} words/s` : "–",
      Loss: figure(progress.loss),
      "Time left": progress.seconds_left === null ? "–" : duration(progress.seconds_left),
    }),
  ];
}

function outcome(job, form) {
  if (job.state === "failed") {
    const setting = job.kind === "train" && settingNamedIn(form, { message: job.error });
    return [problem(new Error(job.error)), setting && h("div.actions", h("button", { onclick: setting.point }, `Change ${setting.path}`))];
  }
  if (job.state === "cancelled") return h("p.muted", "The job was cancelled, and nothing was published.");
  const ref = `${job.model}@${job.version}`;
  const { validation, evaluation } = job.metrics;
  return [
    job.held_back && h("p.notice.warning", job.held_back),
    job.algorithm === "topics" ? job.metrics.topics && h("p", `It found ${plural(job.metrics.topics, "topic")}.`) : validation && h("p", "It was right on ", h("strong", finePercent(validation.accuracy)), ` of the ${plural(validation.total, "row")} that it was tested on. `,
      h("a", { href: link("explore", { ref, view: "report" }) }, "See the report")),
    evaluation && h("p", h("a", { href: link("explore", { ref, view: "scores" }) }, "See its scores")),
    h("div.actions",
      h("a.button.primary", { href: link("explore", { ref }) }, `Explore ${ref}`),
      h("a.button", { href: link("versions", { model: job.model }) }, "See all versions"),
      h("span.muted", `Took ${duration((new Date(job.finished) - new Date(job.started)) / 1000)}`)),
  ];
}

function curveOf({ progress }, width) {
  return progress.loss_history.length > 0 && [h("p.eyebrow", "Loss"), lossCurve(progress.loss_history, width)];
}
