// A page's address is in the fragment: #/users/ID?model=simgraph.

export function currentRoute() {
  const [path, query] = location.hash.replace(/^#\/?/, "").split(/\?(.*)/);
  const [section, id] = path.split(/\/(.*)/);
  return { section, id: id ? decodeURIComponent(id) : null, query: new URLSearchParams(query) };
}

/** Groups that were named stay named from page to page. */
export function addressOf(section, id) {
  const groups = currentRoute().query.get("groups");
  return `#/${section}/${encodeURIComponent(id)}${groups ? `?${new URLSearchParams({ groups })}` : ""}`;
}

/** Keep a page's controls in its address, for reloading and sharing, without drawing it again. */
export function remember(query) {
  history.replaceState(history.state, "", `${location.hash.split("?")[0]}${query.size ? `?${query}` : ""}`);
}
