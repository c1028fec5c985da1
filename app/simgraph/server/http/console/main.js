// Logs in, and shows the page that the address names.

import { forgetKey, logInWithCode, post, storedKey } from "./api.js";
import { fill, h } from "./dom.js";
import { watchForOutages } from "./outage.js";
import { communitiesPage } from "./pages/communities.js";
import { experimentPage } from "./pages/experiment.js";
import { experimentsPage } from "./pages/experiments.js";
import { feedsPage } from "./pages/feeds.js";
import { jobsPage } from "./pages/jobs.js";
import { loginPage } from "./pages/login.js";
import { overviewPage } from "./pages/overview.js";
import { postPage } from "./pages/post.js";
import { postsPage } from "./pages/posts.js";
import { reportPage } from "./pages/report.js";
import { userPage } from "./pages/user.js";
import { usersPage } from "./pages/users.js";
import { userSearch } from "./parts/search.js";
import { empty } from "./parts/states.js";
import { themeSwitch } from "./parts/theme.js";
import { forgetPlaces, swapPlaces } from "./places.js";
import { addressOf, currentRoute } from "./routes.js";

// By section: the page without an id, and the page with one.
const PAGES = new Map([
  ["", [overviewPage]],
  ["users", [usersPage, userPage]],
  ["posts", [postsPage, postPage]],
  ["communities", [communitiesPage]],
  ["feeds", [feedsPage, feedsPage]],
  ["experiments", [experimentsPage, experimentPage]],
  ["jobs", [jobsPage, reportPage]],
]);

// The other pages refresh themselves, and so are drawn anew.
const KEPT = ["users", "posts", "communities", "feeds"];
const main = document.querySelector("main");
const bar = document.querySelector("#bar");

async function show(notice) {
  const code = location.hash.match(/^#login=(.*)/)?.[1];
  if (code !== undefined) {
    history.replaceState(null, "", "#/");
    await logInWithCode(code).catch((problem) => (notice = problem.message));
  }
  bar.hidden = !storedKey();
  const route = readableRoute();
  for (const link of bar.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#/${route?.section}` ? "page" : null;
  }
  const left = swapPlaces(main, storedKey() && KEPT.includes(route?.section));
  fill(main, left?.nodes ?? (storedKey() ? page(route) : loginPage(notice, () => show())));
  if (left) document.title = left.title;
  scrollTo(0, left?.scrollY ?? 0);
  (main.querySelector(".login input") ?? left?.focus ?? main).focus({ preventScroll: true });
}

function page(route) {
  const draw = PAGES.get(route?.section)?.[route.id === null ? 0 : 1];
  return draw?.(route) ?? empty("There is no such page", h("a", { href: "#/" }, "Go to the overview"));
}

function readableRoute() {
  try {
    return currentRoute();
  } catch {
    return null; // a percent sign that encodes nothing
  }
}

function leave(notice) {
  forgetKey();
  forgetPlaces();
  show(notice);
}

const search = userSearch("Find a user", ({ user }) => (location.hash = addressOf("users", user)));
fill(document.querySelector("#search"), search);
themeSwitch(document.querySelector("#theme"));

document.querySelector("#logout").addEventListener("click", async () => {
  try {
    await post("v1/logout");
    leave();
  } catch ({ status, message }) {
    if (status === 403) leave(); // a read key has no session to end
    else leave(`This browser has forgotten its key, but the session may not have ended. ${message}`);
  }
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, select, textarea")) return;
  event.preventDefault();
  search.querySelector("input").focus();
});
addEventListener("keyrefused", () => leave("The session has ended, or its key was revoked."));
watchForOutages(document.querySelector("#outage"), () => {
  forgetPlaces();
  for (const region of main.querySelectorAll(".region:not(.region *)")) region.reload({ quietly: true });
});
addEventListener("hashchange", () => show());
show();
