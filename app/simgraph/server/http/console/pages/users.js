import { get } from "../api.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { card, heading } from "../parts/blocks.js";
import { person } from "../parts/people.js";
import { empty, region } from "../parts/states.js";

export function usersPage() {
  return [
    heading("Users", ["Press ", h("kbd", "/"), " to find anyone by handle or id, or start from one of these."]),
    card("Sharing the most right now", region(() => get("v1/users", { limit: 30 }), draw)),
  ];
}

function draw({ items }) {
  if (!items.length) return empty("Nobody has shared a live post", "The overview says what is missing.");
  const facts = (user) => `${plural(user.live_shares, "live share")} · ${plural(user.neighbors, "similar user")}`;
  return h("ul.people.columns", items.map((user) => person(user, facts(user))));
}
