// Starts long work, and follows it.

import { choices, get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { count, duration, moment, score } from "../format.js";
import { whatItDoes } from "../models.js";
import { card, field, heading, select } from "../parts/blocks.js";
import { empty, polled, prose, region } from "../parts/states.js";
import { addressOf } from "../routes.js";

const STRATEGIES = ["scratch", "crossfold", "update", "keep"];
const DOUBLE_CLICK_MS = 1000;
const TITLES = {
  propagate: "Propagation",
  prune: "Pruning",
  rebuild: "Rebuild",
  train: "Training",
  evaluate: "Evaluation",
  topics: "Topics",
  bubbles: "Communities",
};

export function jobsPage() {
  const load = () => Promise.all([choices("/v1/users/{user}/recommendations", "model"), get("v1/jobs", { limit: 1 })]);
  return [heading("Jobs", "One runs at a time, beside the server, which goes on answering."), region(load, draw)];
}

function draw([models]) {
  const listed = (routine, limit, nothing) => region(() => get("v1/jobs", { routine, limit }), jobList(nothing));
  const latest = polled(listed(false, 20, "Nobody has started a job yet"), 1);
  const routine = polled(listed(true, 5, "The server has needed none yet"), 2);
  const starter = (...parts) => startForm(() => latest.reload({ quietly: true }), ...parts);
  const strategy = field("Strategy", select(STRATEGIES, "scratch", { name: "strategy" }));
  const box = (value) =>
    h("label", { title: whatItDoes(value) }, h("input", { type: "checkbox", name: "models", value, checked: true }), value);
  const forms = [
    starter("rebuild", "Rebuild the graph", "Computes the SIMILAR edges again.", strategy),
    starter("train", "Train the feed", "Fits a ranker, which goes live only if it does better."),
    starter("evaluate", "Evaluate", "Replays the latest shares to compare models.", h(".boxes", models.map(box))),
    starter("topics", "Learn topics", "Reads the posts' texts."),
    starter("bubbles", "Find communities", "Uses ties, and topics if there are any."),
  ];
  return h(".with-side.first", card("Start", forms), h(".stack", card("Started by people", latest), card("The server's routine work", routine)));
}

function startForm(onStart, kind, title, text, controls) {
  const message = h("p.problem", { role: "alert" });
  let isStarting = false;
  async function submit(event) {
    event.preventDefault();
    if (isStarting) return;
    const values = new FormData(event.target);
    const job = { kind, ...Object.fromEntries(values) };
    if (kind === "evaluate") job.models = values.getAll("models");
    if (kind === "topics" || kind === "bubbles") job.keep_settings = true;
    if (job.models?.length === 0) return fill(message, "Choose at least one model.");
    fill(message);
    isStarting = true;
    await post("v1/jobs", job).then(onStart, (problem) => fill(message, prose(problem.message)));
    setTimeout(() => (isStarting = false), DOUBLE_CLICK_MS);
  }
  const button = h("button", { "aria-label": title }, "Start");
  const words = h("div", h("strong", title), h("p.muted", text));
  return h("form.starter", { onsubmit: submit }, h(".titled", words, button), controls, message);
}

/** Only a row whose job has changed its state is drawn again, so that focus and selection outlast the polling. */
function jobList(nothing) {
  const list = h("ul.jobs");
  let rows = new Map();
  return ({ items }) => {
    if (!items.length) return empty(nothing);
    const key = ({ id, state }) => `${id} ${state}`;
    rows = new Map(items.map((job) => [key(job), rows.get(key(job)) ?? jobRow(job)]));
    const wanted = [...rows.values()];
    items.forEach((job, place) => wanted[place].showProgress(job));
    for (const row of [...list.children]) if (!wanted.includes(row)) row.remove();
    for (const [place, row] of wanted.entries()) {
      if (list.children[place] !== row) list.insertBefore(row, list.children[place] ?? null);
    }
    return list;
  };
}

function jobRow({ id, kind, state, result, error, created, started, ended }) {
  const waited = started - created >= 1 && ` · waited ${duration(started - created)}`;
  const when = h("span.muted", moment(created), waited, ended && started && ` · took ${duration(ended - started)}`);
  const [bar, doing] = [h("progress", { "aria-label": "Progress" }), h("p.muted")];
  const problem = h("p.problem", error && prose(error));
  const cancel = () => post(`v1/jobs/${id}/cancel`).catch(({ message }) => fill(problem, prose(message)));
  const row = h(
    "li",
    h("header", h("strong", TITLES[kind] ?? kind), h("span.tag", { "data-state": state }, state), when),
    state === "running" && [bar, doing],
    problem,
    state === "done" && summary(result),
    state === "done" && kind === "evaluate" && h("a.button.small", { href: addressOf("jobs", id) }, "Open the report"),
    ["queued", "running"].includes(state) && h("button.small", { type: "button", onclick: cancel }, "Cancel"),
  );
  row.showProgress = ({ step, progress }) => {
    fill(doing, step);
    if (progress) bar.value = progress;
    else bar.removeAttribute("value");
  };
  return row;
}

function summary({ message, hint, ...rest }) {
  const readable = (value) => (typeof value !== "number" ? String(value) : value >= 100 ? count(value) : score(value));
  const facts = Object.entries(rest).filter(([, value]) => typeof value !== "object");
  const fact = ([name, value]) => h("div", h("dt", name.replaceAll("_", " ")), h("dd", readable(value)));
  const sentences = [message, hint, ...Object.values(rest).map((part) => part?.message)].filter(Boolean);
  return [sentences.map((sentence) => h("p", prose(sentence))), h("dl.facts", facts.map(fact))];
}
