// Charts are drawn at their real width, so that their text keeps its size on a phone.

import { h } from "../dom.js";

export const { d3 } = window;

/** An element with an SVG in it. `draw(svg, width)` runs when the width changes, and on `redraw()`. */
export function canvas(label, role, draw) {
  const element = h(".chart");
  const svg = d3.select(element).append("svg").attr({ role, "aria-label": label, width: "100%" });
  element.redraw = () => element.clientWidth && draw(svg, element.clientWidth);
  onResize(element, element.redraw);
  return element;
}

function onResize(element, redraw) {
  let width = 0;
  new ResizeObserver(() => {
    if (element.clientWidth === width) return;
    width = element.clientWidth;
    requestAnimationFrame(redraw);
  }).observe(element);
}

export const legend = (entries) => h("ul.legend", entries.map(([kind, words]) => h(`li.${kind}`, words)));
