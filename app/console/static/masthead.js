// The bar at the top of every page: where to go, the colours, and the saved key.

import { fill, h } from "./dom.js";
import { forgetKey, savedKey } from "./key.js";

const THEME = "wordkiln.theme";
const root = document.documentElement;

/** `places` maps each label to its address. */
export function drawMasthead(places, current) {
  root.dataset.theme = localStorage.getItem(THEME) ?? "";
  fill(document.getElementById("masthead"),
    h("button.skip", { onclick: () => document.getElementById("page").focus() }, "Skip to content"),
    h("a.brand", { href: places.Explore }, h("img", { src: "console/icon.svg", alt: "" }), "Wordkiln"),
    h("nav", { "aria-label": "Pages" }, Object.entries(places).map(([label, href]) =>
      h("a", { href, "aria-current": label === current && "page" }, label))),
    h("div.tools",
      h("button.quiet", { id: "forget", hidden: !savedKey(), onclick: forgetKey }, "Forget key"),
      h("button.theme", { "aria-label": "Switch between light and dark", onclick: switchTheme })));
}

function switchTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || preferred) === "dark" ? "light" : "dark";
  localStorage.setItem(THEME, root.dataset.theme);
}

addEventListener("keychange", () => (document.getElementById("forget").hidden = !savedKey()));
