// A named feed's settings as a form. `read()` gives them as the API takes them.
import { h } from "../dom.js";
import { field } from "../parts/blocks.js";
import { modelChooser } from "../parts/models.js";

const FAMILIES = {
  simgraph: "Shared by similar users",
  followees: "From followed accounts",
  authors: "By authors whom they share",
  companions: "Shared alongside their shares",
  content: "Words that interest them",
  trend: "Widely shared and new",
  timing: "Their habits of timing",
};
const NUMBERS = {
  max_age_hours: ["Oldest post, in hours", { min: 0.1, step: "any", placeholder: "any live post" }],
  max_per_author: ["Most by one author, in ten", { min: 1, max: 10, placeholder: "the usual" }],
  followed_share: ["Part for followed authors, 0 to 1", { min: 0, max: 1, step: "any", placeholder: "any" }],
  explore: ["Exploring other communities, 0 to 1", { min: 0, max: 1, step: "any" }],
};
const SWITCHES = { replies: "Replies", sensitive: "Sensitive posts" };
const CHOICES = new Map([[null, "as the server has it"], [true, "shown"], [false, "left out"]]);

export function feedForm(saved, models, onChange) {
  const [model, about] = modelChooser(models, saved.model);
  const each = (labels, control) => Object.entries(labels).map(([name, label]) => ({ name, ...control(name, label) }));
  const numbers = each(NUMBERS, (name, [label, limits]) => numberField(label, saved[name], limits));
  const switches = each(SWITCHES, (name, label) => switchField(label, saved[name]));
  const weights = each(FAMILIES, (name, label) => weightField(label, saved.weights[name] ?? 1));
  const boosts = each({ hashtags: "hashtag", authors: "author's id" }, (name, what) => boostField(what, saved.boosts[name]));
  const elements = (fields) => fields.map(({ element }) => element);
  const values = (fields) => Object.fromEntries(fields.map(({ name, read }) => [name, read()]));
  const weighing = h("fieldset.fields", h("legend", "How much each kind of signal counts"), elements(weights));

  function changed() {
    weighing.hidden = model.value !== "feed";
    onChange();
  }

  const form = h(
    "form.fields",
    { oninput: changed, onsubmit: (event) => event.preventDefault() },
    field("Model", model),
    about,
    weighing,
    h(".pairs", elements([...numbers, ...switches])),
    elements(boosts),
    h("p.muted", "Pins and the weights of engagements stay as they are saved."),
  );
  weighing.hidden = saved.model !== "feed";
  form.read = () => {
    const { explore, replies, ...rest } = values([...numbers, ...switches]);
    const common = { model: model.value, ...rest, explore: explore ?? 0, boosts: values(boosts), pinned: saved.pinned };
    const factors = Object.fromEntries(Object.entries(values(weights)).filter(([, factor]) => factor !== 1));
    return model.value === "feed" ? { ...common, replies, weights: factors, engagement: saved.engagement } : common;
  };
  return form;
}

function numberField(label, value, limits) {
  const input = h("input", { type: "number", value, ...limits });
  return { element: field(label, input), read: () => (input.value === "" ? null : +input.value) };
}

function switchField(label, value) {
  const input = h("select", [...CHOICES].map(([choice, words]) => h("option", { selected: choice === value }, words)));
  return { element: field(label, input), read: () => [...CHOICES.keys()][input.selectedIndex] };
}

/** Each step doubles the factor, and the lowest is 0. A saved factor stays exact until the slider moves. */
function weightField(label, factor) {
  const shown = h("span.number", `× ${factor}`);
  const oninput = () => (shown.textContent = `× ${(factor = input.value === "-5" ? 0 : 2 ** input.value)}`);
  const input = h("input", { type: "range", min: -5, max: 5, value: Math.max(Math.round(Math.log2(factor)), -5), oninput });
  return { element: h("label.weight", h("span", label), input, shown), read: () => factor };
}

function boostField(what, factors) {
  const lines = Object.entries(factors).map((pair) => pair.join(" "));
  const input = h("textarea", { rows: 2, spellcheck: "false" }, lines.join("\n"));
  // A factor that is no number goes to the server as it is, which then names it.
  const pair = (line) => {
    const [, name = line, factor = ""] = line.match(/^(.*\S)\s+(\S+)$/) ?? [];
    return [name, factor && Number.isFinite(+factor) ? +factor : factor];
  };
  const read = () => Object.fromEntries(input.value.split("\n").map((line) => line.trim()).filter(Boolean).map(pair));
  return { element: field(`Boosts: on each line the ${what} and a factor`, input), read };
}
