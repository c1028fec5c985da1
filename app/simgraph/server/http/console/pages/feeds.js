// Edits a named feed beside a preview, tries the change on history, and starts an experiment with it.
import { choices, get, post, put, withQuery } from "../api.js";
import { fill, h } from "../dom.js";
import { lookUp } from "../names.js";
import { card, field, heading, select } from "../parts/blocks.js";
import { feedList, withTexts } from "../parts/feed.js";
import { userLink } from "../parts/people.js";
import { userSearch } from "../parts/search.js";
import { empty, prose, region } from "../parts/states.js";
import { addressOf, remember } from "../routes.js";
import { feedForm } from "./feed-form.js";
import { tryOnHistory } from "./feed-history.js";

const PAGE = 10;
const PAUSE_MS = 250;
const ofFeed = (name) => `v1/feeds/${encodeURIComponent(name)}`;

export function feedsPage({ id, query }) {
  const load = async () => {
    const [{ items }, { name, version, ...saved }, models, user] = await Promise.all([
      get("v1/feeds"),
      get(ofFeed(id ?? "default")),
      choices("/v1/users/{user}/recommendations", "model"),
      query.get("user") ?? get("v1/users", { limit: 1 }).then((found) => found.items[0]?.user),
    ]);
    return { names: items.map((feed) => feed.name), name, saved, models, user };
  };
  let editor; // it is drawn once, so that nothing typed is lost when the page recovers from an outage
  return region(load, (loaded) => (editor ??= h("div", draw(loaded, query))));
}

function draw({ names, name, saved, models, user }, query) {
  const [message, history] = [h("p", { role: "status" }), h(".stack")];
  let timer, attempt;
  const form = feedForm(saved, models, () => {
    attempt = null;
    fill(history);
    fill(message);
    clearTimeout(timer);
    timer = setTimeout(() => preview.reload(), PAUSE_MS);
  });
  const preview = region(() => user && loadPreview(user, saved, form.read(), query.get("groups")), drawPreview);
  const search = userSearch("Preview for another user", (match) => {
    query.set("user", (user = match.user));
    remember(query);
    preview.reload();
  });
  const target = h("input", { value: name, maxlength: 64 });

  async function save() {
    const chosen = target.value.trim();
    if (chosen !== name && names.includes(chosen)) throw new Error(`\`${chosen}\` exists. Open it to change it.`);
    await put(ofFeed(chosen), form.read());
    if (chosen !== name) return (location.hash = addressOf("feeds", chosen));
    saved = form.read();
    fill(message, prose(`Saved. Requests for \`${name}\` get these settings now.`));
    preview.reload();
  }

  function evaluate() {
    const mine = (attempt = {});
    return tryOnHistory(history, saved, form.read(), () => attempt === mine);
  }

  async function experiment() {
    const stamp = new Date().toISOString().slice(0, 19).replace(/\D/g, "");
    const treatment = `${name.slice(0, 48)}-${stamp}`;
    await put(ofFeed(treatment), form.read());
    await post("v1/experiments", { name: treatment, control: name, treatment, feed: name, kind: "interleave" }).catch(
      (problem) => post(`${ofFeed(treatment)}/rollback`).finally(() => Promise.reject(problem)),
    );
    location.hash = addressOf("experiments", treatment);
  }

  const action = (kind, label, work) => actionButton(kind, label, work, message);
  const other = select(names, name, { onchange: (event) => (location.hash = addressOf("feeds", event.target.value)) });
  const next = card(
    "Before you save",
    h("p.muted", "Replay the latest shares under the change, or mix it into readers' pages to see which they prefer."),
    h(".controls", action("button", "Try on history", evaluate), action("button", "Start an experiment", experiment)),
    history,
  );
  const saving = h(".controls", field("Save as", target), action("button.primary", "Save", save));
  return [
    heading("Feeds", "Change a feed, and see the result before any reader does.", h(".controls", field("Feed", other))),
    h(".with-side.first", card("Settings", form, saving, message), h(".stack", next, card("Preview", search, preview))),
  ];
}

/** A button that does its work once at a time, and shows a failure in `message`. */
function actionButton(kind, label, work, message) {
  async function onclick() {
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    fill(message);
    await work().catch((problem) => {
      fill(message, h("span.problem", prose(problem.message))).scrollIntoView({ block: "nearest" });
    });
    button.ariaDisabled = null;
  }
  const button = h(kind, { type: "button", onclick }, label);
  return button;
}

async function loadPreview(user, saved, changed, groups) {
  const pageUnder = (settings, limit) => post(withQuery("v1/feeds/preview", { user, limit, groups }), settings);
  // The saved feed's page is deeper, to show from where a post has come. It may not know the user.
  const before = pageUnder(saved, 100).catch(() => ({ items: [] }));
  const [page, names] = await Promise.all([withTexts(pageUnder(changed, PAGE), groups), lookUp({ users: [user] })]);
  return { page, reader: names.user(user), before: (await before).items.map((item) => item.post) };
}

function drawPreview(loaded) {
  if (!loaded) return empty("Choose a user", "Nobody has shared a live post, so find one above.");
  const { page, reader, before } = loaded;
  const movement = (item) => {
    const [was, now] = [before.indexOf(item.post), page.items.indexOf(item)];
    if (was === now) return null;
    const words = was < 0 ? "New on this page" : `${was > now ? "Up" : "Down"} from place ${was + 1}`;
    return h(was < 0 || was > now ? "p.moved.up" : "p.moved", words);
  };
  const title = h("p.muted.preview-of", "The first page of ", userLink(reader), ", against the saved feed.");
  return [title, page.items.length ? feedList(page, movement) : empty("No posts", "These settings leave this user none.")];
}
