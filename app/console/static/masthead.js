// The bar at the top of every page: where to go, the colours, and the saved key.

import { fill, h } from "./dom.js";
import { forgetKey, savedKey } from "./key.js";

const THEME = "wordkiln.theme";
const root = document.documentElement;

const brand = h("a.brand", h("img", { src: "console/icon.svg", alt: "" }), "Wordkiln");
const links = new Map(["Explore", "Train", "Versions", "API"].map((label) => [label, h("a", label)]));

root.dataset.theme = localStorage.getItem(THEME) ?? "";
fill(document.getElementById("masthead"),
  h("button.skip", { onclick: () => document.getElementById("page").focus() }, "Skip to content"),
  brand,
  h("nav", { "aria-label": "Pages" }, [...links.values()]),
  h("div.tools",
    h("button.quiet", { id: "forget", hidden: !savedKey(), onclick: forgetKey }, "Forget key"),
    h("button.theme", { "aria-label": "Switch between light and dark", onclick: switchTheme })));

/** Point each link at the address that `places` has for its label. The links stay, and keep the focus. */
export function updateMasthead(places, current) {
  brand.href = places.Explore;
  for (const [label, link] of links) {
    link.href = places[label];
    link.ariaCurrent = label === current ? "page" : null;
  }
}

function switchTheme() {
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme || preferred) === "dark" ? "light" : "dark";
  localStorage.setItem(THEME, root.dataset.theme);
}

addEventListener("keychange", () => (document.getElementById("forget").hidden = !savedKey()));
