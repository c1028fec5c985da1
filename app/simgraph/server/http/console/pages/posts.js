import { h } from "../dom.js";
import { card, field, heading } from "../parts/blocks.js";
import { feedList, loadFeed } from "../parts/feed.js";
import { empty, region } from "../parts/states.js";
import { addressOf } from "../routes.js";

export function postsPage() {
  const input = h("input", { required: true, maxlength: 512 });
  const onsubmit = (event) => {
    event.preventDefault();
    location.hash = addressOf("posts", input.value.trim());
  };
  const byId = h("form.controls", { onsubmit }, field("A post's id", input), h("button", "Open"));
  return [
    heading("Posts", "Open one to see how it spreads.", byId),
    card("Trending", h(".in-columns", region(() => loadFeed("v1/trending", { limit: 24 }), draw))),
  ];
}

function draw(page) {
  return page.items.length ? feedList(page) : empty("Nothing is trending", "No live post has been shared.");
}
