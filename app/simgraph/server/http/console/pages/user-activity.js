// What a user has shared, what they are interested in, and how far they are trusted.
import { get } from "../api.js";
import { h } from "../dom.js";
import { duration, percent } from "../format.js";
import { card } from "../parts/blocks.js";
import { postBody, withTexts } from "../parts/feed.js";
import { region } from "../parts/states.js";

const [SHARES, WORDS] = [3, 12];

export function ownActivity({ user, trust, suspended }, groups) {
  const load = async () => {
    const found = await get("v1/activity", { user, groups, limit: SHARES });
    return { ...found, ...(await withTexts({ items: found.shares }, groups)) };
  };
  return card("This user", trust !== undefined && h("p.muted", trustInWords(trust, suspended)), region(load, draw));
}

function trustInWords(trust, suspended) {
  if (suspended) return "The account is suspended, so nothing that it does counts.";
  if (trust === 1) return "The account is fully trusted, so its shares count in full for others.";
  return `The account's trust is ${percent(trust)}, and its shares count that much for others.`;
}

function draw({ items, names, now, interests, stated_interests }) {
  const words = [...new Set([...stated_interests, ...interests])].slice(0, WORDS);
  const share = ({ post, act, time }) =>
    h(
      "li",
      h("p.muted", act === "like" ? "Liked" : "Retweeted", time !== null && ` ${duration(now - time)} ago`),
      postBody(names.post(post), now),
    );
  return [
    h("h3", "Interests"),
    words.length ? h("ul.words", words.map((word) => h("li.tag", h("bdi", word)))) : h("p.muted", "None is known yet."),
    h("h3", "Latest shares"),
    items.length ? h("ol.own-shares", items.map(share)) : h("p.muted", "They have shared no live post."),
  ];
}
