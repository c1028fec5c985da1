// Starts an experiment, and lists those that there have been.

import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { moment } from "../format.js";
import { card, field, heading, select } from "../parts/blocks.js";
import { empty, prose, region } from "../parts/states.js";
import { addressOf } from "../routes.js";

const TIMELINE = "timeline";
export const KINDS = {
  ab: "Each reader gets one of the two feeds. It tells how much more they engage in all.",
  interleave: "Each page mixes the two feeds. It tells which one readers prefer, and needs far fewer of them.",
};

/** The address may fill the form in, as in #/experiments?treatment=calm. */
export function experimentsPage({ query }) {
  const load = () => Promise.all([get("v1/feeds"), get("v1/experiments")]);
  const draw = ([feeds, { items }]) => {
    const names = feeds.items.map(({ name }) => name);
    return h(".with-side.first", card("Start", startForm(names, query)), card("Latest", list(items)));
  };
  return [heading("Experiments", "Compare two feeds on the requests that the site makes."), region(load, draw)];
}

function startForm(feeds, query) {
  const arms = [...new Set([...feeds, TIMELINE])];
  const [message, meaning] = [h("p.problem", { role: "alert" }), h("p.muted", KINDS.ab)];
  const choice = (label, name, options, usual) => field(label, select(options, query.get(name) ?? usual, { name }));
  const onchange = (event) => fill(meaning, KINDS[event.target.value]);
  const button = h("button.primary", "Start the experiment");
  async function submit(event) {
    event.preventDefault();
    button.disabled = true;
    await post("v1/experiments", Object.fromEntries(new FormData(event.target))).then(
      ({ name }) => (location.hash = addressOf("experiments", name)),
      (problem) => fill(message, prose(problem.message)),
    );
    button.disabled = false;
  }
  const rule = { pattern: "[A-Za-z0-9][\\w.\\-]*", title: "Letters, digits, dots, underscores and hyphens" };
  return h(
    "form.fields",
    { onsubmit: submit },
    field("Name", h("input", { name: "name", required: true, maxlength: 64, ...rule })),
    choice("Control", "control", arms, "default"),
    choice("Treatment", "treatment", arms, arms.find((name) => name !== "default")),
    h("p.muted", prose("`timeline` is the plain chronological one. The Feeds page makes others.")),
    field("Kind", select(Object.keys(KINDS), "ab", { name: "kind", onchange })),
    meaning,
    choice("On the requests for the feed", "feed", feeds, "default"),
    button,
    message,
  );
}

function list(items) {
  if (!items.length) return empty("No experiments yet", "A good first one compares `default` with `timeline`.");
  const link = ({ name }) => h("a", { href: addressOf("experiments", name) }, h("strong", name));
  const row = (one) =>
    h(
      "li",
      h("header", link(one), stateTag(one), h("span.muted", moment(one.started))),
      h("p.muted", `${one.treatment} against ${one.control} · ${one.kind}`),
    );
  return h("ul.jobs", items.map(row));
}

export function stateTag({ stopped, adopted }) {
  const state = adopted ? "done" : stopped ? "stopped" : "running";
  return h("span.tag", { "data-state": state }, adopted ? `${adopted} adopted` : state);
}
