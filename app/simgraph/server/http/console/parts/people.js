// Users, as links and as lists.

import { h } from "../dom.js";
import { addressOf } from "../routes.js";

export const userLink = ({ user, handle }) => h("a.handle", { href: addressOf("users", user) }, h("bdi", handle));

export function avatar({ user, handle }) {
  const hue = [...user].reduce((sum, letter) => (sum * 47 + letter.codePointAt(0) * 67) % 360, 0);
  return h("span.avatar", { "--hue": hue, "aria-hidden": "true" }, [...handle][0]?.toUpperCase());
}

export function person(profile, note, ...beside) {
  return h("li", avatar(profile), h(".who", userLink(profile), note && h("small.muted", note)), beside);
}

export const people = (rows) => h("ul.people", rows);

export const joined = (parts, between = ", ") => parts.flatMap((part, place) => (place ? [between, part] : [part]));
