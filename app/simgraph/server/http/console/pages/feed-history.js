// What a change to a feed would have done: an evaluation of it beside the saved feed, on the latest shares.
import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { count, rate } from "../format.js";
import { table } from "../parts/blocks.js";
import { prose } from "../parts/states.js";
import { addressOf } from "../routes.js";

const MEASURES = { "hit@1": "first", "hit@10": "in the top 10", "hit@30": "in the top 30" };

/** Run the job, and show its progress and then its result in `element`, unless `isCurrent()` says otherwise. */
export async function tryOnHistory(element, saved, changed, isCurrent) {
  let job = await post("v1/jobs", { kind: "evaluate", feeds: { saved, changed } });
  while (job.ended === null && job.state !== "failed") {
    if (!isCurrent()) return post(`v1/jobs/${job.id}/cancel`);
    fill(element, h("progress", { value: job.progress || null, "aria-label": "Progress" }), h("p.muted", job.step ?? "Waiting"));
    await new Promise((resume) => setTimeout(resume, 1000));
    job = await get(`v1/jobs/${job.id}`);
  }
  if (isCurrent()) fill(element, job.result ? outcome(job) : h("p.problem", prose(job.error ?? "It was cancelled.")));
}

function outcome({ id, result: { models, queries } }) {
  const [saved, changed] = [models["feed saved"], models["feed changed"]];
  const [low, high] = changed.difference["hit@10"].interval;
  const verdict = low > 0 ? "more often" : high < 0 ? "less often" : "about as often";
  const row = ([measure, words]) => [`It was ${words}`, rate(saved[measure]), rate(changed[measure])];
  return [
    h("p", `With the change, the post that a user shared next is in their top 10 ${verdict}, on ${count(queries)} shares.`),
    table(["", "Saved", "Changed"], Object.entries(MEASURES).map(row)),
    h("p.muted", "History shows only what users did under the feed that they had. An experiment shows what they prefer."),
    h("a", { href: addressOf("jobs", id) }, "Open the report"),
  ];
}
