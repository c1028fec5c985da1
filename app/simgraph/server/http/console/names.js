// Turns the ids in an answer into handles and texts.

import { get } from "./api.js";

// Proxies commonly refuse a request line of over 8 kB.
const LONGEST_QUERY = 6000;
const MOST_IDS = 100;
const NOTHING = { users: [], posts: [] };

/** While Neo4j is down the feeds still answer, and ids stand in for what only it knows. */
export async function lookUp({ users = [], posts = [], groups }) {
  const ask = (kind) => (ids) => get("v1/lookup", { [kind]: ids, groups }).catch(unlessOutage);
  const answers = await Promise.all([...batches(users).map(ask("user")), ...batches(posts).map(ask("post"))]);
  const profiles = new Map(answers.flatMap((answer) => answer.users).map((found) => [found.user, found]));
  const contents = new Map(answers.flatMap((answer) => answer.posts).map((found) => [found.post, found]));
  const isUnavailable = answers.includes(NOTHING);
  return {
    user: (user) => profiles.get(user) ?? { user, handle: user },
    post: (post) => contents.get(post) ?? { post, isUnavailable },
  };
}

function unlessOutage(problem) {
  if (problem.status !== 503) throw problem;
  return NOTHING;
}

function batches(ids) {
  const made = [];
  let length = Infinity;
  for (const id of new Set(ids)) {
    const more = encodeURIComponent(id).length + "&user=".length;
    if (length + more > LONGEST_QUERY || made.at(-1).length === MOST_IDS) {
      made.push([]);
      length = 0;
    }
    made.at(-1).push(id);
    length += more;
  }
  return made;
}
