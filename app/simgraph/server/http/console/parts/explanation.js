// Why a post is where it is in a user's feed. It is asked for only when opened.

import { get, ofUser } from "../api.js";
import { h } from "../dom.js";
import { percent, score } from "../format.js";
import { lookUp } from "../names.js";
import { joined, userLink } from "./people.js";
import { region } from "./states.js";

const MOST_LINES = 4;

export function why(user, parameters) {
  const details = h("details.why", h("summary", "Why?"));
  details.addEventListener("toggle", () => details.append(explanation(user, parameters)), { once: true });
  return details;
}

export function explanation(user, parameters) {
  return region(async () => {
    const found = await get(ofUser(user, "explanation"), parameters);
    return [found, await lookUp({ users: found.paths.flatMap((path) => path.users) })];
  }, draw);
}

function draw([{ shown, rank, detail, held_back, signals, paths, simgraph_score }, names]) {
  const line = (words, number) => h("li", h("span", words), h("span.number", number));
  const signal = ({ meaning, share, factor }) =>
    line(meaning, [share > 0 && percent(share), factor !== 1 && ` × ${score(factor)}`]);
  const people = (way) => joined(way.users.map((user) => userLink(names.user(user))), " ← ");
  const path = (way) => line([people(way), way.act === "like" ? " liked it" : " retweeted it"], score(way.score));
  const part = (title, lines) => lines.length > 0 && [h("h3", title), h("ul.lines", lines.slice(0, MOST_LINES))];
  return [
    h("p", shown ? `Before any exploring, the model ranks it number ${rank}.` : `Not shown. ${detail}`),
    held_back.filter((rule) => rule.detail !== detail).map((rule) => h("p", rule.detail)),
    part("Signals, and their part of the blend", signals.map(signal)),
    part(`Paths from sharers, of a SimGraph score of ${score(simgraph_score)}`, paths.map(path)),
  ];
}
