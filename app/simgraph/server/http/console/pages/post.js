// How one post spreads, whom it reaches, and what one more retweet would change.

import { get, ofPost } from "../api.js";
import { spreadChart } from "../charts/spread.js";
import { fill, h } from "../dom.js";
import { duration, plural, score } from "../format.js";
import { lookUp } from "../names.js";
import { card, heading } from "../parts/blocks.js";
import { postBody } from "../parts/feed.js";
import { people, person } from "../parts/people.js";
import { userSearch } from "../parts/search.js";
import { empty, region } from "../parts/states.js";

const MOST_SUPPOSED = 10;
const [ROWS, MOST_SHARERS] = [8, 20];

export function postPage({ id: post, query }) {
  const groups = query.get("groups");
  const load = () =>
    Promise.all([
      lookUp({ posts: [post], groups }),
      get("v1/status"),
      get(ofPost(post, "audience"), { limit: ROWS, groups }),
    ]);
  return region(load, ([names, { now }, { items }]) => {
    const content = names.post(post);
    const title = heading("Post", h("bdi", `Id ${post}`));
    if (content.reason) return [title, card(null, empty("No feed shows this post", content.detail))];
    const { picture, panel, suppose } = whatIf(post, groups);
    const side = h(
      "aside.stack",
      card("What if", panel),
      card("Likely to share it", audience(items, suppose)),
      card("Latest sharers", sharers(post, groups, now)),
    );
    const body = h(".stack", card(null, postBody(content, now)), card("Propagation", picture));
    return [title, h(".with-side", body, side)];
  });
}

function whatIf(post, groups) {
  const supposed = new Map();
  const [chips, outcome] = [h(".chips"), h("div", { "aria-live": "polite" })];
  const search = userSearch("Suppose that a user retweets it", suppose);
  const chart = spreadChart(suppose);
  const picture = region(load, ([spread, names]) => {
    fill(outcome, supposed.size > 0 && !spread.reason && movement(spread, names));
    if (spread.reason) return empty("No feed shows this post", spread.detail);
    if (!spread.nodes.length && spread.sharers) return empty("Nothing to draw", "None of its sharers may be named.");
    if (!spread.nodes.length) return empty("It has not spread", "Nobody has shared it. Suppose that someone does.");
    chart.show(spread, names);
    return chart;
  });

  async function load() {
    const spread = await get(ofPost(post, "spread"), { if_shared_by: [...supposed.keys()], groups });
    return [spread, await lookUp({ users: spread.nodes.map((node) => node.user) })];
  }

  function suppose(profile) {
    supposed.set(profile.user, profile);
    if (supposed.size > MOST_SUPPOSED) supposed.delete(supposed.keys().next().value);
    update();
  }

  function chip({ user, handle }) {
    const onclick = () => {
      supposed.delete(user);
      update();
      search.querySelector("input").focus();
    };
    return h("button.chip", { type: "button", "aria-label": `Undo ${handle}`, onclick }, h("bdi", handle), " ✕");
  }

  function update() {
    fill(chips, [...supposed.values()].map(chip));
    fill(outcome); // it is of the names before, and the new request may fail
    picture.reload();
  }

  const advice = h("p.muted", "Find a user, or pick one in the picture. Nothing is saved.");
  return { picture, suppose, panel: [advice, search, chips, outcome] };
}

function movement({ nodes, raised }, names) {
  const rise = (node) => node.score - node.before;
  const risen = nodes.filter((node) => node.hops && rise(node) > 0).sort((a, b) => rise(b) - rise(a));
  if (!risen.length) return h("p", "No score in the picture moves: they have shared it already, or influence no one.");
  const row = (node) =>
    person(
      names.user(node.user),
      `${score(node.before)} → ${score(node.score)}`,
      h("span.number.rise", `+${score(rise(node))}`),
    );
  return [
    h("p", `It would raise the scores of ${plural(raised, "user")}.`),
    h("h3", "Rising most"),
    people(risen.slice(0, 5).map(row)),
  ];
}

function audience(items, suppose) {
  if (!items.length) return empty("Nobody", "No one who may see it is similar to its sharers.");
  const row = (profile, value) => {
    const attributes = { type: "button", "aria-label": `What if ${profile.handle} retweeted it` };
    const button = h("button.small", { ...attributes, onclick: () => suppose(profile) }, "What if");
    return person(profile, score(value), button);
  };
  const draw = (names) => people(items.map((item) => row(names.user(item.user), item.score)));
  return region(() => lookUp({ users: items.map((item) => item.user) }), draw);
}

function sharers(post, groups, now) {
  const load = async () => {
    const { items } = await get("v1/sharers", { post, groups, limit: MOST_SHARERS });
    return [items, await lookUp({ users: items.map((item) => item.user) })];
  };
  const did = ({ act, time }) => [act === "like" ? "liked it" : "retweeted it", time !== null && ` ${duration(now - time)} ago`];
  return region(load, ([items, names]) =>
    items.length ? people(items.map((item) => person(names.user(item.user), did(item)))) : empty("Nobody to name"),
  );
}
