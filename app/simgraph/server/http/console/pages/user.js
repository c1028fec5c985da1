// One user's feed from two models, and the people around that user.

import { choices, get, ofUser } from "../api.js";
import { h } from "../dom.js";
import { plural } from "../format.js";
import { lookUp } from "../names.js";
import { card, field, heading } from "../parts/blocks.js";
import { why } from "../parts/explanation.js";
import { feedList, loadFeed } from "../parts/feed.js";
import { modelChooser } from "../parts/models.js";
import { empty, region } from "../parts/states.js";
import { remember } from "../routes.js";
import { ownActivity } from "./user-activity.js";
import { bubble, similarUsers, whoToFollow } from "./user-circles.js";

const PAGE = 15;
const DEFAULTS = { left: "feed", right: "simgraph", explore: "0" };

export function userPage({ id: user, query }) {
  const load = () =>
    Promise.all([
      lookUp({ users: [user] }),
      choices("/v1/users/{user}/recommendations", "model"),
      get(ofUser(user, "similar"), { limit: 6 }), // fails for an unknown user, whom `feed` would serve
    ]);
  return region(load, ([names, models, similar]) => draw(names.user(user), models, similar.items, query));
}

function draw(profile, models, similar, query) {
  const setting = (name) => query.get(name) ?? DEFAULTS[name];
  const change = (name, ...affected) => (event) => {
    if (event.target.value) query.set(name, event.target.value);
    else query.delete(name);
    remember(query);
    for (const part of affected) part.reload();
  };
  const sides = ["left", "right"];
  const feeds = sides.map((side) => feed(profile.user, () => setting(side), setting));
  const ownBubble = bubble(profile.user, () => setting("explore"));
  const groups = h("input", { value: setting("groups"), placeholder: "none", onchange: change("groups", ...feeds) });
  const column = (side, place) => {
    const attributes = { "aria-label": `Model on the ${side}`, onchange: change(side, feeds[place]) };
    const [chooser, description] = modelChooser(models, setting(side), attributes);
    return card(null, h(".titled", h("h2", "Model"), chooser), h(".about-model", description), feeds[place]);
  };
  return [
    heading(
      profile.handle,
      facts(profile),
      h(".controls", slider(setting("explore"), change("explore", ...feeds, ownBubble)), field("Groups", groups)),
    ),
    h(
      ".with-side",
      h(".halves", sides.map(column)),
      h(
        "aside.stack",
        ownActivity(profile, setting("groups")),
        card("Community", ownBubble),
        card("Similar users", similarUsers(similar)),
        card("Who to follow", whoToFollow(profile.user)),
      ),
    ),
  ];
}

function facts({ user, follows, live_shares, neighbors, opted_out, suspended }) {
  if (follows === undefined) return null;
  const counts = [plural(follows, "follow"), plural(live_shares, "live share"), plural(neighbors, "similar user")];
  const marks = [opted_out && " · opted out of being recommended", suspended && " · suspended"];
  return [h("bdi", `Id ${user}`), ` · ${counts.join(" · ")}`, marks];
}

function slider(value, onchange) {
  const shown = h("span.number", (+value).toFixed(1));
  const oninput = (event) => (shown.textContent = (+event.target.value).toFixed(1));
  const input = h("input", { type: "range", min: 0, max: 1, step: 0.1, value, oninput, onchange });
  return field(["Explore other communities ", shown], input);
}

function feed(user, modelOf, setting) {
  const asked = () => ({ model: modelOf(), groups: setting("groups") });
  const load = () =>
    loadFeed(ofUser(user, "recommendations"), { ...asked(), explore: setting("explore"), limit: PAGE, preview: true });
  return region(load, (page) => {
    if (page.items.length) return feedList(page, (item) => why(user, asked(), item, page));
    const advice = modelOf() === "feed" ? "The overview says what is missing." : "`feed` has other sources too.";
    return empty("No posts", `No live post that this user may see has a score from ${modelOf()}. ${advice}`);
  });
}
