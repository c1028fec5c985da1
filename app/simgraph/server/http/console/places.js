// The pages that Back returns to as they were left, so that a feed keeps its posts and its place.
const MOST_KEPT = 10;
const kept = new Map();
let current;

history.scrollRestoration = "manual";

/** Note the page that is being left, and give that of the history's present entry, if it was kept. */
export function swapPlaces(main, mayKeep) {
  if (current) kept.set(current, { nodes: [...main.childNodes], title: document.title, focus: document.activeElement, scrollY });
  if (kept.size > MOST_KEPT) kept.delete(kept.keys().next().value);
  if (!history.state) history.replaceState(`${Date.now()} ${Math.random()}`, "");
  current = mayKeep && history.state;
  return kept.get(current);
}

export function forgetPlaces() {
  kept.clear();
  current = null;
}
