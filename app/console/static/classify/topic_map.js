// A map of texts, coloured by topic, that zooms and pans by pointer and by keyboard.

import { fill, h, responsive, svg } from "../dom.js";
import { shortened } from "../format.js";

const [MARGIN, STEP, MOST_ZOOM, LINE, LETTER] = [14, 1.5, 40, 16, 7];
const PANS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOMS = { "+": STEP, "=": STEP, "-": 1 / STEP };

const middle = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const centreOf = (points) => ({ x: middle(points.map(({ x }) => x)), y: middle(points.map(({ y }) => y)) });

/** `points` are {x, y, label, text}, between 0 and 1. `names` are the topics, largest first. */
export function topicMap(points, names) {
  const members = Map.groupBy(points, ({ label }) => label);
  const hues = new Map(names.map((name, at) => [name, (137.5 * at + 40) % 360]));
  const colourOf = (name) => (hues.has(name) ? `light-dark(oklch(0.56 0.15 ${hues.get(name)}), oklch(0.76 0.13 ${hues.get(name)}))` : "var(--edge)");
  const [right, bottom] = ["x", "y"].map((axis) => Math.max(0.01, ...points.map((point) => point[axis])));
  const whole = { x: right / 2, y: bottom / 2, zoom: 1, chosen: undefined };
  let view = whole;
  const caption = h("p.caption.word", "Point at a dot to read its text. Drag or use the arrow keys to move, and + and − to zoom.");
  const frame = responsive("div.topic-map", draw);
  const heightFor = (width) => Math.min(480, width);
  const scales = (width) => [(width - 2 * MARGIN) / right, (heightFor(width) - 2 * MARGIN) / bottom].map((pixels) => pixels * view.zoom);

  function draw(width) {
    const [height, [across, down]] = [heightFor(width), scales(width)];
    const place = ({ x, y }) => [width / 2 + (x - view.x) * across, height / 2 + (y - view.y) * down];
    const isShown = (name) => view.chosen === undefined || name === view.chosen;
    const dots = [...members].map(([name, own]) => svg("g", { "--colour": colourOf(name), opacity: isShown(name) ? 0.85 : 0.2 }, own.map((point) => {
      const [cx, cy] = place(point);
      return svg("circle", { cx, cy, r: 2 + Math.log2(1 + view.zoom), onpointerenter: () => fill(caption, h("strong", name ?? "No topic"), point.text && `: ${point.text}`) });
    })));
    // A name is left out if that of a larger topic is in its way. Zooming in makes room for it.
    const taken = [];
    const labels = names.filter((name) => members.has(name) && isShown(name)).map((name) => {
      const [[at, y], text] = [place(centreOf(members.get(name))), shortened(name, 24)];
      const half = (text.length * LETTER * (/\p{sc=Han}/u.test(text) ? 1.8 : 1)) / 2;
      const x = Math.max(half, Math.min(width - half, at));
      const isFree = at > 0 && at < width && taken.every((other) => Math.abs(other.x - x) > other.half + half || Math.abs(other.y - y) > LINE);
      return isFree && taken.push({ x, y, half }) && svg("text", { x, y }, text);
    });
    return svg("svg", { width, height }, dots, labels);
  }

  function move(changes) {
    view = { ...view, ...changes };
    view = { ...view, x: Math.max(0, Math.min(right, view.x)), y: Math.max(0, Math.min(bottom, view.y)), zoom: Math.max(1, Math.min(MOST_ZOOM, view.zoom)) };
    fill(frame, draw(frame.clientWidth));
  }

  function pan([dx, dy], pixels = 1) {
    const [across, down] = scales(frame.clientWidth);
    move({ x: view.x + (dx * pixels) / across, y: view.y + (dy * pixels) / down });
  }

  const zoom = (factor) => move({ zoom: view.zoom * factor });
  const handlers = {
    keydown: ({ key }) => (key in PANS ? !pan(PANS[key], 50) : key in ZOOMS && !zoom(ZOOMS[key])),
    wheel: ({ deltaY, ctrlKey }) => (ctrlKey || document.activeElement === frame) && !zoom(STEP ** (-deltaY / 200)),
    pointermove(event) {
      if (!event.buttons) return false;
      frame.setPointerCapture(event.pointerId);
      return !pan([event.movementX, event.movementY], -1);
    },
  };
  for (const [type, handle] of Object.entries(handlers)) frame.addEventListener(type, (event) => handle(event) && event.preventDefault());
  Object.assign(frame, { tabIndex: 0, role: "application", ariaLabel: "Map of the topics" });

  const button = (label, onclick) => h("button.small.repeats", { type: "button", onclick }, label);
  return {
    element: h("div.heading", frame, h("div.actions", button("Zoom in", () => zoom(STEP)), button("Zoom out", () => zoom(1 / STEP)), button("Whole map", () => move(whole))), caption),
    colourOf,
    focusOn(name) {
      move({ ...(members.has(name) && centreOf(members.get(name))), zoom: 2, chosen: name });
      frame.focus();
    },
  };
}
