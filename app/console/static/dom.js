// Building elements. Strings become text nodes and nothing here parses HTML, so words stay text.

const SVG = "http://www.w3.org/2000/svg";

/** h("a.button", {href, onclick}, "Label"). Children may nest in arrays; null and false vanish. */
export function h(selector, ...content) {
  return build((tag) => document.createElement(tag), selector, content);
}

export function svg(selector, ...content) {
  return build((tag) => document.createElementNS(SVG, tag), selector, content);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent).map(asNode));
  return element;
}

let lastId = 0;

export function uniqueId() {
  return `id-${++lastId}`;
}

/** Make a frame that redraws whenever its width changes, so that its text keeps its size. */
export function responsive(selector, draw) {
  const frame = h(selector);
  let drawn = 0;
  new ResizeObserver(() => {
    const width = frame.clientWidth;
    if (width && width !== drawn) requestAnimationFrame(() => fill(frame, draw((drawn = width))));
  }).observe(frame);
  return frame;
}

function build(create, selector, content) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = content[0]?.constructor === Object ? content.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (!isPresent(value)) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, content);
}

function isPresent(value) {
  return value !== null && value !== undefined && value !== false;
}

function asNode(child) {
  return child instanceof Node ? child : document.createTextNode(child);
}
