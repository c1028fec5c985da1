// The side of a user's page: their bubble, who is like them, and whom they might follow.

import { get, ofUser } from "../api.js";
import { h } from "../dom.js";
import { percent, plural, score } from "../format.js";
import { lookUp } from "../names.js";
import { shares } from "../parts/blocks.js";
import { joined, people, person, userLink } from "../parts/people.js";
import { empty, region } from "../parts/states.js";

export function similarUsers(items) {
  if (!items.length) return empty("Nobody yet", "It takes a post shared in common, and then a rebuild.");
  const row = (names) => (item) => person(names.user(item.user), null, h("span.number", score(item.score)));
  return region(() => lookUp({ users: items.map((item) => item.user) }), (names) => people(items.map(row(names))));
}

export function whoToFollow(user) {
  const load = async () => {
    const { items } = await get(ofUser(user, "who-to-follow"), { limit: 6 });
    return [items, await lookUp({ users: items.flatMap((item) => [item.user, ...item.because]) })];
  };
  return region(load, ([items, names]) => {
    if (!items.length) return empty("No suggestions", "There is no account left that this user could follow.");
    return people(items.map((item) => person(names.user(item.user), withHandles(item, names))));
  });
}

/** A reason ends with the ids of the accounts behind it. */
function withHandles({ reason, because }, names) {
  const ids = because.join(", ");
  if (!ids || !reason.endsWith(ids)) return reason;
  return [reason.slice(0, -ids.length), joined(because.map((user) => userLink(names.user(user))))];
}

export function bubble(user, exploreOf) {
  return region(() => get(ofUser(user, "bubble"), { explore: exploreOf() }), drawBubble);
}

function drawBubble({ bubble: own, inside, feed, topics }) {
  if (!own) return empty("In no community", h("p", "Communities come from a ", h("a", { href: "#/jobs" }, "job"), "."));
  const part = (title, items) => items.length > 0 && [h("h3", title), shares(items.slice(0, 3))];
  return [
    h("a.handle", { href: `#/communities?bubble=${own.id}` }, h("bdi", own.name)),
    h("p.muted", plural(own.size, "member"), inside !== null && ` · ${percent(inside)} of the feed is from inside`),
    part("The feed comes from", feed),
    part("Own topics", topics),
  ];
}
