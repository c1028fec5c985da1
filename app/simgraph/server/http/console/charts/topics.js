// Topics as tiles, each with a bar for its number of posts.
import { h } from "../dom.js";
import { plural } from "../format.js";

export function topicTiles(topics, onPick) {
  const most = Math.max(...topics.map((topic) => topic.posts));
  const tiles = topics.map((topic) => {
    const words = [h("bdi", topic.name), h("small", plural(topic.posts, "post"))];
    return h("li", { "--share": topic.posts / most }, h("button", { type: "button", onclick: () => onPick(topic) }, words));
  });
  const caption = h("p.muted", "Open a topic to see its words and posts. The chosen community's topics are lit.");
  const element = h("div", caption, h("ul.tiles", tiles));
  element.highlight = (ids) => tiles.forEach((tile, place) => tile.classList.toggle("lit", ids.includes(topics[place].id)));
  return element;
}
