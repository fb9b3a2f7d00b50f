// A slider over the thresholds: how many rows still get an answer, and how many of those are right.

import { fill, h, responsive, svg } from "../dom.js";
import { finePercent, percent } from "../format.js";
import { link } from "../links.js";
import { scale } from "../scale.js";
import { facts, field } from "../widgets.js";

const [HEIGHT, LEFT, TOP, BOTTOM] = [200, 48, 12, 160];

/** `steps` are {threshold, coverage, accuracy}, by rising threshold. */
export function thresholdSlider({ ref, spec }, steps) {
  const start = spec.params.multi_label ? steps.findIndex(({ threshold }) => threshold >= 0.5) : 0;
  const slider = h("input", { type: "range", min: 0, max: steps.length - 1, value: start, oninput: draw });
  const reading = h("div.stack");
  const chart = responsive("div.chart", (width) => curve(steps, steps[slider.value], width));

  function draw() {
    const step = steps[slider.value];
    const [coverage, accuracy] = [step.coverage, step.accuracy].map(finePercent);
    slider.setAttribute("aria-valuetext", `${step.threshold}: answers ${coverage}, of which ${accuracy} are right`);
    fill(reading,
      facts({ Threshold: step.threshold.toFixed(2), Coverage: coverage, Accuracy: accuracy }),
      h("a", { href: link("explore", { ref, view: "file", threshold: step.threshold }) }, "Label a file with this threshold"),
      h("a", { href: link("explore", { ref, view: "classify", threshold: step.threshold }) }, "Classify a text with it"));
    if (chart.clientWidth) fill(chart, curve(steps, step, chart.clientWidth));
  }

  draw();
  return h("div.halves", h("div.stack", field("Least probability", slider), reading), chart);
}

function curve(steps, chosen, width) {
  const points = steps.filter(({ accuracy }) => accuracy !== null);
  const low = Math.min(0.9, ...points.map(({ accuracy }) => Math.floor(10 * accuracy) / 10));
  const [toX, toY] = [scale([0, 1], LEFT, width - 6), scale([low, 1], BOTTOM, TOP)];
  return svg("svg", { width, height: HEIGHT, role: "img", "aria-label": "Accuracy against coverage" },
    [low, (low + 1) / 2, 1].map((accuracy) => [
      svg("path.axis", { d: `M${LEFT} ${toY(accuracy)}H${width}` }),
      svg("text.tick", { x: LEFT - 8, y: toY(accuracy) + 4 }, percent(accuracy)),
    ]),
    [0.25, 0.5, 0.75, 1].map((coverage) => svg("text.tick", { x: toX(coverage) + 5, y: BOTTOM + 18 }, percent(coverage))),
    svg("text.tick", { x: width, y: HEIGHT - 4 }, "Accuracy, by the share of rows answered"),
    svg("polyline.curve", { points: points.map(({ coverage, accuracy }) => `${toX(coverage)},${toY(accuracy)}`).join(" ") }),
    chosen.accuracy !== null && svg("circle.curve-end", { cx: toX(chosen.coverage), cy: toY(chosen.accuracy), r: 5 }));
}
