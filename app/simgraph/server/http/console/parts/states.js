// A part of a page while it loads, when it has nothing to show, and when it fails.

import { fill, h } from "../dom.js";

/** An element that shows `draw(await load())`. Its `reload()` keeps the old content until the new is there. */
export function region(load, draw) {
  const element = h(".region", h(".skeleton", { role: "status", "aria-label": "Loading" }, h("i"), h("i"), h("i")));
  let latest = 0;
  element.reload = async ({ quietly = false } = {}) => {
    const mine = ++latest;
    element.ariaBusy = quietly ? element.ariaBusy : "true";
    try {
      const loaded = await load();
      if (mine === latest) show(element, draw(loaded));
    } catch (problem) {
      if (mine === latest) fill(element, failure(problem, () => element.reload()));
    }
    if (mine === latest) element.ariaBusy = "false";
  };
  element.reload();
  return element;
}

/** An element that is in place stays, with its animations. Otherwise the focus passes to the same control. */
function show(element, content) {
  if (content === element.firstChild) return;
  const controls = () => [...element.querySelectorAll("a, button, input, select, summary")];
  const focused = controls().indexOf(document.activeElement);
  fill(element, content);
  controls()[focused]?.focus({ preventScroll: true });
}

/** Reload a region for as long as it is on the page. A hidden tab asks for nothing. */
export function polled(element, seconds) {
  setTimeout(async () => {
    if (!element.isConnected) return;
    if (!document.hidden) await element.reload({ quietly: true });
    polled(element, seconds);
  }, seconds * 1000);
  return element;
}

export function empty(title, ...advice) {
  return h(".state", h("strong", title), advice.map((part) => (typeof part === "string" ? h("p", prose(part)) : part)));
}

export function failure(problem, retry) {
  const title = { 0: "No connection", 403: "Not allowed", 404: "Not found", 503: "Unavailable" }[problem.status];
  const mayPass = retry && ![403, 404, 422].includes(problem.status);
  return h(
    ".state.failed",
    { role: "alert" },
    h("strong", title ?? "That did not work"),
    h("p", prose(problem.message)),
    mayPass && h("button", { type: "button", onclick: retry }, "Try again"),
  );
}

/** The server's sentences put commands between backticks. */
export const prose = (text) => text.split("`").map((part, place) => (place % 2 ? h("code", part) : part));
