// The communities as a map, and the topics that they talk about.

import { get } from "../api.js";
import { communityMap } from "../charts/communities.js";
import { topicTiles } from "../charts/topics.js";
import { fill, h } from "../dom.js";
import { count, percent, shortened } from "../format.js";
import { card, field, figure, heading, shares } from "../parts/blocks.js";
import { feedList, loadFeed } from "../parts/feed.js";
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
  const opened = h(".opened-topic", { tabindex: -1 });
  const topicChart = topics.length > 0 && topicTiles(topics, (topic) => fill(opened, describeTopic(topic)).focus());
  const noTopics = missing("No topics yet", "They are learnt from the posts' texts.");
  const topicCard = card("Topics", topicChart ? [topicChart, opened] : noTopics);
  if (!items.length) {
    return h(".stack", card("Map", missing("No communities yet", "They are found from ties and topics.")), topicCard);
  }
  const details = h(".community", { "aria-live": "polite" });
  const pick = (bubble) => {
    query.set("bubble", bubble.id);
    remember(query);
    choose(bubble);
  };
  const map = communityMap(items.slice(0, MOST_ON_THE_MAP), links, pick);
  const options = items.map(({ name, size }) => h("option", `${shortened(name, 40)} (${count(size)})`));
  const list = h("select", { onchange: () => pick(items[list.selectedIndex]) }, options);

  function choose(bubble) {
    fill(details, describe(bubble));
    list.selectedIndex = items.indexOf(bubble);
    map.choose(bubble.id);
    if (topicChart) topicChart.highlight(bubble.topics.map((topic) => topic.id));
  }

  choose(items.find((bubble) => String(bubble.id) === query.get("bubble")) ?? items[0]);
  const title = items.length > MOST_ON_THE_MAP ? `The largest ${MOST_ON_THE_MAP} of ${count(items.length)}` : "Map";
  return h(".stack", h(".with-side.even", card(title, map), card(null, field(`All ${count(items.length)} communities`, list), details)), topicCard);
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

function describeTopic({ id, name, terms }) {
  const draw = (page) => (page.items.length ? feedList(page) : empty("None of its live posts has been shared"));
  return [
    h("h2", h("bdi", name)),
    h("ul.words", terms.map((term) => h("li.tag", h("bdi", term)))),
    h(".in-columns", region(() => loadFeed("v1/trending", { topic: id, limit: 6 }), draw)),
  ];
}

const missing = (title, text) => empty(title, text, h("a.button", { href: "#/jobs" }, "Start the job"));
