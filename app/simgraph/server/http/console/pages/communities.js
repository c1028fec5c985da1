// The communities as a map, and the topics that they talk about.

import { get } from "../api.js";
import { communityMap } from "../charts/communities.js";
import { topicMap } from "../charts/topics.js";
import { fill, h } from "../dom.js";
import { count, percent } from "../format.js";
import { card, figure, heading, shares } from "../parts/blocks.js";
import { people, person } from "../parts/people.js";
import { empty, region } from "../parts/states.js";
import { remember } from "../routes.js";

const MOST_ON_THE_MAP = 24;

export function communitiesPage({ query }) {
  const load = () => Promise.all([get("v1/bubbles"), get("v1/topics")]);
  return [
    heading("Communities", "Who keeps to whom, and what they talk about."),
    region(load, ([bubbles, topics]) => draw(bubbles, topics.items, query)),
  ];
}

function draw({ items, links }, topics, query) {
  const topicChart = topics.length > 0 && topicMap(topics);
  const topicCard = card("Topics", topicChart || missing("No topics yet", "They are learnt from the posts' texts."));
  if (!items.length) {
    return h(".stack", card("Map", missing("No communities yet", "They are found from ties and topics.")), topicCard);
  }
  const details = h("div", { "aria-live": "polite" });
  const map = communityMap(items.slice(0, MOST_ON_THE_MAP), links, (bubble) => {
    query.set("bubble", bubble.id);
    remember(query);
    choose(bubble);
  });

  function choose(bubble) {
    fill(details, describe(bubble));
    map.choose(bubble.id);
    if (topicChart) topicChart.highlight(bubble.topics.map((topic) => topic.id));
  }

  choose(items.find((bubble) => String(bubble.id) === query.get("bubble")) ?? items[0]);
  const title = items.length > MOST_ON_THE_MAP ? `The largest ${MOST_ON_THE_MAP} of ${count(items.length)}` : "Map";
  return h(".stack", h(".with-side.even", card(title, map), card(null, details)), topicCard);
}

function describe({ name, size, inside, topics, members }) {
  return [
    h("h2", h("bdi", name)),
    h("dl.figures", figure("Members", count(size)), inside !== null && figure("Feed from inside", percent(inside))),
    topics.length > 0 && [h("h3", "Topics that set it apart"), shares(topics)],
    h("h3", "At its centre"),
    people(members.map(({ user, name: handle }) => person({ user, handle }))),
  ];
}

const missing = (title, text) => empty(title, text, h("a.button", { href: "#/jobs" }, "Start the job"));
