// The console: draws the page that the address names.

import { explorePage } from "./explore/page.js";
import { currentLink, link } from "./links.js";
import { updateMasthead } from "./masthead.js";
import { failedJob, trainPage } from "./train/page.js";
import { versionsPage } from "./versions/page.js";
import { loadInto } from "./widgets.js";

const PAGES = new Map([
  ["explore", ["Explore", explorePage]],
  ["train", ["Train", trainPage]],
  ["versions", ["Versions", versionsPage]],
]);

const main = document.getElementById("page");
const show = loadInto(main);
let visit = null;

async function draw(event) {
  const { page, state } = currentLink();
  const [title, render] = PAGES.get(page) ?? PAGES.get("explore");
  const ref = state.ref ?? state.model;
  document.title = `${title} · Wordkiln`;
  updateMasthead({
    Explore: link("explore", { ref }),
    Train: link("train", { job: failedJob() }),
    Versions: link("versions", { model: ref?.split("@")[0] }),
    API: "docs",
  }, title);

  // The signal tells a page that it has been left, so that it stops following a job.
  visit?.abort();
  const { signal } = (visit = new AbortController());
  const origin = document.activeElement;
  await show(() => render(state, signal));
  if (!event || signal.aborted || document.querySelector("dialog")) return;
  // A user who has moved on while the page loaded keeps their place.
  if (![origin, document.body].includes(document.activeElement)) return;
  const { place } = origin.dataset;
  const successor = place && main.querySelector(`[data-place="${place}"]`);
  (successor || main).focus({ preventScroll: true });
  // Scroll to the top, since the link may have been far down the previous page.
  if (!successor) scrollTo(0, 0);
}

addEventListener("hashchange", draw);
draw();
