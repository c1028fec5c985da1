// A box that finds users by handle or id: a combobox, for the keyboard as much as for the mouse.

import { get } from "../api.js";
import { fill, h } from "../dom.js";
import { avatar } from "./people.js";

const PAUSE_MS = 150;
let boxes = 0;

export function userSearch(label, onChoice) {
  const id = `matches-${++boxes}`;
  const list = h("ul.matches", { id, role: "listbox", "aria-label": "Matches", hidden: true });
  const input = h("input", {
    type: "search", role: "combobox", placeholder: label, maxlength: 512, autocomplete: "off", spellcheck: "false",
    "aria-label": label, "aria-controls": id, "aria-expanded": "false",
    oninput: typed, onkeydown: pressed, onblur: close,
  });
  let matches = [], active = 0, timer;

  function typed() {
    close();
    if (input.value.trim()) timer = setTimeout(find, PAUSE_MS);
  }

  async function find() {
    const q = input.value;
    const answer = await get("v1/users", { q, limit: 8 }).catch((problem) => ({ items: [], problem }));
    if (q !== input.value || document.activeElement !== input) return;
    [matches, active] = [answer.items, 0];
    if (matches.length) return highlight();
    open(h("li.muted", answer.problem?.message ?? "No handle or id matches."));
  }

  async function pressed(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && matches.length) {
      event.preventDefault();
      active = (active + step + matches.length) % matches.length;
      highlight();
    } else if (event.key === "Enter" && input.value.trim()) {
      clearTimeout(timer);
      if (!matches.length) await find();
      if (matches.length) choose(matches[active]);
    } else if (event.key === "Escape") close();
  }

  function highlight() {
    open(matches.map(option));
    input.setAttribute("aria-activedescendant", `${id}-${active}`);
  }

  function option(match, place) {
    const onmousedown = (event) => {
      event.preventDefault(); // or the box would lose its focus, and close, first
      choose(match);
    };
    const attributes = { id: `${id}-${place}`, role: "option", "aria-selected": String(place === active), onmousedown };
    const hasHandle = match.handle !== match.user;
    return h("li", attributes, avatar(match), h("bdi", match.handle), hasHandle && h("small.muted", match.user));
  }

  function open(content) {
    fill(list, content).hidden = false;
    input.ariaExpanded = "true";
  }

  function close() {
    clearTimeout(timer);
    [matches, list.hidden, input.ariaExpanded] = [[], true, "false"];
    input.removeAttribute("aria-activedescendant");
  }

  function choose(match) {
    input.value = "";
    close();
    onChoice(match);
  }

  return h(".search", input, list);
}
