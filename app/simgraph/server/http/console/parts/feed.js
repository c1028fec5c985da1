// Posts as a person reads them, with the reasons that they were chosen.

import { get } from "../api.js";
import { h } from "../dom.js";
import { duration, moment, plural, readableText } from "../format.js";
import { lookUp } from "../names.js";
import { addressOf } from "../routes.js";
import { avatar, joined, userLink } from "./people.js";

// By source: the words before the accounts behind an item, and those for an item that names none.
const REASONS = {
  simgraph: ["Through similar users", "Reaches this user through similar ones"],
  following: ["Follows its author,", "From a followed account"],
  followees: ["Through followed", "Comes through followed accounts"],
  author: ["Has engaged with posts by", "Has engaged with this author before"],
  trending: ["Shared by", "Widely shared right now"],
  fresh: ["From", "Just published"],
  cf: ["Shares the same posts as", "Shared by users with the same taste"],
  bayes: ["Through followed", "Comes through followed accounts"],
  graphjet: ["Shares the same posts as", "Shared by users with the same taste"],
  content: ["", "Its words are like this user's interests"],
  mention: ["Mentioned by", "Mentions this user"],
  pinned: ["", "Pinned to the feed"],
};

/** A ranking with its texts and handles. Ages go by the network's clock, which in an archive is not today's. */
export const loadFeed = (path, parameters) => withTexts(get(path, parameters), parameters.groups);

export async function withTexts(ranking, groups) {
  const [{ items }, { now }] = await Promise.all([ranking, get("v1/status")]);
  const [posts, users] = [items.map((item) => item.post), items.flatMap((item) => item.because ?? [])];
  return { items, now, names: await lookUp({ posts, users, groups }) };
}

export function feedList({ items, now, names }, more = () => null) {
  const entry = (item) =>
    h("li", { "data-post": item.post }, postBody(names.post(item.post), now), reason(item, names), more(item));
  return h("ol.feed", items.map(entry));
}

export function postBody({ post, text, author, handle, time, shares, detail, isUnavailable }, now) {
  const writer = author && { user: author, handle: handle ?? author };
  const age = time && h("time", { title: moment(time) }, `${duration(now - time)} ago`);
  const facts = [age, shares > 0 && plural(shares, "share")].filter(Boolean);
  const missing = isUnavailable ? "Its text cannot be read just now." : (detail ?? "The data has no text for it.");
  const words = text ? readableText(text) : `Post ${post}. ${missing}`;
  return h(
    "article.post",
    h("header", writer ? [avatar(writer), userLink(writer)] : null, h("span.muted", joined(facts, " · "))),
    h(text ? "a.text" : "a.text.muted", { href: addressOf("posts", post), dir: "auto" }, words),
  );
}

function reason({ source, because }, names) {
  const [before, alone] = REASONS[source] ?? ["Through", ""];
  const words = because.length ? [`${before} `, joined(because.map((user) => userLink(names.user(user))))] : alone;
  return h("p.reason", h("span.tag", { "data-source": source }, source), h("span.words", words));
}
