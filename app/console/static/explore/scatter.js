// A scatter plot whose labels keep clear of each other and of the dots.

import { h, responsive, svg } from "../dom.js";
import { shortened } from "../format.js";
import { scale } from "../scale.js";

const COLOURS = 6;
const MARGIN = 44;
const LONGEST_LABEL = 24;
const LINE = 17;
const DIRECTIONS = [0, 6, 3, 9, 1, 11, 5, 7, 2, 10, 4, 8].map((hour) => (hour * Math.PI) / 6);
const ruler = document.createElement("canvas").getContext("2d");

/** Each point is {word, x, y, href, group, chosen}. */
export function scatter(points, [across, up]) {
  return h("div.axes-frame",
    responsive("div.plot", (width) => plot(points, width)),
    h("p.axis-name.across", across),
    h("p.axis-name.up", up));
}

function plot(points, width) {
  // Many words on a narrow screen need a taller plot: about four labels' area each.
  const height = Math.round(Math.max(Math.min(0.54 * width, 520), 340, (points.length * 5200) / width));
  const toX = scale(points.map((point) => point.x), MARGIN, width - MARGIN);
  const toY = scale(points.map((point) => point.y), height - MARGIN / 2, MARGIN / 2);
  const dots = points.map((point) => ({ ...point, text: shortened(point.word, LONGEST_LABEL), x: toX(point.x), y: toY(point.y) }));
  const frame = { left: 3, top: 2, right: width - 2, bottom: height - 3 };
  const taken = dots.map(({ x, y }) => ({ left: x - 4, right: x + 4, top: y - 4, bottom: y + 4 }));

  const labelled = dots.toSorted((a, b) => b.chosen - a.chosen).map((dot) => {
    const label = placeLabel(dot, taken, frame);
    taken.push(label);
    return { ...dot, label };
  });
  return svg("svg", { width, height, role: "group", "aria-label": "Map of words" },
    svg("path.axis", { d: `M1 8V${frame.bottom + 2}H${width - 8}` }),
    labelled.filter(({ label }) => label.radius > 6).map(leader),
    labelled.map(mark));
}

/** The nearest free box for a dot's label, sought on widening rings. */
function placeLabel(dot, taken, frame) {
  ruler.font = `${dot.chosen ? "700 15px" : "13px"} ${getComputedStyle(document.body).fontFamily}`;
  const width = ruler.measureText(dot.text).width + 4;
  const boxAt = (radius, angle) => {
    const reach = (share, size) => Math.max(-1, Math.min(1, 2 * share)) * (size / 2) + share * radius - size / 2;
    const [left, top] = [dot.x + reach(Math.cos(angle), width), dot.y - LINE - reach(Math.sin(angle), LINE)];
    return { left, top, right: left + width, bottom: top + LINE, radius };
  };
  for (let radius = 6; radius < frame.bottom; radius += 7) {
    for (const angle of DIRECTIONS) {
      const box = boxAt(radius, angle);
      if (inside(box, frame) && !taken.some((other) => overlap(box, other))) return box;
    }
  }
  return boxAt(6, 0);
}

/** Draw a leader line from a dot to a label that did not fit beside it. */
function leader({ x, y, label, group }) {
  const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
  const [x2, y2] = [clamp(x, label.left, label.right), clamp(y, label.top, label.bottom)];
  return svg("line.leader", { x1: x, y1: y, x2, y2, "--colour": colourOf(group) });
}

function mark({ word, text, x, y, href, group, chosen, label }) {
  return svg(chosen ? "a.mark.chosen" : "a.mark", { href, "aria-label": word, "--colour": colourOf(group) },
    svg("circle", { cx: x, cy: y, r: chosen ? 5 : 3 }),
    svg("text", { x: label.left + 2, y: label.bottom - 4 }, text));
}

function colourOf(group) {
  return `var(--series-${group % COLOURS})`;
}

function inside(box, frame) {
  return box.left >= frame.left && box.right <= frame.right && box.top >= frame.top && box.bottom <= frame.bottom;
}

function overlap(a, b) {
  return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}
