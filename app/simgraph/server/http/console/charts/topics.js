// Topics as tiles, by their number of posts.

import { fill, h } from "../dom.js";
import { plural } from "../format.js";
import { d3, onResize } from "./canvas.js";

export function topicMap(topics) {
  const tiles = h("ul.tiles");
  const element = h("div", tiles, h("p.muted", "A tile's area is its posts. The chosen community's topics are lit."));
  let lit = [];

  element.highlight = (ids) => {
    lit = ids;
    draw();
  };

  function draw() {
    const size = [tiles.clientWidth, tiles.clientHeight];
    if (!size[0]) return;
    const treemap = d3.layout.treemap().size(size).ratio(0.8).value((topic) => topic.posts);
    const [, ...placed] = treemap.sort((a, b) => a.value - b.value).nodes({ children: structuredClone(topics) });
    fill(tiles, placed.reverse().map(tile));
  }

  function tile({ id, name, terms, posts, x, y, dx, dy }) {
    const place = { "--x": `${x}px`, "--y": `${y}px`, "--width": `${dx}px`, "--height": `${dy}px` };
    const words = [h("bdi", name), h("small", plural(posts, "post"))];
    return h(lit.includes(id) ? "li.lit" : "li", { ...place, title: terms.join(", ") }, words);
  }

  onResize(tiles, draw);
  return element;
}
