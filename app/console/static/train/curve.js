// The loss curve.

import { svg } from "../dom.js";
import { figure, percent } from "../format.js";
import { scale } from "../scale.js";

const [HEIGHT, LEFT, TOP, BOTTOM] = [190, 52, 10, 166];

/** `points` are [fraction of the training done, loss]. */
export function lossCurve(points, width) {
  const losses = points.map(([, loss]) => loss);
  const toX = scale([0, 1], LEFT, width - 2);
  const toY = scale(losses, BOTTOM, TOP);
  const [low, high] = [Math.min(...losses), Math.max(...losses)];
  const line = points.map(([fraction, loss]) => `${toX(fraction)},${toY(loss)}`).join(" ");
  const [lastFraction, lastLoss] = points.at(-1);
  const label = `Loss curve, from ${figure(losses[0])} to ${figure(lastLoss)}`;
  return svg("svg", { width, height: HEIGHT, role: "img", "aria-label": label },
    [...new Set([low, (low + high) / 2, high])].map((loss) => [
      svg("path.axis", { d: `M${LEFT} ${toY(loss)}H${width}` }),
      svg("text.tick", { x: LEFT - 8, y: toY(loss) + 4 }, loss.toPrecision(3)),
    ]),
    [0.25, 0.5, 0.75, 1].map((fraction) => svg("text.tick", { x: toX(fraction), y: HEIGHT - 4 }, percent(fraction))),
    svg("polyline.curve", { points: line }),
    svg("circle.curve-end", { cx: toX(lastFraction) - 2, cy: toY(lastLoss), r: 3.5 }));
}
